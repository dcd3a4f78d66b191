// The lookup tables behind a profile's "add" functions. Private to the profile's own files.
#pragma once

#include "model/profile.h"

struct tsym_profile_index {
	struct tsym_intern events;		// by name and unit
	struct tsym_intern modules;		// by identity
	TSYM_VECTOR(struct tsym_map) addresses; // for each module: address -> location
	struct tsym_intern named;		// by all that the input says of a location
	TSYM_VECTOR(uint32_t) named_locations;	// by ID in `named`
	TSYM_VECTOR(uint32_t) named_key;	// scratch
	TSYM_VECTOR(struct tsym_kept_tag) tags; // scratch
	struct tsym_buffer tag_value;		// scratch
	TSYM_VECTOR(uint32_t) first_rows;	// by stack: the row's ID plus one, or 0
	struct tsym_map rows;			// the others; see find_row()

	struct tsym_arena arena; // holds witnesses, and what the next two point to
	TSYM_VECTOR(struct tsym_provenance *) provenances;
	TSYM_VECTOR(struct tsym_path_history *) histories; // by ID in `paths`
	struct tsym_intern paths;			   // by provenance and path
};

void tsym_profile_forget_rows(struct tsym_profile_index *index);

// The two halves of adding a sample. The second touches only rows and moments, and the first
// touches those only if `amount` has more decimals than its event. The first fails if the event's
// total would pass 64 bits, so no sum within one event can overflow later.
TSYM_CHECK struct tsym_error *tsym_profile_add_to_totals(struct tsym_profile *profile,
							 uint32_t event,
							 struct tsym_amount *amount);
TSYM_CHECK struct tsym_error *tsym_profile_add_to_rows(struct tsym_profile *profile,
						       const struct tsym_row_key *keys,
						       const struct tsym_amount *amounts,
						       size_t count, uint32_t *rows_ret);
