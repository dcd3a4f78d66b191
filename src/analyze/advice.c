#include "analyze/advice.h"

static const struct tsym_advice truncations[TSYM_TRUNCATION_COUNT] = {
	[TSYM_TRUNCATION_DEPTH_LIMIT] = {
		"depth-limit", "the stack is deeper than the recorder's limit",
		TSYM_REMEDY_RECORD_DEEPER,
	},
	[TSYM_TRUNCATION_STACK_COPY] = {
		"stack-copy", "the stack is larger than the copy that was saved of it",
		TSYM_REMEDY_RECORD_LARGER_COPIES,
	},
	[TSYM_TRUNCATION_NO_UNWIND_INFO] = {
		"no-unwind-info", "a frame has neither an unwind table nor a frame pointer",
		TSYM_REMEDY_SUPPLY_UNWIND_TABLES,
	},
	[TSYM_TRUNCATION_BAD_FRAME] = {
		"bad-frame", "unwinding led to an impossible caller",
		TSYM_REMEDY_KEEP_FRAME_POINTERS,
	},
	[TSYM_TRUNCATION_GO_STACK] = {
		"go-stack", "Go code has switched stacks, or its stack is larger than the copy",
		TSYM_REMEDY_RECORD_GO_CHAINS,
	},
	[TSYM_TRUNCATION_BROKEN_CHAIN] = {
		"broken-chain", "the chain of frame pointers breaks off in code that keeps none",
		TSYM_REMEDY_RECORD_COPIES_OR_REBUILD,
	},
	[TSYM_TRUNCATION_USER_PART_LOST] = {
		"user-part-lost", "the user part of the stack is not in the recording",
		TSYM_REMEDY_RECORD_LARGER_BUFFERS,
	},
	[TSYM_TRUNCATION_IN_INPUT] = {
		"in-input", "the input marks the stack as cut short",
		TSYM_REMEDY_EXAMINE_RECORDING,
	},
};

const struct tsym_advice *tsym_truncation_advice(enum tsym_truncation truncation)
{
	return &truncations[truncation];
}

static const struct tsym_advice stray_chain = {
	"stray-chain",
	"a caller is in no mapping, as happens in code without frame pointers",
	TSYM_REMEDY_RECORD_COPIES_OR_REBUILD,
};

static const struct tsym_advice lost = {
	"lost",
	"the recorder could not keep up; lost mappings may also spoil later names",
	TSYM_REMEDY_RECORD_WITHOUT_LOSS,
};

static const struct tsym_advice throttled = {
	"throttled",
	"the kernel paused sampling, so busy stretches are under-counted",
	TSYM_REMEDY_RECORD_LESS_OFTEN,
};

static void add(struct tsym_faults *faults, struct tsym_advice advice, uint64_t count, double share)
{
	if (count)
		faults->items[faults->count++] = (struct tsym_fault){ advice, count, share };
}

struct tsym_faults tsym_health_faults(const struct tsym_health *health)
{
	struct tsym_faults faults = { 0 };
	for (int cause = TSYM_TRUNCATION_NONE + 1; cause < TSYM_TRUNCATION_COUNT; cause++)
		add(&faults, truncations[cause], health->truncated_by[cause],
		    tsym_share(health->truncated_by[cause], health->samples));
	add(&faults, stray_chain, health->stray_chains,
	    tsym_share(health->stray_chains, health->samples));
	add(&faults, lost, health->lost, tsym_health_lost_share(health));
	add(&faults, throttled, health->throttles, 0);
	return faults;
}

static bool has_some_name(const struct tsym_profile *profile, uint32_t module)
{
	TSYM_FOR_EACH (location, &profile->locations) {
		if (location->module == module && location->line_count && !location->miss)
			return true;
	}
	return false;
}

// Addresses that are no code, and that are seldom sampled, were taken for return addresses. But if
// no address at all fits the file, its mapping is wrong.
static bool is_stray(const struct tsym_name_loss *loss, const struct tsym_profile *profile)
{
	enum tsym_module_kind kind = profile->modules.items[loss->module].spec.kind;
	bool is_no_code =
		loss->miss == TSYM_MISS_NO_MAPPING ||
		(loss->miss == TSYM_MISS_OUTSIDE_FILE && has_some_name(profile, loss->module)) ||
		(loss->miss == TSYM_MISS_NO_SYMBOL && kind == TSYM_MODULE_FILE);
	return is_no_code && loss->leaves < loss->samples - loss->leaves;
}

// All of the module's symbols are at hand, so no debug file would help.
static enum tsym_remedy no_symbol_remedy(enum tsym_module_kind kind)
{
	if (kind == TSYM_MODULE_FILE)
		return TSYM_REMEDY_ADD_SYMBOL;
	if (tsym_module_kind_is_kernel(kind))
		return TSYM_REMEDY_SUPPLY_FULLER_KALLSYMS;
	return TSYM_REMEDY_LIST_ALL_JIT_CODE;
}

enum tsym_remedy tsym_name_loss_remedy(const struct tsym_name_loss *loss,
				       const struct tsym_profile *profile)
{
	const struct tsym_profile_module *module = &profile->modules.items[loss->module];
	enum tsym_remedy own = module->diagnosis.remedy;
	if (is_stray(loss, profile))
		return TSYM_REMEDY_RECORD_COPIES_OR_REBUILD;
	if (loss->miss == TSYM_MISS_OUTSIDE_FILE)
		return TSYM_REMEDY_SUPPLY_BINARY_AND_MAPS;
	if (loss->miss == TSYM_MISS_HIDDEN_CALLER)
		return TSYM_REMEDY_RECORD_STACK_COPIES;
	if (own)
		return own;

	switch (loss->miss) {
	case TSYM_MISS_NO_MAPPING:
		return TSYM_REMEDY_SUPPLY_MAPS;
	case TSYM_MISS_UNNAMED_IN_INPUT:
		return TSYM_REMEDY_SUPPLY_RECORDING;
	case TSYM_MISS_NO_SYMBOL:
		return no_symbol_remedy(module->spec.kind);
	case TSYM_MISS_BAD_FILE:
		return TSYM_REMEDY_SUPPLY_READABLE;
	case TSYM_MISS_FOREIGN:
		return TSYM_REMEDY_RECORD_IN_GUEST;
	default:
		return TSYM_REMEDY_SUPPLY_DEBUG_FILE;
	}
}
