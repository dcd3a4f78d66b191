#include "symbols/demangle/merged_name.h"

#include <errno.h>

#include "base/cleanup.h"
#include "base/macros.h"

#define PREFIX "[merged] "
#define SEPARATOR " | "

void tsym_put_merged_name(struct tsym_buffer *out, const char *const *names, size_t count)
{
	for (size_t i = 0; i < TSYM_MIN(count, TSYM_MERGED_NAMES_SHOWN); i++) {
		tsym_put_text(out, count == 1 ? "" : i == 0 ? PREFIX : SEPARATOR);
		tsym_put_text(out, names[i]);
	}
	if (count > TSYM_MERGED_NAMES_SHOWN)
		tsym_put_format(out, SEPARATOR "%zu more", count - TSYM_MERGED_NAMES_SHOWN);
}

void tsym_put_frame_name(struct tsym_buffer *out, const char *name, enum tsym_name_style style)
{
	if (name[0] != PREFIX[0] || !tsym_span_starts_with(tsym_span_of(name), PREFIX)) {
		tsym_put_function_name(out, name, style);
		return;
	}
	TSYM_AUTO_FREE char *parts = strdup(name + strlen(PREFIX));
	TSYM_SCOPED(tsym_buffer) styled = { 0 };
	size_t first_size = 0;
	bool differ = false;
	for (char *part = parts, *end; part; part = end ? end + strlen(SEPARATOR) : NULL) {
		if ((end = strstr(part, SEPARATOR)))
			*end = '\0';
		size_t start = styled.size;
		tsym_put_function_name(&styled, part, style);
		first_size = part == parts ? styled.size : first_size;
		struct tsym_span all = tsym_buffer_span(&styled);
		differ |= !tsym_span_equal(tsym_span_head(all, first_size),
					   tsym_span_skip(all, start));
		tsym_put_text(&styled, end ? SEPARATOR : "");
	}
	tsym_put_text(out, differ ? PREFIX : "");
	tsym_put_span(out,
		      tsym_span_head(tsym_buffer_span(&styled), differ ? styled.size : first_size));
	if (!parts || styled.failure)
		out->failure = ENOMEM;
}
