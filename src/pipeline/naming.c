// Names distinct locations: one sorted batch for each module, and the modules in parallel.
#include "base/sort.h"
#include "pipeline/jit_frames.h"
#include "pipeline/parts.h"
#include "symbols/module.h"

#define PREFETCH_DISTANCE 16

struct batch {
	uint32_t module_id;
	bool is_kernel;
	struct tsym_module *module;
	const uint32_t *locations;
	struct tsym_name_request request;
	struct tsym_period *periods;
	struct tsym_names names;
};

struct naming {
	struct tsym_session *session;
	bool is_last;
	struct tsym_callees *callees;
	TSYM_VECTOR(uint32_t) locations; // by module, then by address
	TSYM_VECTOR(uint64_t) addresses; // in the same order
	TSYM_VECTOR(struct batch) batches;
	atomic_size_t kernel_batches_left;
	struct tsym_buffer stand_in;
};

static void naming_deinit(struct naming *naming)
{
	TSYM_FOR_EACH (batch, &naming->batches) {
		tsym_names_deinit(&batch->names);
		free(batch->periods);
	}
	TSYM_VECTOR_DEINIT(&naming->batches);
	TSYM_VECTOR_DEINIT(&naming->addresses);
	TSYM_VECTOR_DEINIT(&naming->locations);
	tsym_buffer_deinit(&naming->stand_in);
}

static struct tsym_error *add_periods(const struct tsym_session *session, struct batch *batch)
{
	TSYM_TRY_ALLOC(batch->periods = calloc(batch->request.count, sizeof(*batch->periods)));
	for (size_t i = 0; i < batch->request.count; i++)
		batch->periods[i] = tsym_session_period_of(session, batch->locations[i]);
	batch->request.periods = batch->periods;
	return NULL;
}

static struct tsym_error *add_batch(struct naming *naming, uint32_t id, size_t first, size_t count)
{
	struct tsym_session *session = naming->session;
	const struct tsym_module_spec *spec = &session->profile->modules.items[id].spec;
	struct batch batch = {
		.module_id = id,
		.is_kernel = tsym_module_kind_is_kernel(spec->kind),
		.locations = naming->locations.items + first,
		.request = { .kind = spec->address_kind,
			     .addresses = naming->addresses.items + first,
			     .count = count,
			     .inlines = !session->config.no_inline,
			     .lines = session->config.lines,
			     .is_last = naming->is_last,
			     .keeps_mangled = session->config.name_style == TSYM_NAME_RAW,
			     .tells_merged = spec->kind == TSYM_MODULE_FILE &&
					     !session->config.ignores_merging,
			     .callees = naming->callees },
	};
	TSYM_TRY(tsym_session_module(session, id, &batch.module));
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&naming->batches, batch));
	naming->kernel_batches_left += batch.is_kernel;
	if (spec->kind != TSYM_MODULE_ANONYMOUS)
		return NULL;
	return add_periods(session, &naming->batches.items[naming->batches.count - 1]);
}

// The kernel's come first, so that its symbols are soon freed, and then the large ones.
static int compare_batches(const void *left, const void *right)
{
	const struct batch *a = left, *b = right;
	return TSYM_COMPARE(b->is_kernel, a->is_kernel)
		       ?: TSYM_COMPARE(b->request.count, a->request.count)
		       ?: TSYM_COMPARE(a->module_id, b->module_id);
}

// Each entry has a module as its key and a location as its value.
static struct tsym_error *cut_into_batches(struct naming *naming, const struct tsym_keyed *sorted,
					   size_t count)
{
	const struct tsym_location *locations = naming->session->profile->locations.items;
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&naming->locations, count) &&
		       TSYM_VECTOR_RESIZE(&naming->addresses, count));
	for (size_t first = 0, i = 0; i < count; i++) {
		naming->locations.items[i] = (uint32_t)sorted[i].value;
		naming->addresses.items[i] = locations[sorted[i].value].address;
		if (i + 1 < count && sorted[i + 1].key == sorted[i].key)
			continue;
		TSYM_TRY(add_batch(naming, (uint32_t)sorted[i].key, first, i + 1 - first));
		first = i + 1;
	}
	TSYM_VECTOR_SORT(&naming->batches, compare_batches);
	return NULL;
}

