// Folded stacks: "outermost;...;innermost VALUE" on each line.
#include "read/folded/line.h"
#include "read/text_frame.h"
#include "read/tracers/losses.h"

#define TRUNCATED "[truncated]"
#define MISSED_USER_STACK "[Missed User Stack]"
#define MOST_HELD_BYTES ((size_t)4 << 20)
#define MOST_TITLE_LINES 8
#define LONG_PROBE ((size_t)64 << 10)

struct folded {
	struct tsym_text_reader text;
	struct tsym_tracer_losses losses;
	uint32_t event;
	uint64_t stacks;
	uint64_t stacks_with_two_values;
	bool has_callers;
	bool values_are_ungrouped;

	// Lines in doubt wait until the others have shown what stacks look like.
	TSYM_VECTOR(struct tsym_folded_line) held;
	struct tsym_arena held_text;
	size_t held_bytes;
};

static bool is_blank_or_comment(struct tsym_span line)
{
	line = tsym_span_trim(line);
	return line.size == 0 || tsym_span_is(line, "#") || tsym_span_starts_with(line, "# ") ||
	       tsym_span_starts_with(line, "// ");
}

static struct tsym_error *add_frame(struct tsym_profile *profile, struct tsym_span name,
				    uint32_t *ret)
{
	struct tsym_text_frame frame = { .flags = TSYM_LOCATION_VERBATIM };
	name = tsym_without_python_quotes(name);
	while (tsym_take_frame_mark(&name, &frame))
		;
	if (!tsym_span_is(name, TSYM_UNKNOWN_NAME))
		frame.line.name = name;
	return tsym_text_frame_add(profile, &frame, NULL, 0, ret);
}

static struct tsym_error *push_frames(struct tsym_text_reader *text, struct tsym_span stack)
{
	while (stack.size) {
		const char *separator = memrchr(stack.data, ';', stack.size);
		size_t callers = separator ? (size_t)(separator - stack.data) : 0;
		struct tsym_span name = tsym_span_skip(stack, separator ? callers + 1 : 0);
		stack.size = callers;
		// BCC's -d parts the user's frames from the kernel's with "-".
		if (name.size == 0 ||
		    (name.size == 1 && name.data[0] == '-' && callers && text->frames.count))
			continue;

		uint32_t location = tsym_location_cache_find(&text->cache, name);
		if (location == TSYM_NO_ID) {
			TSYM_TRY(add_frame(text->reading->profile, name, &location));
			TSYM_TRY(tsym_location_cache_put(&text->cache, name, location));
		}
		TSYM_TRY(tsym_text_push_frame(text, location));
	}
	return NULL;
}

// `fold` writes its mark first, or after the name of the thread as BCC does.
static void take_truncation(struct tsym_span *stack, size_t root_size, struct tsym_sample *sample)
{
	struct tsym_span first = tsym_span_head(*stack, root_size);
	struct tsym_span rest = tsym_span_skip(*stack, root_size + 1);
	enum tsym_truncation truncation = TSYM_TRUNCATION_IN_INPUT;
	if (!tsym_span_is(first, TRUNCATED)) {
		if (!tsym_span_starts_with(rest, "["))
			return;
		struct tsym_span second = tsym_span_take_until(&rest, ';');
		if (tsym_span_starts_with(second, MISSED_USER_STACK))
			truncation = TSYM_TRUNCATION_USER_PART_LOST;
		else if (!tsym_span_is(second, TRUNCATED))
			return;
		sample->thread_name = tsym_without_python_quotes(first);
		if (tsym_span_starts_with(rest, "-;"))
			rest = tsym_span_skip(rest, 2);
	}
	sample->truncation = truncation;
	*stack = rest;
}

// A name may end in a number too, so only a whole file shows that it has two columns of values.
static void count_stack(struct folded *folded, const struct tsym_folded_line *line)
{
	if (folded->stacks++ > folded->stacks_with_two_values)
		return;
	struct tsym_span stack = line->stack;
	struct tsym_folded_value before;
	if (!tsym_folded_tab_ends_stack(line) && tsym_folded_take_value(&stack, &before))
		folded->stacks_with_two_values++;
}

