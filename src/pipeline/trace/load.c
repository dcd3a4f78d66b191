// The whole job: collect samples into the profile, then choose, name and filter them.
#include <inttypes.h>

#include "analyze/health.h"
#include "model/chain_sums.h"
#include "pipeline/trace/chains.h"
#include "pipeline/trace/cuts.h"
#include "pipeline/trace/loader.h"
#include "pipeline/trace/merged.h"
#include "pipeline/trace/preloader.h"
#include "pipeline/trace/waits.h"

#define MOST_BEGUN 16
#define PRELOAD_INTERVAL 4096 // samples

// A sample whose locations are still being looked up.
struct begun_sample {
	struct tsym_row_key key;
	struct tsym_amount amount;
	size_t depth;
	bool begins_sum;
};

struct collector {
	struct tsym_loader *loader;
	struct tsym_sample_queue *queue;
	struct tsym_waits *waits;	  // NULL until an input shows switches
	struct tsym_preloader *preloader; // may be NULL
	uint64_t sample_count;
	bool has_selection;
	bool saw_sample, saw_time, saw_pid;
	struct tsym_cuts cuts;
	struct tsym_map thread_by_name;
	struct begun_sample begun[MOST_BEGUN];
	size_t begun_count;
};

static void collector_deinit(struct collector *collector)
{
	tsym_preloader_destroy(collector->preloader);
	tsym_chain_sums_destroy(TSYM_MOVE(collector->loader->state->sums));
	tsym_cuts_deinit(&collector->cuts);
	tsym_map_deinit(&collector->thread_by_name);
	tsym_sample_queue_destroy(collector->queue);
	tsym_waits_destroy(collector->waits);
}

static struct tsym_error *queue_begun_samples(struct collector *collector)
{
	struct tsym_stack stack;
	if (collector->begun_count)
		TSYM_TRY(tsym_loader_finish_resolving(collector->loader, &stack.locations));
	for (size_t i = 0; i < collector->begun_count; i++, stack.locations += stack.count) {
		const struct begun_sample *sample = &collector->begun[i];
		stack.count = sample->depth;
		if (sample->begins_sum)
			tsym_sample_queue_keep_row(collector->queue);
		TSYM_TRY(tsym_sample_queue_add(collector->queue, sample->key, stack,
					       sample->amount));
	}
	collector->begun_count = 0;
	return NULL;
}

static struct tsym_error *flush_samples(struct collector *collector)
{
	struct tsym_chain_sums *sums = collector->loader->state->sums;
	TSYM_TRY(queue_begun_samples(collector));
	return sums ? tsym_chain_sums_settle(sums) : tsym_sample_queue_flush(collector->queue);
}

// Processes that run one program then share their rows.
static struct tsym_error *take_first_namesake(struct collector *collector, uint32_t *thread)
{
	uint32_t name = tsym_profile_thread(collector->loader->profile, *thread)->name;
	uint32_t first = tsym_map_get(&collector->thread_by_name, name);
	if (first == TSYM_NO_ID)
		TSYM_TRY_ALLOC(tsym_map_put(&collector->thread_by_name, name, *thread));
	else
		*thread = first;
	return NULL;
}

static struct tsym_error *collect_sample(struct collector *collector,
					 const struct tsym_record *record, uint32_t tags)
{
	const struct tsym_sample *sample = &record->sample;
	struct tsym_resolved_sample resolved;
	const struct tsym_loader_state *state = collector->loader->state;
	uint64_t timed_frames = state->timed_frames;
	if (TSYM_UNLIKELY(sample->decimals >
			  collector->loader->profile->events.items[sample->event].decimals))
		TSYM_TRY(flush_samples(collector)); // all rows are about to be scaled
	TSYM_TRY(tsym_loader_begin_resolving(collector->loader, record, &resolved));
	bool begins_sum = state->sums &&
			  tsym_chain_sums_begin(state->sums, state->timed_frames == timed_frames);
	if (begins_sum && collector->loader->config.ignores_thread_ids)
		TSYM_TRY(take_first_namesake(collector, &resolved.thread));
	collector->begun[collector->begun_count++] = (struct begun_sample){
		{ sample->event, resolved.thread,
		  .truncation = tsym_unchecked_truncation(sample, &resolved), .tags = tags },
		{ sample->weight, sample->count, sample->decimals, record->time },
		resolved.stack.count,
		begins_sum,
	};
	if (TSYM_UNLIKELY(++collector->sample_count % PRELOAD_INTERVAL == 0))
		TSYM_TRY(tsym_preloader_catch_up(collector->preloader, true));
	if (state->sums && tsym_chain_sums_are_full(state->sums))
		return flush_samples(collector);
	bool may_wait =
		collector->begun_count < MOST_BEGUN && tsym_loader_has_lookups(collector->loader);
	return may_wait ? NULL : queue_begun_samples(collector);
}

