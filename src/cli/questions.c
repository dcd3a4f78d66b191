#include "cli/questions.h"

#include <inttypes.h>

#include "base/parts.h"
#include "codec/lines.h"
#include "read/bad_lines.h"

// Larger batches are no faster, and take more memory.
#define LARGEST_BATCH ((size_t)1 << 16)
#define ANSWERS_PER_PART ((size_t)1024)

struct loop {
	struct tsym_cli *cli;
	const struct tsym_dialogue *dialogue;
	struct tsym_output *output;
	TSYM_VECTOR(struct tsym_question) questions;
	struct tsym_bad_lines bad;
};

static void loop_deinit(struct loop *loop)
{
	tsym_output_destroy(loop->output);
	TSYM_VECTOR_DEINIT(&loop->questions);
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

static void print_part(void *context, size_t index, struct tsym_buffer *out)
{
	const struct loop *loop = context;
	const struct tsym_dialogue *dialogue = loop->dialogue;
	size_t first = index * ANSWERS_PER_PART;
	for (size_t i = first; i < TSYM_MIN(first + ANSWERS_PER_PART, loop->questions.count); i++) {
		const struct tsym_question *question = &loop->questions.items[i];
		if (!question->is_silent)
			dialogue->print(dialogue->context, out, question,
					tsym_batch_result(dialogue->batch, i));
	}
}

static struct tsym_error *answer(struct loop *loop)
{
	struct tsym_batch *batch = loop->dialogue->batch;
	TSYM_TRY(tsym_batch_name(batch));
	struct tsym_buffer *out = &loop->output->buffer;
	tsym_put_parts(out, &batch->table->context->pool,
		       (loop->questions.count + ANSWERS_PER_PART - 1) / ANSWERS_PER_PART,
		       print_part, loop);
	if (!tsym_buffer_make_room(out, 0)) // whoever asked may be waiting
		return tsym_error_system(out->failure, "cannot write the answers");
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
