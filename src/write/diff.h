// The result of `diff`, for people and for programs.
#pragma once

#include "analyze/gate.h"
#include "write/table.h"

struct tsym_diff_report {
	const struct tsym_diff *diff;
	const struct tsym_gate *gate; // or NULL
	size_t limit;		      // of functions
};

// Leaves out the functions that did not change.
TSYM_CHECK struct tsym_error *tsym_write_diff_table(struct tsym_buffer *out,
						    struct tsym_diff_report report,
						    struct tsym_terminal terminal);
// GitHub's flavour. Leaves out the functions that stayed within noise.
void tsym_write_diff_markdown(struct tsym_buffer *out, struct tsym_diff_report report);
// One object on one line.
void tsym_write_diff_json(struct tsym_buffer *out, struct tsym_diff_report report);

// One line without its newline.
void tsym_put_gate_verdict(struct tsym_buffer *out, struct tsym_diff_report report);
