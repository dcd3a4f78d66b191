// The loop of the commands that answer one address for each line or argument. Whatever is ready is
// named as one batch, and answered before any wait for more input, so that the
// loop suits both a large file and a program that sends a line and waits.
#pragma once

#include "cli/cli.h"
#include "pipeline/batch.h"

struct tsym_question {
	uint64_t address;  // as it is echoed
	int32_t pid;	   // TSYM_NO_PID unless the line names a process
	uint32_t index;	   // the dialogue's own, for whatever else it keeps of the line
	bool is_silent;	   // it gets no output
	const char *fault; // why the line is bad, or NULL
};

struct tsym_dialogue {
	// Parses `text` into `question`, and adds exactly one question to the batch.
	struct tsym_error *(*ask)(void *context, struct tsym_span text,
				  struct tsym_question *question);
	// Threads call it at once.
	void (*print)(const void *context, struct tsym_buffer *out,
		      const struct tsym_question *question, struct tsym_batch_result result);
	void *context;
	struct tsym_batch *batch;
	bool gives_only_names;	// and no address of a process
	const char *input;	// in place of standard input, or NULL
	bool splits_lines;	// each word is a question
	bool takes_blank_lines; // as questions; otherwise they are skipped
};

// Answers `arguments`, or standard input if there are none.
TSYM_CHECK struct tsym_error *tsym_cli_answer(struct tsym_cli *cli,
					      const struct tsym_dialogue *dialogue,
					      const char *const *arguments, size_t count);