static struct tsym_error *make_batches(struct naming *naming, const uint32_t *ids, size_t count)
{
	const struct tsym_location *locations = naming->session->profile->locations.items;
	TSYM_SCOPED_VECTOR(struct tsym_keyed) pending = { 0 };
	for (size_t i = 0; i < count; i++) {
		struct tsym_keyed entry = { locations[ids[i]].address, ids[i] };
		if (locations[ids[i]].line_count)
			continue;
		TSYM_TRY(tsym_session_settle_jit(naming->session, ids[i]));
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&pending, entry));
	}
	TSYM_TRY_ALLOC(tsym_sort_keyed(pending.items, pending.count));
	TSYM_FOR_EACH (entry, &pending)
		entry->key = locations[entry->value].module;
	TSYM_TRY_ALLOC(tsym_sort_keyed(pending.items, pending.count));
	return cut_into_batches(naming, pending.items, pending.count);
}

static struct tsym_error *run_batch(void *context, size_t index)
{
	struct naming *naming = context;
	struct batch *batch = &naming->batches.items[index];
	TSYM_TRY(tsym_module_name(batch->module, &batch->request, &batch->names));
	if (naming->is_last && batch->is_kernel && --naming->kernel_batches_left == 0)
		return tsym_symbolizer_end_kernel_naming(naming->session->symbolizer);
	return NULL;
}

static struct tsym_error *add_symbolizer_string(struct tsym_session *session, const char *text,
						uint32_t *ret)
{
	struct tsym_map *known = &session->parts->strings_by_address;
	*ret = text ? tsym_map_get(known, (uintptr_t)text) : TSYM_EMPTY_STRING;
	if (*ret != TSYM_NO_ID)
		return NULL;
	TSYM_TRY(tsym_profile_add_string(session->profile, tsym_span_of(text), ret));
	TSYM_TRY_ALLOC(tsym_map_put(known, (uintptr_t)text, *ret));
	return NULL;
}

// The module and the place in it, where that is the same in every run.
static void put_stand_in(struct tsym_buffer *out, const struct tsym_profile_module *module,
			 const struct tsym_answer *answer)
{
	const struct tsym_module_spec *spec = &module->spec;
	tsym_put_text(out, module->label[0] ? module->label : "[unknown]");

	uint64_t place = answer->has_start ? answer->start : answer->address;
	if (spec->address_kind == TSYM_ADDRESS_RUNTIME) {
		uint64_t base = spec->reference_address ? spec->reference_address : spec->start;
		if (!tsym_module_kind_is_kernel(spec->kind) || base == 0 || place < base)
			return;
		place -= base;
	}
	tsym_put_text(out, "+0x");
	tsym_put_hex(out, place, 1);
}

static struct tsym_error *add_line(struct naming *naming, const struct batch *batch,
				   const struct tsym_answer *answer, uint32_t depth)
{
	struct tsym_session *session = naming->session;
	struct tsym_profile *profile = session->profile;
	struct tsym_named_frame frame = { 0 };
	if (depth < answer->frame_count)
		frame = batch->names.frames.items[answer->first_frame + depth];

	struct tsym_line line = { .number = frame.line,
				  .inlined = depth + 1 < answer->frame_count };
	TSYM_TRY(add_symbolizer_string(session, frame.file, &line.file));
	if (frame.function) {
		TSYM_TRY(add_symbolizer_string(session, frame.function, &line.raw_name));
	} else {
		naming->stand_in.size = 0;
		put_stand_in(&naming->stand_in, &profile->modules.items[batch->module_id], answer);
		TSYM_TRY(tsym_buffer_check(&naming->stand_in));
		TSYM_TRY(tsym_profile_add_string(profile, tsym_buffer_span(&naming->stand_in),
						 &line.raw_name));
	}
	line.name = line.raw_name;
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&profile->lines, line));
	return NULL;
}

static struct tsym_error *keep_diagnosis(struct tsym_profile *profile, const struct batch *batch)
{
	struct tsym_diagnosis diagnosis = tsym_module_diagnosis(batch->module);
	TSYM_TRY(tsym_profile_keep_text(profile, &diagnosis.detail));
	TSYM_TRY(tsym_profile_keep_text(profile, &diagnosis.tried));
	TSYM_TRY(tsym_profile_keep_text(profile, &diagnosis.remedy));
	struct tsym_profile_module *module = &profile->modules.items[batch->module_id];
	module->diagnosis = diagnosis;
	if (diagnosis.has_void_id) // an export would pass it on as a firm one
		module->spec.build_id = (struct tsym_build_id){ 0 };
	return NULL;
}

