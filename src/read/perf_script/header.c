#include "read/perf_script/header.h"

#include "read/text_frame.h"

// The least widths of perf's columns, with the blanks before them.
#define TASK_WIDTH 6
#define PERIOD_WIDTH 11
#define TIME_WIDTH 14
#define NUMBER_WIDTH 17 // a padded name, a data address, or a code address after details
#define ADDRESS_WIDTH 18

#define LATENCY_NAME_WIDTH 8 // with --Latency
#define LATENCY_CPU_WIDTH 4

#define CPU_DIGITS 3
#define MICROSECOND_DIGITS 6
#define NANOSECOND_DIGITS 9
#define SIDE_BAND_PREFIX "PERF_RECORD_"
#define DEFERRED_PREFIX "DEFERRED CALLCHAIN [cookie:"

struct word {
	struct tsym_span text;
	size_t width; // with the blanks before it
};

// Most of a header is padding, which is quicker to cross several blanks at a time.
#define PADDING "    "

// The start of a line counts as a blank, as every other column has one before it.
static inline struct word take_word(struct tsym_span *rest, const char *line_start)
{
	const char *start = rest->data;
	while (tsym_span_take_prefix(rest, PADDING))
		continue;
	struct tsym_span text = tsym_span_take_word(rest);
	return (struct word){ text, (size_t)(rest->data - start) + (start == line_start) };
}

// `rest` does not end in a blank.
static inline struct word take_last_word(struct tsym_span *rest)
{
	size_t size = rest->size;
	size_t start = size;
	while (start && !tsym_is_blank(rest->data[start - 1]))
		start--;
	struct tsym_span text = tsym_span_skip(*rest, start);
	for (rest->size = start; tsym_span_take_suffix(rest, PADDING);)
		continue;
	*rest = tsym_span_trim_end(*rest);
	return (struct word){ text, size - rest->size + (rest->size == 0) };
}

static bool is_address(struct word word, size_t width)
{
	uint64_t address;
	return word.width >= width && tsym_parse_hex(word.text, &address);
}

static bool take_id(struct tsym_span *text, int32_t *ret)
{
	uint64_t id;
	if (tsym_span_take_prefix(text, "-1"))
		*ret = TSYM_NO_PID;
	else if (tsym_take_decimal(text, &id) && id <= INT32_MAX)
		*ret = (int32_t)id;
	else
		return false;
	return true;
}

// "TID" or "PID/TID"
static bool parse_task(struct tsym_span text, int32_t *pid_ret, int32_t *tid_ret)
{
	int32_t pid = TSYM_NO_PID, tid;
	if (!take_id(&text, &tid))
		return false;
	if (tsym_span_take_prefix(&text, "/")) {
		pid = tid;
		if (!take_id(&text, &tid))
			return false;
	}
	if (text.size)
		return false;
	*pid_ret = pid;
	*tid_ret = tid;
	return true;
}

// "[003]". An unknown one is "[-01]", or with simpleperf the same without a sign.
static bool parse_cpu(struct tsym_span text, int32_t *ret)
{
	uint64_t cpu;
	if (!tsym_span_take_prefix(&text, "[") || !tsym_span_take_suffix(&text, "]") ||
	    text.size < CPU_DIGITS)
		return false;
	if (tsym_span_is(text, "-01") || tsym_span_is(text, "4294967295"))
		return true;
	if (!tsym_parse_decimal(text, &cpu) || cpu > INT32_MAX)
		return false;
	*ret = (int32_t)cpu;
	return true;
}

// Letters such as "U" for user code, padded on the right.
static bool is_misc(struct tsym_span text, const char *line_end)
{
	if (!tsym_span_starts_with(tsym_span_between(text.data + text.size, line_end), "   "))
		return false;
	for (size_t i = 0; i < text.size; i++) {
		if (!text.data[i] || !strchr("KUHGgMESp", text.data[i]))
			return false;
	}
	return text.size > 0;
}

static bool is_decimal_point(char c)
{
	return c == '.' || c == ',';
}

