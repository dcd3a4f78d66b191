/**
 * libtracesym names a batch of addresses, and reads any trace as named call stacks.
 *
 * It never prints or exits, starts no process, uses no network and keeps no global state.
 * Different objects may be used from different threads at once.
 */
#ifndef TRACESYM_TRACESYM_H
#define TRACESYM_TRACESYM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TSYM_API __attribute__((visibility("default")))
#define TSYM_CHECK __attribute__((warn_unused_result))

/** The version of the library, such as "0.1.0". */
TSYM_API const char *tsym_version(void);

/**
 * A function that can fail returns NULL on success. Anything else is an error that the caller
 * destroys, and `*ret` is then left alone. An address with no name is a result, not an error.
 */
struct tsym_error;

/** The file, the position and the cause. It lives as long as `err`, and may quote a trace. */
TSYM_API const char *tsym_error_message(const struct tsym_error *err);
/** Accepts NULL. */
TSYM_API void tsym_error_destroy(struct tsym_error *err);

/** Values for `tsym_opts.flags`. */
enum tsym_opts_flag {
	TSYM_NO_INLINE = 1 << 0,   ///< Inlined calls get no entries of their own.
	TSYM_NO_LINES = 1 << 1,	   ///< Files and lines are not looked up, which is faster.
	TSYM_NO_DEMANGLE = 1 << 2, ///< Names are as they are stored.
	TSYM_FULL_NAMES = 1 << 3,  ///< Names keep their parameter lists.
	TSYM_STRICT = 1 << 4,	   ///< A damaged input is an error, not a warning.
};

/**
 * Zero the struct, then set `size`. Zero in any other field selects the default, and a NULL `opts`
 * selects them all. Strings are copied. Fields and flags of a later version are refused.
 */
struct tsym_opts {
	size_t size;
	uint32_t flags;
	uint32_t jobs;		       ///< Threads to use. The default is one for each CPU.
	const char *sysroot;	       ///< Where the traced machine's files are.
	const char *const *debug_dirs; ///< More places for binaries and debug files. Ends in NULL.
	const char *snapshot;	       ///< Every file comes from this snapshot.
	const char *kallsyms;	       ///< A copy of the traced kernel's /proc/kallsyms.
	const char *vmlinux;	       ///< The traced kernel, for its lines and inlined calls.
	const char *const *maps;       ///< For a trace: each "[PID=]FILE". Ends in NULL.
	const char *cache_dir;	       ///< Where the symbol cache is. By default there is none.
	/** Called during a call of the library, one at a time, on any thread. `text` is borrowed.
	 */
	void (*warn)(void *context, const char *text);
	void *warn_context;
};

/** One frame. Later versions may add fields at the end. Strings need not be UTF-8. */
struct tsym_call {
	const char *function; ///< NULL if it has no name.
	const char *reason;   ///< If it has no name, why: a word such as "stripped". Else NULL.
	const char *module;   ///< The path of the binary, or NULL.
	const char *file;     ///< The source file, or NULL.
	uint32_t line;	      ///< 0 if unknown. In a caller, the line of the call.
	bool inlined;	      ///< Into the next call of the stack.
	bool kernel;
};

/** Later versions may add fields at the end. */
struct tsym_call_stack {
	const struct tsym_call *const *calls; ///< Innermost first.
	size_t depth; ///< At least 1 for an address; 0 for a sample with no frames.

	// The rest describes samples. For an address it is zero.
	const char *event;  ///< Never add the weights of different events.
	const char *unit;   ///< Of the weight: "nanoseconds", "events", "samples"...
	const char *thread; ///< Its name; "" if the input has no threads.
	int32_t pid, tid;   ///< -1 if unknown.
	uint64_t samples;
	uint64_t weight;   ///< In `unit`, times 10 to the power of `decimals`.
	uint32_t decimals; ///< 0 unless the input has fractional values.
	bool truncated;	   ///< Outer frames are missing.
};

/** A result. It owns all that it points to and never changes, so threads may share it. */
struct tsym_stacks;

TSYM_API size_t tsym_stacks_count(const struct tsym_stacks *stacks);
/** Returns NULL if `index` is past the end. */
TSYM_API const struct tsym_call_stack *tsym_stacks_at(const struct tsym_stacks *stacks,
						      size_t index);
/** How many samples the recorder lost. */
TSYM_API uint64_t tsym_stacks_lost(const struct tsym_stacks *stacks);
/** Accepts NULL. */
TSYM_API void tsym_stacks_destroy(struct tsym_stacks *stacks);

/**
 * Reads a trace of any format that tracesym detects. "-" is standard input. The result has the
 * stacks of all events, summed for each thread and sequence of addresses, so two may have the same
 * names. A trace with no samples is an error.
 */
TSYM_API TSYM_CHECK struct tsym_error *tsym_read_trace(const char *path,
						       const struct tsym_opts *opts,
						       struct tsym_stacks **ret);

/**
 * Where addresses are. It keeps what it has read, so later batches are faster. One thread at a time
 * may use it. Binaries are mapped: replacing one is safe, but truncating it in place raises SIGBUS.
 */
struct tsym_target;

/** A binary or a debug file. Its addresses are as it was linked. */
TSYM_API TSYM_CHECK struct tsym_error *tsym_target_open_file(const char *path,
							     const struct tsym_opts *opts,
							     struct tsym_target **ret);
/** A running process. Its mappings are read again for each batch. */
TSYM_API TSYM_CHECK struct tsym_error *tsym_target_open_process(int32_t pid,
								const struct tsym_opts *opts,
								struct tsym_target **ret);
/** A saved copy of /proc/PID/maps. */
TSYM_API TSYM_CHECK struct tsym_error *tsym_target_open_maps(const char *path,
							     const struct tsym_opts *opts,
							     struct tsym_target **ret);
/** A snapshot of one process or maps file. */
TSYM_API TSYM_CHECK struct tsym_error *tsym_target_open_snapshot(const char *path,
								 const struct tsym_opts *opts,
								 struct tsym_target **ret);
/** The kernel of `opts->kallsyms` or `opts->snapshot`, or else the running one. */
TSYM_API TSYM_CHECK struct tsym_error *tsym_target_open_kernel(const struct tsym_opts *opts,
							       struct tsym_target **ret);
/** Accepts NULL. Results that came from the target stay valid. */
TSYM_API void tsym_target_destroy(struct tsym_target *target);

/**
 * Names addresses of code or data, in any order. The result has one stack for each: the function
 * there and the calls that are inlined at it. Subtract 1 from a return address first.
 */
TSYM_API TSYM_CHECK struct tsym_error *tsym_target_name(struct tsym_target *target,
							const uint64_t *addresses, size_t count,
							struct tsym_stacks **ret);

#ifdef __cplusplus
}
#endif

#endif
