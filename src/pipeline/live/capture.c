#include "pipeline/live/capture.h"

#include <dirent.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

#include "base/file.h"
#include "codec/maps_line.h"

#ifdef __aarch64__
#define HOST_ARCH TSYM_ARCH_ARM64
#elif defined(__x86_64__)
#define HOST_ARCH TSYM_ARCH_X86_64
#else
#define HOST_ARCH TSYM_ARCH_OTHER
#endif

#define GENERAL_REGISTERS 1 // the number of that set
#define MOST_REGISTER_WORDS 64
#define PATIENCE TSYM_SECOND // for a thread that sleeps where no signal reaches it
#define PAUSE_MICROSECONDS 200
#define LARGEST_MAPS ((size_t)1 << 30)

struct proc_path {
	char text[64];
};

struct tracer {
	struct tsym_capture *capture;
	struct tsym_address_space mapped;
	TSYM_VECTOR(size_t) running; // threads that were asked to stop
	int refusal;		     // why some thread could not be traced
	struct tsym_error *err;
};

static void tracer_deinit(struct tracer *tracer)
{
	tsym_address_space_deinit(&tracer->mapped);
	TSYM_VECTOR_DEINIT(&tracer->running);
}

void tsym_capture_deinit(struct tsym_capture *capture)
{
	TSYM_VECTOR_DEINIT(&capture->process.threads);
	tsym_stack_copies_deinit(&capture->copies);
}

static struct proc_path path_of(int32_t tid, const char *name)
{
	struct proc_path path;
	snprintf(path.text, sizeof(path.text), "/proc/%d/%s", tid, name);
	return path;
}

static bool has_ended(int32_t tid)
{
	char space[sizeof("0 ")];
	struct tsym_span pages = tsym_file_peek(path_of(tid, "statm").text, space, sizeof(space));
	return !pages.size || pages.data[0] == '0';
}

static struct tsym_error *add_thread(struct tsym_stopped_process *process, int32_t tid)
{
	struct tsym_stopped_thread thread = { tid };
	char space[TSYM_THREAD_NAME_SIZE + 1];
	struct tsym_span name = tsym_file_peek(path_of(tid, "comm").text, space, sizeof(space));
	tsym_span_take_suffix(&name, "\n");
	snprintf(thread.name, sizeof(thread.name), "%.*s", TSYM_SPAN_ARGS(name));
	TSYM_TRY_ALLOC(has_ended(tid) || TSYM_VECTOR_PUSH(&process->threads, thread));
	return NULL;
}

static struct tsym_error *list_threads(struct tsym_stopped_process *process)
{
	DIR *folder = opendir(path_of(process->pid, "task").text);
	if (!folder)
		return errno == ENOENT ? tsym_error_usage("no process has the ID %d", process->pid)
				       : tsym_error_system(errno, "process %d", process->pid);
	struct tsym_error *err = NULL;
	uint64_t tid;
	for (struct dirent *entry; !err && (entry = readdir(folder));) {
		if (tsym_parse_decimal(tsym_span_of(entry->d_name), &tid))
			err = add_thread(process, (int32_t)tid);
	}
	closedir(folder);
	if (!err && !process->threads.count)
		return tsym_error_input(
			"process %d has no memory: it has ended, or is a kernel thread",
			process->pid);
	return err;
}

static struct tsym_error *read_maps(struct tracer *tracer, int32_t tid)
{
	TSYM_SCOPED(tsym_buffer) maps = { 0 };
	struct tsym_error *err = tsym_file_read(path_of(tid, "maps").text, LARGEST_MAPS, &maps);
	if (err)
		return tsym_error_wrap(err, "cannot look into process %d",
				       tracer->capture->process.pid);
	for (struct tsym_span text = tsym_buffer_span(&maps); text.size;) {
		struct tsym_span line = tsym_span_take_until(&text, '\n');
		struct tsym_maps_line mapping;
		if (tsym_maps_line_parse(line, &mapping) && tsym_span_find(line, " rw"))
			TSYM_TRY_ALLOC(tsym_address_space_map(
				&tracer->mapped,
				(struct tsym_region){ mapping.start, mapping.end }));
	}
	return NULL;
}

// A stop makes a few system calls fail with EINTR, though no handler runs. These have done nothing
// by then, so the kernel may start them again, as it does most others.
static void restart_system_call(int32_t tid, const uint64_t *words)
{
#ifdef __x86_64__
	static const uint16_t calls[] = {
		SYS_epoll_wait,
		SYS_epoll_pwait,
		SYS_rt_sigtimedwait,
		SYS_semop,
		SYS_semtimedop,
		SYS_io_getevents,
		SYS_accept,
		SYS_accept4,
		SYS_recvfrom,
		SYS_recvmsg,
		SYS_read,
		SYS_readv,
		441, // epoll_pwait2
	};
	const long restart_unless_handled = -514; // ERESTARTNOHAND
	const size_t result = offsetof(struct user_regs_struct, rax);
	uint64_t call = words[offsetof(struct user_regs_struct, orig_rax) / sizeof(*words)];
	for (size_t i = 0; i < TSYM_COUNT_OF(calls); i++) {
		if (call == calls[i] && words[result / sizeof(*words)] == (uint64_t)-EINTR)
			ptrace(PTRACE_POKEUSER, tid, result, restart_unless_handled);
	}
#endif
}

static struct tsym_error *copy_stack(struct tracer *tracer,
				     const struct tsym_stopped_thread *thread)
{
	return tsym_stack_copies_add(&tracer->capture->copies, thread->tid, HOST_ARCH,
				     &tracer->mapped, thread->sp);
}