// Only the function is known of a restored caller: the line and the inlined calls at its start are
// not those of the call.
static void keep_only_function(struct tsym_profile *profile, struct tsym_location *location)
{
	location->first_line += location->line_count - 1;
	location->line_count = 1;
	profile->lines.items[location->first_line].number = 0;
}

static struct tsym_error *keep_answers(struct naming *naming, const struct batch *batch)
{
	struct tsym_profile *profile = naming->session->profile;
	bool is_jit = profile->modules.items[batch->module_id].spec.kind == TSYM_MODULE_ANONYMOUS;
	for (size_t i = 0; i < batch->request.count; i++) {
		const struct tsym_answer *answer = &batch->names.answers.items[i];
		if (i + PREFETCH_DISTANCE < batch->request.count)
			__builtin_prefetch(
				&profile->locations.items[batch->locations[i + PREFETCH_DISTANCE]]);
		struct tsym_location *location = &profile->locations.items[batch->locations[i]];
		location->first_line = (uint32_t)profile->lines.count;
		location->line_count = TSYM_MAX(answer->frame_count, 1);
		location->miss = (uint8_t)answer->miss;
		if (answer->miss == TSYM_MISS_NONE)
			location->flags |=
				TSYM_LOCATION_UNSTYLED | (is_jit ? TSYM_LOCATION_JIT : 0);
		location->flags |= answer->is_merged ? TSYM_LOCATION_MERGED : 0;
		naming->session->parts->has_merged |= answer->is_merged;
		for (uint32_t depth = 0; depth < location->line_count; depth++)
			TSYM_TRY(add_line(naming, batch, answer, depth));
		if (location->flags & TSYM_LOCATION_RESTORED)
			keep_only_function(profile, location);
	}
	TSYM_TRY(tsym_module_check_files(batch->module));
	return keep_diagnosis(profile, batch);
}

static struct tsym_error *name_locations(struct tsym_session *session, const uint32_t *ids,
					 size_t count, bool is_last, struct tsym_callees *callees)
{
	TSYM_SCOPED(naming) naming = { .session = session, .is_last = is_last, .callees = callees };
	TSYM_TRY(make_batches(&naming, ids, count));
	TSYM_TRY(tsym_pool_for(&session->pool, naming.batches.count, run_batch, &naming));
	if (naming.batches.count)
		tsym_symbolizer_report(session->symbolizer);
	TSYM_FOR_EACH (batch, &naming.batches) {
		TSYM_TRY(keep_answers(&naming, batch));
		tsym_names_deinit(&batch->names);
		if (is_last) // those strings are gone, and their addresses may be used again
			tsym_map_deinit(&session->parts->strings_by_address);
	}
	return tsym_session_style(session, ids, count);
}

struct tsym_error *tsym_session_name_stack(struct tsym_session *session, struct tsym_stack stack)
{
	for (size_t i = 0; i < stack.count; i++) {
		const struct tsym_location *location =
			&session->profile->locations.items[stack.locations[i]];
		if (location->line_count == 0 || location->flags & TSYM_LOCATION_UNSTYLED)
			TSYM_TRY(name_locations(session, &stack.locations[i], 1, false, NULL));
	}
	return NULL;
}

struct tsym_error *tsym_session_name_called(struct tsym_session *session, uint32_t location,
					    struct tsym_callees *callees)
{
	return name_locations(session, &location, 1, false, callees);
}

struct tsym_error *tsym_session_name_rows(struct tsym_session *session)
{
	const struct tsym_profile *profile = session->profile;
	TSYM_AUTO_FREE bool *is_used = calloc(profile->locations.count + 1, sizeof(*is_used));
	TSYM_TRY_ALLOC(is_used);
	TSYM_FOR_EACH (row, &profile->rows) {
		struct tsym_stack stack = tsym_profile_stack(profile, row->key.stack);
		for (size_t i = 0; i < stack.count; i++)
			is_used[stack.locations[i]] = true;
	}

	TSYM_SCOPED_VECTOR(uint32_t) used = { 0 };
	for (uint32_t id = 0; id < profile->locations.count; id++) {
		if (is_used[id])
			TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&used, id));
	}
	tsym_report_progress(session->config.reporter, "naming", 0, 0);
	struct tsym_error *err = name_locations(session, used.items, used.count, true, NULL);
	err = err ?: tsym_session_choose_merged_in_rows(session);
	tsym_report_progress(session->config.reporter, NULL, 0, 0);
	return err;
}
