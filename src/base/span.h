// A borrowed run of bytes, which need not end in NUL.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct tsym_span {
	const char *data; // may be NULL when size is 0
	size_t size;
};

#define TSYM_SPAN(literal) ((struct tsym_span){ "" literal, sizeof(literal) - 1 })
// The two arguments of "%.*s".
#define TSYM_SPAN_ARGS(span) (int)(span).size, ((span).data ? (span).data : "")

// Accepts NULL.
static inline struct tsym_span tsym_span_of(const char *text)
{
	return (struct tsym_span){ text, text ? strlen(text) : 0 };
}

static inline struct tsym_span tsym_span_between(const char *begin, const char *end)
{
	return (struct tsym_span){ begin, (size_t)(end - begin) };
}

// The first `size` bytes, or all of a shorter span.
static inline struct tsym_span tsym_span_head(struct tsym_span span, size_t size)
{
	return (struct tsym_span){ span.data, size < span.size ? size : span.size };
}

// What follows the first `size` bytes, or nothing of a shorter span.
static inline struct tsym_span tsym_span_skip(struct tsym_span span, size_t size)
{
	size = size < span.size ? size : span.size;
	return size ? (struct tsym_span){ span.data + size, span.size - size } : span;
}

static inline bool tsym_span_equal(struct tsym_span a, struct tsym_span b)
{
	return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool tsym_span_is(struct tsym_span span, const char *text)
{
	return tsym_span_equal(span, tsym_span_of(text));
}

static inline bool tsym_span_starts_with(struct tsym_span span, const char *prefix)
{
	return tsym_span_is(tsym_span_head(span, strlen(prefix)), prefix);
}

static inline bool tsym_span_ends_with(struct tsym_span span, const char *suffix)
{
	size_t size = strlen(suffix);
	return size <= span.size && tsym_span_is(tsym_span_skip(span, span.size - size), suffix);
}

// Removes `prefix` from the front, if it is there.
static inline bool tsym_span_take_prefix(struct tsym_span *span, const char *prefix)
{
	if (!tsym_span_starts_with(*span, prefix))
		return false;
	*span = tsym_span_skip(*span, strlen(prefix));
	return true;
}

static inline bool tsym_span_take_suffix(struct tsym_span *span, const char *suffix)
{
	if (!tsym_span_ends_with(*span, suffix))
		return false;
	span->size -= strlen(suffix);
	return true;
}

static inline bool tsym_is_blank(char c)
{
	return c == ' ' || c == '\t';
}

static inline struct tsym_span tsym_span_trim_start(struct tsym_span span)
{
	size_t blanks = 0;
	while (blanks < span.size && tsym_is_blank(span.data[blanks]))
		blanks++;
	return tsym_span_skip(span, blanks);
}

static inline struct tsym_span tsym_span_trim_end(struct tsym_span span)
{
	while (span.size && tsym_is_blank(span.data[span.size - 1]))
		span.size--;
	return span;
}

static inline struct tsym_span tsym_span_trim(struct tsym_span span)
{
	return tsym_span_trim_end(tsym_span_trim_start(span));
}

// Removes leading blanks and the word after them, and returns that word.
static inline struct tsym_span tsym_span_take_word(struct tsym_span *span)
{
	struct tsym_span rest = tsym_span_trim_start(*span);
	size_t size = 0;
	while (size < rest.size && !tsym_is_blank(rest.data[size]))
		size++;
	*span = tsym_span_skip(rest, size);
	return tsym_span_head(rest, size);
}

// Removes and returns what precedes `separator`, or everything if there is none.
static inline struct tsym_span tsym_span_take_until(struct tsym_span *span, char separator)
{
	const char *found = span->size ? memchr(span->data, separator, span->size) : NULL;
	struct tsym_span field = found ? tsym_span_between(span->data, found) : *span;
	*span = tsym_span_skip(*span, field.size + 1);
	return field;
}

// Removes and returns a line, which ends in LF, CRLF or CR, as compilers count them.
static inline struct tsym_span tsym_span_take_line(struct tsym_span *span)
{
	size_t size = 0;
	while (size < span->size && span->data[size] != '\n' && span->data[size] != '\r')
		size++;
	struct tsym_span line = tsym_span_head(*span, size);
	*span = tsym_span_skip(*span, size);
	tsym_span_take_prefix(span, "\r");
	tsym_span_take_prefix(span, "\n");
	return line;
}

// The first place that holds `text`, or NULL.
static inline const char *tsym_span_find(struct tsym_span span, const char *text)
{
	return span.size ? memmem(span.data, span.size, text, strlen(text)) : NULL;
}

// What follows the last slash.
static inline struct tsym_span tsym_span_basename(struct tsym_span path)
{
	const char *slash = path.size ? memrchr(path.data, '/', path.size) : NULL;
	return slash ? tsym_span_between(slash + 1, path.data + path.size) : path;
}

// Byte order, as strcmp() gives it.
static inline int tsym_span_compare(struct tsym_span a, struct tsym_span b)
{
	size_t common = a.size < b.size ? a.size : b.size;
	int order = common ? memcmp(a.data, b.data, common) : 0;
	return order ? order : (a.size > b.size) - (a.size < b.size);
}
