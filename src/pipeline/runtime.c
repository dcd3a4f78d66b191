#include "pipeline/runtime.h"

#include "model/kernel_path.h"
#include "objfile/objfile.h"
#include "symbols/jit/jit.h"
#include "symbols/module.h"

// A binary's data lies within this many mappings of its code.
#define NEIGHBOURHOOD 16

static const struct tsym_module_spec *spec_of(const struct tsym_runtime *runtime, uint32_t module)
{
	return tsym_module_table_spec(runtime->batch->table, module);
}

static struct tsym_error *ask_module(struct tsym_runtime *runtime, uint32_t module,
				     enum tsym_address_kind kind, uint64_t address)
{
	uint64_t key = (uint64_t)module << 8 | kind;
	uint32_t group = tsym_map_get(&runtime->groups, key);
	if (TSYM_UNLIKELY(group == TSYM_NO_ID)) {
		const struct tsym_module_spec *spec = spec_of(runtime, module);
		const char *path = spec->kind == TSYM_MODULE_ANONYMOUS ? "[anonymous]" : spec->path;
		struct tsym_module *opened;
		TSYM_TRY(tsym_module_table_get(runtime->batch->table, module, &opened));
		TSYM_TRY(tsym_batch_group(runtime->batch, opened, kind, path, &group));
		TSYM_TRY_ALLOC(tsym_map_put(&runtime->groups, key, group));
	}
	return tsym_batch_ask(runtime->batch, group, address);
}

// The mapping of a file that the data at `address` may be part of, or NULL. The end of .bss is
// anonymous memory above the file's other data.
static const struct tsym_region *owner_of(const struct tsym_address_space *space, uint64_t address)
{
	const struct tsym_region *region = tsym_address_space_next(space, address);
	for (int step = 0; region && step < NEIGHBOURHOOD; step++) {
		if (!region->anonymous)
			return region->executable ? NULL : region;
		region = tsym_address_space_previous(space, region->start);
	}
	return NULL;
}

// The nearest code of the owner's file, downwards or upwards.
static const struct tsym_region *code_near(const struct tsym_address_space *space,
					   const struct tsym_region *owner, int direction)
{
	const struct tsym_region *code = owner;
	for (int step = 0; code && step < NEIGHBOURHOOD; step++) {
		code = direction < 0 ? tsym_address_space_previous(space, code->start)
				     : tsym_address_space_next(space, code->end);
		if (code && code->executable && code->module == owner->module)
			return code;
	}
	return NULL;
}

// Whether a segment has `linked_address`, and the mapping has that part of the file at `address`.
static bool is_loaded_at(const struct tsym_objfile *file, uint64_t linked_address,
			 const struct tsym_region *data, uint64_t address)
{
	TSYM_FOR_EACH (segment, &file->segments) {
		uint64_t inside = linked_address - segment->address;
		if (inside < segment->memory_size)
			return data->anonymous ||
			       segment->offset + inside == tsym_region_translate(data, address);
	}
	return false;
}

// Where the run of mappings that holds `code` begins.
static uint64_t image_start(const struct tsym_address_space *space, const struct tsym_region *code)
{
	const struct tsym_region *below;
	while ((below = tsym_address_space_previous(space, code->start)) &&
	       below->module == code->module && !below->executable)
		code = below;
	return code->start - code->offset;
}

// File offsets do not identify data: one page may be mapped twice, and .bss is in no file. So the
// address goes through the load bias of the code beside it.
static struct tsym_error *ask_beside(struct tsym_runtime *runtime,
				     const struct tsym_address_space *space,
				     const struct tsym_region *data, const struct tsym_region *code,
				     uint64_t address)
{
	struct tsym_module *module;
	struct tsym_objfile *file;
	TSYM_TRY(tsym_module_table_get(runtime->batch->table, code->module, &module));
	TSYM_TRY(tsym_module_binary(module, &file));
	const struct tsym_segment *segment =
		file ? tsym_objfile_mapped_code(file, code->offset, code->end - code->start) : NULL;
	uint64_t linked_address =
		segment ? address - tsym_load_bias(segment, code->start, code->offset) : 0;
	if (segment && is_loaded_at(file, linked_address, data, address))
		return ask_module(runtime, code->module, TSYM_ADDRESS_LINKED, linked_address);
	if (!file && !data->anonymous) // a list of names may answer; if not, the miss says why
		return ask_module(runtime, code->module, TSYM_ADDRESS_IMAGE_OFFSET,
				  address - image_start(space, code));
	return NULL;
}

