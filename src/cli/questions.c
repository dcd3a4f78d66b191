#include "cli/questions.h"

#include <inttypes.h>

#include "codec/lines.h"
#include "read/bad_lines.h"

// Larger batches are no faster, and take more memory.
#define LARGEST_BATCH ((size_t)1 << 16)
// Threads print this many answers each, and then their text is written in order.
#define SLICE_SIZE ((size_t)1024)
#define MOST_SLICES 16

struct loop {
	struct tsym_cli *cli;
	const struct tsym_dialogue *dialogue;
	struct tsym_output *output;
	TSYM_VECTOR(struct tsym_question) questions;
	struct tsym_bad_lines bad;

	size_t printed; // of the questions
	struct tsym_buffer slices[MOST_SLICES];
};

static void loop_deinit(struct loop *loop)
{
	tsym_output_destroy(loop->output);
	TSYM_VECTOR_DEINIT(&loop->questions);
	for (size_t i = 0; i < MOST_SLICES; i++)
		tsym_buffer_deinit(&loop->slices[i]);
}

static struct tsym_error *ask(struct loop *loop, struct tsym_span text, uint64_t number)
{
	const struct tsym_dialogue *dialogue = loop->dialogue;
	struct tsym_question question = { .pid = TSYM_NO_PID };
	TSYM_TRY(dialogue->ask(dialogue->context, text, &question));
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&loop->questions, question));
	if (question.fault)
		tsym_bad_lines_add(&loop->bad, number, question.fault, text);
	return NULL;
}

static struct tsym_error *print_slice(void *context, size_t index)
{
	struct loop *loop = context;
	const struct tsym_dialogue *dialogue = loop->dialogue;
	struct tsym_buffer text =
		loop->slices[index]; // a copy, so that threads share no cache line
	text.size = 0;
	size_t first = loop->printed + index * SLICE_SIZE;
	for (size_t i = first; i < TSYM_MIN(first + SLICE_SIZE, loop->questions.count); i++) {
		const struct tsym_question *question = &loop->questions.items[i];
		if (!question->is_silent)
			dialogue->print(dialogue->context, &text, question,
					tsym_batch_result(dialogue->batch, i));
	}
	loop->slices[index] = text;
	return tsym_buffer_check(&text);
}

static struct tsym_error *answer(struct loop *loop)
{
	struct tsym_batch *batch = loop->dialogue->batch;
	TSYM_TRY(tsym_batch_name(batch));
	for (loop->printed = 0; loop->printed < loop->questions.count;) {
		size_t left = (loop->questions.count - loop->printed + SLICE_SIZE - 1) / SLICE_SIZE;
		size_t count = TSYM_MIN(left, MOST_SLICES);
		TSYM_TRY(tsym_pool_for(&batch->table->context->pool, count, print_slice, loop));
		for (size_t i = 0; i < count; i++) {
			int failure =
				tsym_output_write(loop->output, tsym_buffer_span(&loop->slices[i]));
			if (failure)
				return tsym_error_system(failure, "cannot write the answers");
		}
		loop->printed += count * SLICE_SIZE;
	}
	tsym_batch_clear(batch);
	loop->questions.count = 0;
	return NULL;
}

static struct tsym_error *ask_lines(struct loop *loop)
{
	TSYM_AUTO(tsym_input) input = NULL;
	TSYM_TRY(tsym_input_open(loop->dialogue->input ?: "-", &input));
	TSYM_SCOPED(tsym_lines) lines = tsym_lines_over(input);
	bool may_wait = input->file_size == 0;
	for (;;) {
		struct tsym_span text;
		TSYM_TRY(tsym_lines_next(&lines, &text));
		if (!text.data)
			break;
		text = tsym_span_trim(text);
		while (loop->dialogue->splits_lines && text.size)
			TSYM_TRY(ask(loop, tsym_span_take_word(&text), lines.number));
		if (text.size || loop->dialogue->takes_blank_lines)
			TSYM_TRY(ask(loop, text, lines.number));
		if (loop->questions.count >= LARGEST_BATCH ||
		    (may_wait && !tsym_lines_ready(&lines)))
			TSYM_TRY(answer(loop));
	}
	if (input->is_cut_off)
		tsym_report(&loop->cli->reporter, TSYM_DAMAGE,
			    "%s: the compressed data ends early, after line %" PRIu64, input->name,
			    lines.number);
	return NULL;
}

struct tsym_error *tsym_cli_answer(struct tsym_cli *cli, const struct tsym_dialogue *dialogue,
				   const char *const *arguments, size_t count)
{
	TSYM_SCOPED(loop)
	loop = { .cli = cli,
		 .dialogue = dialogue,
		 .bad = { &cli->reporter, count ? "the arguments" : "standard input" } };
	TSYM_TRY(tsym_cli_open_output(cli, NULL, &loop.output));
	loop.output->holds_only_names = dialogue->gives_only_names;
	for (size_t i = 0; i < count; i++)
		TSYM_TRY(ask(&loop, tsym_span_trim(tsym_span_of(arguments[i])), i + 1));
	if (count == 0)
		TSYM_TRY(ask_lines(&loop));
	TSYM_TRY(answer(&loop));
	tsym_bad_lines_finish(&loop.bad);
	return tsym_cli_commit_output(cli, loop.output);
}
