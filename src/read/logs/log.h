// Finds the frames in a log. The text is handed on in passages: a run of lines with no frame, or
// one report with all of its frames, so that they can be judged and named together.
#pragma once

#include "base/intern.h"
#include "codec/input.h"
#include "model/logged.h"
#include "model/module_spec.h"

struct tsym_log_layout;

// Strings are in the table that the scan was given, and are NULL when unknown.
struct tsym_log_frame {
	// From the layout.
	struct tsym_logged_address address;
	enum tsym_address_kind address_kind; // RUNTIME if the log does not say which module
	const char *path;		     // may be only a file's name
	struct tsym_build_id build_id;
	struct tsym_inode inode;
	bool is_deleted;
	bool has_address;	// without, there is only the name below
	bool in_kernel;		// `path` is then that of a loadable module, or NULL
	uint64_t kernel_offset; // by which KASLR moved it
	bool is_unreliable;	// the kernel's "?"
	bool is_aside;		// named, but part of no stack
	bool is_tentative;	// a number that is a frame only if it lies in code
	bool starts_stack;
	uint64_t number;	     // as the log counts its frames
	const char *function, *file; // as the log has them
	uint32_t source_line;
	uint8_t form; // the layout's own note on how it is printed

	// From the scan.
	const struct tsym_log_layout *layout;
	uint64_t line_number;
	size_t line_start, line_end; // in the passage's text; the line has its ending
	size_t from, to;	     // likewise: the text that a name replaces
	uint64_t stack, report;	     // count up from 1; a report is of one process
	bool in_first_stack;	     // of its report
};

struct tsym_log_passage {
	struct tsym_span text;
	struct tsym_log_frame *frames;
	size_t frame_count;
};

struct tsym_log_scan {
	struct tsym_intern *strings;
	bool has_address_space; // so a number without "0x" may be a frame
	// Gives up a report that a pipe is slow to finish. The rest comes in a later passage.
	bool is_impatient;
	struct tsym_error *(*accept)(void *context, const struct tsym_log_passage *passage);
	struct tsym_error *(*before_waiting)(void *context); // may be NULL
	void *context;
};

// The passages make up the input byte for byte, except that UTF-16 and UTF-32 become UTF-8.
TSYM_CHECK struct tsym_error *tsym_log_scan_input(const struct tsym_log_scan *scan,
						  struct tsym_input *input);
// The same for text that is held whole.
TSYM_CHECK struct tsym_error *tsym_log_scan_text(const struct tsym_log_scan *scan,
						 struct tsym_span text);

// Where a frame is, in the terms of a profile.
struct tsym_log_place {
	uint32_t module;  // TSYM_NO_MODULE if that is not known
	uint64_t address; // of the module's kind, and stepped back
	bool is_frame;	  // false for a tentative one that lies in no code
	uint8_t miss;	  // enum tsym_miss; if set, there is nothing to look up
};

// Only the pipeline opens binaries, so it does this for the reader of logs.
struct tsym_log_placing {
	// Gives one place for each frame, until the next call.
	struct tsym_error *(*place)(void *context, const struct tsym_log_passage *passage,
				    const struct tsym_log_place **ret);
	void *context;
	bool has_address_space;
};
