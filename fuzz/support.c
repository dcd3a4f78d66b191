#include "support.h"

#include <stdio.h>

#include "base/intern.h"

void fuzz_require(struct tsym_error *err)
{
	if (!err)
		return;
	fprintf(stderr, "fuzz: %s\n", err->message);
	abort();
}

void fuzz_touch(struct tsym_span bytes)
{
	volatile uint64_t hash = tsym_hash_bytes(bytes);
	(void)hash;
}

static void touch_message(void *context, enum tsym_severity severity, const char *text)
{
	fuzz_touch(tsym_span_of(text));
}

const struct tsym_reporter fuzz_reporter = { .message = touch_message };

struct tsym_span fuzz_take_file(struct tsym_span *input)
{
	const char *end = tsym_span_find(*input, FUZZ_SEPARATOR);
	struct tsym_span file = end ? tsym_span_between(input->data, end) : *input;
	*input = tsym_span_skip(*input, file.size + strlen(FUZZ_SEPARATOR));
	return file;
}