static struct tsym_error *collect_interval(struct tsym_loader *loader,
					   const struct tsym_record *record)
{
	struct tsym_profile_interval interval = { record->time, record->interval.duration };
	TSYM_TRY(tsym_machine_thread(loader->machine, record->pid, record->tid, TSYM_SPAN(""),
				     &interval.thread));
	TSYM_TRY(tsym_profile_add_string(loader->profile, record->interval.name, &interval.name));
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&loader->profile->intervals, interval));
	return NULL;
}

static struct tsym_error *collect_if_chosen(struct collector *collector,
					    const struct tsym_record *given)
{
	struct tsym_record record = *given;
	collector->saw_time |= record.time != TSYM_NO_TIME;
	collector->saw_pid |= record.pid != TSYM_NO_PID || record.tid != TSYM_NO_PID;
	bool is_chosen = false;
	if (record.type != TSYM_RECORD_SAMPLE) {
		TSYM_TRY(tsym_loader_selects(collector->loader, &record, &is_chosen));
		return is_chosen ? collect_interval(collector->loader, &record) : NULL;
	}
	uint32_t tags = 0;
	TSYM_TRY(tsym_cut_sample(&collector->cuts, &record, &tags, &is_chosen));
	return is_chosen ? collect_sample(collector, &record, tags) : NULL;
}

static struct tsym_error *collect(void *context, const struct tsym_record *record)
{
	struct collector *collector = context;
	struct tsym_loader *loader = collector->loader;
	bool is_sample = record->type == TSYM_RECORD_SAMPLE;
	if (!is_sample && (record->type != TSYM_RECORD_INTERVAL || !loader->config.keep_timeline))
		return NULL;

	collector->saw_sample |= is_sample;
	if (collector->has_selection)
		return collect_if_chosen(collector, record);
	return is_sample ? collect_sample(collector, record, 0) : collect_interval(loader, record);
}

static bool wants_waits(const struct tsym_loader *loader)
{
	const char *event = loader->config.selection.event;
	const struct tsym_provenance *input = loader->state->provenance;
	if (TSYM_LIKELY(!input->switching))
		return false;
	if (!event || strcmp(event, "all") == 0)
		return input->has_wait_stacks;
	return strcmp(event, "wall") == 0 || strcmp(event, "off-cpu") == 0;
}

static struct tsym_error *collect_with_waits(void *context, const struct tsym_record *record)
{
	struct collector *collector = context;
	if (TSYM_UNLIKELY(wants_waits(collector->loader))) {
		if (!collector->waits)
			TSYM_TRY(tsym_waits_create(collector->loader,
						   (struct tsym_sink){ collect, collector },
						   &collector->waits));
		TSYM_TRY(queue_begun_samples(collector));
		TSYM_TRY(tsym_waits_follow(collector->waits, record));
	}
	return collect(collector, record);
}

static struct tsym_error *end_input(void *context)
{
	struct collector *collector = context;
	return collector->waits ? tsym_waits_end_input(collector->waits) : NULL;
}

static struct tsym_error *explain_no_samples(const struct collector *collector)
{
	const struct tsym_profile *profile = collector->loader->profile;
	const struct tsym_selection *selection = &collector->loader->config.selection;
	if (!collector->saw_sample && profile->loss.samples)
		return tsym_error_input("no samples: the recorder lost all %" PRIu64,
					profile->loss.samples);
	if (!collector->saw_sample)
		return tsym_error_advise(TSYM_REMEDY_LIST_RECORDS,
					 tsym_error_input("no samples: nothing in the input has a "
							  "call stack or a sampled address"));

	const struct tsym_reporter *reporter = collector->loader->config.reporter;
	const char *time = tsym_choice_name(reporter, TSYM_CHOICE_TIME),
		   *pid = tsym_choice_name(reporter, TSYM_CHOICE_PID);
	if ((selection->from.is_set || selection->to.is_set) && !collector->saw_time)
		return tsym_error_input("no samples match %s: the input has no times", time);
	if (selection->pid_count && !collector->saw_pid)
		return tsym_error_input("no samples match %s: the input has no process IDs", pid);
	if (selection->tag_count)
		return tsym_error_input(
			"no samples match %s and the other choices, out of %" PRIu64,
			tsym_choice_name(reporter, TSYM_CHOICE_TAG), profile->recorded_samples);
	return tsym_error_input("no samples match %s, %s and %s, out of %" PRIu64, pid,
				tsym_choice_name(reporter, TSYM_CHOICE_THREAD), time,
				profile->recorded_samples);
}

static struct tsym_error *check_something_is_left(const struct tsym_loader *loader)
{
	TSYM_FOR_EACH (event, &loader->profile->events) {
		if (event->total_weight > 0)
			return NULL;
	}
	if (loader->profile->rows.count)
		return tsym_error_input("no samples with a weight above zero");
	if (loader->config.may_be_empty)
		return NULL;
	return tsym_error_input("no samples pass %s and %s",
				tsym_choice_name(loader->config.reporter, TSYM_CHOICE_FOCUS),
				tsym_choice_name(loader->config.reporter, TSYM_CHOICE_IGNORE));
}

