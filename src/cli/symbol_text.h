// "SYMBOL", "SYMBOL+OFFSET" or "SYMBOL+OFFSET/SIZE" as an address. Numbers are written as in C.
#pragma once

#include "symbols/binary/symbol_names.h"
#include "symbols/module.h"

// Looks in the module's binary, then in its debug file. The result's address has the offset in it.
// With `is_strict`, the symbol must hold the offset and have the size.
TSYM_CHECK struct tsym_error *tsym_find_symbol_text(struct tsym_symbol_names *symbols,
						    struct tsym_module *module,
						    struct tsym_span text, bool is_strict,
						    struct tsym_symbol_match *ret);
