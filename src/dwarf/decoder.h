// Turns one unit after another into its table. Each thread has a decoder of its own.
#pragma once

#include "base/intern.h"
#include "dwarf/calls.h"
#include "dwarf/line_table.h"
#include "dwarf/split.h"

// What the decoders of one binary share.
struct tsym_decoder_config {
	const struct tsym_dwarf_file *file;
	const char *path;
	struct tsym_live_code code;
	unsigned detail;
	struct tsym_split_files *split_files;
	struct tsym_intern *strings;
	pthread_mutex_t *strings_lock;
};

struct tsym_decoded_unit {
	uint32_t index;			// in the file's units
	struct tsym_unit_table table;	// the caller frees its bytes
	struct tsym_error_tally errors; // if there is any, the table lacks something
	uint64_t bytes_read;
};

// It must stay where it is.
struct tsym_decoder {
	struct tsym_decoder_config config;
	struct tsym_open_units open;
	struct tsym_unit_strings strings;
	struct tsym_scopes scopes;
	struct tsym_calls calls;
	struct tsym_line_header line_header;
	struct tsym_line_table lines;
	TSYM_VECTOR(uint32_t) shared_ids; // by local ID
};

void tsym_decoder_init(struct tsym_decoder *decoder, const struct tsym_decoder_config *config);
// Fills in `unit`, which has only its index. Fails only when out of memory.
TSYM_CHECK struct tsym_error *tsym_decoder_run(struct tsym_decoder *decoder,
					       struct tsym_decoded_unit *unit);
void tsym_decoder_deinit(struct tsym_decoder *decoder);