// "SECONDS.FRACTION"
static bool parse_time(struct tsym_span text, uint64_t *ret)
{
	uint64_t seconds, fraction;
	if (!tsym_take_decimal(&text, &seconds) || !text.size || !is_decimal_point(text.data[0]))
		return false;
	text = tsym_span_skip(text, 1);
	if (text.size < MICROSECOND_DIGITS || text.size > NANOSECOND_DIGITS ||
	    !tsym_parse_decimal(text, &fraction))
		return false;
	for (size_t digits = text.size; digits < NANOSECOND_DIGITS; digits++)
		fraction *= 10;
	return !__builtin_mul_overflow(seconds, 1000000000, ret) &&
	       !__builtin_add_overflow(*ret, fraction, ret);
}

// A line cut in two. The columns of each half are read outwards from the cut.
struct halves {
	struct tsym_span before, after;
	bool is_squeezed; // the padding has been lost, so widths say nothing
	bool is_padded;	  // some of it is there for certain
};

static bool split_at_time(struct tsym_span line, struct tsym_script_header *header,
			  struct halves *ret)
{
	for (struct tsym_span after = line; after.size;) {
		const char *colon = memchr(after.data, ':', after.size);
		if (!colon)
			break;
		after = tsym_span_between(colon + 1, line.data + line.size);
		if (colon == line.data || !tsym_is_digit(colon[-1]) ||
		    (after.size && !tsym_is_blank(after.data[0])))
			continue;

		struct tsym_span before = tsym_span_between(line.data, colon);
		struct word time = take_last_word(&before);
		if (parse_time(time.text, &header->time)) {
			header->columns |= TSYM_SCRIPT_TIME;
			*ret = (struct halves){ before, after, time.width + 1 < TIME_WIDTH,
						time.width > time.text.size + 1 };
			return true;
		}
	}
	return false;
}

static bool is_task_or_cpu(struct word word)
{
	int32_t unused;
	return parse_cpu(word.text, &unused) ||
	       (word.width >= TASK_WIDTH && parse_task(word.text, &unused, &unused));
}

// Names such as "tmux: server" have colons too, but not at their end.
static bool is_event(struct word word, struct tsym_span rest, size_t name_size, unsigned absent,
		     struct tsym_script_header *header)
{
	if (!tsym_span_ends_with(word.text, ":"))
		return false;
	if (name_size > TSYM_SCRIPT_LONGEST_NAME)
		return true;
	struct word next = take_word(&rest, NULL);
	if ((absent & TSYM_SCRIPT_EVENT) || (next.text.size && !is_address(next, NUMBER_WIDTH)))
		return false;
	header->guessed |= TSYM_SCRIPT_EVENT;
	return true;
}

// What perf prints after the first columns of a line that is no sample.
static bool begins_other_record(struct word word, struct tsym_span rest)
{
	const char *start = word.text.data;
	if (word.text.size < strlen("metric:"))
		return false;
	rest = tsym_span_between(start, rest.data + rest.size);
	return tsym_span_starts_with(rest, SIDE_BAND_PREFIX) ||
	       tsym_span_starts_with(rest, DEFERRED_PREFIX) ||
	       (word.width > word.text.size + 1 && tsym_span_is(word.text, "metric:") &&
		start[-1] == '\t');
}

// Cuts where the time would be.
static struct halves split_without_time(struct tsym_span line, unsigned absent,
					struct tsym_script_header *header)
{
	const char *end = line.data + line.size, *name = tsym_span_trim_start(line).data;
	bool past_name = false;
	struct tsym_span after = line;
	for (struct tsym_span rest = line; rest.size; after = rest) {
		bool is_first = rest.data == line.data;
		struct word word = take_word(&rest, line.data);
		uint64_t period;
		bool is_padded_name = is_first && word.width == NUMBER_WIDTH;
		if (!is_padded_name && word.width >= PERIOD_WIDTH &&
		    tsym_parse_decimal(word.text, &period))
			break;
		if (is_address(word, ADDRESS_WIDTH) || begins_other_record(word, rest))
			break;
		if (is_task_or_cpu(word))
			past_name = true;
		else if (past_name
				 ? !is_misc(word.text, end)
				 : is_event(word, rest, (size_t)(rest.data - name), absent, header))
			break;
	}
	return (struct halves){ tsym_span_trim_end(tsym_span_between(line.data, after.data)),
				after };
}

