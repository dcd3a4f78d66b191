#include "read/folded/line.h"

#include <strings.h>

#include "codec/pasted.h"
#include "read/text_frame.h"

#define GROUP_DIGITS 3
#define LARGEST_EXPONENT 400

static struct tsym_span take_digits(struct tsym_span *text)
{
	size_t size = 0;
	while (size < text->size && tsym_is_digit(text->data[size]))
		size++;
	struct tsym_span digits = tsym_span_head(*text, size);
	*text = tsym_span_skip(*text, size);
	return digits;
}

// Nothing, or such as "e+06", which awk and Python print.
static bool parse_exponent(struct tsym_span text, int64_t *ret)
{
	uint64_t size = 0;
	bool negative = false;
	if (tsym_span_take_prefix(&text, "e") || tsym_span_take_prefix(&text, "E")) {
		negative = !tsym_span_take_prefix(&text, "+") && tsym_span_take_prefix(&text, "-");
		if (!tsym_take_decimal(&text, &size) || size > LARGEST_EXPONENT)
			return false;
	}
	*ret = negative ? -(int64_t)size : (int64_t)size;
	return text.size == 0;
}

// The digit at `index` in the digits before and after the point; 0 outside them.
static unsigned digit_at(struct tsym_span whole, struct tsym_span fraction, int64_t index)
{
	size_t i = (size_t)index;
	if (index < 0 || i >= whole.size + fraction.size)
		return 0;
	return (unsigned)((i < whole.size ? whole.data[i] : fraction.data[i - whole.size]) - '0');
}

// Works on the digits, as a double would lose those of large values. Rounds to TSYM_MOST_DECIMALS.
static bool parse_value(struct tsym_span text, struct tsym_folded_value *ret)
{
	*ret = (struct tsym_folded_value){ 0 };
	if (tsym_parse_decimal(text, &ret->scaled))
		return true;

	struct tsym_span whole = take_digits(&text), fraction = { 0 };
	if (tsym_span_take_prefix(&text, "."))
		fraction = take_digits(&text);
	int64_t exponent;
	if (whole.size + fraction.size == 0 || !parse_exponent(text, &exponent))
		return false;

	int64_t point = (int64_t)whole.size + exponent;
	int64_t end = point + TSYM_MOST_DECIMALS;
	bool rounds_up = digit_at(whole, fraction, end) >= 5;
	while (!rounds_up && end > point && digit_at(whole, fraction, end - 1) == 0)
		end--;

	uint64_t scaled = 0;
	for (int64_t i = 0; i < end; i++) {
		if (__builtin_mul_overflow(scaled, 10, &scaled) ||
		    __builtin_add_overflow(scaled, digit_at(whole, fraction, i), &scaled))
			return false;
	}
	ret->decimals = (uint8_t)(end - point);
	return !__builtin_add_overflow(scaled, rounds_up, &ret->scaled);
}

uint64_t tsym_folded_round_up(struct tsym_folded_value value)
{
	uint64_t one = 1;
	for (unsigned i = 0; i < value.decimals; i++)
		one *= 10;
	return value.scaled / one + (value.scaled % one != 0);
}

bool tsym_folded_take_value(struct tsym_span *line, struct tsym_folded_value *ret)
{
	struct tsym_span stack = *line;
	struct tsym_span word = tsym_take_last_word(&stack);
	if (word.data == line->data || !parse_value(word, ret))
		return false;
	*line = tsym_span_trim_start(stack);
	return true;
}

bool tsym_folded_may_have_prefix(struct tsym_span root)
{
	const char *blank = root.size ? memrchr(root.data, ' ', root.size) : NULL;
	return blank && tsym_has_time_of_day(tsym_span_between(root.data, blank));
}

bool tsym_folded_may_be_message(const struct tsym_folded_line *line)
{
	struct tsym_span rest = line->stack, last = tsym_take_last_word(&rest);
	if (last.size == 0)
		return false;
	if (tsym_span_ends_with(last, ":") ||
	    (last.size == strlen("total") && strncasecmp(last.data, "total", last.size) == 0))
		return true;
	if (rest.size == 0 || tsym_folded_tab_ends_stack(line))
		return false;
	bool ends_like_code = strchr(")]>}", last.data[last.size - 1]) ||
			      tsym_span_find(last, "::") || tsym_span_is(last, "const");
	return !ends_like_code || tsym_is_sentence(line->stack);
}

// The number of digits in a last word that is a number, or 0.
static size_t digits_at_end(struct tsym_span stack)
{
	uint64_t number;
	if (stack.size == 0 || !tsym_is_digit(stack.data[stack.size - 1]))
		return 0;
	size_t size = 1;
	while (size < stack.size && tsym_is_digit(stack.data[stack.size - size - 1]))
		size++;
	bool is_word = size < stack.size && stack.data[stack.size - size - 1] == ' ';
	return is_word && tsym_parse_decimal(tsym_span_skip(stack, stack.size - size), &number)
		       ? size
		       : 0;
}

enum tsym_digit_grouping tsym_folded_grouping(const struct tsym_folded_line *line)
{
	size_t before = digits_at_end(line->stack);
	if ((!before && line->value.scaled < 1000) || tsym_folded_tab_ends_stack(line))
		return TSYM_GROUPING_UNSEEN;
	struct tsym_span after = tsym_span_between(line->stack.data + line->stack.size,
						   line->text.data + line->text.size);
	struct tsym_span value = tsym_span_trim_start(after);
	bool is_next = after.size - value.size == 1;
	size_t digits = take_digits(&value).size;
	if (is_next && digits == GROUP_DIGITS && before && before <= GROUP_DIGITS)
		return TSYM_GROUPING_POSSIBLE;
	return digits > GROUP_DIGITS || before ? TSYM_GROUPING_ABSENT : TSYM_GROUPING_UNSEEN;
}
