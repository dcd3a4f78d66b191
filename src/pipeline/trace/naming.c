#include "pipeline/trace/naming.h"
#include "analyze/stable_name.h"
#include "pipeline/batch.h"
#include "pipeline/trace/jit_frames.h"

#define PREFETCH_DISTANCE 16

struct naming {
	struct tsym_loader *loader;
	struct tsym_batch batch;
	TSYM_VECTOR(uint32_t) locations;    // one for each question
	struct tsym_map strings_by_address; // of the answers' strings, in the profile
	struct tsym_buffer stand_in;
	bool shares_lines; // the first location that has them is demangled for all
};

static void naming_deinit(struct naming *naming)
{
	tsym_batch_deinit(&naming->batch);
	TSYM_VECTOR_DEINIT(&naming->locations);
	tsym_map_deinit(&naming->strings_by_address);
	tsym_buffer_deinit(&naming->stand_in);
}

static struct tsym_error *ask(struct naming *naming, uint32_t id)
{
	struct tsym_loader *loader = naming->loader;
	TSYM_TRY(tsym_loader_settle_jit(loader, id));
	struct tsym_location location = loader->profile->locations.items[id];
	struct tsym_module *module;
	TSYM_TRY(tsym_loader_module(loader, location.module, &module));
	const struct tsym_module_spec *spec = tsym_module_spec(module);
	uint32_t group;
	TSYM_TRY(tsym_batch_group(&naming->batch, module, spec->address_kind, spec->path, &group));
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&naming->locations, id));
	if (spec->kind != TSYM_MODULE_ANONYMOUS)
		return tsym_batch_ask(&naming->batch, group, location.address);
	return tsym_batch_ask_during(&naming->batch, group, location.address,
				     tsym_loader_period_of(loader, id));
}

static struct tsym_error *keep_string(struct naming *naming, const char *text, uint32_t *ret)
{
	*ret = text ? tsym_map_get(&naming->strings_by_address, (uintptr_t)text)
		    : TSYM_EMPTY_STRING;
	if (*ret != TSYM_NO_ID)
		return NULL;
	TSYM_TRY(tsym_profile_add_string(naming->loader->profile, tsym_span_of(text), ret));
	TSYM_TRY_ALLOC(tsym_map_put(&naming->strings_by_address, (uintptr_t)text, *ret));
	return NULL;
}

// The module and the place in it, where that is the same in every run.
static void put_stand_in(struct tsym_buffer *out, const struct tsym_profile_module *module,
			 const struct tsym_answer *answer, const struct tsym_location *location)
{
	const struct tsym_module_spec *spec = &module->spec;
	tsym_put_text(out, module->label[0] ? module->label : "[unknown]");

	bool is_return = location->flags & TSYM_LOCATION_SHOWN_AS_RETURN;
	uint64_t place = answer->has_start ? answer->start : answer->address + is_return;
	if (spec->has_uuid) // from the image's start, as reports have it
		place += location->address - answer->address;
	if (spec->address_kind == TSYM_ADDRESS_RUNTIME) {
		uint64_t base = spec->reference_address ? spec->reference_address : spec->start;
		if (!tsym_module_kind_is_kernel(spec->kind) || base == 0 || place < base)
			return;
		place -= base;
	}
	tsym_put_text(out, "+0x");
	tsym_put_hex(out, place, 1);
}

static struct tsym_error *add_line(struct naming *naming, const struct tsym_location *location,
				   const struct tsym_names *names, const struct tsym_answer *answer,
				   uint32_t depth)
{
	struct tsym_profile *profile = naming->loader->profile;
	struct tsym_named_frame frame = { 0 };
	if (depth < answer->frame_count)
		frame = names->frames.items[answer->first_frame + depth];

	struct tsym_line line = { .number = frame.line,
				  .column = (uint16_t)frame.column,
				  .inlined = depth + 1 < answer->frame_count };
	TSYM_TRY(keep_string(naming, frame.file, &line.file));
	if (frame.function) {
		TSYM_TRY(keep_string(naming, frame.function, &line.raw_name));
	} else {
		naming->stand_in.size = 0;
		put_stand_in(&naming->stand_in, &profile->modules.items[location->module], answer,
			     location);
		TSYM_TRY(tsym_buffer_check(&naming->stand_in));
		TSYM_TRY(tsym_profile_add_string(profile, tsym_buffer_span(&naming->stand_in),
						 &line.raw_name));
	}
	line.name = line.raw_name;
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&profile->lines, line));
	return NULL;
}