// The second word of "2024-01-31 09:43:32.016366"
static bool is_time_of_day(struct tsym_span text)
{
	return text.size > strlen("00:00:00.") && text.data[2] == ':' && text.data[5] == ':' &&
	       is_decimal_point(text.data[8]);
}

// With --Latency the name is cut to a fixed width, and the CPU is a bare number after the task.
static bool is_latency_cpu(struct word word, struct tsym_span before, int32_t *ret)
{
	uint64_t cpu;
	if (before.size < LATENCY_NAME_WIDTH + TASK_WIDTH || before.data[LATENCY_NAME_WIDTH] != ' ')
		return false;
	struct tsym_span task = tsym_span_trim_start(tsym_span_skip(before, LATENCY_NAME_WIDTH));
	int32_t pid, tid;
	bool is_unknown = tsym_span_is(word.text, "-1");
	if (!parse_task(task, &pid, &tid) ||
	    (pid == TSYM_NO_PID && word.width != LATENCY_CPU_WIDTH) ||
	    (!is_unknown && !tsym_parse_decimal(word.text, &cpu)))
		return false;
	*ret = is_unknown ? TSYM_NO_CPU : (int32_t)cpu;
	return true;
}

// Takes `word`, which follows `before`, for the task unless it ends a name such as "worker 2".
static bool take_task(struct word word, struct tsym_span before, const struct halves *halves,
		      unsigned absent, struct tsym_script_header *header)
{
	int32_t pid, tid;
	if (!parse_task(word.text, &pid, &tid))
		return false;
	bool is_set_apart =
		word.width > word.text.size + 1 || (before.size && word.text.data[-1] == '\t');
	bool may_be_unpadded =
		halves->is_squeezed || ((header->columns & TSYM_SCRIPT_CPU) && !halves->is_padded);
	if (word.width < TASK_WIDTH && !may_be_unpadded)
		return false;
	if (!is_set_apart && pid == TSYM_NO_PID && before.size &&
	    tsym_span_trim_start(before).size + word.width <= TSYM_SCRIPT_LONGEST_NAME) {
		if (absent & TSYM_SCRIPT_TASK)
			return false;
		header->guessed |= TSYM_SCRIPT_TASK;
	}
	header->pid = pid;
	header->tid = tid;
	header->columns |= TSYM_SCRIPT_TASK;
	return true;
}

// "VM:  123 VCPU:001 " comes before the name of a guest's thread.
static struct tsym_span drop_guest_columns(struct tsym_span name)
{
	static const char *const labels[] = { "VM:", "VCPU:" };
	for (size_t i = 0; i < TSYM_COUNT_OF(labels); i++) {
		struct tsym_span rest = name;
		uint64_t number;
		if (tsym_span_take_prefix(&rest, labels[i]) && rest.size >= CPU_DIGITS &&
		    tsym_parse_decimal(tsym_span_take_word(&rest), &number))
			name = tsym_span_trim_start(rest);
	}
	return name;
}

static void parse_backwards(struct halves halves, const char *line_end, unsigned absent,
			    struct tsym_script_header *header)
{
	struct tsym_span name = halves.before, rest = name;
	struct word word = take_last_word(&rest);
	if (is_time_of_day(word.text)) {
		take_last_word(&rest);
		name = rest;
		word = take_last_word(&rest);
	}
	if (is_misc(word.text, line_end) && rest.size) {
		name = rest;
		word = take_last_word(&rest);
	}
	if (parse_cpu(word.text, &header->cpu) ||
	    (word.text.size <= CPU_DIGITS && !halves.is_squeezed &&
	     is_latency_cpu(word, rest, &header->cpu))) {
		header->columns |= TSYM_SCRIPT_CPU;
		name = rest;
		word = take_last_word(&rest);
	}
	if (take_task(word, rest, &halves, absent, header))
		name = rest;
	header->name = tsym_span_trim_start(name);
	if (TSYM_UNLIKELY(header->name.size && header->name.data[0] == 'V'))
		header->name = drop_guest_columns(header->name);
	header->columns |= header->name.size ? TSYM_SCRIPT_NAME : 0;
}

