#include "pipeline/trace/jit_frames.h"

#include <assert.h>

#include "model/recorded_names.h"
#include "symbols/jit/jit.h"

#define MOST_ANCESTORS 64
#define ALL_IMAGES UINT64_MAX

struct tenancy {
	uint32_t location;
	uint32_t mapper;  // the module of the process that mapped the memory: no older one knows it
	uint32_t edition; // of the preview that gave `until`
	uint64_t until;
	struct tsym_period period;
};

struct module_state {
	// Of a process:
	struct tsym_jit_preview *preview;
	struct tsym_map latest; // tenancies by address
	// Of a file:
	bool is_examined;
	uint64_t plain_in; // the version of an image in which no map names it, or ALL_IMAGES
};

struct tsym_jit_frames {
	TSYM_VECTOR(struct module_state) modules; // by the profile's ID
	TSYM_VECTOR(struct tenancy) tenancies;
	struct tsym_map by_location;
	struct tsym_map recorded; // locations, by the range that the input has for them
};

void tsym_jit_frames_destroy(struct tsym_jit_frames *frames)
{
	if (!frames)
		return;
	TSYM_FOR_EACH (module, &frames->modules) {
		tsym_jit_preview_destroy(module->preview);
		tsym_map_deinit(&module->latest);
	}
	TSYM_VECTOR_DEINIT(&frames->modules);
	TSYM_VECTOR_DEINIT(&frames->tenancies);
	tsym_map_deinit(&frames->by_location);
	tsym_map_deinit(&frames->recorded);
	free(frames);
}

static const struct tsym_module_spec *spec_of(const struct tsym_loader *loader, uint32_t module)
{
	return &loader->profile->modules.items[module].spec;
}

// NULL when out of memory. Earlier pointers become invalid.
static struct module_state *state_of(struct tsym_loader *loader, uint32_t module)
{
	struct tsym_jit_frames **frames = &loader->state->jit_frames;
	if (!*frames && !(*frames = calloc(1, sizeof(**frames))))
		return NULL;
	if (module >= (*frames)->modules.count &&
	    !TSYM_VECTOR_RESIZE(&(*frames)->modules, module + 1))
		return NULL;
	return &(*frames)->modules.items[module];
}

static struct tsym_error *preview_of(struct tsym_loader *loader, uint32_t module, uint64_t time,
				     uint32_t *edition_ret, struct tsym_jit_preview **ret)
{
	struct module_state *state = state_of(loader, module);
	TSYM_TRY_ALLOC(state);
	if (!state->preview)
		TSYM_TRY(tsym_jit_preview_create(loader->context->registry, spec_of(loader, module),
						 &state->preview));
	*ret = state->preview;
	return tsym_jit_preview_update(state->preview, time, edition_ret);
}

// Steps from a process to its parent at the time of the fork, if that may know the memory.
static bool step_to_parent(const struct tsym_loader *loader, uint32_t mapper, uint32_t *module,
			   uint64_t *time)
{
	const struct tsym_process_life *life = spec_of(loader, *module)->life;
	if (*module == mapper || !life || !life->parent)
		return false;
	*module = life->parent;
	*time = life->began_at;
	return true;
}

struct owner {
	struct tsym_jit_preview *preview; // NULL if no map has the code
	uint64_t time;
	bool is_constant;
	bool has_any_map;
};

// The nearest process, from `module` up, whose map has the frame's address.
static struct tsym_error *find_owner(struct tsym_loader *loader, const struct tsym_jit_frame *frame,
				     uint32_t module, struct owner *ret)
{
	*ret = (struct owner){ .time = frame->time, .is_constant = true };
	for (int depth = 0; depth < MOST_ANCESTORS; depth++) {
		struct tsym_jit_preview *preview = NULL;
		uint32_t edition = 0;
		TSYM_TRY(preview_of(loader, module, frame->time, &edition, &preview));
		struct tsym_jit_sighting sighting = tsym_jit_preview_look(
			preview, frame->address, ret->time, frame->is_leaf && depth == 0);
		ret->has_any_map |= edition > 0;
		ret->is_constant &= sighting.is_constant;
		ret->preview = sighting.has_code ? preview : NULL;
		if (ret->preview ||
		    !step_to_parent(loader, frame->region->module, &module, &ret->time))
			break;
	}
	return NULL;
}

