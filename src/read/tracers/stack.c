#include "read/tracers/stack.h"

#define SHORTEST_ADDRESS 4
#define BARE_ADDRESS_DIGITS 12

// A run of the stack's frames.
struct part {
	size_t first, count;
	bool is_kernel;
};

struct tsym_error *tsym_tracer_stack_add_frame(struct tsym_tracer_stack *stack,
					       struct tsym_span text)
{
	if (stack->lines.size > TSYM_LONGEST_LINE)
		return tsym_text_refuse(stack->text, "a stack is too long");
	if (tsym_tracer_is_elision(text)) // the stand-in keeps a caller from what it did not call
		text = TSYM_SPAN(TSYM_UNKNOWN_NAME);
	tsym_put_span(&stack->lines, text);
	tsym_put_char(&stack->lines, '\n');
	return tsym_buffer_check(&stack->lines);
}

void tsym_tracer_stack_end_part(struct tsym_tracer_stack *stack)
{
	struct tsym_span lines = tsym_buffer_span(&stack->lines);
	if (lines.size && !tsym_span_ends_with(lines, "\n\n"))
		tsym_put_char(&stack->lines, '\n');
}

void tsym_tracer_stack_add_key(struct tsym_tracer_stack *stack, struct tsym_span key)
{
	for (struct tsym_span word; (word = tsym_span_take_word(&key)).size;) {
		if (stack->key.size > TSYM_LONGEST_LINE)
			return;
		if (stack->key.size)
			tsym_put_char(&stack->key, ' ');
		tsym_put_span(&stack->key, word);
	}
}

// The text seldom says which frames are the kernel's, but a kernel stack starts at a known place.
static bool is_linux_entry(struct tsym_span name)
{
	static const char *const prefixes[] = {
		"entry_SYSCALL_",
		"entry_SYSENTER_",
		"asm_exc_",
		"asm_sysvec_",
		"asm_common_interrupt",
		"async_page_fault",
		"ret_from_fork",
		"secondary_startup_64",
		"common_startup_64",
		"el0t_64_",
		"__primary_switched",
		"__secondary_switched",
		"el0_sync",
		"el0t_32_",
		"el1h_64_",
		"do_syscall_64",
		"ret_from_exception",
		"system_call_common",
		"system_call_fastpath",
	};
	for (size_t i = 0; i < TSYM_COUNT_OF(prefixes); i++) {
		if (name.size && name.data[0] == prefixes[i][0] &&
		    tsym_span_starts_with(name, prefixes[i]))
			return true;
	}
	return false;
}

// Parses the next part. All that the kernel calls is kernel code too.
static struct tsym_error *take_part(struct tsym_tracer_stack *stack, struct tsym_span *lines,
				    struct part *ret)
{
	struct part part = { .first = stack->frames.count };
	size_t kernel_frames = 0, depth = 0;
	for (struct tsym_span line; (line = tsym_span_take_until(lines, '\n')).size;) {
		struct tsym_text_frame frame = stack->parse(line);
		if (frame.place_kind == TSYM_PLACE_IN_BUILD && part.count && frame.place)
			frame.place--; // a return address
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&stack->frames,
						((struct tsym_tracer_frame){ line, frame })));
		depth += !frame.line.inlined;
		part.count++;
		if ((frame.flags & TSYM_LOCATION_KERNEL) || is_linux_entry(frame.line.name))
			kernel_frames = part.count;
	}
	for (size_t i = 0; i < kernel_frames && !stack->keeps_order; i++)
		stack->frames.items[part.first + i].parsed.flags |= TSYM_LOCATION_KERNEL;
	if (depth && depth == stack->depth_limit && !stack->keeps_order)
		stack->truncation = TSYM_TRUNCATION_DEPTH_LIMIT;
	part.is_kernel = kernel_frames > 0;
	*ret = part;
	return NULL;
}

static struct tsym_error *locate(struct tsym_text_reader *text,
				 const struct tsym_tracer_frame *frame, uint32_t *ret)
{
	struct tsym_profile *profile = text->reading->profile;
	if (frame->parsed.place_kind == TSYM_PLACE_IN_BUILD) // depends on its place in the stack
		return tsym_text_frame_add(profile, &frame->parsed, NULL, 0, ret);

	// A name may be in both the kernel and a program. The former's key includes the newline.
	struct tsym_span key = frame->text;
	key.size += (frame->parsed.flags & TSYM_LOCATION_KERNEL) != 0;
	*ret = tsym_location_cache_find(&text->cache, key);
	if (*ret != TSYM_NO_ID)
		return NULL;
	TSYM_TRY(tsym_text_frame_add(profile, &frame->parsed, NULL, 0, ret));
	return tsym_location_cache_put(&text->cache, key, *ret);
}

