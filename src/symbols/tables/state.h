// What the files behind tables.h share.
#pragma once

#include "dwarf/dwarf.h"
#include "symbols/tables/cache_dir.h"
#include "symbols/tables/merged.h"
#include "symbols/tables/tables.h"

struct tsym_unit_state {
	bool has_code;	 // some address leads to it
	bool owns_bytes; // else they are the cache entry's
	bool had_errors; // a later run must warn of it too, so it is not cached
};

struct tsym_tables {
	struct tsym_tables_config config;
	const struct tsym_objfile
		*dwarf_file; // the binary or the debug file; NULL if neither has DWARF
	const struct tsym_objfile *alt;
	bool has_all_symbols;
	enum tsym_linker linker;
	bool has_started;
	unsigned reports;

	struct tsym_symbol_table functions, variables;
	struct tsym_dwarf *dwarf;
	struct tsym_intern strings;
	TSYM_VECTOR(struct tsym_unit_table) units;
	TSYM_VECTOR(struct tsym_unit_state) unit_states;
	unsigned detail; // all that has been asked for
	bool has_decoded;
	struct tsym_merged merged;

	bool may_cache;
	struct tsym_cache_key key;
	struct tsym_cache_entry entry; // stays mapped, for the strings that were handed out
	bool answers_from_entry;
	struct tsym_tables_view entry_view;
	// Work is counted in bytes read, so that what is cached does not depend on timing.
	uint64_t work, work_at_last_save;
	uint64_t earlier_work; // of the runs that wrote the entry; 0 unless its units were adopted
	bool has_unsaved_tables;
};

// Decoding a byte takes about twice as long as inflating it.
#define TSYM_DECODING_WORK 2

// tables.c

// The tables as they are once `count` units from `first` on, as far as they exist, have their
// calls.
TSYM_CHECK struct tsym_error *tsym_tables_with_calls(struct tsym_tables *tables, uint32_t first,
						     uint32_t count, struct tsym_tables_view *ret);

// callees.c

TSYM_CHECK struct tsym_error *tsym_tables_list_callees(struct tsym_tables *tables,
						       const struct tsym_call_request *request,
						       struct tsym_callees *callees);

// decoding.c

TSYM_CHECK struct tsym_error *tsym_tables_find_alt(struct tsym_tables *tables);
// Builds the function symbols and, `with_dwarf`, the index of units, unless they are built.
// `request`, which may be NULL, says which units to decode if threads would otherwise wait.
TSYM_CHECK struct tsym_error *tsym_tables_load(struct tsym_tables *tables, bool with_dwarf,
					       const struct tsym_name_request *request);

enum tsym_on_errors { TSYM_WARN_AND_KEEP, TSYM_DROP_QUIETLY };
TSYM_CHECK struct tsym_error *tsym_tables_decode(struct tsym_tables *tables,
						 const struct tsym_unit_list *list,
						 enum tsym_on_errors on_errors);
// Lists the units with code whose tables lack some of the detail that has been asked for.
TSYM_CHECK struct tsym_error *tsym_tables_list_remaining(const struct tsym_tables *tables,
							 struct tsym_unit_list *list);
TSYM_CHECK struct tsym_error *tsym_tables_find_split_files(struct tsym_tables *tables);
struct tsym_tables_view tsym_tables_decoded_view(const struct tsym_tables *tables);

// variables.c

// Names those misses that lie in a variable.
TSYM_CHECK struct tsym_error *tsym_tables_name_variables(struct tsym_tables *tables,
							 struct tsym_names *names);

// caching.c

TSYM_CHECK struct tsym_error *tsym_tables_open_entry(struct tsym_tables *tables);
// Maps the listed units from the entry. False if it lacks one, or its detail.
bool tsym_tables_map_units(struct tsym_tables *tables, const struct tsym_unit_list *list,
			   unsigned detail);
// Stops answering from the entry. If it is intact, its units need not be decoded again.
void tsym_tables_leave_entry(struct tsym_tables *tables);
TSYM_CHECK struct tsym_error *tsym_tables_write_entry(struct tsym_tables *tables);
// These two write the entry if that is worth its cost. Failure costs only time, and is ignored.
void tsym_tables_cache_after_batch(struct tsym_tables *tables);
void tsym_tables_cache_at_end(struct tsym_tables *tables);
