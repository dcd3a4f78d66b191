// Numbers to and from text, without locale or allocation.
#pragma once

#include "base/span.h"

// The value of a hex digit in either case, or -1. A branch would guess wrong at every third digit.
static inline int tsym_hex_digit(char c)
{
	// clang-format off
	static const uint8_t value_plus_one[256] = {
		['0'] = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10,
		['A'] = 11, 12, 13, 14, 15, 16,
		['a'] = 11, 12, 13, 14, 15, 16,
	};
	// clang-format on
	return value_plus_one[(unsigned char)c] - 1;
}

static inline bool tsym_is_digit(char c)
{
	return c >= '0' && c <= '9';
}

// The "take" functions remove a number from the front of `text`. They return false, and leave
// `text` alone, if there is none or it does not fit in 64 bits.
static inline bool tsym_take_decimal(struct tsym_span *text, uint64_t *ret)
{
	uint64_t value = 0;
	size_t size = 0;
	for (; size < text->size && tsym_is_digit(text->data[size]); size++) {
		if (__builtin_mul_overflow(value, 10, &value) ||
		    __builtin_add_overflow(value, (unsigned)(text->data[size] - '0'), &value))
			return false;
	}
	if (size == 0)
		return false;
	*text = tsym_span_skip(*text, size);
	*ret = value;
	return true;
}

// "0x" is optional.
static inline bool tsym_take_hex(struct tsym_span *text, uint64_t *ret)
{
	const char *digits = text->data;
	bool prefixed = text->size > 2 && digits[0] == '0' && (digits[1] | 0x20) == 'x' &&
			tsym_hex_digit(digits[2]) >= 0;
	size_t size = prefixed ? 2 : 0;
	uint64_t value = 0;
	for (; size < text->size && tsym_hex_digit(digits[size]) >= 0; size++) {
		if (value >> 60)
			return false;
		value = value << 4 | (uint64_t)tsym_hex_digit(digits[size]);
	}
	if (size == 0)
		return false;
	*text = tsym_span_skip(*text, size);
	*ret = value;
	return true;
}

// The "parse" functions accept a number that fills all of `text`.
static inline bool tsym_parse_decimal(struct tsym_span text, uint64_t *ret)
{
	return tsym_take_decimal(&text, ret) && text.size == 0;
}

static inline bool tsym_parse_hex(struct tsym_span text, uint64_t *ret)
{
	return tsym_take_hex(&text, ret) && text.size == 0;
}

// Room for the digits of a 64-bit number.
struct tsym_digits {
	char text[20];
};

static inline size_t tsym_decimal_size(uint64_t value)
{
	size_t count = 1 + (value >= 10) + (value >= 100) + (value >= 1000);
	for (uint64_t rest = value / 10000; rest; rest /= 10)
		count++;
	return count;
}

// The last `count` decimal digits of `value`.
static inline void tsym_write_decimal(char *text, size_t count, uint64_t value)
{
	for (; count > 0; value /= 10)
		text[--count] = (char)('0' + value % 10);
}

static inline struct tsym_span tsym_decimal_text(uint64_t value, struct tsym_digits *space)
{
	size_t count = tsym_decimal_size(value);
	tsym_write_decimal(space->text, count, value);
	return (struct tsym_span){ space->text, count };
}

// The last `count` hex digits of `value`, in lower case.
static inline void tsym_write_hex(char *text, size_t count, uint64_t value)
{
	for (; count > 0 && value; value >>= 4)
		text[--count] = "0123456789abcdef"[value & 15];
	memset(text, '0', count);
}