static struct tsym_error *push_part(struct tsym_tracer_stack *stack, struct part part)
{
	for (size_t i = part.first; i < part.first + part.count; i++) {
		uint32_t location;
		TSYM_TRY(locate(stack->text, &stack->frames.items[i], &location));
		TSYM_TRY(tsym_text_push_frame(stack->text, location));
	}
	return NULL;
}

// Parts come in the order of the script's keys. User code calls the kernel in either order.
static struct tsym_error *push_parts(struct tsym_tracer_stack *stack)
{
	struct tsym_span lines = tsym_buffer_span(&stack->lines);
	struct part first = { 0 }, second = { 0 };
	stack->frames.count = 0;
	TSYM_TRY(take_part(stack, &lines, &first));
	TSYM_TRY(take_part(stack, &lines, &second));
	bool swaps = second.is_kernel && !first.is_kernel && !lines.size && !stack->keeps_order;
	TSYM_TRY(push_part(stack, swaps ? second : first));
	TSYM_TRY(push_part(stack, swaps ? first : second));
	while (lines.size) {
		struct part next = { 0 };
		TSYM_TRY(take_part(stack, &lines, &next));
		TSYM_TRY(push_part(stack, next));
	}
	return NULL;
}

struct tsym_report_row tsym_tracer_stack_row(const struct tsym_tracer_stack *stack, uint64_t value)
{
	struct tsym_span lines = tsym_buffer_span(&stack->lines);
	while (tsym_span_take_suffix(&lines, "\n"))
		continue;
	uint64_t key = tsym_hash_u64(tsym_hash_bytes(lines)) ^
		       tsym_hash_bytes(tsym_buffer_span(&stack->key));
	return (struct tsym_report_row){ key, value };
}

struct tsym_error *tsym_tracer_stack_emit(struct tsym_tracer_stack *stack,
					  struct tsym_record *record)
{
	TSYM_TRY(tsym_buffer_check(&stack->lines));
	TSYM_TRY(tsym_buffer_check(&stack->key));
	if (record->sample.weight) {
		TSYM_TRY(push_parts(stack));
		record->sample.truncation = stack->truncation;
		record->sample.thread_name = tsym_buffer_span(&stack->key);
		TSYM_TRY(tsym_text_emit(stack->text, record));
	}
	tsym_tracer_stack_clear(stack);
	return NULL;
}

void tsym_tracer_stack_clear(struct tsym_tracer_stack *stack)
{
	stack->lines.size = stack->key.size = 0;
	stack->keeps_order = false;
	stack->truncation = TSYM_TRUNCATION_NONE;
}

void tsym_tracer_stack_abandon(struct tsym_tracer_stack *stack)
{
	if (tsym_tracer_stack_has_frames(stack))
		tsym_text_skip_line(stack->text, "the stack above has no count", TSYM_SPAN(""));
	tsym_tracer_stack_clear(stack);
}

void tsym_tracer_stack_deinit(struct tsym_tracer_stack *stack)
{
	tsym_buffer_deinit(&stack->lines);
	tsym_buffer_deinit(&stack->key);
	TSYM_VECTOR_DEINIT(&stack->frames);
}

void tsym_tracer_frame_set_symbol(struct tsym_text_frame *frame, struct tsym_span symbol)
{
	// A short hex number with no "0x" may be a name, such as "add".
	bool may_be_address = symbol.size >= BARE_ADDRESS_DIGITS ||
			      (symbol.size && tsym_is_digit(symbol.data[0]));
	if (may_be_address && tsym_parse_hex(symbol, &frame->place)) {
		frame->place_kind = TSYM_PLACE_ADDRESS;
		frame->flags |= tsym_is_kernel_address(frame->place) ? TSYM_LOCATION_KERNEL : 0;
	} else if (!tsym_span_is(symbol, TSYM_UNKNOWN_NAME)) {
		frame->line.name = symbol;
	}
}

bool tsym_tracer_parse_address(struct tsym_span word, uint64_t *ret)
{
	if (word.size == 0 || tsym_hex_digit(word.data[0]) < 0)
		return false;
	bool may_be_name = word.size < BARE_ADDRESS_DIGITS;
	for (size_t i = 0; i < word.size && may_be_name; i++)
		may_be_name = !tsym_is_digit(word.data[i]);
	return !may_be_name && tsym_parse_hex(word, ret);
}

void tsym_tracer_frame_take_address(struct tsym_text_frame *frame, struct tsym_span *text)
{
	if (text->size == 0 || tsym_hex_digit(text->data[0]) < 0)
		return;
	struct tsym_span rest = *text;
	struct tsym_span word = tsym_span_take_word(&rest);
	uint64_t address;
	if (word.size < SHORTEST_ADDRESS || rest.size == 0 ||
	    !tsym_tracer_parse_address(word, &address))
		return;
	frame->flags |= tsym_is_kernel_address(address) ? TSYM_LOCATION_KERNEL : 0;
	*text = tsym_span_trim_start(rest);
}
