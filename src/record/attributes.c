#include "record/attributes.h"

#include <errno.h>
#include <inttypes.h>

#include "base/file.h"
#include "read/perf/events.h"
#include "record/layout.h"
#include "record/ring.h"

#define READ_LOST (1 << 4) // older headers lack it
#define USUAL_PARANOIA 2

// 0 if it cannot be read.
static int64_t kernel_setting(const char *path)
{
	char space[32];
	struct tsym_span text = tsym_file_peek(path, space, sizeof(space));
	bool is_negative = tsym_span_take_prefix(&text, "-");
	uint64_t value = 0;
	return tsym_take_decimal(&text, &value) && is_negative ? -(int64_t)value : (int64_t)value;
}

static struct tsym_error *explain_refusal(int number, const struct tsym_record_plan *plan,
					  const struct perf_event_attr *attr)
{
	int64_t paranoia = kernel_setting("/proc/sys/kernel/perf_event_paranoid");
	int64_t needed = attr->exclude_kernel ? USUAL_PARANOIA : USUAL_PARANOIA - 1;
	int64_t fastest = kernel_setting("/proc/sys/kernel/perf_event_max_sample_rate");
	if ((number == EACCES || number == EPERM) && paranoia > needed)
		return tsym_error_usage("this user may not record %s; to allow it until the next "
					"boot: sudo sysctl kernel.perf_event_paranoid=%" PRId64,
					plan->event, needed);
	if (number == EACCES || number == EPERM || number == ENOSYS)
		return tsym_error_usage("perf_event_open is blocked here (%s); a container needs: "
					"docker run --cap-add PERFMON",
					strerror(number));
	if (number == ENOENT || number == EOPNOTSUPP || number == ENODEV)
		return tsym_error_usage("this machine cannot sample %s, as is usual for hardware "
					"events in a virtual machine; cpu-clock works everywhere",
					plan->event);
	if (fastest > 0 && plan->frequency > (uint64_t)fastest)
		return tsym_error_usage("the kernel allows at most %" PRId64
					" samples a second (kernel.perf_event_max_sample_rate)",
					fastest);
	return tsym_error_system(number, "cannot sample %s", plan->event);
}

struct tsym_error *tsym_explain_attach_failure(int number, int32_t pid)
{
	if (number == ESRCH || number == ENOENT)
		return tsym_error_usage("there is no process %d", pid);
	if (number == EACCES || number == EPERM)
		return tsym_error_usage("process %d is another user's, or is privileged; record it "
					"with sudo",
					pid);
	if (number == EMFILE)
		return tsym_error_usage("process %d has too many threads for the limit on open "
					"files; raise it with ulimit -n",
					pid);
	return tsym_error_system(number, "cannot record process %d", pid);
}

// Tries it on this process. Returns an errno value, or 0.
static int try_attr(struct perf_event_attr attr)
{
	attr.enable_on_exec = 0;
	TSYM_AUTO_CLOSE int fd = tsym_perf_event_open(&attr, 0, -1);
	return fd < 0 ? errno : 0;
}

static void exclude_kernel(struct perf_event_attr *attr)
{
	attr->exclude_kernel = attr->exclude_callchain_kernel = 1;
}

static struct perf_event_attr common_attr(const struct tsym_record_plan *plan)
{
	return (struct perf_event_attr){ .type = PERF_TYPE_SOFTWARE,
					 .size = sizeof(struct perf_event_attr),
					 .config = PERF_COUNT_SW_DUMMY,
					 .sample_type = TSYM_SAMPLE_FIELDS,
					 .read_format = READ_LOST,
					 .disabled = 1,
					 .inherit = 1,
					 .exclude_hv = 1,
					 .enable_on_exec = plan->awaits_exec,
					 .sample_id_all = 1,
					 .use_clockid = 1,
					 .clockid = CLOCK_MONOTONIC };
}