static struct tsym_error *copy_and_release(struct tracer *tracer,
					   struct tsym_stopped_thread *thread, int status)
{
	uint64_t words[MOST_REGISTER_WORDS];
	struct iovec set = { words, sizeof(words) };
	struct tsym_error *err = NULL;
	bool is_our_stop = status == (PTRACE_EVENT_STOP << 8 | SIGTRAP);
	if (ptrace(PTRACE_GETREGSET, thread->tid, (long)GENERAL_REGISTERS, &set) == 0) {
		struct tsym_span bytes = { (const char *)words, set.iov_len };
		if (!tsym_stopped_thread_set_registers(thread, HOST_ARCH, bytes))
			err = tsym_error_input("process %d: only 64-bit code can be unwound",
					       tracer->capture->process.pid);
		if (!err && is_our_stop)
			restart_system_call(thread->tid, words);
		err = err ?: copy_stack(tracer, thread);
	}
	long pending_signal = status >> 8 ? 0 : status;
	ptrace(PTRACE_DETACH, thread->tid, NULL, pending_signal);
	return err;
}

// With WNOWAIT a signal that the thread was about to get stays with it, even if we are killed.
static struct tsym_error *take_stopped(struct tracer *tracer)
{
	size_t left = 0;
	TSYM_FOR_EACH (index, &tracer->running) {
		struct tsym_stopped_thread *thread =
			&tracer->capture->process.threads.items[*index];
		siginfo_t info = { 0 };
		if (waitid(P_PID, (id_t)thread->tid, &info,
			   WSTOPPED | WEXITED | WNOHANG | WNOWAIT | __WALL) < 0)
			continue;
		if (!info.si_pid)
			tracer->running.items[left++] = *index;
		else if (info.si_code == CLD_TRAPPED)
			TSYM_TRY(copy_and_release(tracer, thread, info.si_status));
	}
	tracer->running.count = left;
	return NULL;
}

// "NUMBER ARGUMENTS... SP PC" of a thread that is blocked.
static struct tsym_error *take_blocked(struct tracer *tracer, struct tsym_stopped_thread *thread)
{
	char space[256];
	struct tsym_span text =
		tsym_file_peek(path_of(thread->tid, "syscall").text, space, sizeof(space));
	uint64_t sp = 0, pc = 0, number;
	tsym_span_take_suffix(&text, "\n");
	tsym_span_take_word(&text);
	while (tsym_parse_hex(tsym_span_take_word(&text), &number)) {
		sp = pc;
		pc = number;
	}
	if (!sp)
		return NULL;
	tsym_stopped_thread_set_place(thread, HOST_ARCH, sp, pc);
	return copy_stack(tracer, thread);
}

static struct tsym_error *trace(struct tracer *tracer)
{
	struct tsym_stopped_process *process = &tracer->capture->process;
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESERVE(&tracer->running, process->threads.count));
	for (size_t i = 0; i < process->threads.count; i++) {
		int32_t tid = process->threads.items[i].tid;
		if (ptrace(PTRACE_SEIZE, tid, NULL, NULL) == 0 &&
		    ptrace(PTRACE_INTERRUPT, tid, NULL, NULL) == 0)
			tracer->running.items[tracer->running.count++] = i;
		else if (errno != ESRCH)
			tracer->refusal = errno;
		TSYM_TRY(take_stopped(tracer));
	}
	int64_t deadline = tsym_now(CLOCK_MONOTONIC) + PATIENCE;
	while (tracer->running.count && tsym_now(CLOCK_MONOTONIC) < deadline) {
		usleep(PAUSE_MICROSECONDS);
		TSYM_TRY(take_stopped(tracer));
	}
	TSYM_FOR_EACH (index, &tracer->running)
		TSYM_TRY(take_blocked(tracer, &process->threads.items[*index]));
	return NULL;
}

// A thread that has not stopped cannot be detached, but the end of its tracer's thread frees it.
static void *run_tracer(void *context)
{
	struct tracer *tracer = context;
	tracer->err = trace(tracer);
	return NULL;
}

static struct tsym_error *drop_ended(struct tracer *tracer, const struct tsym_reporter *reporter)
{
	struct tsym_stopped_process *process = &tracer->capture->process;
	size_t kept = 0, unread = 0;
	TSYM_FOR_EACH (thread, &process->threads) {
		if (!thread->register_mask && has_ended(thread->tid))
			continue;
		unread += !thread->register_mask;
		process->threads.items[kept++] = *thread;
	}
	process->threads.count = kept;
	if (!kept)
		return tsym_error_input("process %d has ended", process->pid);
	if (unread == kept && tracer->refusal)
		return tsym_error_system(
			tracer->refusal,
			"cannot stop process %d: that needs the right to trace it, and "
			"no debugger on it",
			process->pid);
	if (unread)
		tsym_report(reporter, TSYM_WARNING, "%zu of %zu threads could not be stopped",
			    unread, kept);
	return NULL;
}

struct tsym_error *tsym_capture_take(struct tsym_capture *capture, int32_t pid,
				     const struct tsym_reporter *reporter)
{
	struct tsym_stopped_process *process = &capture->process;
	*process = (struct tsym_stopped_process){ HOST_ARCH, pid };
	if (process->arch == TSYM_ARCH_OTHER)
		return tsym_error_usage("only processes of x86-64 and arm64 can be unwound");
	TSYM_SCOPED(tracer) tracer = { capture };
	TSYM_TRY(list_threads(process));
	TSYM_TRY(read_maps(&tracer, process->threads.items->tid));

	pthread_t thread;
	int failure = pthread_create(&thread, NULL, run_tracer, &tracer);
	if (failure)
		return tsym_error_system(failure, "cannot start a thread");
	pthread_join(thread, NULL);
	TSYM_TRY(tracer.err);
	process->memory = tsym_stack_copies_memory(&capture->copies);
	return drop_ended(&tracer, reporter);
}
