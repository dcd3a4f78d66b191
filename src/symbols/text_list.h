// What kallsyms and JIT maps share: a text file that is held whole, with one symbol on each line.
#pragma once

#include "base/file.h"
#include "symbols/warnings.h"

// A zeroed one is empty.
struct tsym_text_list {
	struct tsym_span contents; // as stored, for a snapshot
	struct tsym_span text;	   // in UTF-8, and under 4 GiB; usually the same bytes
	uint64_t bad_lines, first_bad_line;

	struct tsym_mapped_file mapped;
	struct tsym_buffer copy, converted;
};

// Gets a part of `text` that is a line, trimmed and not blank.
typedef struct tsym_error *tsym_line_parser(void *context, struct tsym_span line, bool *understood);

// A file that may change is copied: a mapping would fault if the file shrank.
TSYM_CHECK struct tsym_error *tsym_text_list_open(struct tsym_text_list *list, const char *path,
						  bool may_change);
TSYM_CHECK struct tsym_error *tsym_text_list_parse(struct tsym_text_list *list,
						   tsym_line_parser *parse, void *context);
// Warns of the bad lines, if there were any.
void tsym_text_list_warn(const struct tsym_text_list *list, const char *path,
			 struct tsym_warnings *warnings);
void tsym_text_list_deinit(struct tsym_text_list *list);
