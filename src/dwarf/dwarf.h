// The DWARF of one binary, with its dwz and split files: which unit holds an address, and the
// tables of the units that are asked for. Damage is collected in a tally, and never ends the
// reading.
#pragma once

#include "dwarf/decoder.h"

// All of it is borrowed.
struct tsym_dwarf_config {
	const struct tsym_objfile *objfile;
	const struct tsym_objfile *alt; // may be NULL
	tsym_split_file_finder *find_split_file;
	void *context;
	struct tsym_pool *pool;
	struct tsym_intern *strings; // receives the strings of the tables
	bool lists_shared_ranges;
	// That are about to be asked for; may be none. Only tsym_dwarf_open() reads them.
	const uint64_t *addresses;
	size_t address_count;
};

struct tsym_dwarf {
	struct tsym_dwarf_config config;
	struct tsym_dwarf_source main, alt;
	struct tsym_split_files split_files;
	pthread_mutex_t strings_lock;
	struct tsym_range_store code;	      // the sections that hold code
	struct tsym_range_store index;	      // addresses to indexes in the units of `main`
	struct tsym_range_list shared_ranges; // if asked for; see tsym_dwarf_index_build()
	// Some units of the config's addresses, which had no errors. Their tables may be taken.
	TSYM_VECTOR(struct tsym_decoded_unit) early_units;
};

// Builds the index. The sections that `detail` needs are inflated along with the rest.
TSYM_CHECK struct tsym_error *tsym_dwarf_open(const struct tsym_dwarf_config *config,
					      unsigned detail, struct tsym_error_tally *errors,
					      struct tsym_dwarf **ret);
void tsym_dwarf_destroy(struct tsym_dwarf *dwarf);
TSYM_DEFINE_AUTO(tsym_dwarf);

// Fills in the units, side by side. Even after a failure, their contents are the caller's to free.
// `errors` gets what concerns more than one unit.
TSYM_CHECK struct tsym_error *tsym_dwarf_decode(struct tsym_dwarf *dwarf,
						struct tsym_decoded_unit *units, size_t count,
						unsigned detail, struct tsym_error_tally *errors);

// Gives back the memory behind the sections. The next decoding inflates them again.
void tsym_dwarf_unload(struct tsym_dwarf *dwarf);

// Gives back only the pages that are mapped from a file, which are cheap to get again.
void tsym_dwarf_release_mapped(const struct tsym_dwarf *dwarf);

// Asks for the split file of every unit that has one.
TSYM_CHECK struct tsym_error *tsym_dwarf_find_split_files(struct tsym_dwarf *dwarf,
							  struct tsym_error_tally *errors);

// How many bytes decoding the unit reads: for a split unit, a guess.
uint64_t tsym_dwarf_unit_size(const struct tsym_dwarf *dwarf, uint32_t index);

// For the files of this folder:
struct tsym_decoder_config tsym_dwarf_decoder_config(struct tsym_dwarf *dwarf, unsigned detail);
// Inflates those sections that `detail` needs, are not loaded, and are not among the `skipped`
// bits.
TSYM_CHECK struct tsym_error *tsym_dwarf_load(struct tsym_dwarf *dwarf, unsigned detail,
					      unsigned skipped, struct tsym_error_tally *errors);