static struct tsym_error *emit(struct folded *folded, const struct tsym_folded_line *line)
{
	if (line->value.scaled == 0)
		return NULL;
	struct tsym_record record =
		tsym_text_sample(folded->event, tsym_folded_round_up(line->value));
	record.sample.weight = line->value.scaled;
	record.sample.decimals = line->value.decimals;
	struct tsym_span stack = line->stack;
	take_truncation(&stack, line->root_size, &record.sample);
	TSYM_TRY(push_frames(&folded->text, stack));
	return tsym_text_emit(&folded->text, &record);
}

static bool is_known_name(const struct folded *folded, struct tsym_span name)
{
	struct tsym_text_frame unused = { 0 };
	while (tsym_take_frame_mark(&name, &unused))
		;
	return tsym_intern_find(&folded->text.reading->profile->strings, name) != TSYM_NO_ID;
}

// Why the line is left out, by what the others have shown so far, or NULL.
static const char *objection(const struct folded *folded, const struct tsym_folded_line *line)
{
	struct tsym_span stack = line->stack;
	if (line->doubt == TSYM_FOLDED_MAY_BE_MESSAGE) {
		bool others_differ = folded->has_callers || folded->stacks > folded->held.count;
		if (others_differ && !is_known_name(folded, stack))
			return "this looks like a message and not like the stacks; if it is one, "
			       "put `;` before its value";
	} else if (line->doubt == TSYM_FOLDED_MAY_BE_GROUPED && !folded->values_are_ungrouped) {
		const char *separator = memrchr(stack.data, ';', stack.size);
		stack = tsym_span_skip(stack, separator ? (size_t)(separator + 1 - stack.data) : 0);
		if (!is_known_name(folded, stack))
			return "the value may have a blank between its digits; remove that, or put "
			       "a tab before the value";
	}
	return NULL;
}

static struct tsym_error *settle_held(struct folded *folded)
{
	// All are judged before any is counted, so that a message cannot vouch for its own repeat.
	TSYM_FOR_EACH (line, &folded->held) {
		const char *reason = objection(folded, line);
		if (reason) {
			tsym_bad_lines_add(&folded->text.bad, line->number, reason, line->text);
			line->value.scaled = 0;
		}
	}
	TSYM_FOR_EACH (line, &folded->held)
		TSYM_TRY(emit(folded, line));
	folded->held.count = folded->held_bytes = 0;
	tsym_arena_deinit(&folded->held_text);
	folded->held_text = (struct tsym_arena){ 0 };
	return NULL;
}

static struct tsym_error *hold(struct folded *folded, struct tsym_folded_line line)
{
	char *copy = tsym_arena_copy(&folded->held_text, line.text);
	TSYM_TRY_ALLOC(copy);
	line.stack.data = copy + (line.stack.data - line.text.data);
	line.text.data = copy;
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&folded->held, line));
	folded->held_bytes += line.text.size + sizeof(line);
	return folded->held_bytes > MOST_HELD_BYTES ? settle_held(folded) : NULL;
}

static struct tsym_error *take_stack(struct folded *folded, struct tsym_folded_line *line,
				     bool has_callers)
{
	folded->has_callers |= has_callers;
	if (!has_callers && tsym_folded_may_be_message(line) &&
	    !is_known_name(folded, line->stack)) {
		line->doubt = TSYM_FOLDED_MAY_BE_MESSAGE;
		return hold(folded, *line);
	}
	if (tsym_folded_may_have_prefix(tsym_span_head(line->stack, line->root_size)))
		return tsym_text_skip_line(
			&folded->text,
			"the first frame begins with what may be a log's prefix; remove that",
			line->text);
	count_stack(folded, line);
	if (!folded->values_are_ungrouped) {
		enum tsym_digit_grouping grouping = tsym_folded_grouping(line);
		folded->values_are_ungrouped = grouping == TSYM_GROUPING_ABSENT;
		line->doubt = grouping == TSYM_GROUPING_POSSIBLE ? TSYM_FOLDED_MAY_BE_GROUPED
								 : TSYM_FOLDED_NO_DOUBT;
	}
	return line->doubt && objection(folded, line) ? hold(folded, *line) : emit(folded, line);
}

static struct tsym_error *take_line(void *context, struct tsym_span text)
{
	struct folded *folded = context;
	if (is_blank_or_comment(text))
		return NULL;