// The module for the JIT code of the frame's process, or TSYM_NO_MODULE if it cannot be in any.
static struct tsym_error *find_process(struct tsym_loader *loader,
				       const struct tsym_jit_frame *frame, uint32_t *ret)
{
	const struct tsym_region *region = frame->region;
	const struct tsym_module_spec *spec = spec_of(loader, region->module);
	bool is_current = frame->image == tsym_machine_process(loader->machine, frame->pid);
	*ret = region->anonymous ? region->module : TSYM_NO_MODULE;
	if (!is_current || frame->pid == TSYM_NO_PID)
		return NULL;
	if (region->anonymous) {
		if (!spec->life || spec->life->pid == frame->pid || spec->life->pid == TSYM_NO_PID)
			return NULL;
	} else {
		if (spec->kind != TSYM_MODULE_FILE || !region->executable)
			return NULL;
		struct module_state *file = state_of(loader, region->module);
		TSYM_TRY_ALLOC(file);
		bool may_describe = true;
		if (!file->is_examined)
			TSYM_TRY(tsym_jit_may_describe(&loader->modules.modules, spec,
						       &may_describe));
		file->is_examined = true;
		if (!may_describe) {
			file->plain_in = ALL_IMAGES;
			return NULL;
		}
	}
	return tsym_machine_jit_module(loader->machine, frame->pid, ret);
}

static struct tsym_error *begin_tenancy(struct tsym_loader *loader,
					const struct tsym_jit_frame *frame, uint32_t module,
					struct tenancy tenancy, uint32_t *ret)
{
	struct tsym_jit_frames *frames = loader->state->jit_frames;
	struct tsym_location location = { .address = frame->address, .module = module };
	TSYM_TRY(tsym_profile_add_location(loader->profile, location, &tenancy.location));
	uint32_t index = (uint32_t)frames->tenancies.count;
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&frames->tenancies, tenancy) &&
		       tsym_map_put(&frames->modules.items[module].latest, frame->address, index) &&
		       tsym_map_put(&frames->by_location, tenancy.location, index));
	*ret = tenancy.location;
	return NULL;
}

// The recorder named this very frame while the process's own files were at hand.
static struct tsym_error *locate_as_recorded(struct tsym_loader *loader,
					     const struct tsym_jit_frame *frame, uint32_t module,
					     uint32_t *ret)
{
	const struct tsym_provenance *input = loader->state->provenance;
	const struct tsym_recorded_names *names =
		input && input->jit_names ? input->jit_names(input->reader, frame->pid) : NULL;
	const struct tsym_recorded_range *range =
		names ? tsym_recorded_names_find_at(names, frame->address, frame->time) : NULL;
	if (!range || range->miss)
		return NULL;
	loader->state->timed_frames++;
	TSYM_TRY_ALLOC(state_of(loader, module));
	struct tsym_map *known = &loader->state->jit_frames->recorded;
	*ret = tsym_map_get(known, (uintptr_t)range);
	if (*ret != TSYM_NO_ID)
		return NULL;

	const struct tsym_recorded_frame *named = &names->frames[range->first_frame];
	struct tsym_named_line line = { tsym_span_of(named->function) };
	if (loader->config.lines && named->file)
		line = (struct tsym_named_line){ line.name, tsym_span_of(named->file),
						 named->line };
	struct tsym_named_location location = { module, frame->address, &line, 1,
						TSYM_LOCATION_JIT | TSYM_LOCATION_RAW };
	TSYM_TRY(tsym_profile_add_named(loader->profile, &location, ret));
	TSYM_TRY_ALLOC(tsym_map_put(known, (uintptr_t)range, *ret));
	return NULL;
}

