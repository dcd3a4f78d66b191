#include "codec/encoding.h"

#include <errno.h>

#define SEARCHED_FOR_NUL 1024
#define CONVERSION_STEP ((size_t)64 << 10)

// That of UTF-32LE begins with that of UTF-16LE, so it comes first.
static const struct {
	char bytes[TSYM_LONGEST_BOM + 1];
	size_t size;
	const char *name;
} boms[] = {
	{ "\xef\xbb\xbf", 3, NULL },	   { "\xff\xfe\0\0", 4, "UTF-32LE" },
	{ "\0\0\xfe\xff", 4, "UTF-32BE" }, { "\xff\xfe", 2, "UTF-16LE" },
	{ "\xfe\xff", 2, "UTF-16BE" },
};

bool tsym_bom_is_undecided(struct tsym_span start)
{
	for (size_t i = 0; i < TSYM_COUNT_OF(boms); i++) {
		if (start.size < boms[i].size &&
		    tsym_span_equal(start, (struct tsym_span){ boms[i].bytes, start.size }))
			return true;
	}
	return false;
}

static struct tsym_error *open_converter(struct tsym_encoding *encoding, const char *name)
{
	iconv_t to_utf8 = iconv_open("UTF-8", name);
	if ((intptr_t)to_utf8 == -1 && errno == EINVAL) // it does not say which
		return tsym_error_input("the C library cannot convert %s: its module is not "
					"installed, or there is no memory to load it",
					name);
	if ((intptr_t)to_utf8 == -1)
		return tsym_error_system(errno, "the C library cannot convert %s", name);
	*encoding = (struct tsym_encoding){ name, to_utf8 };
	return NULL;
}

struct tsym_error *tsym_encoding_init(struct tsym_encoding *encoding, struct tsym_span *start)
{
	*encoding = (struct tsym_encoding){ 0 };
	for (size_t i = 0; i < TSYM_COUNT_OF(boms); i++) {
		struct tsym_span bom = { boms[i].bytes, boms[i].size };
		if (tsym_span_equal(tsym_span_head(*start, bom.size), bom)) {
			*start = tsym_span_skip(*start, bom.size);
			return boms[i].name ? open_converter(encoding, boms[i].name) : NULL;
		}
	}
	if (start->size && memchr(start->data, '\0', TSYM_MIN(start->size, SEARCHED_FOR_NUL)))
		return tsym_error_input("it has NUL bytes, so it is binary, or UTF-16 with no byte "
					"order mark, which `iconv -f UTF-16LE -t UTF-8` converts");
	return NULL;
}

struct tsym_error *tsym_encoding_convert(const struct tsym_encoding *encoding,
					 struct tsym_span *bytes, struct tsym_buffer *text)
{
	size_t size_before = bytes->size;
	int failure = E2BIG;
	while (failure == E2BIG && bytes->size) {
		size_t room = CONVERSION_STEP;
		char *in = (char *)bytes->data, *out = tsym_buffer_reserve(text, room);
		TSYM_TRY_ALLOC(out);
		size_t status = iconv(encoding->to_utf8, &in, &bytes->size, &out, &room);
		failure = status == (size_t)-1 ? errno : 0;
		bytes->data = in;
		text->size += CONVERSION_STEP - room;
	}
	if (failure == EILSEQ && bytes->size == size_before)
		return tsym_error_input("the text is not the %s that its byte order mark announces",
					encoding->name);
	return NULL;
}

void tsym_encoding_deinit(struct tsym_encoding *encoding)
{
	if (encoding->name)
		iconv_close(encoding->to_utf8);
	encoding->name = NULL;
}
