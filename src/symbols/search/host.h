// Facts about the machine at hand, for deciding whether it is the one that was recorded.
#pragma once

#include "base/build_id.h"
#include "base/stamp.h"

// Stands for the vDSO of this process where a path is expected.
#define TSYM_OWN_VDSO "[this machine's vdso]"
#define TSYM_OWN_KALLSYMS "/proc/kallsyms"

// Empty if there is none.
struct tsym_span tsym_host_vdso(void);

// Both accept NULL.
bool tsym_host_has_name(const char *name);
bool tsym_host_has_release(const char *release);
// Both are unknown if they cannot be read.
struct tsym_build_id tsym_host_kernel_build_id(void);
struct tsym_build_id tsym_host_module_build_id(const char *module);

// What tells a file from earlier ones with its inode number, or 0 if the file system does not say.
uint32_t tsym_host_inode_generation(const char *path);

// The inode as /proc/PID/maps gives it, of the file that this process has mapped at `start`.
struct tsym_inode tsym_host_mapped_inode(const void *start);

// The calendar's time when perf's clock read 0, or 0 if this user may not ask.
int64_t tsym_host_perf_clock_origin(void);

// The folder of perf's cache. The caller frees the result, which is NULL if there is none.
char *tsym_host_perf_cache(void);
// The same for one file's folder in it.
char *tsym_host_perf_cache_entry(const struct tsym_build_id *build_id);

// When the running process with this ID began, by the calendar and up to 10 ms early; or 0.
int64_t tsym_host_process_start(int32_t pid);

// The PID that a running process has in its own namespace, or else `pid`.
int32_t tsym_host_inner_pid(int32_t pid);
