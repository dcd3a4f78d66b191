// Finds a unit's functions and inlined calls, with their names and their addresses.
#pragma once

#include "dwarf/code_ranges.h"
#include "dwarf/unit_strings.h"
#include "dwarf/unit_table.h"

// It can be reused.
struct tsym_scopes {
	struct tsym_open_units *open;
	struct tsym_unit_strings *strings;
	bool qualify;
	struct tsym_range_collector ranges;

	// Names are local string IDs, and files are the numbers of the line table.
	TSYM_VECTOR(struct tsym_scope) list;
	struct tsym_range_store innermost;

	struct tsym_map by_origin; // a DIE, to the first scope that took its name from it
};

static inline void tsym_scopes_init(struct tsym_scopes *scopes, struct tsym_open_units *open,
				    struct tsym_unit_strings *strings, bool qualify,
				    struct tsym_live_code code)
{
	*scopes = (struct tsym_scopes){ open, strings, qualify, .ranges.code = code };
}

// Replaces the results. A failure leaves none: with some inlined calls missing, their lines would
// be blamed on other functions.
TSYM_CHECK struct tsym_error *tsym_scopes_read(struct tsym_scopes *scopes, struct tsym_unit *unit);
// Sets the two names of `scope` to those of the function that the DIE is or refers to, if any.
TSYM_CHECK struct tsym_error *tsym_scopes_find_names(struct tsym_scopes *scopes,
						     struct tsym_die_place place,
						     const struct tsym_die *die,
						     struct tsym_scope *scope);
void tsym_scopes_clear(struct tsym_scopes *scopes);
void tsym_scopes_deinit(struct tsym_scopes *scopes);
