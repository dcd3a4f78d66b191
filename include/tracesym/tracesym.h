/**
 * libtracesym names a batch of addresses, and reads any trace as named call stacks.
 *
 * It never prints or exits, starts no process, uses no network and keeps no global state.
 * Different objects may be used from different threads at once, also if they share a symbolizer.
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

/** Later versions may add codes. */
enum tsym_error_code {
	TSYM_OK,
	TSYM_ERROR_NO_MEMORY,
	TSYM_ERROR_SYSTEM, ///< A system call failed.
	TSYM_ERROR_INPUT,  ///< The data is malformed, unsupported or past a limit.
	TSYM_ERROR_USAGE,  ///< The request makes no sense.
	TSYM_ERROR_MISSING ///< The file does not exist.
};

/** TSYM_OK for NULL. */
TSYM_API enum tsym_error_code tsym_error_code(const struct tsym_error *err);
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

struct tsym_symbolizer;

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
	/**
	 * Files and their tables come from this, in place of a symbolizer of the call's own.
	 * `jobs`, `sysroot`, `debug_dirs`, `snapshot`, `kallsyms`, `vmlinux` and `cache_dir` must
	 * then be zero.
	 */
	struct tsym_symbolizer *symbolizer;
};

/**
 * A symbolizer finds files and decodes each once, for any number of targets, traces and threads.
 * It keeps them until it is destroyed. `opts` says where files are. A damaged file is told of once,
 * to whichever target or trace meets it first.
 */
TSYM_API TSYM_CHECK struct tsym_error *tsym_symbolizer_create(const struct tsym_opts *opts,
							      struct tsym_symbolizer **ret);
/** Destroy its targets first. Results stay valid. Accepts NULL. */
TSYM_API void tsym_symbolizer_destroy(struct tsym_symbolizer *symbolizer);

/** One frame. Later versions may add fields at the end. Strings need not be UTF-8. */
struct tsym_call {
	const char *function; ///< NULL if it has no name.
	const char *reason;   ///< If it has no name, why: a word such as "stripped". Else NULL.
	const char *module;   ///< The path of the binary, or NULL.
	const char *file;     ///< The source file, or NULL.
	uint32_t line;	      ///< 0 if unknown. In a caller, the line of the call.
	bool inlined;	      ///< Into the next call of the stack.
	bool kernel;

	const char
		*raw_function; ///< As it is stored, and so perhaps mangled. NULL as `function` is.
	const char *build_id;  ///< Of the module, in hex, or NULL.
	/**
	 * As the module's symbols count: as it was linked in a binary, and as it ran in the kernel
	 * and in JIT code. If the binary was not found, it is the offset in that file. In a trace,
	 * a return address is stepped back by 1, and an input that holds only names gives 0.
	 */
	uint64_t address;
	/** Of the function or variable that holds `address`, in the same terms. 0 if unknown. */
	uint64_t symbol_start, symbol_size;
	uint32_t column; ///< 0 if unknown.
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

	// Only tsym_stream_trace() sets these.
	int32_t cpu;   ///< -1 if unknown.
	uint64_t time; ///< Nanoseconds on the trace's clock; 0 if unknown.
};

/** A result. It owns all that it points to and never changes, so threads may share it. */
struct tsym_stacks;

TSYM_API size_t tsym_stacks_count(const struct tsym_stacks *stacks);
/** Returns NULL if `index` is past the end. */
TSYM_API const struct tsym_call_stack *tsym_stacks_at(const struct tsym_stacks *stacks,
						      size_t index);
/** How many samples the recorder lost. */
TSYM_API uint64_t tsym_stacks_lost(const struct tsym_stacks *stacks);

/** One cause of missing names, frames or samples. Later versions may add fields at the end. */
struct tsym_trace_fault {
	const char *reason;   ///< A fixed word, such as "stripped" or "broken-chain".
	const char *cause;    ///< A line for people.
	const char *module;   ///< The path of the binary, or NULL for a fault of the recording.
	const char *build_id; ///< Of that binary, in hex, or NULL.
	uint64_t samples;     ///< That it touches.
};

/** How far a trace can be trusted. Later versions may add fields at the end. */
struct tsym_trace_health {
	const char *verdict;				 ///< "good", "fair" or "poor".
	uint64_t samples, named_leaves, truncated, lost; ///< All count samples.
	uint64_t frames, named_frames;
	const struct tsym_trace_fault *const *faults; ///< Those of modules first, costliest first.
	size_t fault_count;
};

/** NULL if the stacks are those of addresses. */
TSYM_API const struct tsym_trace_health *tsym_stacks_health(const struct tsym_stacks *stacks);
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

/** Returns false to stop reading, which is no error. `sample` is valid until it returns. */
typedef bool tsym_sample_callback(void *context, const struct tsym_call_stack *sample);

/**
 * Passes each sample to `callback`, in time order and on the calling thread. Memory follows the
 * distinct addresses and stacks, not the trace's size. Unless `ret` is NULL, it gets the sum of
 * those samples, with their health, as from tsym_read_trace().
 */
TSYM_API TSYM_CHECK struct tsym_error *tsym_stream_trace(const char *path,
							 const struct tsym_opts *opts,
							 tsym_sample_callback *callback,
							 void *context, struct tsym_stacks **ret);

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

/** A part of a file in a process's memory. Zero the struct, then set `size`. */
struct tsym_file_mapping {
	size_t size;
	uint64_t start, end; ///< Runtime addresses; `end` is exclusive.
	uint64_t offset;     ///< In the file, of `start`.
	const char *path;
	/** If given, only a file with this ID is used. If not, you vouch for the file at `path`. */
	const void *build_id;
	size_t build_id_size;
	bool is_data; ///< It is not executable.
};

/** A process that is known by these mappings, which are copied. A later one wins an overlap. */
TSYM_API TSYM_CHECK struct tsym_error *
tsym_target_open_mappings(const struct tsym_file_mapping *mappings, size_t count,
			  const struct tsym_opts *opts, struct tsym_target **ret);
/**
 * The binary with this build ID, wherever it is found. `path` is where it may be, or NULL. Its
 * addresses are offsets in the file.
 */
TSYM_API TSYM_CHECK struct tsym_error *tsym_target_open_build_id(const void *build_id, size_t size,
								 const char *path,
								 const struct tsym_opts *opts,
								 struct tsym_target **ret);
/** A snapshot of one process or maps file. With `opts->symbolizer`, `path` is NULL. */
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
