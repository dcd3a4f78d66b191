#include "read/tracers/losses.h"

#include "base/number.h"

static bool is_count_between(struct tsym_span line, const char *before, const char *after,
			     uint64_t *ret)
{
	return tsym_span_take_prefix(&line, before) && tsym_take_decimal(&line, ret) &&
	       tsym_span_starts_with(line, after);
}

// "dtrace: 12 aggregation drops on CPU 3", with "[DTRACEDROP_AGGREGATION] " under -x droptags. An
// error ends the clause that it is in, so that firing is lost too.
static bool is_dtrace_loss(struct tsym_span line, uint64_t *ret)
{
	if (!tsym_span_take_prefix(&line, "dtrace: "))
		return false;
	*ret = 1;
	if (tsym_span_starts_with(line, "error on enabled probe ID "))
		return true;
	if (tsym_span_starts_with(line, "[DTRACEDROP_"))
		tsym_span_take_word(&line);
	return tsym_parse_decimal(tsym_span_take_word(&line), ret) &&
	       (tsym_span_find(line, " drop") ||
		tsym_span_starts_with(line, " failed speculation") ||
		tsym_span_starts_with(line, " error"));
}

static bool is_loss(struct tsym_tracer_losses *losses, struct tsym_span line, uint64_t *ret)
{
	if (is_count_between(line, "Lost ", " event", ret)) {
		losses->since_total += *ret;
		return true;
	}
	if (is_count_between(line, "WARNING: Total lost event count: ", "", ret)) {
		*ret -= TSYM_MIN(*ret, losses->since_total);
		losses->since_total = 0;
		return true;
	}
	if (tsym_span_find(line, "WARNING: Map full; can't update element")) {
		*ret = 1;
		return true;
	}
	return is_count_between(line, "Possibly lost ", " sample", ret) ||
	       is_dtrace_loss(line, ret);
}

struct tsym_error *tsym_tracer_take_loss(struct tsym_tracer_losses *losses,
					 struct tsym_text_reader *text, struct tsym_span line,
					 bool *ret)
{
	line = tsym_span_trim(line);
	tsym_span_take_prefix(&line, "^C");
	struct tsym_record record = tsym_record_of(TSYM_RECORD_LOSS);
	record.loss = (struct tsym_loss){ 0 };
	*ret = is_loss(losses, line, &record.loss.samples);
	return *ret && record.loss.samples ? tsym_emit(&text->reading->sink, &record) : NULL;
}
