// The functions that a JIT compiler announced, in a perf map or a jitdump file.
#pragma once

#include "base/arena.h"
#include "base/file.h"
#include "base/vector.h"
#include "model/arch.h"
#include "symbols/text_list.h"

#define TSYM_JIT_NEVER INT64_MAX

// Times are nanoseconds on the jitdump's clock.
struct tsym_jit_function {
	uint64_t start, end;
	const char *name;
	int64_t loaded, moved_away;
	uint32_t order; // in the file

	uint64_t first_start;		   // before any move: its tables count from here
	struct tsym_span lines, unwinding; // the bodies of those records; may be empty

	uint64_t reach; // the last end in its part of the search tree
};

struct tsym_jit_code {
	TSYM_VECTOR(struct tsym_jit_function) functions; // by address, once they are indexed

	struct tsym_text_list list; // a perf map
	struct tsym_arena names;    // from its lines
	bool is_one_moment;	    // it lists only the code that was there when it was written

	struct tsym_mapped_file dump; // or a jitdump file
	size_t cut_at;		      // the offset of an incomplete record, or 0
	bool big_endian, is_from_v8;
	bool has_times;
	int64_t first_time;
	uint32_t pid;
	enum tsym_arch arch;
	uint64_t line_bias; // what the writer added to the addresses of lines
};

// Reads a jitdump if the file begins as one or `must_be_dump`, and else a perf map.
TSYM_CHECK struct tsym_error *tsym_jit_code_load(const char *path, bool must_be_dump,
						 struct tsym_jit_code **ret);
void tsym_jit_code_destroy(struct tsym_jit_code *code);
TSYM_DEFINE_AUTO(tsym_jit_code);

// For the two readers. A function with no size or no name is left out.
TSYM_CHECK struct tsym_error *tsym_jit_code_add(struct tsym_jit_code *code,
						struct tsym_jit_function function);

static inline struct tsym_span tsym_jit_code_contents(const struct tsym_jit_code *code)
{
	return code->dump.bytes.size ? code->dump.bytes : code->list.contents;
}

// Both ends belong to it.
struct tsym_jit_window {
	int64_t from, to;
};

#define TSYM_JIT_ANY_TIME ((struct tsym_jit_window){ INT64_MIN, TSYM_JIT_NEVER - 1 })

// What one address held during a window of time.
struct tsym_jit_match {
	const struct tsym_jit_function *function; // NULL if none
	bool has_rivals;			  // other code too, of the same name or not
	bool is_ambiguous;			  // of another name
	// Of all that ever had the address:
	size_t count;
	int64_t first_loaded;
	// The match holds until either end of the window reaches this.
	struct tsym_jit_window expiry;
};

struct tsym_jit_match tsym_jit_code_match(const struct tsym_jit_code *code, uint64_t address,
					  struct tsym_jit_window window);
