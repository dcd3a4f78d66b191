// tsym_read_trace() and tsym_stream_trace(): a profile's stacks as public ones.
#include "api/client.h"
#include "api/health.h"
#include "model/sample_queue.h"
#include "pipeline/trace/loader.h"

struct reading {
	struct tsym_client client;
	struct tsym_loader *loader;
	struct tsym_stacks *stacks;
	TSYM_VECTOR(const struct tsym_call *) calls; // by line of the profile; NULL until needed

	// For streaming.
	tsym_sample_callback *callback;
	void *context;
	bool has_stopped;
	struct tsym_sample_queue *sum; // NULL if none is wanted
	TSYM_VECTOR(const struct tsym_call *) sample;
};

static void reading_deinit(struct reading *reading)
{
	TSYM_VECTOR_DEINIT(&reading->sample);
	TSYM_VECTOR_DEINIT(&reading->calls);
	tsym_sample_queue_destroy(reading->sum);
	tsym_stacks_destroy(reading->stacks);
	tsym_loader_destroy(reading->loader);
	tsym_client_deinit(&reading->client);
}

static struct tsym_error *reading_init(struct reading *reading, const char *path,
				       const struct tsym_opts *opts)
{
	struct tsym_client *client = &reading->client;
	TSYM_TRY(tsym_client_init(client, opts, NULL));
	TSYM_TRY_ALLOC(reading->stacks = calloc(1, sizeof(*reading->stacks)));
	opts = &client->opts;
	struct tsym_loader_config config = {
		.shared = opts->symbolizer ? opts->symbolizer->context : NULL,
		.context = tsym_client_context_config(client),
		.maps = { opts->maps, tsym_count_of_list(opts->maps) },
		.selection.event = "all",
		.filter.no_inline = opts->flags & TSYM_NO_INLINE,
		.no_inline = opts->flags & TSYM_NO_INLINE,
		.lines = !(opts->flags & TSYM_NO_LINES),
		.keeps_symbols = true,
		.name_style = tsym_client_name_style(client),
		.reporter = &client->reporter,
	};
	bool is_packed = false;
	TSYM_TRY(tsym_is_packed_snapshot(path, &is_packed));
	if (is_packed) { // it has all its files, so a symbolizer has nothing to share with it
		config.shared = NULL;
		config.context.snapshot = path;
	}
	return tsym_loader_create(&config, &reading->loader);
}

static struct tsym_error *convert_line(struct reading *reading, uint32_t id, uint32_t index)
{
	const struct tsym_profile *profile = reading->loader->profile;
	const struct tsym_location *location = &profile->locations.items[id];
	const struct tsym_module_spec *spec = &profile->modules.items[location->module].spec;
	const struct tsym_line *line = &profile->lines.items[index];
	struct tsym_location_symbol symbol = { 0 };
	if (id < profile->symbols.count)
		symbol = profile->symbols.items[id];
	struct tsym_call call = { .module = spec->path,
				  .file = tsym_profile_string(profile, line->file).data,
				  .line = line->number,
				  .inlined = line->inlined,
				  .kernel = location->flags & TSYM_LOCATION_KERNEL,
				  .address = symbol.address,
				  .symbol_start = symbol.start,
				  .symbol_size = symbol.size,
				  .column = line->column };
	if (location->miss == TSYM_MISS_NONE && line->name != TSYM_EMPTY_STRING) {
		call.function = tsym_profile_string(profile, line->name).data;
		call.raw_function = tsym_profile_string(profile, line->raw_name).data;
	} else {
		call.reason = tsym_miss_key(location->miss ?: TSYM_MISS_UNNAMED_IN_INPUT);
	}
	const struct tsym_module_table *modules = &reading->loader->modules;
	const struct tsym_build_id *build_id =
		tsym_module_table_has(modules, location->module)
			? tsym_module_build_id(modules->by_id.items[location->module])
			: &spec->build_id;
	return tsym_stacks_keep_call(reading->stacks, call, build_id, &reading->calls.items[index]);
}

static size_t depth_of(const struct tsym_profile *profile, struct tsym_stack stack)
{
	size_t depth = 0;
	for (size_t i = 0; i < stack.count; i++)
		depth += profile->locations.items[stack.locations[i]].line_count;
	return depth;
}

static struct tsym_error *convert_calls(struct reading *reading, struct tsym_stack stack,
					const struct tsym_call **next)
{
	const struct tsym_profile *profile = reading->loader->profile;
	if (reading->calls.count < profile->lines.count)
		TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&reading->calls, profile->lines.count));
	for (size_t i = 0; i < stack.count; i++) {
		const struct tsym_location *location =
			&profile->locations.items[stack.locations[i]];
		uint32_t end = location->first_line + location->line_count;
		for (uint32_t line = location->first_line; line < end; line++) {
			if (!reading->calls.items[line])
				TSYM_TRY(convert_line(reading, stack.locations[i], line));
			*next++ = reading->calls.items[line];
		}
	}
	return NULL;
}

