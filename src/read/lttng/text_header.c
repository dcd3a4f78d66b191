#include "read/lttng/text_header.h"

#include <time.h>

#define FRACTION_DIGITS 9
#define LAST_YEAR 2500 // later ones pass 64 bits of nanoseconds

static bool take_fraction(struct tsym_span *text, uint64_t *ret)
{
	size_t before = text->size;
	if (!tsym_take_decimal(text, ret) || before - text->size > FRACTION_DIGITS)
		return false;
	for (size_t digits = before - text->size; digits < FRACTION_DIGITS; digits++)
		*ret *= 10;
	return true;
}

// Takes the "MM:SS.NNNNNNNNN" that follows an hour.
static bool take_time_in_hour(struct tsym_span *text, uint64_t *ret)
{
	uint64_t minutes, seconds, fraction;
	if (!tsym_take_decimal(text, &minutes) || !tsym_span_take_prefix(text, ":") ||
	    !tsym_take_decimal(text, &seconds) || !tsym_span_take_prefix(text, ".") ||
	    !take_fraction(text, &fraction) || minutes > 59 || seconds > 60)
		return false;
	*ret = (minutes * 60 + seconds) * TSYM_LTTNG_SECOND + fraction;
	return true;
}

static bool take_time_of_day(struct tsym_span *text, uint64_t hour,
			     struct tsym_lttng_text_clock *clock, uint64_t *ret)
{
	uint64_t time;
	if (hour > 23 || !take_time_in_hour(text, &time))
		return false;
	time += hour * 3600 * TSYM_LTTNG_SECOND;
	if (time + TSYM_LTTNG_DAY / 2 < clock->last_time_of_day)
		clock->days++;
	clock->last_time_of_day = time;
	clock->has_time_of_day = true;
	*ret = clock->days * TSYM_LTTNG_DAY + time;
	return true;
}

static bool take_date(struct tsym_span *text, uint64_t year, struct tsym_lttng_text_clock *clock,
		      uint64_t *ret)
{
	uint64_t month, day, hour, time;
	if (!tsym_take_decimal(text, &month) || !tsym_span_take_prefix(text, "-") ||
	    !tsym_take_decimal(text, &day) || !tsym_span_take_prefix(text, " ") ||
	    !tsym_take_decimal(text, &hour) || !tsym_span_take_prefix(text, ":") ||
	    !take_time_in_hour(text, &time) || year > LAST_YEAR || month > 12 || day > 31 ||
	    hour > 23)
		return false;

	uint64_t key = year << 24 | month << 16 | day << 8 | hour;
	if (key != clock->hour) {
		struct tm local = { .tm_year = (int)year - 1900,
				    .tm_mon = (int)month - 1,
				    .tm_mday = (int)day,
				    .tm_hour = (int)hour,
				    .tm_isdst = -1 };
		time_t start = mktime(&local);
		clock->hour = key;
		clock->hour_start = start < 0 ? 0 : (uint64_t)start * TSYM_LTTNG_SECOND;
	}
	*ret = clock->hour_start + time;
	return true;
}

// The default form, and those of --clock-date, --clock-seconds and --clock-cycles.
static bool take_time(struct tsym_span *text, struct tsym_lttng_text_clock *clock, uint64_t *ret)
{
	uint64_t first, fraction;
	if (!tsym_take_decimal(text, &first))
		return false;
	if (tsym_span_take_prefix(text, ":"))
		return take_time_of_day(text, first, clock, ret);
	if (tsym_span_take_prefix(text, "-"))
		return take_date(text, first, clock, ret);
	if (!tsym_span_take_prefix(text, ".")) {
		*ret = first; // LTTng's clock has a cycle of one nanosecond
		return true;
	}
	return take_fraction(text, &fraction) &&
	       !__builtin_mul_overflow(first, TSYM_LTTNG_SECOND, ret) &&
	       !__builtin_add_overflow(*ret, fraction, ret);
}

// "TIME, delta = ..., name = NAME, GROUPS", from --names=all.
static bool parse_labelled(struct tsym_span line, struct tsym_lttng_text_clock *clock,
			   struct tsym_lttng_header *ret)
{
	static const char label[] = ", name = ";
	const char *found = tsym_span_find(line, label);
	if (!found || !take_time(&line, clock, &ret->time))
		return false;
	static const char host_label[] = ", trace:hostname = ";
	const char *host = tsym_span_find(tsym_span_between(line.data, found), host_label);
	struct tsym_span labels =
		tsym_span_between(host ? host + strlen(host_label) : found, found);
	ret->host_name = tsym_span_take_until(&labels, ',');
	line = tsym_span_between(found + strlen(label), line.data + line.size);
	ret->trace = (struct tsym_span){ 0 };
	ret->name = tsym_span_take_until(&line, ',');
	ret->fields = tsym_span_trim_start(line);
	return true;
}

