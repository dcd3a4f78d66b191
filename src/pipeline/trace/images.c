#include "pipeline/trace/images.h"

#include "objfile/objfile.h"
#include "symbols/module.h"

struct reading {
	struct tsym_images *images;
	struct tsym_loader *loader;
};

void tsym_images_deinit(struct tsym_images *images)
{
	TSYM_FOR_EACH (image, &images->all)
		TSYM_VECTOR_DEINIT(&image->mappings);
	TSYM_VECTOR_DEINIT(&images->all);
	tsym_map_deinit(&images->current);
}

bool tsym_is_program_file(const struct tsym_module_spec *spec)
{
	struct tsym_span name = tsym_span_basename(tsym_span_of(spec->path));
	bool is_jit_dump =
		tsym_span_starts_with(name, "jit-") && tsym_span_ends_with(name, ".dump");
	return spec->kind == TSYM_MODULE_FILE && !is_jit_dump;
}

uint32_t tsym_mapped_code_module(const struct tsym_loader *loader, const struct tsym_record *record)
{
	if (record->type != TSYM_RECORD_MAP || !record->mapping.executable ||
	    !tsym_is_program_file(&record->mapping.module))
		return TSYM_NO_MODULE;
	const struct tsym_image *image = tsym_machine_process(loader->machine, record->pid);
	struct tsym_region region;
	bool found = tsym_address_space_find(&image->space, record->mapping.module.start, &region);
	return found ? region.module : TSYM_NO_MODULE;
}

static struct tsym_process_image *current_image(const struct tsym_images *images, int32_t pid)
{
	uint32_t index = tsym_map_get(&images->current, (uint32_t)pid);
	return index == TSYM_NO_ID || !images->all.items ? NULL : &images->all.items[index];
}

// Returns NULL when out of memory.
static struct tsym_process_image *begin_image(struct tsym_images *images, int32_t pid)
{
	bool added = TSYM_VECTOR_PUSH(&images->all, (struct tsym_process_image){ pid, "" }) &&
		     tsym_map_put(&images->current, (uint32_t)pid, (uint32_t)images->all.count - 1);
	return added ? current_image(images, pid) : NULL;
}

static struct tsym_error *add_fork(struct tsym_images *images, const struct tsym_record *record)
{
	if (record->pid == record->fork.parent_pid || record->fork.already_running)
		return NULL;
	const struct tsym_process_image *known = current_image(images, record->fork.parent_pid);
	struct tsym_process_image parent =
		known ? *known : (struct tsym_process_image){ .name = "" };
	struct tsym_process_image *child = begin_image(images, record->pid);
	TSYM_TRY_ALLOC(child);
	child->name = parent.name;
	TSYM_FOR_EACH (mapping, &parent.mappings)
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&child->mappings, *mapping));
	return NULL;
}

static struct tsym_error *add_name(struct reading *reading, const struct tsym_record *record)
{
	struct tsym_process_image *image = current_image(reading->images, record->pid);
	if (image && record->naming.is_exec && !image->has_own_mappings)
		image->mappings.count =
			0; // the moment between fork and exec is no choice worth offering
	else if (!image || record->naming.is_exec)
		image = begin_image(reading->images, record->pid);
	TSYM_TRY_ALLOC(image);
	if (record->tid != record->pid)
		return NULL;

	struct tsym_profile *profile = reading->loader->profile;
	uint32_t name;
	TSYM_TRY(tsym_profile_add_string(profile, record->naming.name, &name));
	image->name = tsym_profile_string(profile, name).data;
	return NULL;
}

static struct tsym_error *accept_record(void *context, const struct tsym_record *record)
{
	struct reading *reading = context;
	if (record->type == TSYM_RECORD_FORK)
		return add_fork(reading->images, record);
	if (record->type == TSYM_RECORD_NAME)
		return add_name(reading, record);
	uint32_t module = tsym_mapped_code_module(reading->loader, record);
	if (module == TSYM_NO_MODULE)
		return NULL;