// All but the calls. Its strings are the profile's.
static struct tsym_call_stack describe(const struct tsym_profile *profile,
				       const struct tsym_row *row, struct tsym_stack stack)
{
	const struct tsym_event *event = &profile->events.items[row->key.event];
	const struct tsym_thread *thread = tsym_profile_thread(profile, row->key.thread);
	return (struct tsym_call_stack){
		.depth = depth_of(profile, stack),
		.event = event->name,
		.unit = event->unit,
		.thread = tsym_profile_string(profile, thread->name).data,
		.pid = thread->pid,
		.tid = thread->tid,
		.samples = row->count,
		.weight = row->weight,
		.decimals = event->decimals,
		.truncated = row->key.truncation != TSYM_TRUNCATION_NONE,
	};
}

static struct tsym_error *keep_label(struct tsym_stacks *stacks, const char **label)
{
	TSYM_TRY(tsym_stacks_keep_text(stacks, label));
	*label = *label ? *label : "";
	return NULL;
}

static struct tsym_error *convert_row(struct reading *reading, const struct tsym_row *row)
{
	const struct tsym_profile *profile = reading->loader->profile;
	struct tsym_stack stack = tsym_profile_stack(profile, row->key.stack);
	struct tsym_call_stack converted = describe(profile, row, stack);
	TSYM_TRY(keep_label(reading->stacks, &converted.event));
	TSYM_TRY(keep_label(reading->stacks, &converted.unit));
	TSYM_TRY(keep_label(reading->stacks, &converted.thread));
	const struct tsym_call **calls = NULL;
	TSYM_TRY(tsym_stacks_append(reading->stacks, converted, &calls));
	return convert_calls(reading, stack, calls);
}

static struct tsym_error *hand_over(struct reading *reading, struct tsym_stacks **ret)
{
	TSYM_FOR_EACH (row, &reading->loader->profile->rows)
		TSYM_TRY(convert_row(reading, row));
	TSYM_TRY(tsym_stacks_measure(reading->stacks, reading->loader->profile));
	*ret = TSYM_MOVE(reading->stacks);
	return NULL;
}

struct tsym_error *tsym_read_trace(const char *path, const struct tsym_opts *opts,
				   struct tsym_stacks **ret)
{
	TSYM_SCOPED(reading) reading = { 0 };
	TSYM_TRY(reading_init(&reading, path, opts));
	TSYM_TRY(tsym_loader_load(reading.loader, (struct tsym_paths){ &path, 1 }));
	TSYM_TRY(tsym_client_take_damage(&reading.client));
	return hand_over(&reading, ret);
}

static struct tsym_error *pass_on(void *context, const struct tsym_record *record)
{
	struct reading *reading = context;
	const struct tsym_sample *recorded = &record->sample;
	if (record->type != TSYM_RECORD_SAMPLE)
		return NULL;
	struct tsym_resolved_sample sample;
	TSYM_TRY(tsym_loader_name_sample(reading->loader, record, &sample));
	TSYM_TRY(tsym_client_take_damage(&reading->client));
	struct tsym_row row = { { recorded->event, sample.thread, .truncation = sample.truncation },
				recorded->weight,
				recorded->count };
	if (reading->sum)
		TSYM_TRY(tsym_sample_queue_add(reading->sum, row.key, sample.stack,
					       (struct tsym_amount){ row.weight, row.count,
								     recorded->decimals,
								     record->time }));

	struct tsym_call_stack converted = describe(reading->loader->profile, &row, sample.stack);
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESERVE(&reading->sample, converted.depth + 1));
	TSYM_TRY(convert_calls(reading, sample.stack, reading->sample.items));
	converted.calls = reading->sample.items;
	converted.decimals = recorded->decimals;
	converted.cpu = record->cpu;
	converted.time = record->time;
	reading->has_stopped = !reading->callback(reading->context, &converted);
	return reading->has_stopped ? tsym_error_usage("stopped") : NULL;
}

struct tsym_error *tsym_stream_trace(const char *path, const struct tsym_opts *opts,
				     tsym_sample_callback *callback, void *context,
				     struct tsym_stacks **ret)
{
	TSYM_SCOPED(reading) reading = { .callback = callback, .context = context };
	TSYM_TRY(reading_init(&reading, path, opts));
	struct tsym_loader *loader = reading.loader;
	if (ret)
		TSYM_TRY(tsym_sample_queue_create(loader->profile, &loader->context->pool,
						  &reading.sum));
	TSYM_AUTO(tsym_error)
	err = tsym_loader_read(loader, (struct tsym_paths){ &path, 1 },
			       (struct tsym_sink){ pass_on, &reading });
	if (err && !reading.has_stopped)
		return TSYM_MOVE(err);
	TSYM_TRY(tsym_client_take_damage(&reading.client));
	if (!ret)
		return NULL;
	TSYM_TRY(tsym_sample_queue_flush(reading.sum));
	TSYM_TRY(tsym_profile_apply_truncations(loader->profile));
	return hand_over(&reading, ret);
}
