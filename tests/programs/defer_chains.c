// Preloaded into a perf that lacks `--call-graph fp,defer`, it asks the kernel for the same.
#include <dlfcn.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>

#define ARGUMENTS 6
// Bit fields of perf_event_attr that older headers lack. They are in the word after `read_format`.
#define DEFER_CALLCHAIN (UINT64_C(1) << 38)
#define DEFER_OUTPUT (UINT64_C(1) << 39)

static void defer(struct perf_event_attr *attr)
{
	if (!(attr->sample_type & PERF_SAMPLE_CALLCHAIN))
		return;
	char *place = (char *)&attr->read_format + sizeof(attr->read_format);
	uint64_t flags;
	memcpy(&flags, place, sizeof(flags));
	flags |= DEFER_CALLCHAIN | DEFER_OUTPUT;
	memcpy(place, &flags, sizeof(flags));
}

long syscall(long number, ...);

long syscall(long number, ...)
{
	void *arguments[ARGUMENTS];
	va_list list;
	va_start(list, number);
	for (int i = 0; i < ARGUMENTS; i++)
		arguments[i] = va_arg(list, void *);
	va_end(list);

	if (number == SYS_perf_event_open)
		defer(arguments[0]);
	long (*next)(long, ...) = dlsym(RTLD_NEXT, "syscall");
	return next(number, arguments[0], arguments[1], arguments[2], arguments[3], arguments[4],
		    arguments[5]);
}
