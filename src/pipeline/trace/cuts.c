#include "pipeline/trace/cuts.h"

#include <inttypes.h>

#include "pipeline/trace/reading.h"

#define MOST_KEYS 4096
#define MOST_KEYS_LISTED 24

bool tsym_cuts_tell_repeats_apart(const struct tsym_loader_config *config)
{
	return tsym_selection_picks_samples(&config->selection) || config->read.gives_fields ||
	       config->keeps_cpu;
}

bool tsym_cuts_are_wanted(const struct tsym_loader_config *config)
{
	return tsym_cuts_tell_repeats_apart(config) || config->keeps_labels;
}

void tsym_cuts_deinit(struct tsym_cuts *cuts)
{
	tsym_intern_deinit(&cuts->keys);
	tsym_map_deinit(&cuts->weighed_events);
}

static struct tsym_error *note_keys(struct tsym_cuts *cuts, const struct tsym_tags *tags)
{
	uint32_t id;
	for (size_t i = 0; tags && i < tags->count && tsym_intern_count(&cuts->keys) < MOST_KEYS;
	     i++)
		TSYM_TRY_ALLOC(tsym_intern_add(&cuts->keys, tags->items[i].key, &id));
	return NULL;
}

static struct tsym_error *weigh(struct tsym_cuts *cuts, struct tsym_sample *sample,
				bool *is_kept_ret)
{
	const struct tsym_tag *tag =
		tsym_tags_find(sample->tags, cuts->loader->config.selection.weight_tag);
	*is_kept_ret = tag && tsym_tag_is_number(tag) &&
		       !(tag->kind == TSYM_TAG_SIGNED && (int64_t)tag->number < 0);
	cuts->unweighed += tag && !*is_kept_ret;
	if (!*is_kept_ret)
		return NULL;
	sample->weight = tag->number;
	sample->decimals = 0;
	if (tsym_map_get(&cuts->weighed_events, sample->event) != TSYM_NO_ID)
		return NULL;
	uint32_t unit;
	TSYM_TRY(tsym_profile_add_string(cuts->loader->profile, tag->text, &unit));
	TSYM_TRY_ALLOC(tsym_map_put(&cuts->weighed_events, sample->event, unit));
	return NULL;
}

static struct tsym_error *keep_tags(struct tsym_cuts *cuts, const struct tsym_record *record,
				    uint32_t *ret)
{
	const struct tsym_loader *loader = cuts->loader;
	struct tsym_tag cpu = { TSYM_SPAN("cpu"), TSYM_TAG_UNSIGNED,
				.number = (uint64_t)record->cpu };
	*ret = 0;
	if (loader->config.keeps_cpu && record->cpu != TSYM_NO_CPU)
		TSYM_TRY(tsym_profile_add_tags(loader->profile, &(struct tsym_tags){ &cpu, 1 },
					       NULL, ret));
	else if (loader->config.kept_tag || loader->config.keeps_labels)
		TSYM_TRY(tsym_profile_add_tags(loader->profile, record->sample.tags,
					       loader->config.kept_tag, ret));
	cuts->saw_cpu |= record->cpu != TSYM_NO_CPU;
	return NULL;
}

struct tsym_error *tsym_cut_sample(struct tsym_cuts *cuts, struct tsym_record *record,
				   uint32_t *tags_ret, bool *is_kept_ret)
{
	struct tsym_loader *loader = cuts->loader;
	if (loader->config.read.gives_fields)
		TSYM_TRY(note_keys(cuts, record->sample.tags));
	TSYM_TRY(tsym_loader_selects(loader, record, is_kept_ret));
	if (!*is_kept_ret)
		return NULL;

	struct tsym_stretch stretch;
	if (tsym_loader_clip(loader, record, &stretch) && stretch.length) {
		record->time = stretch.time;
		record->sample.weight = stretch.length;
	}
	if (loader->config.selection.weight_tag)
		TSYM_TRY(weigh(cuts, &record->sample, is_kept_ret));
	return *is_kept_ret ? keep_tags(cuts, record, tags_ret) : NULL;
}

static struct tsym_error *check_key(const struct tsym_cuts *cuts, struct tsym_span key)
{
	uint32_t count = tsym_intern_count(&cuts->keys);
	if (!key.data || count == MOST_KEYS || tsym_intern_find(&cuts->keys, key) != TSYM_NO_ID)
		return NULL;
	TSYM_SCOPED(tsym_buffer) list = { 0 };
	for (uint32_t id = 0; id < TSYM_MIN(count, MOST_KEYS_LISTED); id++)
		tsym_put_format(&list, "%s%s", id ? ", " : "",
				tsym_intern_get(&cuts->keys, id).data);
	tsym_put_text(&list, count == 0 ? "none" : count > MOST_KEYS_LISTED ? " and more" : "");
	TSYM_TRY_ALLOC(tsym_buffer_text(&list));
	return tsym_error_input("no sample has a label or a field '%.*s'; there are %s",
				TSYM_SPAN_ARGS(key), list.data);
}

// A field states no unit, so only its name can tell that it counts bytes.
static const char *unit_of(const struct tsym_profile *profile, uint32_t stated, const char *key)
{
	if (stated != TSYM_EMPTY_STRING)
		return tsym_profile_string(profile, stated).data;
	return strstr(key, "bytes") ? "bytes" : key;
}

struct tsym_error *tsym_cuts_finish(struct tsym_cuts *cuts)
{
	const struct tsym_loader_config *config = &cuts->loader->config;
	struct tsym_profile *profile = cuts->loader->profile;
	const char *field = config->selection.weight_tag;
	for (size_t i = 0; i < config->selection.tag_count; i++) {
		struct tsym_span wanted = tsym_span_of(config->selection.tags[i]);
		TSYM_TRY(check_key(cuts, tsym_span_take_until(&wanted, '=')));
	}
	TSYM_TRY(check_key(cuts, tsym_span_of(field)));
	TSYM_TRY(check_key(cuts, tsym_span_of(config->kept_tag)));
	if (config->keeps_cpu && profile->rows.count && !cuts->saw_cpu)
		return tsym_error_advise(
			TSYM_REMEDY_RECORD_CPUS,
			tsym_error_input("the samples do not say which CPU they were taken on"));
	if (cuts->unweighed && profile->rows.count == 0)
		return tsym_error_input("'%s' is negative or no number in every sample", field);
	if (cuts->unweighed)
		tsym_report(config->reporter, TSYM_WARNING,
			    "left out %" PRIu64 " samples in which '%s' is negative or no number",
			    cuts->unweighed, field);

	for (uint32_t id = 0; id < profile->events.count; id++) {
		struct tsym_event *event = &profile->events.items[id];
		uint32_t unit = tsym_map_get(&cuts->weighed_events, id);
		if (unit == TSYM_NO_ID)
			continue;
		event->unit = unit_of(profile, unit, field);
		event->period = event->column = 0;
		event->is_duration = false;
	}
	return NULL;
}
