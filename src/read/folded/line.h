// One line of folded stacks: its value, and what it shows by itself of being no stack.
#pragma once

#include "base/span.h"

// `scaled` / 10^`decimals`
struct tsym_folded_value {
	uint64_t scaled;
	uint8_t decimals;
};

struct tsym_folded_line {
	uint64_t number;
	struct tsym_span text, stack;
	size_t root_size; // of the stack's first frame
	struct tsym_folded_value value;
	// Why it may be no stack, or have another value.
	enum { TSYM_FOLDED_NO_DOUBT, TSYM_FOLDED_MAY_BE_MESSAGE, TSYM_FOLDED_MAY_BE_GROUPED } doubt;
};

// What a line shows of blanks between the digits of values.
enum tsym_digit_grouping {
	TSYM_GROUPING_UNSEEN,
	TSYM_GROUPING_POSSIBLE, // it ends as in "1 500"
	TSYM_GROUPING_ABSENT, // its value has over three digits, or its last name ends in a number
};

// Leaves the stack in `line`.
bool tsym_folded_take_value(struct tsym_span *line, struct tsym_folded_value *ret);
uint64_t tsym_folded_round_up(struct tsym_folded_value value);

// Also sets `root_size`. In prose, a blank follows a semicolon.
static inline bool tsym_folded_joins_frames(struct tsym_folded_line *line)
{
	struct tsym_span rest = line->stack;
	line->root_size = tsym_span_take_until(&rest, ';').size;
	return rest.size && !tsym_is_blank(rest.data[0]);
}

// A tab shows that all before it is the stack.
static inline bool tsym_folded_tab_ends_stack(const struct tsym_folded_line *line)
{
	return line->stack.data[line->stack.size] == '\t';
}

// Of a stack with no callers: whether it is "Total" or "Samples:", or words that end unlike a
// function's name.
bool tsym_folded_may_be_message(const struct tsym_folded_line *line);
// Whether a first frame begins with a log's prefix, of a form that the line reader does not know.
bool tsym_folded_may_have_prefix(struct tsym_span root);
enum tsym_digit_grouping tsym_folded_grouping(const struct tsym_folded_line *line);