static struct tsym_error *keep_diagnosis(struct tsym_profile *profile, uint32_t id,
					 const struct tsym_module *named)
{
	struct tsym_diagnosis diagnosis = tsym_module_diagnosis(named);
	TSYM_TRY(tsym_profile_keep_text(profile, &diagnosis.detail));
	TSYM_TRY(tsym_profile_keep_text(profile, &diagnosis.tried));
	TSYM_TRY(tsym_profile_keep_text(profile, &diagnosis.remedy_subject));
	struct tsym_profile_module *module = &profile->modules.items[id];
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
	profile->lines.items[location->first_line].column = 0;
}

static struct tsym_error *keep_answer(struct naming *naming, uint32_t id,
				      const struct tsym_names *names,
				      const struct tsym_answer *answer)
{
	struct tsym_profile *profile = naming->loader->profile;
	struct tsym_location *location = &profile->locations.items[id];
	bool is_jit = profile->modules.items[location->module].spec.kind == TSYM_MODULE_ANONYMOUS;
	location->first_line = (uint32_t)profile->lines.count;
	location->line_count = TSYM_MAX(answer->frame_count, 1);
	location->miss = answer->miss;
	if (answer->miss == TSYM_MISS_NONE)
		location->flags |= TSYM_LOCATION_RAW | (is_jit ? TSYM_LOCATION_JIT : 0);
	location->flags |= answer->is_merged ? TSYM_LOCATION_MERGED : 0;
	naming->loader->state->has_merged |= answer->is_merged;
	for (uint32_t depth = 0; depth < location->line_count; depth++)
		TSYM_TRY(add_line(naming, location, names, answer, depth));
	if (location->flags & (TSYM_LOCATION_RESTORED | TSYM_LOCATION_ONE_OF_MANY))
		keep_only_function(profile, location);
	if (!naming->loader->config.keeps_symbols)
		return NULL;
	if (id >= profile->symbols.count)
		TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&profile->symbols, id + 1));
	profile->symbols.items[id] = (struct tsym_location_symbol){
		answer->address, answer->has_start ? answer->start : 0, answer->size
	};
	return NULL;
}

static bool have_same_frames(const struct tsym_names *names, const struct tsym_answer *a,
			     const struct tsym_answer *b)
{
	if (a->frame_count != b->frame_count || a->miss != b->miss ||
	    a->is_merged != b->is_merged || !a->has_start || !b->has_start || a->start != b->start)
		return false;
	for (uint32_t i = 0; i < a->frame_count; i++) {
		const struct tsym_named_frame *left = &names->frames.items[a->first_frame + i],
					      *right = &names->frames.items[b->first_frame + i];
		if (left->function != right->function || left->file != right->file ||
		    left->line != right->line)
			return false;
	}
	return true;
}

static void share_lines(struct tsym_location *location, const struct tsym_location *owner)
{
	location->first_line = owner->first_line;
	location->line_count = owner->line_count;
	location->miss = owner->miss;
	location->flags |= owner->flags & (TSYM_LOCATION_JIT | TSYM_LOCATION_MERGED);
}

// In the order of addresses, where neighbours share most of their strings.
static struct tsym_error *keep_group(struct naming *naming, struct tsym_batch_group *group)
{
	struct tsym_profile *profile = naming->loader->profile;
	const struct tsym_keyed *questions = group->questions.items;
	const uint32_t *ids = naming->locations.items;
	const struct tsym_location *owner = NULL;
	const struct tsym_answer *owned = NULL;
	for (size_t i = 0; i < group->questions.count; i++) {
		if (i + PREFETCH_DISTANCE < group->questions.count) {
			uint64_t later = questions[i + PREFETCH_DISTANCE].value;
			__builtin_prefetch(&profile->locations.items[ids[later]]);
			__builtin_prefetch(&naming->batch.slots.items[later]);
		}
		uint32_t id = ids[questions[i].value];
		struct tsym_location *location = &profile->locations.items[id];
		const struct tsym_answer *answer =
			&group->names.answers
				 .items[naming->batch.slots.items[questions[i].value].answer];
		bool is_plain = naming->shares_lines && !(location->flags & ~TSYM_LOCATION_KERNEL);
		if (is_plain && owner && have_same_frames(&group->names, owned, answer)) {
			share_lines(location, owner);
			continue;
		}
		TSYM_TRY(keep_answer(naming, id, &group->names, answer));
		owner = is_plain ? location : NULL;
		owned = answer;
	}
	tsym_names_deinit(&group->names);
	tsym_map_deinit(&naming->strings_by_address); // those addresses may be used again
	TSYM_TRY(tsym_module_check_files(group->module));
	return keep_diagnosis(profile, profile->locations.items[ids[questions[0].value]].module,
			      group->module);
}

