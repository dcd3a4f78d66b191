// Reads the source files that a module was built from, as far as the rule of trust admits them.
#pragma once

#include "symbols/module.h"
#include "symbols/search/source_places.h"

// Set `config`, and zero the rest. It keeps the last module's debug information open, so ask for
// the files of one module in a row.
struct tsym_source_reader {
	const struct tsym_source_config *config;
	const struct tsym_objfile *described; // by `dwarf`
	struct tsym_dwarf *dwarf;
};

struct tsym_source_request {
	struct tsym_module *module;
	uint64_t address; // of code from that file, of the module's address kind
	const char *path;
	uint32_t last_line; // that has code
};

// Replaces `text`. Any error but a lack of memory says why the file is not to be had.
TSYM_CHECK struct tsym_error *tsym_source_read(struct tsym_source_reader *reader,
					       const struct tsym_source_request *request,
					       struct tsym_buffer *text);
void tsym_source_reader_deinit(struct tsym_source_reader *reader);