// Removes and returns what follows the last `separator`, or everything if there is none.
static struct tsym_span take_last(struct tsym_span *text, char separator)
{
	const char *found = text->size ? memrchr(text->data, separator, text->size) : NULL;
	struct tsym_span last = found ? tsym_span_skip(*text, found + 1 - text->data) : *text;
	text->size = found ? (size_t)(found - text->data) : 0;
	return last;
}

static bool is_domain(struct tsym_span word)
{
	return tsym_span_is(word, "ust") || tsym_span_is(word, "kernel");
}

// The words before an event's name are "(+DELTA) HOST:DOMAIN:PROGRAM:(PID):LEVEL", and --fields may
// leave out any. With the trace's name too, Babeltrace 1 begins with "PATH:", and 2 with
// "HOSTHOST".
static struct tsym_span find_host_name(struct tsym_span words)
{
	if (tsym_span_starts_with(words, "(+"))
		tsym_span_take_until(&words, ' ');
	struct tsym_span host = tsym_span_take_until(&words, ':');
	if (host.size && memchr(host.data, '/', host.size))
		host = tsym_span_take_until(&words, ':');
	if (is_domain(host) || tsym_span_starts_with(host, "TRACE_") ||
	    tsym_span_starts_with(words, "("))
		return TSYM_SPAN("");
	if (!host.data)
		return TSYM_SPAN("");
	struct tsym_span half = tsym_span_head(host, host.size / 2);
	bool is_doubled = is_domain(tsym_span_take_until(&words, ':')) &&
			  tsym_span_equal(half, tsym_span_skip(host, half.size));
	return is_doubled ? half : host;
}

bool tsym_lttng_parse_header(struct tsym_span line, struct tsym_lttng_text_clock *clock,
			     struct tsym_lttng_header *ret)
{
	line = tsym_span_trim(line);
	if (!tsym_span_take_prefix(&line, "["))
		return tsym_span_take_prefix(&line, "timestamp = ") &&
		       parse_labelled(line, clock, ret);
	if (!take_time(&line, clock, &ret->time) || !tsym_span_take_prefix(&line, "] "))
		return false;

	const char *brace = memchr(line.data, '{', line.size);
	struct tsym_span words = brace ? tsym_span_between(line.data, brace) : line;
	ret->fields = tsym_span_skip(line, words.size);
	words = tsym_span_trim_end(words);
	if (!tsym_span_take_suffix(&words, ":"))
		return false;
	ret->name = take_last(&words, ' ');
	ret->trace = words;
	ret->host_name = find_host_name(words);
	return ret->name.size > 0;
}

void tsym_lttng_complete_context(struct tsym_span trace, struct tsym_lttng_fields *context)
{
	if (tsym_lttng_has(context, TSYM_LTTNG_VPID) &&
	    tsym_lttng_has(context, TSYM_LTTNG_PROCNAME))
		return;
	struct tsym_span digits = take_last(&trace, ':');
	struct tsym_lttng_value pid = { 0 }, program = { .text = take_last(&trace, ':') };
	if (tsym_span_take_prefix(&digits, "(")) // Babeltrace 1 prints no parentheses
		tsym_span_take_suffix(&digits, ")");
	if (trace.size == 0 || !tsym_parse_decimal(digits, &pid.number))
		return;
	if (!tsym_lttng_has(context, TSYM_LTTNG_VPID))
		tsym_lttng_set(context, TSYM_LTTNG_VPID, pid);
	if (!tsym_lttng_has(context, TSYM_LTTNG_PROCNAME))
		tsym_lttng_set(context, TSYM_LTTNG_PROCNAME, program);
}

// "WARNING: Tracer discarded 7 events between [TIME] and [TIME] in trace ...", and its variants.
bool tsym_lttng_parse_gap(struct tsym_span line, struct tsym_lttng_text_clock clock,
			  struct tsym_lttng_gap *ret)
{
	if (!tsym_span_take_prefix(&line, "WARNING: Tracer ") &&
	    !tsym_span_take_prefix(&line, "[warning] Tracer "))
		return false;
	tsym_span_take_prefix(&line, "may have ");
	if (!tsym_span_take_prefix(&line, "discarded ") && !tsym_span_take_prefix(&line, "lost "))
		return false;

	*ret = (struct tsym_lttng_gap){ 0 };
	uint64_t count;
	if (tsym_take_decimal(&line, &count))
		*(tsym_span_starts_with(line, " event") ? &ret->events : &ret->packets) = count;
	static const char between_times[] = "] and [";
	const char *found = tsym_span_find(line, between_times);
	if (found) {
		line = tsym_span_between(found + strlen(between_times), line.data + line.size);
		if (!take_time(&line, &clock, &ret->end))
			ret->end = 0;
	}
	return true;
}
