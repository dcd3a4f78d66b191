#include "model/profile.h"

#include "base/buffer.h"
#include "model/profile_index.h"

struct tsym_error *tsym_profile_create(struct tsym_profile **ret)
{
	TSYM_AUTO(tsym_profile) profile = calloc(1, sizeof(*profile));
	TSYM_TRY_ALLOC(profile);
	profile->index = calloc(1, sizeof(*profile->index));
	TSYM_TRY_ALLOC(profile->index);

	uint32_t id;
	struct tsym_module_spec none = { .address_kind = TSYM_ADDRESS_RUNTIME };
	TSYM_TRY(tsym_profile_add_string(profile, TSYM_SPAN(""), &id));
	TSYM_TRY(tsym_profile_add_module(profile, &none, &id));
	*ret = TSYM_MOVE(profile);
	return NULL;
}

static void destroy_index(struct tsym_profile_index *index)
{
	if (!index)
		return;
	tsym_intern_deinit(&index->events);
	tsym_intern_deinit(&index->modules);
	TSYM_FOR_EACH (map, &index->addresses)
		tsym_map_deinit(map);
	TSYM_VECTOR_DEINIT(&index->addresses);
	tsym_intern_deinit(&index->named);
	TSYM_VECTOR_DEINIT(&index->named_locations);
	TSYM_VECTOR_DEINIT(&index->named_key);
	TSYM_VECTOR_DEINIT(&index->tags);
	tsym_buffer_deinit(&index->tag_value);
	tsym_profile_forget_rows(index);
	TSYM_FOR_EACH (provenance, &index->provenances)
		TSYM_VECTOR_DEINIT(&(*provenance)->pids);
	TSYM_VECTOR_DEINIT(&index->provenances);
	tsym_intern_deinit(&index->paths);
	TSYM_VECTOR_DEINIT(&index->histories);
	tsym_arena_deinit(&index->arena);
	free(index);
}

void tsym_profile_destroy(struct tsym_profile *profile)
{
	if (!profile)
		return;
	destroy_index(profile->index);
	tsym_intern_deinit(&profile->strings);
	tsym_intern_deinit(&profile->threads);
	tsym_intern_deinit(&profile->stacks);
	tsym_intern_deinit(&profile->tag_sets);
	TSYM_VECTOR_DEINIT(&profile->events);
	TSYM_VECTOR_DEINIT(&profile->modules);
	TSYM_VECTOR_DEINIT(&profile->locations);
	TSYM_VECTOR_DEINIT(&profile->lines);
	TSYM_VECTOR_DEINIT(&profile->symbols);
	TSYM_VECTOR_DEINIT(&profile->rows);
	TSYM_VECTOR_DEINIT(&profile->moments);
	TSYM_VECTOR_DEINIT(&profile->intervals);
	free(profile);
}

struct tsym_error *tsym_profile_add_string(struct tsym_profile *profile, struct tsym_span text,
					   uint32_t *ret)
{
	TSYM_TRY_ALLOC(tsym_intern_add(&profile->strings, text, ret));
	return NULL;
}

struct tsym_error *tsym_profile_keep_text(struct tsym_profile *profile, const char **text)
{
	TSYM_TRY_ALLOC(tsym_intern_keep_text(&profile->strings, text));
	return NULL;
}

struct tsym_error *tsym_profile_add_event(struct tsym_profile *profile,
					  const struct tsym_event *event, uint32_t *ret)
{
	struct tsym_event copy = { .name = event->name ? event->name : "",
				   .unit = event->unit ? event->unit : "",
				   .period = event->period,
				   .is_duration = event->is_duration,
				   .is_account = event->is_account,
				   .role = event->role };
	TSYM_TRY(tsym_profile_keep_text(profile, &copy.name));
	TSYM_TRY(tsym_profile_keep_text(profile, &copy.unit));

	const char *key[] = { copy.name, copy.unit }; // kept strings are equal only to themselves
	TSYM_TRY_ALLOC(tsym_intern_add(&profile->index->events, TSYM_BYTES_OF(key), ret));
	if (*ret == profile->events.count)
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&profile->events, copy));
	return NULL;
}

static struct tsym_error *keep_spec(struct tsym_profile *profile, struct tsym_module_spec *spec)
{
	TSYM_TRY(tsym_profile_keep_text(profile, &spec->path));
	TSYM_TRY(tsym_profile_keep_text(profile, &spec->debug_link));
	TSYM_TRY(tsym_profile_keep_text(profile, &spec->reference_symbol));
	TSYM_TRY(tsym_profile_keep_text(profile, &spec->kernel_release));
	return tsym_profile_keep_text(profile, &spec->kallsyms);
}