static struct tsym_error *ask_data(struct tsym_runtime *runtime,
				   const struct tsym_address_space *space,
				   const struct tsym_region *data, uint64_t address)
{
	size_t asked = runtime->batch->slots.count;
	const struct tsym_region *owner = owner_of(space, address);
	for (int direction = -1; owner && direction <= 1; direction += 2) {
		const struct tsym_region *code = code_near(space, owner, direction);
		if (code)
			TSYM_TRY(ask_beside(runtime, space, data, code, address));
		if (runtime->batch->slots.count > asked)
			return NULL;
	}
	const struct tsym_module_spec *spec = spec_of(runtime, data->module);
	if (spec->kind != TSYM_MODULE_FILE) // JIT code is not executable while it is being written
		return ask_module(runtime, data->module, spec->address_kind,
				  tsym_region_translate(data, address));
	uint32_t group;
	TSYM_TRY(tsym_batch_group(runtime->batch, NULL, spec->address_kind, spec->path, &group));
	return tsym_batch_ask(runtime->batch, group, address);
}

// The process's anonymous module, if its map may name code in this file; else TSYM_NO_MODULE.
static struct tsym_error *find_jit_module(struct tsym_runtime *runtime,
					  const struct tsym_address_space *space, uint32_t file,
					  uint32_t *ret)
{
	uint32_t known = tsym_map_get(&runtime->may_hold_jit_code, file);
	bool may_describe = known == true;
	if (known == TSYM_NO_ID) {
		TSYM_TRY(tsym_jit_may_describe(&runtime->batch->table->modules,
					       spec_of(runtime, file), &may_describe));
		TSYM_TRY_ALLOC(tsym_map_put(&runtime->may_hold_jit_code, file, may_describe));
	}
	*ret = TSYM_NO_MODULE;
	if (!may_describe)
		return NULL;
	TSYM_FOR_EACH_REGION (region, space) {
		if (region->anonymous) {
			*ret = region->module;
			break;
		}
	}
	return NULL;
}

static struct tsym_error *ask_code(struct tsym_runtime *runtime,
				   const struct tsym_address_space *space,
				   const struct tsym_region *code, uint64_t address)
{
	uint32_t jit = TSYM_NO_MODULE;
	bool is_listed = false;
	if (spec_of(runtime, code->module)->kind == TSYM_MODULE_FILE)
		TSYM_TRY(find_jit_module(runtime, space, code->module, &jit));
	if (jit != TSYM_NO_MODULE) {
		struct tsym_module *module;
		TSYM_TRY(tsym_module_table_get(runtime->batch->table, jit, &module));
		TSYM_TRY(
			tsym_jit_has_code(module, address, &(struct tsym_period){ 0 }, &is_listed));
	}
	if (is_listed)
		return ask_module(runtime, jit, TSYM_ADDRESS_RUNTIME, address);
	return ask_module(runtime, code->module, spec_of(runtime, code->module)->address_kind,
			  tsym_region_translate(code, address));
}

struct tsym_error *tsym_runtime_ask(struct tsym_runtime *runtime,
				    const struct tsym_address_space *space, uint64_t address)
{
	struct tsym_region region;
	if (space && tsym_address_space_find(space, address, &region)) {
		if (!region.executable)
			return ask_data(runtime, space, &region, address);
		return ask_code(runtime, space, &region, address);
	}
	uint32_t group = TSYM_NO_ID;
	if (runtime->kernel)
		TSYM_TRY(tsym_batch_group(runtime->batch, runtime->kernel, TSYM_ADDRESS_RUNTIME,
					  TSYM_KERNEL_PATH, &group));
	return tsym_batch_ask(runtime->batch, group, address);
}
