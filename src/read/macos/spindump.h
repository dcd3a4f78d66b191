// The lines of spindump's reports, which macOS also writes for a hang or for heavy use of the CPU.
#pragma once

#include "read/macos/frame.h"

struct tsym_spindump_thread {
	int32_t tid;
	uint64_t count;	       // 0 if the line has none
	struct tsym_span name; // its own, or its queue's, or else "Thread 0x..."
};

// "Process:  App [42]", or "Powerstats for:  App [42]". Leaves the results alone if it is neither.
bool tsym_spindump_process_parse(struct tsym_span line, struct tsym_span *name_ret,
				 int32_t *pid_ret);
// "Thread 0xeac    DispatchQueue "com.apple.main-thread"(1)    101 samples (1-101)    priority 31"
bool tsym_spindump_thread_parse(struct tsym_span line, struct tsym_spindump_thread *ret);

// These take what follows the count: "main + 41 (main.c:12 in App + 4137) [0x10384b029] 1-5".
bool tsym_spindump_is_frame(struct tsym_span text);
struct tsym_span tsym_spindump_without_times(struct tsym_span text);
struct tsym_macos_frame tsym_spindump_frame_parse(struct tsym_span text);