static struct tsym_error *name_inputs(struct tsym_error *err, struct tsym_paths inputs)
{
	if (!err || inputs.count == 0 || err->code != TSYM_ERROR_INPUT)
		return err;
	const char *first = strcmp(inputs.items[0], "-") == 0 ? "standard input" : inputs.items[0];
	if (inputs.count == 1)
		return tsym_error_wrap(err, "%s", first);
	return tsym_error_wrap(err, "%s and %zu more", first, inputs.count - 1);
}

static void release_reading_tables(struct collector *collector)
{
	struct tsym_loader_state *state = collector->loader->state;
	tsym_chain_sums_destroy(TSYM_MOVE(state->sums));
	tsym_sample_queue_destroy(TSYM_MOVE(collector->queue));
	tsym_resolver_destroy(TSYM_MOVE(state->resolver));
	tsym_unwinder_destroy(TSYM_MOVE(state->unwinder));
	if (collector->loader->config
		    .may_repeat_rows) // so mended chains need not find their equals
		tsym_profile_end_reading(collector->loader->profile);
}

// Naming is the peak of memory, and much of it is mapped files, which cannot reuse freed heap.
static struct tsym_error *name_rows(struct collector *collector)
{
	struct tsym_loader *loader = collector->loader;
	tsym_profile_end_reading(loader->profile);
	tsym_preloader_give_way(collector->preloader);
	if (loader->config.before_naming)
		loader->config.before_naming();
	TSYM_TRY(tsym_loader_name_rows(loader));
	tsym_preloader_destroy(TSYM_MOVE(collector->preloader));
	return tsym_loader_choose_merged_in_rows(loader);
}

static struct tsym_error *finish(struct collector *collector, struct tsym_filter *filter)
{
	struct tsym_loader *loader = collector->loader;
	TSYM_TRY(flush_samples(collector));
	if (collector->waits)
		TSYM_TRY(tsym_waits_check_rows(collector->waits));
	if (collector->saw_sample)
		TSYM_TRY(tsym_cuts_finish(&collector->cuts));
	if (loader->profile->rows.count == 0)
		return explain_no_samples(collector);
	TSYM_TRY(tsym_profile_apply_truncations(loader->profile));
	TSYM_TRY(tsym_selection_apply(&loader->config.selection, loader->profile,
				      loader->config.reporter));
	release_reading_tables(collector);
	TSYM_TRY(tsym_preloader_catch_up(collector->preloader, false));
	TSYM_TRY(tsym_loader_check_chains(loader));
	TSYM_TRY(name_rows(collector));
	loader->first_event =
		loader->profile->rows.count ? loader->profile->rows.items[0].key.event : 0;
	TSYM_TRY(tsym_filter_apply(filter));
	return check_something_is_left(loader);
}

// A missing file is worth a warning only if the result suffers. Takes `err` and gives it back.
static struct tsym_error *report_missing_files(struct tsym_loader *loader, struct tsym_error *err)
{
	struct tsym_registry *registry = loader->context->registry;
	const struct tsym_reporter *reporter = loader->modules.reporter;
	loader->modules.holds_back_missing = false;
	if (!tsym_registry_report_all_but_missing(registry, reporter))
		return err;
	TSYM_SCOPED(tsym_health) health = { 0 };
	err = err ?: tsym_health_measure(loader->profile, &health);
	tsym_registry_report(registry, err || tsym_health_needs_warning(&health) ? reporter : NULL);
	return err;
}

struct tsym_error *tsym_loader_load(struct tsym_loader *loader, struct tsym_paths inputs)
{
	// A bad pattern is reported before the long read.
	TSYM_AUTO(tsym_filter) filter = NULL;
	TSYM_TRY(tsym_filter_create(&loader->config.filter, loader->profile, &filter));

	TSYM_SCOPED(collector)
	collector = {
		.loader = loader,
		.has_selection = tsym_cuts_are_wanted(&loader->config),
		.cuts.loader = loader,
	};
	TSYM_TRY(tsym_sample_queue_create(loader->profile, &loader->context->pool,
					  &collector.queue));
	if (!tsym_cuts_tell_repeats_apart(&loader->config))
		TSYM_TRY(tsym_chain_sums_create(loader->profile, collector.queue,
						loader->config.ignores_thread_ids,
						&loader->state->sums));
	loader->state->unwinds_ahead = loader->context->pool.jobs > 1 &&
				       !tsym_selection_picks_samples(&loader->config.selection);
	TSYM_TRY(tsym_preloader_create(loader, &collector.preloader));
	loader->modules.holds_back_missing = true;
	TSYM_TRY(tsym_loader_read(loader, inputs,
				  (struct tsym_sink){ collect_with_waits, &collector, end_input }));
	return report_missing_files(loader, name_inputs(finish(&collector, filter), inputs));
}
