#include "read/lttng/objects.h"

#include "read/lttng/ids.h"

#define MOST_OBJECTS 16384

struct tsym_lttng_object {
	struct tsym_module_spec spec;
	uint32_t last_dump;  // the latest that listed it, or 0
	uint32_t open_count; // dlopen calls without their dlclose
	bool is_only_opened; // nothing but dlopen has reported it, so no unload event will come
	bool awaits_build_id, awaits_debug_link;
};

// What the functions below share while they follow one event.
struct step {
	struct tsym_lttng_objects *objects;
	const struct tsym_reading *reading;
	const struct tsym_record *origin;
};

static struct tsym_lttng_object *find_object(struct tsym_lttng_objects *objects, uint64_t start)
{
	TSYM_FOR_EACH (object, &objects->loaded) {
		if (object->spec.start == start)
			return object;
	}
	return NULL;
}

static struct tsym_error *emit_mapping(struct step step, const struct tsym_lttng_object *object)
{
	struct tsym_record record = *step.origin;
	record.type = TSYM_RECORD_MAP;
	record.mapping = (struct tsym_mapping){ object->spec, .executable = true };
	return tsym_emit(&step.reading->sink, &record);
}

static struct tsym_error *flush(struct step step)
{
	if (!step.objects->has_pending)
		return NULL;
	step.objects->has_pending = false;
	struct tsym_lttng_object *object = find_object(step.objects, step.objects->pending_start);
	return object ? emit_mapping(step, object) : NULL;
}

// Emits the mapping if it is complete, and otherwise makes it the pending one.
static struct tsym_error *announce(struct step step, const struct tsym_lttng_object *object)
{
	if (step.objects->pending_start != object->spec.start)
		TSYM_TRY(flush(step));
	step.objects->has_pending = true;
	step.objects->pending_start = object->spec.start;
	step.objects->pending_tid = step.origin->tid;
	return object->awaits_build_id || object->awaits_debug_link ? NULL : flush(step);
}

// Moves the last object into its place.
static struct tsym_error *remove_object(struct step step, struct tsym_lttng_object *object)
{
	struct tsym_record record = *step.origin;
	record.type = TSYM_RECORD_UNMAP;
	record.unmapping = (struct tsym_unmapping){ object->spec.start, object->spec.size };
	*object = step.objects->loaded.items[--step.objects->loaded.count];
	return tsym_emit(&step.reading->sink, &record);
}

static struct tsym_error *remove_overlaps(struct step step, uint64_t start, uint64_t end)
{
	for (size_t i = step.objects->loaded.count; i-- > 0;) {
		struct tsym_lttng_object *object = &step.objects->loaded.items[i];
		if (object->spec.start >= end || object->spec.start + object->spec.size <= start)
			continue;
		step.objects->is_new_program |= step.objects->is_dumping && object->last_dump;
		TSYM_TRY(remove_object(step, object));
	}
	return NULL;
}

static struct tsym_error *keep_text(struct step step, struct tsym_span text, const char **ret)
{
	uint32_t id;
	TSYM_TRY(tsym_profile_add_string(step.reading->profile, text, &id));
	*ret = tsym_profile_string(step.reading->profile, id).data;
	return NULL;
}

static struct tsym_error *add_object(struct step step, const struct tsym_lttng_fields *payload,
				     struct tsym_module_spec spec)
{
	struct tsym_lttng_object object = {
		.spec = spec,
		.is_only_opened = true,
		.awaits_build_id = tsym_lttng_get(payload, TSYM_LTTNG_HAS_BUILD_ID).number,
		.awaits_debug_link = tsym_lttng_get(payload, TSYM_LTTNG_HAS_DEBUG_LINK).number,
	};
	TSYM_TRY(remove_overlaps(step, spec.start, spec.start + spec.size));
	if (step.objects->loaded.count == MOST_OBJECTS)
		return tsym_error_input("%s: a process has more than %d libraries",
					step.reading->inputs[0]->name, MOST_OBJECTS);
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&step.objects->loaded, object));
	return announce(step, &object);
}

// One object may be reported several times: by dlopen, by a load event and by each dump.
static struct tsym_error *load(struct step step, enum tsym_lttng_object_event kind,
			       const struct tsym_lttng_fields *payload)
{
	// dlopen gives the load bias, and the others the address of the first segment. These differ
	// unless that segment is linked at 0.
	bool is_dlopen = kind == TSYM_LTTNG_DLOPEN;
	struct tsym_module_spec spec = {
		.kind = TSYM_MODULE_FILE,
		.address_kind = is_dlopen ? TSYM_ADDRESS_LINKED : TSYM_ADDRESS_IMAGE_OFFSET,
		.pid = step.origin->pid,
		.start = tsym_lttng_get(payload, TSYM_LTTNG_BADDR).number,
		.size = tsym_lttng_get(payload, TSYM_LTTNG_MEMSZ).number,
	};
	TSYM_TRY(keep_text(step, tsym_lttng_get(payload, TSYM_LTTNG_PATH).text, &spec.path));
	if (spec.start + spec.size <= spec.start || !spec.path[0]) // the vDSO has no size
		return NULL;

	struct tsym_lttng_object *object = find_object(step.objects, spec.start);
	if (!object || object->spec.size != spec.size || object->spec.path != spec.path ||
	    (object->is_only_opened && !is_dlopen)) {
		TSYM_TRY(add_object(step, payload, spec));
		object = &step.objects->loaded.items[step.objects->loaded.count - 1];
	}
	if (is_dlopen)
		object->open_count++;
	else
		object->is_only_opened = false;
	if (kind == TSYM_LTTNG_DUMP_OBJECT || step.objects->is_dumping)
		object->last_dump = step.objects->dumps;
	return NULL;
}