// Details may hold a data address with its symbol, which comes before the code address. Columns
// that come after the code address have no symbol.
static const char *find_address_after_details(struct tsym_span rest)
{
	const char *arrow = tsym_span_find(rest, " => "); // the target of a branch follows
	if (arrow)
		rest = tsym_span_between(rest.data, arrow);

	const char *found = NULL;
	while (rest.size) {
		struct word word = take_word(&rest, NULL);
		if (is_address(word, NUMBER_WIDTH) && (rest.size || !found))
			found = word.text.data;
	}
	return found;
}

static void parse_details(struct tsym_span rest, const char *line_start, bool is_squeezed,
			  struct tsym_script_header *header)
{
	struct tsym_span after_first = rest;
	struct word first = take_word(&after_first, line_start);
	bool is_bare = is_squeezed && tsym_span_ends_with(rest, ")");
	const char *address = is_address(first, is_bare ? 0 : ADDRESS_WIDTH)
				      ? first.text.data
				      : find_address_after_details(after_first);
	const char *end = rest.data + rest.size;
	header->details = tsym_span_trim(tsym_span_between(rest.data, address ? address : end));
	if (address) {
		header->frame = tsym_span_between(address, end);
		header->columns |= TSYM_SCRIPT_FRAME;
	}
}

// `rest` begins where a sample has its period or its event.
static bool parse_other_record(struct tsym_span rest, struct tsym_script_header *header)
{
	if (tsym_span_starts_with(rest, " \tmetric:")) {
		header->columns |= TSYM_SCRIPT_METRIC;
		return true;
	}
	rest = tsym_span_trim_start(rest);
	if (!tsym_span_take_prefix(&rest, DEFERRED_PREFIX))
		return false;
	rest = tsym_span_trim_start(rest);
	if (tsym_take_hex(&rest, &header->cookie))
		header->columns |= TSYM_SCRIPT_DEFERRED;
	return true;
}

static void parse_forwards(struct halves *halves, const char *line_start,
			   struct tsym_script_header *header)
{
	struct tsym_span details = halves->after, rest = details;
	struct word word = take_word(&rest, line_start);
	if (word.width < NUMBER_WIDTH && tsym_parse_decimal(word.text, &header->period)) {
		header->columns |= TSYM_SCRIPT_PERIOD;
		halves->is_squeezed |= word.width < PERIOD_WIDTH;
		details = rest;
		word = take_word(&rest, line_start);
	} else if (begins_other_record(word, rest) && parse_other_record(details, header)) {
		return;
	}
	if (tsym_span_starts_with(word.text, SIDE_BAND_PREFIX)) {
		header->columns |= TSYM_SCRIPT_SIDE_BAND;
		header->event = tsym_span_take_until(&word.text, '(');
		tsym_span_take_suffix(&header->event, ":");
		details = tsym_span_between(header->event.data + header->event.size,
					    rest.data + rest.size);
		tsym_span_take_prefix(&details, ":");
		header->details = tsym_span_trim(details);
		return;
	}
	if (word.text.size > 1 && tsym_span_take_suffix(&word.text, ":")) {
		header->columns |= TSYM_SCRIPT_EVENT;
		header->event = word.text;
		details = rest;
	}
	if (details.size)
		parse_details(details, line_start, halves->is_squeezed, header);
}

void tsym_script_header_parse(struct tsym_span line, unsigned absent,
			      struct tsym_script_header *ret)
{
	*ret = (struct tsym_script_header){ .pid = TSYM_NO_PID,
					    .tid = TSYM_NO_PID,
					    .cpu = TSYM_NO_CPU };
	const char *end = line.data + line.size;
	line = tsym_span_trim_end(line);
	struct halves halves;
	if (!split_at_time(line, ret, &halves))
		halves = split_without_time(line, absent, ret);
	halves.is_padded |= line.size && (line.data + line.size < end || line.data[0] == ' ');
	parse_forwards(&halves, line.data, ret);
	parse_backwards(halves, end, absent, ret);
}