struct tsym_name_request tsym_loader_name_request(const struct tsym_loader *loader)
{
	const struct tsym_loader_config *config = &loader->config;
	return (struct tsym_name_request){ .inlines = !config->no_inline,
					   .lines = config->lines,
					   .columns = config->keeps_symbols,
					   .keeps_mangled = config->name_style == TSYM_NAME_RAW,
					   .tells_merged = !config->ignores_merging };
}

// What differs between the uses of a batch.
struct occasion {
	struct tsym_callees *callees;
	bool is_last, shares_lines;
};

static struct tsym_error *look_up(struct tsym_loader *loader, const uint32_t *ids, size_t count,
				  struct occasion occasion)
{
	struct tsym_name_request wanted = tsym_loader_name_request(loader);
	wanted.callees = occasion.callees;
	wanted.is_last = occasion.is_last;
	TSYM_SCOPED(naming) naming = { loader, .shares_lines = occasion.shares_lines };
	tsym_batch_init(&naming.batch, &loader->modules, &(struct tsym_batch_config){ wanted });
	for (size_t i = 0; i < count; i++) {
		if (loader->profile->locations.items[ids[i]].line_count == 0)
			TSYM_TRY(ask(&naming, ids[i]));
	}
	if (naming.locations.count)
		TSYM_TRY(tsym_batch_name(&naming.batch));
	TSYM_FOR_EACH (group, &naming.batch.groups)
		TSYM_TRY(keep_group(&naming, group));
	return NULL;
}

static struct tsym_error *take_name(struct tsym_loader *loader, struct tsym_line *line)
{
	struct tsym_loader_state *state = loader->state;
	uint32_t *id = &state->shown_ids.items[line->name];
	if (*id == TSYM_EMPTY_STRING) {
		struct tsym_span raw = tsym_profile_string(loader->profile, line->raw_name);
		struct tsym_span shown =
			tsym_shown_span(tsym_name_cache_get(&state->names, line->name));
		*id = line->raw_name;
		if (shown.size &&
		    strlen(raw.data) == raw.size) // one with a NUL in it stays as it is
			TSYM_TRY(tsym_profile_add_string(loader->profile, shown, id));
	}
	line->name = *id;
	return NULL;
}

static bool is_demangled_here(const struct tsym_location *location)
{
	unsigned flags = location->flags & (TSYM_LOCATION_RAW | TSYM_LOCATION_VERBATIM);
	return flags == TSYM_LOCATION_RAW && location->miss == TSYM_MISS_NONE;
}

static struct tsym_error *find_original(struct tsym_loader *loader, uint32_t name, uint32_t *ret)
{
	TSYM_SCOPED(tsym_buffer) plain = { 0 };
	struct tsym_span text = tsym_profile_string(loader->profile, name);
	tsym_put_without_clone_marks(&plain, text);
	TSYM_TRY(tsym_buffer_check(&plain));
	*ret = name;
	return plain.size == text.size
		       ? NULL
		       : tsym_profile_add_string(loader->profile, tsym_buffer_span(&plain), ret);
}

// Gives a compiler's clones, and a JIT's tiers, the name of their function.
static struct tsym_error *merge_clones(struct tsym_loader *loader,
				       const struct tsym_location *location)
{
	__auto_type originals = &loader->state->originals;
	if (!loader->config.merges_clones || !(location->flags & TSYM_LOCATION_RAW) ||
	    location->miss)
		return NULL;
	for (uint32_t i = 0; i < location->line_count; i++) {
		uint32_t *name = &loader->profile->lines.items[location->first_line + i].name;
		if (*name >= originals->count)
			TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(originals, *name + 1));
		if (originals->items[*name] == TSYM_EMPTY_STRING)
			TSYM_TRY(find_original(loader, *name, &originals->items[*name]));
		*name = originals->items[*name];
	}
	return NULL;
}

