// A unit whose DIEs can be read, and the values that their attributes lead to.
#pragma once

#include "base/map.h"
#include "dwarf/abbrev.h"
#include "dwarf/file.h"

struct tsym_die {
	uint8_t kinds[TSYM_SLOT_COUNT];
	uint64_t values[TSYM_SLOT_COUNT]; // not set where the kind is TSYM_VALUE_ABSENT
};

struct tsym_unit {
	const struct tsym_dwarf_file *file;
	struct tsym_unit_header header;
	struct tsym_abbrevs abbrevs;
	struct tsym_die root;

	// A split unit takes some of these from its skeleton.
	struct tsym_span addresses; // the unit's part of .debug_addr
	struct tsym_span ranges;    // .debug_ranges, as the unit's offsets see it
	uint64_t base_address;
	uint64_t strings_base, rnglists_base;

	const struct tsym_container *containers; // see function_name.c; NULL until needed
	size_t container_count;
};

// The units that one thread has opened. A zeroed one is empty.
struct tsym_open_units {
	struct tsym_arena arena;
	struct tsym_abbrev_compiler compiler;
	TSYM_VECTOR(struct tsym_unit *) units;
	struct tsym_map by_header, by_abbrevs; // to indexes in `units`
	bool followed_reference;	       // from one unit into another
};

// The unit is valid until the next trim or clear.
TSYM_CHECK struct tsym_error *tsym_unit_open(struct tsym_open_units *open,
					     const struct tsym_dwarf_file *file,
					     const struct tsym_unit_header *header,
					     struct tsym_unit **ret);
// Closes the units, if they take more memory than keeping them is worth.
void tsym_open_units_trim(struct tsym_open_units *open);
void tsym_open_units_clear(struct tsym_open_units *open);
void tsym_open_units_deinit(struct tsym_open_units *open);

static inline uint64_t tsym_die_number(const struct tsym_die *die, enum tsym_slot slot,
				       uint64_t if_absent)
{
	return die->kinds[slot] == TSYM_VALUE_NUMBER ? die->values[slot] : if_absent;
}

// These give NULL, or TSYM_NO_ADDRESS, for a value that is absent or leads nowhere.
#define TSYM_NO_ADDRESS UINT64_MAX
const char *tsym_unit_string(const struct tsym_unit *unit, enum tsym_value_kind kind,
			     uint64_t value);
const char *tsym_die_string(const struct tsym_unit *unit, const struct tsym_die *die,
			    enum tsym_slot slot);
uint64_t tsym_unit_address(const struct tsym_unit *unit, uint64_t index);
uint64_t tsym_die_address(const struct tsym_unit *unit, const struct tsym_die *die,
			  enum tsym_slot slot);

// A DIE's position in .debug_info, and the unit that owns it.
struct tsym_die_place {
	struct tsym_unit *unit;
	uint64_t offset;
};

// Where the DIE's origin is. The unit is NULL if it has none, or it is in a missing dwz file.
TSYM_CHECK struct tsym_error *tsym_die_origin(struct tsym_open_units *open, struct tsym_unit *unit,
					      const struct tsym_die *die,
					      struct tsym_die_place *ret);
TSYM_CHECK struct tsym_error *tsym_die_read_at(struct tsym_die_place place, struct tsym_die *ret);

TSYM_NEW_ERROR struct tsym_error *tsym_die_error(uint64_t offset, const char *cause);

enum tsym_language {
	TSYM_LANGUAGE_UNSTATED,
	TSYM_LANGUAGE_C,
	TSYM_LANGUAGE_CPP,
	TSYM_LANGUAGE_SWIFT,
	TSYM_LANGUAGE_ASSEMBLY,
	TSYM_LANGUAGE_OTHER
};
enum tsym_language tsym_unit_language(const struct tsym_unit *unit);