__attribute__((noinline)) static struct tsym_error *locate(struct tsym_loader *loader,
							   const struct tsym_jit_frame *frame,
							   uint32_t *ret)
{
	uint32_t module, edition = 0;
	TSYM_TRY(find_process(loader, frame, &module));
	if (module != TSYM_NO_MODULE)
		TSYM_TRY(locate_as_recorded(loader, frame, module, ret));
	if (module == TSYM_NO_MODULE || *ret != TSYM_NO_ID)
		return NULL;
	struct tsym_jit_preview *preview = NULL;
	TSYM_TRY(preview_of(loader, module, frame->time, &edition, &preview));
	const struct module_state *state = state_of(loader, module);
	TSYM_TRY_ALLOC(state);

	uint32_t known = tsym_map_get(&state->latest, frame->address);
	assert(known == TSYM_NO_ID || loader->state->jit_frames->tenancies.items);
	struct tenancy *last =
		known == TSYM_NO_ID ? NULL : &loader->state->jit_frames->tenancies.items[known];
	if (last && frame->time < last->until && last->edition == edition &&
	    last->mapper == frame->region->module) {
		last->period.first = TSYM_MIN(last->period.first, frame->time);
		last->period.last = TSYM_MAX(last->period.last, frame->time);
		*ret = last->location;
		return NULL;
	}

	if (!frame->region->anonymous) {
		struct owner owner;
		TSYM_TRY(find_owner(loader, frame, module, &owner));
		if (!owner.has_any_map)
			loader->state->jit_frames->modules.items[frame->region->module].plain_in =
				frame->image->version;
		loader->state->timed_frames += owner.has_any_map;
		if (!owner.preview)
			return NULL;
	}
	struct tenancy tenancy = { .mapper = frame->region->module,
				   .edition = edition,
				   .period = { frame->time, frame->time, frame->is_leaf } };
	tenancy.until =
		tsym_jit_preview_look(preview, frame->address, frame->time, frame->is_leaf).until;
	return begin_tenancy(loader, frame, module, tenancy, ret);
}

static uint64_t plain_in_of(const struct tsym_loader *loader, uint32_t module)
{
	const struct tsym_jit_frames *frames = loader->state->jit_frames;
	return frames && module < frames->modules.count ? frames->modules.items[module].plain_in
							: 0;
}

bool tsym_loader_is_never_jit(const struct tsym_loader *loader, uint32_t module)
{
	return plain_in_of(loader, module) == ALL_IMAGES;
}

struct tsym_error *tsym_loader_locate_jit(struct tsym_loader *loader,
					  const struct tsym_jit_frame *frame, uint32_t *ret)
{
	uint64_t plain_in = plain_in_of(loader, frame->region->module);
	*ret = TSYM_NO_ID;
	if (TSYM_LIKELY(plain_in == ALL_IMAGES || plain_in == frame->image->version))
		return NULL;
	TSYM_TRY(locate(loader, frame, ret));
	loader->state->timed_frames += *ret != TSYM_NO_ID;
	return NULL;
}

struct tsym_error *tsym_loader_find_jit_row(void *loader, const struct tsym_jit_frame *frame,
					    enum tsym_arch arch, struct tsym_jit_row *ret)
{
	uint32_t module;
	struct owner owner = { .is_constant = true };
	TSYM_TRY(find_process(loader, frame, &module));
	if (module != TSYM_NO_MODULE)
		TSYM_TRY(find_owner(loader, frame, module, &owner));
	ret->is_found = false;
	ret->is_constant = owner.is_constant;
	return owner.preview ? tsym_jit_preview_row(owner.preview, frame->address, owner.time, arch,
						    &ret->is_found, &ret->row)
			     : NULL;
}

static struct tenancy *tenancy_of(const struct tsym_loader *loader, uint32_t location)
{
	struct tsym_jit_frames *frames = loader->state->jit_frames;
	uint32_t index = frames ? tsym_map_get(&frames->by_location, location) : TSYM_NO_ID;
	return index == TSYM_NO_ID ? NULL : &frames->tenancies.items[index];
}

struct tsym_error *tsym_loader_settle_jit(struct tsym_loader *loader, uint32_t id)
{
	struct tsym_location *location = &loader->profile->locations.items[id];
	const struct tsym_process_life *life = spec_of(loader, location->module)->life;
	struct tenancy *tenancy = life && life->parent ? tenancy_of(loader, id) : NULL;
	if (!tenancy)
		return NULL;

	uint32_t candidate = location->module;
	struct tsym_period period = tenancy->period;
	for (int depth = 0; depth < MOST_ANCESTORS; depth++) {
		struct tsym_module *module;
		bool has_code;
		TSYM_TRY(tsym_loader_module(loader, candidate, &module));
		TSYM_TRY(tsym_jit_has_code(module, location->address, &period, &has_code));
		if (has_code) {
			location->module = candidate;
			tenancy->period = period;
			break;
		}
		uint64_t forked_at;
		if (!step_to_parent(loader, tenancy->mapper, &candidate, &forked_at))
			break;
		period = (struct tsym_period){ forked_at, forked_at };
	}
	return NULL;
}

struct tsym_period tsym_loader_period_of(const struct tsym_loader *loader, uint32_t location)
{
	const struct tenancy *tenancy = tenancy_of(loader, location);
	return tenancy ? tenancy->period : (struct tsym_period){ 0 };
}