// What tells modules apart. A file is one module wherever it is mapped; code that is looked up by
// runtime address is tied to its process or to its place in the kernel.
struct module_identity {
	uint64_t kind, address_kind, deleted, pid, place;
	struct tsym_inode inode;
	const struct tsym_provenance *provenance;
	const struct tsym_process_life *life;
	const struct tsym_recorded_names *recorded;
	const struct tsym_logged_frames *logged;
	uint64_t recorded_shift, head_hash;
	const char *path, *held, *kernel_release, *kallsyms, *debug_link;
	struct tsym_build_id build_id;
};

static struct module_identity identify(const struct tsym_module_spec *spec)
{
	struct module_identity identity = { .kind = spec->kind,
					    .address_kind = spec->address_kind,
					    .life = spec->life };
	if (spec->kind == TSYM_MODULE_ANONYMOUS || spec->live)
		identity.pid = (uint64_t)spec->pid;
	if (spec->kind == TSYM_MODULE_ANONYMOUS)
		return identity;

	identity.path = spec->path;
	identity.held = spec->held;
	identity.recorded = spec->recorded;
	identity.recorded_shift = spec->recorded_shift;
	identity.build_id = spec->build_id;
	identity.kallsyms = spec->kallsyms;
	if (!tsym_module_has_firm_id(spec)) {
		identity.logged = spec->logged;
		identity.head_hash = spec->head_hash;
		identity.deleted = spec->deleted;
		identity.inode = spec->inode;
		identity.provenance = spec->kind == TSYM_MODULE_FILE ? spec->provenance : NULL;
		identity.kernel_release = spec->kernel_release;
		identity.debug_link = spec->debug_link;
	}
	if (tsym_module_kind_is_kernel(spec->kind))
		identity.place = spec->reference_address ? spec->reference_address : spec->start;
	return identity;
}

static void put_label(struct tsym_buffer *label, const struct tsym_module_spec *spec)
{
	struct tsym_span name = tsym_span_basename(tsym_span_of(spec->path));
	if (spec->kind == TSYM_MODULE_KERNEL) {
		tsym_put_text(label, "[kernel]");
	} else if (spec->kind == TSYM_MODULE_KERNEL_CODE) {
		tsym_put_text(label, tsym_span_starts_with(name, "bpf_") ? "[bpf]" : "[kernel]");
	} else if (spec->kind == TSYM_MODULE_ANONYMOUS) {
		tsym_put_text(label, "[anon]");
	} else if (spec->kind == TSYM_MODULE_KERNEL_MODULE && !tsym_span_starts_with(name, "[")) {
		name = tsym_span_take_until(&name, '.');
		tsym_put_format(label, "[%.*s]", TSYM_SPAN_ARGS(name));
	} else {
		tsym_put_span(label, name);
	}
}

static struct tsym_error *append_module(struct tsym_profile *profile,
					const struct tsym_module_spec *spec)
{
	TSYM_SCOPED(tsym_buffer) label = { 0 };
	put_label(&label, spec);
	struct tsym_profile_module module = { .spec = *spec, .label = tsym_buffer_text(&label) };
	TSYM_TRY_ALLOC(module.label);
	TSYM_TRY(tsym_profile_keep_text(profile, &module.label));
	if (spec->kind == TSYM_MODULE_FILE && !tsym_module_has_firm_id(spec)) {
		module.spec.witnesses =
			tsym_arena_alloc(&profile->index->arena, sizeof(*module.spec.witnesses));
		TSYM_TRY_ALLOC(module.spec.witnesses);
		module.spec.witnesses->count = 0;
	}
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&profile->index->addresses, (struct tsym_map){ 0 }));
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&profile->modules, module));
	return NULL;
}

struct tsym_error *tsym_profile_add_module(struct tsym_profile *profile,
					   const struct tsym_module_spec *spec, uint32_t *ret)
{
	struct tsym_module_spec copy = *spec;
	TSYM_TRY(keep_spec(profile, &copy));
	struct module_identity identity = identify(&copy);
	TSYM_TRY_ALLOC(tsym_intern_add(&profile->index->modules, TSYM_BYTES_OF(identity), ret));
	return *ret == profile->modules.count ? append_module(profile, &copy) : NULL;
}

struct tsym_error *tsym_profile_add_life(struct tsym_profile *profile,
					 const struct tsym_process_life *life,
					 struct tsym_process_life **ret)
{
	TSYM_TRY_ALLOC(*ret = tsym_arena_alloc(&profile->index->arena, sizeof(**ret)));
	**ret = *life;
	return NULL;
}

