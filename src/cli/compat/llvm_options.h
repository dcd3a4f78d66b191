// The options of llvm-symbolizer.
#pragma once

#include "cli/cli.h"
#include "symbols/demangle/demangle.h"

enum tsym_llvm_style { TSYM_STYLE_LLVM, TSYM_STYLE_GNU, TSYM_STYLE_JSON };
enum tsym_llvm_functions { TSYM_FUNCTIONS_LINKAGE, TSYM_FUNCTIONS_SHORT, TSYM_FUNCTIONS_NONE };

struct tsym_llvm_options {
	const char *binary, *build_id, *arch;
	int style, functions; // of the enums above
	bool addresses, basenames, pretty, verbose, relative, debuginfod, help, version;
	bool no_demangle, no_inlines;
	uint64_t adjustment;
	struct tsym_strings debug_dirs, operands;
};

extern const char tsym_llvm_usage[];

// For a zeroed `options`. LLVM takes one dash or two before any name, and letters in groups.
TSYM_CHECK struct tsym_error *tsym_llvm_options_parse(struct tsym_llvm_options *options, int argc,
						      char **argv);
void tsym_llvm_options_deinit(struct tsym_llvm_options *options);
// Decimal, or as the prefix "0x" or "0" says.
bool tsym_llvm_parse_number(struct tsym_span text, uint64_t *ret);
