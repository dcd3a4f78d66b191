#include "api/health.h"

#include "analyze/advice.h"

static struct tsym_error *describe_loss(struct tsym_stacks *stacks,
					const struct tsym_profile *profile,
					const struct tsym_name_loss *loss,
					struct tsym_trace_fault *ret)
{
	const struct tsym_profile_module *module = &profile->modules.items[loss->module];
	*ret = (struct tsym_trace_fault){ tsym_miss_key(loss->miss),
					  module->diagnosis.detail ?: tsym_miss_text(loss->miss),
					  module->spec.path, .samples = loss->samples };
	TSYM_TRY(tsym_stacks_keep_text(stacks, &ret->cause));
	TSYM_TRY(tsym_stacks_keep_text(stacks, &ret->module));
	return tsym_stacks_keep_build_id(stacks, &module->spec.build_id, &ret->build_id);
}

struct tsym_error *tsym_stacks_measure(struct tsym_stacks *stacks,
				       const struct tsym_profile *profile)
{
	TSYM_SCOPED(tsym_health) health = { 0 };
	TSYM_TRY(tsym_health_measure(profile, &health));
	struct tsym_faults general = tsym_health_faults(&health);
	size_t losses = health.losses.count, count = losses + general.count;
	struct tsym_trace_fault *faults =
		tsym_arena_alloc(&stacks->arena, (count + 1) * sizeof(*faults));
	const struct tsym_trace_fault **list =
		tsym_arena_alloc(&stacks->arena, (count + 1) * sizeof(void *));
	TSYM_TRY_ALLOC(faults && list);

	for (size_t i = 0; i < losses; i++)
		TSYM_TRY(describe_loss(stacks, profile, &health.losses.items[i], &faults[i]));
	for (size_t i = 0; i < general.count; i++) {
		const struct tsym_fault *fault = &general.items[i];
		faults[losses + i] =
			(struct tsym_trace_fault){ fault->advice.key, fault->advice.cause,
						   .samples = fault->count };
	}
	for (size_t i = 0; i < count; i++)
		list[i] = &faults[i];
	stacks->health = (struct tsym_trace_health){
		.verdict = tsym_verdict_name(tsym_health_verdict(&health)),
		.samples = health.samples,
		.named_leaves = health.named_leaves,
		.truncated = health.truncated,
		.lost = profile->loss.samples,
		.frames = health.frames,
		.named_frames = health.named_frames,
		.faults = list,
		.fault_count = count,
	};
	return NULL;
}
