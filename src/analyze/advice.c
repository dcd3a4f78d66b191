#include "analyze/advice.h"

// Some kernels refuse an ordinary user any call graph that could hold their own frames.
#define IF_REFUSED " (if perf is refused, add --user-callchains)"
#define STACK_COPY "record with perf record --call-graph dwarf" IF_REFUSED
#define FRAME_POINTER_REMEDY STACK_COPY ", or build with -fno-omit-frame-pointer"

static const struct tsym_advice truncations[TSYM_TRUNCATION_COUNT] = {
	[TSYM_TRUNCATION_DEPTH_LIMIT] = {
		"depth-limit", "the stack is deeper than the recorder's limit",
		"for perf, run sysctl kernel.perf_event_max_stack=1024 and record again; "
		"LBR call stacks and LTTng have fixed limits",
	},
	[TSYM_TRUNCATION_STACK_COPY] = {
		"stack-copy", "the stack is larger than the copy that was saved of it",
		"record with a larger stack size: perf record --call-graph dwarf,65528",
	},
	[TSYM_TRUNCATION_NO_UNWIND_INFO] = {
		"no-unwind-info", "a frame has neither an unwind table nor a frame pointer",
		"supply missing files with --sysroot or --debug-dir, or build with "
		"-fasynchronous-unwind-tables or -fno-omit-frame-pointer; for Java, pass "
		"-XX:+PreserveFramePointer",
	},
	[TSYM_TRUNCATION_BAD_FRAME] = {
		"bad-frame", "unwinding led to an impossible caller",
		"build with -fno-omit-frame-pointer, and record with perf record -g",
	},
	[TSYM_TRUNCATION_GO_STACK] = {
		"go-stack", "Go code has switched stacks, or its stack is larger than the copy",
		"record with perf record -g: Go keeps frame pointers",
	},
	[TSYM_TRUNCATION_BROKEN_CHAIN] = {
		"broken-chain", "the chain of frame pointers breaks off in code that keeps none",
		FRAME_POINTER_REMEDY,
	},
	[TSYM_TRUNCATION_USER_PART_LOST] = {
		"user-part-lost", "the user part of the stack is not in the recording",
		"record with larger buffers: perf record -m 8M",
	},
	[TSYM_TRUNCATION_IN_INPUT] = {
		"in-input", "the input marks the stack as cut short",
		"run tracesym doctor on the recording that this input was made from",
	},
};

static const struct tsym_advice stray_chain = {
	"stray-chain",
	"a caller is in no mapping, as happens in code without frame pointers",
	FRAME_POINTER_REMEDY,
};

static const struct tsym_advice lost = {
	"lost",
	"the recorder could not keep up; lost mappings may also spoil later names",
	"record with larger buffers (perf record -m 8M; lttng enable-channel --subbuf-size 8M) "
	"or less often (perf record -F 499)",
};

static const struct tsym_advice throttled = {
	"throttled",
	"the kernel paused sampling, so busy stretches are under-counted",
	"record less often (perf record -F 499), or raise kernel.perf_event_max_sample_rate",
};

static void add(struct tsym_findings *findings, struct tsym_advice advice, uint64_t count,
		double share)
{
	if (count)
		findings->items[findings->count++] = (struct tsym_finding){ advice, count, share };
}

struct tsym_findings tsym_health_findings(const struct tsym_health *health)
{
	struct tsym_findings findings = { 0 };
	for (int cause = TSYM_TRUNCATION_NONE + 1; cause < TSYM_TRUNCATION_COUNT; cause++)
		add(&findings, truncations[cause], health->truncated_by[cause],
		    tsym_share(health->truncated_by[cause], health->samples));
	add(&findings, stray_chain, health->stray_chains,
	    tsym_share(health->stray_chains, health->samples));
	add(&findings, lost, health->lost, tsym_health_lost_share(health));
	add(&findings, throttled, health->throttles, 0);
	return findings;
}

// Addresses that are no code, and that are seldom sampled, were taken for return addresses.
static bool is_stray(const struct tsym_name_loss *loss, enum tsym_module_kind kind)
{
	bool is_no_code = loss->miss == TSYM_MISS_NO_MAPPING ||
			  loss->miss == TSYM_MISS_OUTSIDE_FILE ||
			  (loss->miss == TSYM_MISS_NO_SYMBOL && kind == TSYM_MODULE_FILE);
	return is_no_code && loss->leaves < loss->samples - loss->leaves;
}

// All of the module's symbols are at hand, so no debug file would help.
static const char *no_symbol_remedy(enum tsym_module_kind kind)
{
	if (kind == TSYM_MODULE_FILE)
		return "give the code a symbol: in assembly, a label with .type and .size";
	if (tsym_module_kind_is_kernel(kind))
		return "copy /proc/kallsyms while the module or BPF program is loaded, and give it "
		       "with --kallsyms FILE";
	return "have the runtime list all its code, from its start to the end of the recording";
}

const char *tsym_name_loss_remedy(const struct tsym_name_loss *loss,
				  const struct tsym_profile *profile)
{
	const struct tsym_profile_module *module = &profile->modules.items[loss->module];
	const char *own = module->diagnosis.remedy;
	if (is_stray(loss, module->spec.kind))
		return FRAME_POINTER_REMEDY;
	if (loss->miss == TSYM_MISS_OUTSIDE_FILE)
		return "give the file that ran with --sysroot DIR, and only the --maps of that run";
	if (loss->miss == TSYM_MISS_HIDDEN_CALLER)
		return STACK_COPY;
	if (own)
		return own;

	switch (loss->miss) {
	case TSYM_MISS_NO_MAPPING:
		return "if the trace has no load addresses, give them with --maps [PID=]FILE";
	case TSYM_MISS_UNNAMED_IN_INPUT:
		return "give tracesym the raw recording, or make the input again with debug "
		       "symbols "
		       "installed";
	case TSYM_MISS_NO_SYMBOL:
		return no_symbol_remedy(module->spec.kind);
	case TSYM_MISS_BAD_FILE:
		return "run as a user who may read the file, or give an intact copy with --sysroot "
		       "DIR";
	case TSYM_MISS_FOREIGN:
		return "record inside the guest";
	default:
		return "install the module's debug symbols, or give them with --debug-dir DIR";
	}
}