static struct tsym_error *set_build_id(struct step step, struct tsym_lttng_object *object,
				       const struct tsym_lttng_numbers *numbers)
{
	char bytes[TSYM_BUILD_ID_MAX];
	size_t size = TSYM_MIN(numbers->count, sizeof(bytes));
	for (size_t i = 0; i < size; i++)
		bytes[i] = (char)numbers->items[i];
	struct tsym_build_id id = tsym_build_id_from_bytes((struct tsym_span){ bytes, size });
	if (memcmp(&id, &object->spec.build_id, sizeof(id)) == 0)
		return NULL;
	object->spec.build_id = id;
	object->awaits_build_id = false;
	return announce(step, object);
}

static struct tsym_error *set_debug_link(struct step step, struct tsym_lttng_object *object,
					 const struct tsym_lttng_fields *payload)
{
	const char *name;
	TSYM_TRY(keep_text(step, tsym_lttng_get(payload, TSYM_LTTNG_FILENAME).text, &name));
	uint32_t crc = (uint32_t)tsym_lttng_get(payload, TSYM_LTTNG_CRC).number;
	if (object->spec.debug_link == name && object->spec.debug_link_crc == crc)
		return NULL;
	object->spec.debug_link = name;
	object->spec.debug_link_crc = crc;
	object->awaits_debug_link = false;
	return announce(step, object);
}

static struct tsym_error *give_up_if_mixed(struct step step, bool has_second_process)
{
	if (!tsym_lttng_is_anonymous(step.origin->pid) || !has_second_process)
		return NULL;
	tsym_report(step.reading->reporter, TSYM_WARNING,
		    "the trace has several programs and no process IDs, so its load addresses "
		    "cannot be told apart; record with `lttng add-context -u -t vpid`");
	step.objects->is_mixed = true;
	return remove_overlaps(step, 0, UINT64_MAX);
}

static struct tsym_error *start_dump(struct step step)
{
	bool was_dumping = step.objects->is_dumping;
	step.objects->dumps++;
	step.objects->is_dumping = true;
	step.objects->is_new_program = false;
	return give_up_if_mixed(step, was_dumping);
}

// A dump is the whole list, so what it left out is gone.
static struct tsym_error *end_dump(struct step step)
{
	struct tsym_lttng_objects *objects = step.objects;
	TSYM_TRY(flush(step));
	for (size_t i = objects->loaded.count; objects->is_dumping && i-- > 0;) {
		struct tsym_lttng_object *object = &objects->loaded.items[i];
		if (object->last_dump == objects->dumps)
			continue;
		objects->is_new_program |= object->last_dump != 0;
		TSYM_TRY(remove_object(step, object));
	}
	objects->is_dumping = false;
	return give_up_if_mixed(step, objects->is_new_program);
}

static struct tsym_error *change_object(struct step step, enum tsym_lttng_object_event kind,
					const struct tsym_lttng_event *event)
{
	uint64_t start = tsym_lttng_get(&event->payload, TSYM_LTTNG_BADDR).number;
	struct tsym_lttng_object *object = find_object(step.objects, start);
	if (!object)
		return NULL;
	if (kind == TSYM_LTTNG_OBJECT_BUILD_ID)
		return set_build_id(step, object, &event->build_id);
	if (kind == TSYM_LTTNG_OBJECT_DEBUG_LINK)
		return set_debug_link(step, object, &event->payload);
	if (kind == TSYM_LTTNG_DLCLOSE) {
		object->open_count -= object->open_count > 0;
		if (object->open_count || !object->is_only_opened)
			return NULL;
	}
	return remove_object(step, object);
}

struct tsym_error *tsym_lttng_objects_follow(struct tsym_lttng_objects *objects,
					     const struct tsym_reading *reading,
					     const struct tsym_record *origin,
					     enum tsym_lttng_object_event kind,
					     const struct tsym_lttng_event *event)
{
	struct step step = { objects, reading, origin };
	if (objects->is_mixed)
		return NULL;
	switch (kind) {
	case TSYM_LTTNG_DUMP_START:
		return start_dump(step);
	case TSYM_LTTNG_DUMP_END:
		return end_dump(step);
	case TSYM_LTTNG_DUMP_OBJECT:
	case TSYM_LTTNG_LOAD:
	case TSYM_LTTNG_DLOPEN:
		return load(step, kind, &event->payload);
	default:
		return change_object(step, kind, event);
	}
}

struct tsym_error *tsym_lttng_objects_flush(struct tsym_lttng_objects *objects,
					    const struct tsym_reading *reading,
					    const struct tsym_record *origin)
{
	return flush((struct step){ objects, reading, origin });
}

void tsym_lttng_objects_deinit(struct tsym_lttng_objects *objects)
{
	TSYM_VECTOR_DEINIT(&objects->loaded);
	*objects = (struct tsym_lttng_objects){ 0 };
}