	const struct tsym_module_spec *spec = &record->mapping.module;
	struct tsym_region mapping = { spec->start, spec->start + spec->size, spec->offset,
				       module };
	struct tsym_process_image *image = current_image(reading->images, record->pid);
	image = image ? image : begin_image(reading->images, record->pid);
	TSYM_TRY_ALLOC(image && TSYM_VECTOR_PUSH(&image->mappings, mapping));
	image->has_own_mappings = true;
	return NULL;
}

struct tsym_error *tsym_images_read(struct tsym_images *images, struct tsym_loader *loader,
				    struct tsym_paths inputs)
{
	struct reading reading = { images, loader };
	return tsym_loader_read(loader, inputs, (struct tsym_sink){ accept_record, &reading });
}

// Sets `*is_part` if the mapping lacks the start of its segment.
static struct tsym_error *describe(struct tsym_loader *loader, bool raw,
				   struct tsym_image_object *object, bool *is_part)
{
	const struct tsym_region *mapping = &object->mapping;
	struct tsym_module *module;
	struct tsym_objfile *file;
	TSYM_TRY(tsym_loader_module(loader, mapping->module, &module));
	TSYM_TRY(tsym_module_binary(module, &file));
	object->spec = &loader->profile->modules.items[mapping->module].spec;
	object->local_path = file ? file->path : NULL;

	const struct tsym_segment *segment =
		file && !raw ? tsym_objfile_mapped_code(file, mapping->offset,
							mapping->end - mapping->start)
			     : NULL;
	enum tsym_address_kind kind = object->spec->address_kind;
	if (kind == TSYM_ADDRESS_IMAGE_OFFSET || kind == TSYM_ADDRESS_LINKED) {
		// LTTng gives the base itself, or the load bias.
		object->has_base = true;
		object->base =
			mapping->start - mapping->offset +
			(kind == TSYM_ADDRESS_LINKED && file ? tsym_objfile_lowest_address(file)
							     : 0);
	} else if (segment) {
		object->has_base = true;
		object->base = tsym_load_bias(segment, mapping->start, mapping->offset) +
			       tsym_objfile_lowest_address(file);
		*is_part = mapping->offset > segment->offset;
	}
	return NULL;
}

struct object_key {
	uint64_t module, start, end, offset;
};

static struct object_key key_of(const struct tsym_image_object *object)
{
	const struct tsym_region *mapping = &object->mapping;
	// LTTng may report one load in both of its ways, as two modules. Paths are interned.
	if (object->has_base && object->spec->address_kind != TSYM_ADDRESS_FILE_OFFSET)
		return (struct object_key){ (uintptr_t)object->spec->path, object->base };
	if (object->has_base)
		return (struct object_key){ mapping->module, object->base };
	return (struct object_key){ mapping->module, mapping->start, mapping->end,
				    mapping->offset };
}

struct tsym_error *tsym_image_list_objects(const struct tsym_process_image *image,
					   struct tsym_loader *loader, bool raw,
					   tsym_image_objects *objects)
{
	TSYM_SCOPED(tsym_intern) seen = { 0 };
	TSYM_FOR_EACH (mapping, &image->mappings) {
		struct tsym_image_object object = { .mapping = *mapping };
		bool is_part = false;
		TSYM_TRY(describe(loader, raw, &object, &is_part));
		struct object_key key = key_of(&object);
		if (is_part && tsym_intern_find(&seen, TSYM_BYTES_OF(key)) == TSYM_NO_ID) {
			// The file is not loaded here. V8, for one, maps some of its code a second
			// time.
			object.has_base = false;
			key = key_of(&object);
		}
		uint32_t count = tsym_intern_count(&seen), id;
		TSYM_TRY_ALLOC(tsym_intern_add(&seen, TSYM_BYTES_OF(key), &id));
		if (id == count)
			TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(objects, object));
	}
	tsym_module_table_report(&loader->modules);
	return NULL;
}