// Sets the shown names of these distinct locations from their raw ones.
static struct tsym_error *demangle(struct tsym_loader *loader, const uint32_t *ids, size_t count)
{
	struct tsym_profile *profile = loader->profile;
	struct tsym_name_cache *cache = &loader->state->names;
	for (size_t i = 0; i < count; i++) {
		const struct tsym_location *location = &profile->locations.items[ids[i]];
		struct tsym_line *lines = &profile->lines.items[location->first_line];
		// Until the cache is filled, a line holds the ID of its name there.
		for (uint32_t j = 0; is_demangled_here(location) && j < location->line_count; j++) {
			lines[j].name = tsym_name_cache_add(
				cache, tsym_profile_string(profile, lines[j].raw_name).data);
			TSYM_TRY_ALLOC(lines[j].name != TSYM_NO_ID);
		}
	}
	TSYM_TRY(tsym_name_cache_fill(cache, &loader->context->pool));
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&loader->state->shown_ids, cache->names.count));
	for (size_t i = 0; i < count; i++) {
		struct tsym_location *location = &profile->locations.items[ids[i]];
		for (uint32_t j = 0; is_demangled_here(location) && j < location->line_count; j++)
			TSYM_TRY(
				take_name(loader, &profile->lines.items[location->first_line + j]));
		TSYM_TRY(merge_clones(loader, location));
		location->flags &= ~TSYM_LOCATION_RAW;
	}
	return NULL;
}

static struct tsym_error *name_locations(struct tsym_loader *loader, const uint32_t *ids,
					 size_t count, struct occasion occasion)
{
	TSYM_TRY(look_up(loader, ids, count, occasion));
	return demangle(loader, ids, count);
}

struct tsym_error *tsym_loader_name_stack(struct tsym_loader *loader, struct tsym_stack stack)
{
	for (size_t i = 0; i < stack.count; i++) {
		const struct tsym_location *location =
			&loader->profile->locations.items[stack.locations[i]];
		if (location->line_count == 0 || location->flags & TSYM_LOCATION_RAW)
			TSYM_TRY(name_locations(loader, &stack.locations[i], 1,
						(struct occasion){ 0 }));
	}
	return NULL;
}

struct tsym_error *tsym_loader_name_called(struct tsym_loader *loader, uint32_t location,
					   struct tsym_callees *callees)
{
	return name_locations(loader, &location, 1, (struct occasion){ .callees = callees });
}

struct tsym_error *tsym_loader_name_all(struct tsym_loader *loader)
{
	TSYM_SCOPED_VECTOR(uint32_t) all = { 0 };
	for (uint32_t id = 0; id < loader->profile->locations.count; id++)
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&all, id));
	return look_up(loader, all.items, all.count, (struct occasion){ .is_last = true });
}

struct tsym_error *tsym_loader_name_rows(struct tsym_loader *loader)
{
	const struct tsym_profile *profile = loader->profile;
	TSYM_AUTO_FREE bool *is_used = calloc(profile->locations.count + 1, sizeof(*is_used));
	TSYM_AUTO_FREE bool *has_row = tsym_profile_used_stacks(profile);
	TSYM_TRY_ALLOC(is_used && has_row);
	for (uint32_t id = 0; id < tsym_intern_count(&profile->stacks); id++) {
		struct tsym_stack stack =
			has_row[id] ? tsym_profile_stack(profile, id) : (struct tsym_stack){ 0 };
		for (size_t i = 0; i < stack.count; i++)
			is_used[stack.locations[i]] = true;
	}

	TSYM_SCOPED_VECTOR(uint32_t) used = { 0 };
	for (uint32_t id = 0; id < profile->locations.count; id++) {
		if (is_used[id])
			TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&used, id));
	}
	tsym_report_progress(loader->config.reporter, "naming", 0, 0);
	// A symbol belongs to one address.
	struct occasion occasion = { .is_last = !loader->config.shared,
				     .shares_lines = !loader->config.keeps_symbols };
	struct tsym_error *err = name_locations(loader, used.items, used.count, occasion);
	tsym_name_cache_deinit(&loader->state->names);
	TSYM_VECTOR_DEINIT(&loader->state->shown_ids);
	tsym_report_progress(loader->config.reporter, NULL, 0, 0);
	return err;
}