static struct tsym_error *parse_event(const char *text, struct perf_event_attr *attr)
{
	struct tsym_span modifier = tsym_span_of(text), name = tsym_span_take_until(&modifier, ':');
	uint64_t config;
	if (tsym_span_is(modifier, "u"))
		exclude_kernel(attr);
	attr->exclude_user = tsym_span_is(modifier, "k");
	if (!tsym_perf_event_named(name, &attr->type, &config) ||
	    (modifier.size && !attr->exclude_user && !attr->exclude_kernel))
		return tsym_error_usage("'%s' is no generic event, such as cpu-clock, page-faults, "
					"cycles or cache-misses; perf record takes the others",
					text);
	attr->config = config;
	return NULL;
}

// The scheduler's events happen in the kernel, so there would be none without it.
static bool needs_kernel(const struct perf_event_attr *attr)
{
	return attr->exclude_user || (attr->type == PERF_TYPE_SOFTWARE &&
				      (attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
				       attr->config == PERF_COUNT_SW_CPU_MIGRATIONS));
}

static struct tsym_error *choose_sampling(struct perf_event_attr *attr,
					  const struct tsym_record_plan *plan)
{
	*attr = common_attr(plan);
	TSYM_TRY(parse_event(plan->event, attr));
	struct tsym_perf_event event = { attr->type, .config = attr->config };
	if (plan->wall && tsym_perf_event_role(&event) != TSYM_ROLE_RUNNING)
		return tsym_error_usage("wall time needs cpu-clock, task-clock or cycles, not %s",
					plan->event);
	attr->freq = 1;
	attr->sample_freq = plan->frequency;
	attr->sample_regs_user = TSYM_ALL_REGISTERS;
	if (attr->sample_regs_user)
		attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;

	int number = try_attr(*attr);
	if (number == EINVAL) { // before Linux 6.0
		attr->read_format = 0;
		number = try_attr(*attr);
	}
	if ((number == EACCES || number == EPERM) && !needs_kernel(attr)) {
		exclude_kernel(attr);
		number = try_attr(*attr);
	}
	return number ? explain_refusal(number, plan, attr) : NULL;
}

static void choose_tracking(struct perf_event_attr *attr, bool sees_kernel)
{
	attr->mmap = attr->mmap2 = attr->comm = attr->comm_exec = attr->task = attr->build_id = 1;
	attr->ksymbol = sees_kernel;
	if (try_attr(*attr)) // before Linux 5.12
		attr->build_id = 0;
	if (try_attr(*attr)) // before Linux 5.1
		attr->ksymbol = 0;
}

struct tsym_error *tsym_choose_attributes(struct perf_event_attr *attrs, struct tsym_buffer *name,
					  const struct tsym_record_plan *plan)
{
	struct perf_event_attr *samples = &attrs[TSYM_COUNTER_SAMPLES];
	TSYM_TRY(choose_sampling(samples, plan));
	tsym_put_text(name, plan->event);
	if (samples->exclude_kernel && !strchr(plan->event, ':'))
		tsym_put_text(name, ":u");

	struct perf_event_attr quiet = common_attr(plan);
	quiet.read_format = samples->read_format;
	exclude_kernel(&quiet);
	attrs[TSYM_COUNTER_TASKS] = quiet;
	choose_tracking(&attrs[TSYM_COUNTER_TASKS], !samples->exclude_kernel);
	if (plan->wall) {
		attrs[TSYM_COUNTER_SWITCHES] = quiet;
		attrs[TSYM_COUNTER_SWITCHES].context_switch = 1;
	}
	if (plan->wall && !samples->exclude_kernel) {
		struct perf_event_attr *stacks = &attrs[TSYM_COUNTER_SWITCH_STACKS];
		*stacks = *samples;
		stacks->type = PERF_TYPE_SOFTWARE;
		stacks->config = PERF_COUNT_SW_CONTEXT_SWITCHES;
		stacks->freq = 0;
		stacks->sample_period = 1;
	}
	return tsym_buffer_check(name);
}