struct tsym_error *tsym_profile_add_location(struct tsym_profile *profile,
					     struct tsym_location location, uint32_t *ret)
{
	TSYM_TRY_ALLOC(profile->locations.count < TSYM_NO_ID &&
		       TSYM_VECTOR_PUSH(&profile->locations, location));
	*ret = (uint32_t)profile->locations.count - 1;
	return NULL;
}

void tsym_profile_end_reading(struct tsym_profile *profile)
{
	TSYM_FOR_EACH (map, &profile->index->addresses)
		tsym_map_deinit(map);
	tsym_profile_forget_rows(profile->index);
	tsym_intern_drop_index(&profile->stacks);
}

void tsym_profile_prefetch_address(const struct tsym_profile *profile, uint32_t module,
				   uint64_t address)
{
	tsym_map_prefetch(&profile->index->addresses.items[module], address);
}

struct tsym_error *tsym_profile_add_address(struct tsym_profile *profile, uint32_t module,
					    uint64_t address, uint32_t *ret)
{
	struct tsym_map *addresses = &profile->index->addresses.items[module];
	*ret = tsym_map_get(addresses, address);
	if (*ret != TSYM_NO_ID)
		return NULL;

	struct tsym_location location = { .address = address, .module = module };
	if (tsym_module_kind_is_kernel(profile->modules.items[module].spec.kind))
		location.flags = TSYM_LOCATION_KERNEL;
	TSYM_TRY(tsym_profile_add_location(profile, location, ret));
	TSYM_TRY_ALLOC(tsym_map_put(addresses, address, *ret));
	return NULL;
}

// Appends the lines to the profile, and spells the whole location in `named_key`.
static struct tsym_error *append_named_lines(struct tsym_profile *profile,
					     const struct tsym_named_location *named)
{
	const uint32_t head[] = { named->module, (uint32_t)named->address, named->address >> 32,
				  named->flags << 1 | named->is_stand_in };
	const size_t words_per_line = 4;
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&profile->index->named_key,
					  words_per_line * (named->line_count + 1)));
	uint32_t *key = memcpy(profile->index->named_key.items, head, sizeof(head));

	for (size_t i = 0; i < named->line_count; i++) {
		const struct tsym_named_line *given = &named->lines[i];
		struct tsym_line line = { .number = given->number, .inlined = given->inlined };
		TSYM_TRY(tsym_profile_add_string(profile, given->name, &line.raw_name));
		if (given->file.size)
			TSYM_TRY(tsym_profile_add_string(profile, given->file, &line.file));
		line.name = line.raw_name;
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&profile->lines, line));

		const uint32_t words[] = { line.name, line.file, line.number, line.inlined };
		memcpy(key + words_per_line * (i + 1), words, sizeof(words));
	}
	return NULL;
}

struct tsym_error *tsym_profile_add_named(struct tsym_profile *profile,
					  const struct tsym_named_location *named, uint32_t *ret)
{
	struct tsym_profile_index *index = profile->index;
	struct tsym_location location = {
		.address = named->address,
		.module = named->module,
		.first_line = (uint32_t)profile->lines.count,
		.line_count = (uint32_t)named->line_count,
		.flags = (uint16_t)(named->flags | TSYM_LOCATION_RAW),
		.miss = named->is_stand_in ? TSYM_MISS_UNNAMED_IN_INPUT : TSYM_MISS_NONE,
	};
	TSYM_TRY(append_named_lines(profile, named));

	uint32_t id;
	struct tsym_span key = TSYM_BYTES_OF_ARRAY(index->named_key.items, index->named_key.count);
	TSYM_TRY_ALLOC(tsym_intern_add(&index->named, key, &id));
	if (id < index->named_locations.count) {
		profile->lines.count = location.first_line;
		*ret = index->named_locations.items[id];
		return NULL;
	}
	TSYM_TRY(tsym_profile_add_location(profile, location, ret));
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&index->named_locations, *ret));
	return NULL;
}

struct tsym_error *tsym_profile_add_thread(struct tsym_profile *profile, struct tsym_thread thread,
					   uint32_t *ret)
{
	TSYM_TRY_ALLOC(tsym_intern_add(&profile->threads, TSYM_BYTES_OF(thread), ret));
	return NULL;
}

struct tsym_error *tsym_profile_add_stack(struct tsym_profile *profile, struct tsym_stack stack,
					  uint32_t *ret)
{
	struct tsym_span key = TSYM_BYTES_OF_ARRAY(stack.locations, stack.count);
	TSYM_TRY_ALLOC(tsym_intern_add(&profile->stacks, key, ret));
	return NULL;
}