	tsym_span_take_prefix(&text, "^C");
	struct tsym_folded_line line = { .number = folded->text.lines.number,
					 .text = text,
					 .stack = text };
	bool has_value = tsym_folded_take_value(&line.stack, &line.value), is_loss = false;
	bool has_callers = tsym_folded_joins_frames(&line);
	if (!has_value || !has_callers)
		TSYM_TRY(tsym_tracer_take_loss(&folded->losses, &folded->text, text, &is_loss));
	if (is_loss)
		return NULL;
	if (has_value)
		return take_stack(folded, &line,
				  has_callers || tsym_span_ends_with(line.stack, ";"));
	if (folded->stacks == 0 && !has_callers)
		return NULL; // a title
	return tsym_text_skip_line(&folded->text, "the line does not end in a value from 0 to 2^64",
				   text);
}

static struct tsym_error *read_lines(struct folded *folded)
{
	TSYM_TRY(tsym_text_add_plain_event(&folded->text, &folded->event));
	TSYM_TRY(tsym_text_each_line(&folded->text, take_line, folded));
	bool has_two_values =
		folded->has_callers && folded->stacks_with_two_values == folded->stacks;
	if (!has_two_values)
		TSYM_TRY(settle_held(folded));
	tsym_text_finish(&folded->text);
	if (has_two_values)
		return tsym_error_advise(
			TSYM_REMEDY_COMPARE_PROFILES,
			tsym_error_input(
				"%s: each line has two values, as in a difference of two profiles. "
				"If the first is part of a name, put a tab before the last; if "
				"they are one number, remove the blank",
				folded->text.bad.input_name));
	return NULL;
}

static struct tsym_error *read_folded(const struct tsym_reading *reading)
{
	struct folded folded = { .text = tsym_text_reader_over(reading) };
	struct tsym_error *err = read_lines(&folded);
	tsym_text_reader_deinit(&folded.text);
	TSYM_VECTOR_DEINIT(&folded.held);
	tsym_arena_deinit(&folded.held_text);
	return err;
}

struct census {
	size_t titles, bad, stacks, with_callers, one_word;
};

static bool joins_frames(struct tsym_span stack)
{
	return tsym_folded_joins_frames(&(struct tsym_folded_line){ .stack = stack });
}

static void count_line(struct census *census, struct tsym_span line)
{
	struct tsym_folded_value value;
	if (is_blank_or_comment(line))
		return;
	if (tsym_folded_take_value(&line, &value)) {
		census->stacks++;
		census->with_callers += joins_frames(line);
		census->one_word += tsym_take_last_word(&line).size && line.size == 0;
	} else if (census->stacks == 0 && census->titles < MOST_TITLE_LINES) {
		census->titles++;
	} else {
		census->bad++;
	}
}

static enum tsym_match probe(const struct tsym_probe *head)
{
	struct tsym_span text = head->text;
	if (text.size == 0 || memchr(text.data, '\0', text.size))
		return TSYM_MATCH_NONE;

	struct census seen = { 0 };
	bool may_be_cut = text.size > LONG_PROBE && !tsym_span_ends_with(text, "\n");
	while (text.size) {
		struct tsym_span line = tsym_span_take_until(&text, '\n');
		if (text.size || !may_be_cut)
			count_line(&seen, line);
		else if (seen.stacks == 0 && line.size > LONG_PROBE && joins_frames(line))
			return TSYM_MATCH_POSSIBLE; // one very deep stack
	}
	if (seen.with_callers && seen.stacks >= seen.bad)
		return seen.with_callers > seen.bad ? TSYM_MATCH_LIKELY : TSYM_MATCH_POSSIBLE;
	if (seen.with_callers > 1)
		return TSYM_MATCH_POSSIBLE; // amid the messages of a log
	// With no semicolon, only the lack of blanks tells stacks from sentences.
	bool is_flat =
		seen.bad == 0 && seen.stacks >= seen.titles && seen.one_word * 2 > seen.stacks;
	return is_flat ? TSYM_MATCH_POSSIBLE : TSYM_MATCH_NONE;
}

const struct tsym_reader_format tsym_reader_folded = {
	.name = "folded",
	.summary = "folded stacks, as `fold` and the stackcollapse scripts write them",
	.probe = probe,
	.read = read_folded,
};
