#include "read/perf/sample_fields.h"

#include "read/perf/chains.h"

// The totals that perf appends after --off-cpu have made-up times from here on, to sort last.
#define FIRST_OFF_CPU_TOTAL (UINT64_MAX << 32)

static struct tsym_span take_array(struct tsym_cursor *body, uint64_t count, size_t item_size)
{
	const char *bytes = (const char *)tsym_cursor_take_array(body, count, item_size);
	return (struct tsym_span){ bytes, bytes ? count * item_size : 0 };
}

static inline uint64_t take_word_if(struct tsym_cursor *body, uint64_t present)
{
	return present ? tsym_cursor_u64(body) : 0;
}

static void take_counters(uint64_t format, struct tsym_cursor *body,
			  struct tsym_perf_fields *fields)
{
	size_t times = !!(format & PERF_READ_TIME_ENABLED) + !!(format & PERF_READ_TIME_RUNNING);
	size_t words = 1 + !!(format & PERF_READ_ID) + !!(format & PERF_READ_LOST);
	uint64_t count = 1;
	if (format & PERF_READ_GROUP) {
		count = tsym_cursor_u64(body);
		take_array(body, times, PERF_WORD);
	} else {
		words += times; // they stand between the value and the ID
	}
	fields->counters = take_array(body, count, words * PERF_WORD);
	fields->counter_size = format & PERF_READ_ID ? words * PERF_WORD : 0;
}

static struct tsym_span take_branches(const struct tsym_perf_event *event, struct tsym_cursor *body)
{
	uint64_t count = tsym_cursor_u64(body);
	take_word_if(body, event->branch_type & PERF_BRANCH_HW_INDEX);
	struct tsym_span branches = take_array(body, count, PERF_BRANCH_SIZE);
	if (event->has_branch_counters)
		take_array(body, count, PERF_WORD);
	return branches;
}

static struct tsym_span take_stack(struct tsym_cursor *body)
{
	struct tsym_span copy = tsym_cursor_span(body, tsym_cursor_u64(body));
	return tsym_span_head(copy, take_word_if(body, copy.size));
}

// Newer perf versions put the waiting thread's sample inside the raw data. The fields around that
// describe whatever ran when the wait ended.
static bool adapt_off_cpu(struct tsym_perf_fields *fields, bool big_endian)
{
	if (fields->time >= FIRST_OFF_CPU_TOTAL)
		fields->time = TSYM_NO_TIME;
	if (fields->raw.size == 0)
		return true;
	struct tsym_cursor raw = tsym_cursor_over(fields->raw, big_endian);
	fields->pid = (int32_t)tsym_cursor_u32(&raw);
	fields->tid = (int32_t)tsym_cursor_u32(&raw);
	fields->period = tsym_cursor_u64(&raw);
	fields->chain = take_array(&raw, tsym_cursor_u64(&raw), PERF_WORD);
	return !raw.failed;
}

void tsym_perf_parse_any_fields(const struct tsym_perf_event *event, struct tsym_cursor *body,
				struct tsym_perf_fields *ret)
{
	const struct tsym_span none = { 0 };
	uint64_t has = event->sample_type;
	struct tsym_cursor cur = *body; // a local one stays in registers

	tsym_perf_take_fixed_fields(event, &cur, ret);
	ret->counter_size = 0;
	if (has & PERF_FIELD_READ)
		take_counters(event->read_format, &cur, ret);
	ret->chain = take_array(&cur, take_word_if(&cur, has & PERF_FIELD_CALLCHAIN), PERF_WORD);
	ret->raw = has & PERF_FIELD_RAW ? tsym_cursor_span(&cur, tsym_cursor_u32(&cur)) : none;
	ret->branches = has & PERF_FIELD_BRANCH_STACK ? take_branches(event, &cur) : none;
	ret->abi = take_word_if(&cur, has & PERF_FIELD_REGS_USER);
	ret->registers = ret->abi ? tsym_cursor_span(&cur, event->register_bytes) : none;
	// A later ABI may put more after the registers, so the stack could be anywhere.
	ret->stack = (has & PERF_FIELD_STACK_USER) && ret->abi <= PERF_ABI_64_BIT ? take_stack(&cur)
										  : none;
	body->failed = cur.failed || (event->is_off_cpu && !adapt_off_cpu(ret, cur.big_endian));
}

static void put_count(struct tsym_buffer *out, const char *name, size_t count)
{
	if (out->size)
		tsym_put_char(out, ' ');
	tsym_put_text(out, name);
	tsym_put_decimal(out, count);
}

void tsym_perf_put_fields(struct tsym_buffer *out, const struct tsym_perf_event *event,
			  const struct tsym_perf_fields *fields)
{
	if (event->sample_type & PERF_FIELD_ADDR) {
		tsym_put_text(out, out->size ? " addr=0x" : "addr=0x");
		tsym_put_hex(out, fields->address, 1);
	}
	if (event->sample_type & PERF_FIELD_RAW)
		put_count(out, "raw_bytes=", fields->raw.size);
	if (event->sample_type & PERF_FIELD_BRANCH_STACK)
		put_count(out, "branches=", fields->branches.size / PERF_BRANCH_SIZE);
	if (event->sample_type & PERF_FIELD_STACK_USER)
		put_count(out, "stack_bytes=", fields->stack.size);
}
