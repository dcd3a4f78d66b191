// Symbols by their names, for input such as "main+0x55". A file is indexed on first use.
#pragma once

#include "base/intern.h"
#include "model/logged.h"
#include "objfile/objfile.h"

struct tsym_named_symbol {
	uint64_t address, size;
	uint64_t extent; // to the next symbol, which is what the kernel prints as the size
	uint32_t next;	 // of this name, or TSYM_NO_ID
};

struct tsym_symbols_of_file {
	const struct tsym_objfile *file;
	struct tsym_intern names;
	TSYM_VECTOR(uint32_t) first; // by name
	TSYM_VECTOR(struct tsym_named_symbol) symbols;
};

// A zeroed one is empty. The files must outlive it.
struct tsym_symbol_names {
	bool demangles; // demangled names are known too
	TSYM_VECTOR(struct tsym_symbols_of_file) files;
};

void tsym_symbol_names_deinit(struct tsym_symbol_names *names);

struct tsym_symbol_match {
	unsigned namesakes; // symbols with the name
	unsigned count;	    // distinct addresses among those that fit
	uint64_t address;   // of the first that fits, without the offset
};

// Finds `name`. Unless `logged` is NULL, the symbol must hold its offset, have its size, and lie
// where its runtime address does in a page.
TSYM_CHECK struct tsym_error *tsym_symbol_names_find(struct tsym_symbol_names *names,
						     const struct tsym_objfile *file,
						     struct tsym_span name,
						     const struct tsym_logged_address *logged,
						     struct tsym_symbol_match *ret);
