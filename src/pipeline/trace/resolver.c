#include "pipeline/trace/resolver.h"

#include "model/kernel_path.h"
#include "pipeline/trace/jit_frames.h"
#include "pipeline/trace/unwinding.h"

#define CACHE_BITS 12 // a larger cache would itself be a wait for memory

// The cache is direct-mapped, so it needs no upkeep and its size is fixed.
struct cached_location {
	uint64_t address;
	uint64_t version; // see cache_version(); never 0
	uint32_t location;
};

// An address that missed the cache. Finding its location is mostly a wait for memory, so the
// lookups of several samples are begun before any is finished.
struct lookup {
	uint64_t address, version;
	struct cached_location *entry;
	uint64_t place; // in the module
	uint32_t module;
	uint32_t index; // in the resolver's locations
};

struct tsym_resolver {
	struct tsym_frames unwound;
	TSYM_VECTOR(uint32_t) locations; // of each begun sample in turn
	TSYM_VECTOR(struct lookup) lookups;
	struct cached_location cache[1 << CACHE_BITS];
};

void tsym_resolver_destroy(struct tsym_resolver *resolver)
{
	if (!resolver)
		return;
	TSYM_VECTOR_DEINIT(&resolver->unwound);
	TSYM_VECTOR_DEINIT(&resolver->locations);
	TSYM_VECTOR_DEINIT(&resolver->lookups);
	free(resolver);
}

void tsym_resolver_forget_images(struct tsym_resolver *resolver)
{
	if (!resolver)
		return;
	memset(resolver->cache, 0, sizeof(resolver->cache));
	TSYM_FOR_EACH (lookup, &resolver->lookups)
		lookup->version = 0;
}

// The kernel's symbol table covers more than its mapping does, and some inputs map no kernel.
static struct tsym_error *find_kernel(struct tsym_loader *loader, uint32_t *ret)
{
	*ret = tsym_machine_kernel_module(loader->machine);
	if (*ret != TSYM_NO_ID)
		return NULL;
	struct tsym_module_spec kernel = { .kind = TSYM_MODULE_KERNEL,
					   .address_kind = TSYM_ADDRESS_RUNTIME,
					   .path = TSYM_KERNEL_PATH,
					   .pid = TSYM_NO_PID };
	return tsym_profile_add_module(loader->profile, &kernel, ret);
}

// One sample's frames in one image.
struct locating {
	struct tsym_loader *loader;
	const struct tsym_record *record;
	const struct tsym_image *image;
};

// A return address is a witness too, which an innermost frame at the same place is not.
static inline uint64_t cache_version(const struct tsym_image *image, bool is_code, bool is_return)
{
	return (is_code ? image->code_version : image->version) << 2 | (uint64_t)is_code << 1 |
	       is_return;
}

// Sets `*location` at once for JIT code, which depends on the time and is never cached.
static struct tsym_error *begin_lookup(const struct locating *locating, struct tsym_frame frame,
				       struct cached_location *entry, uint32_t *location)
{
	struct tsym_loader *loader = locating->loader;
	struct tsym_resolver *resolver = loader->state->resolver;
	const struct tsym_image *image = locating->image;
	// One location stands for all that is in no mapping: junk would make every stack distinct.
	struct lookup lookup = { frame.value - frame.is_return,
				 cache_version(image, false, frame.is_return), entry,
				 .index = (uint32_t)(location - resolver->locations.items) };
	struct tsym_region region;
	if (tsym_address_space_find(&image->space, lookup.address, &region)) {
		struct tsym_jit_frame jit = {
			locating->record->pid, locating->record->time, image, &region,
			lookup.address,	       !frame.is_return
		};
		uint64_t timed_frames = loader->state->timed_frames;
		*location = TSYM_NO_ID;
		if (frame.kind == TSYM_FRAME_USER)
			TSYM_TRY(tsym_loader_locate_jit(loader, &jit, location));
		if (*location != TSYM_NO_ID)
			return NULL;
		bool is_plain_code =
			region.executable && tsym_loader_is_never_jit(loader, region.module);
		lookup.version = loader->state->timed_frames == timed_frames
					 ? cache_version(image, is_plain_code, frame.is_return)
					 : 0;
		lookup.module = region.module;
		lookup.place = tsym_region_translate(&region, lookup.address);
		if (frame.is_return)
			tsym_witnesses_add(
				loader->profile->modules.items[region.module].spec.witnesses,
				lookup.place + 1);
	} else if (frame.kind == TSYM_FRAME_KERNEL) {
		TSYM_TRY(find_kernel(loader, &lookup.module));
		lookup.place = lookup.address;
	}
	tsym_profile_prefetch_address(loader->profile, lookup.module, lookup.place);
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&resolver->lookups, lookup));
	return NULL;
}

static inline struct tsym_error *locate(const struct locating *locating,
					const struct tsym_frame *frame, uint32_t *ret)
{
	// A return address may be the first byte of the next function or inlined call.
	uint64_t address = frame->value - frame->is_return,
		 version = cache_version(locating->image, true, frame->is_return);
	struct cached_location *entry =
		&locating->loader->state->resolver
			 ->cache[tsym_hash_u64(address ^ version << 24) >> (64 - CACHE_BITS)];
	if (TSYM_UNLIKELY(
		    entry->address != address ||
		    (entry->version != version &&
		     entry->version != cache_version(locating->image, false, frame->is_return))))
		return begin_lookup(locating, *frame, entry, ret);
	*ret = entry->location;
	return NULL;
}

static struct tsym_error *locate_foreign(struct tsym_profile *profile, uint32_t *ret)
{
	struct tsym_module_spec guest = { .kind = TSYM_MODULE_FOREIGN,
					  .address_kind = TSYM_ADDRESS_RUNTIME,
					  .path = "[guest]",
					  .pid = TSYM_NO_PID };
	uint32_t module;
	TSYM_TRY(tsym_profile_add_module(profile, &guest, &module));
	return tsym_profile_add_address(profile, module, 0, ret);
}

static struct tsym_error *locate_frames(struct tsym_loader *loader,
					const struct tsym_record *record,
					const struct tsym_frame *frames, size_t count,
					uint32_t *locations)
{
	struct locating kernel = { loader, record, tsym_machine_kernel(loader->machine) };
	struct locating process = { loader, record };
	for (size_t i = 0; i < count; i++) {
		if (frames[i].kind == TSYM_FRAME_USER) {
			if (!process.image)
				process.image = tsym_machine_sampled_image(
					loader->machine, record->pid,
					frames[i].value - frames[i].is_return, i > 0);
			TSYM_TRY(locate(&process, &frames[i], &locations[i]));
		} else if (frames[i].kind == TSYM_FRAME_KERNEL) {
			TSYM_TRY(locate(&kernel, &frames[i], &locations[i]));
		} else if (frames[i].kind == TSYM_FRAME_LOCATION) {
			locations[i] = (uint32_t)frames[i].value;
		} else {
			TSYM_TRY(locate_foreign(loader->profile, &locations[i]));
		}
	}
	return NULL;
}

static struct tsym_error *unwind(struct tsym_loader *loader, const struct tsym_record *record,
				 struct tsym_resolved_sample *resolved)
{
	struct tsym_loader_state *state = loader->state;
	if (!state->unwinder)
		TSYM_TRY(tsym_loader_create_unwinder(loader, &state->unwinder));

	struct tsym_frames *frames = &state->resolver->unwound;
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(frames, record->sample.frame_count));
	for (size_t i = 0; i < frames->count; i++)
		frames->items[i] = record->sample.frames[i];
	TSYM_TRY(tsym_unwinder_run(state->unwinder, record, frames, &resolved->truncation));
	resolved->frames = frames->items;
	resolved->stack.count = frames->count;
	return NULL;
}

struct tsym_error *tsym_loader_begin_resolving(struct tsym_loader *loader,
					       const struct tsym_record *record,
					       struct tsym_resolved_sample *ret)
{
	struct tsym_loader_state *state = loader->state;
	if (TSYM_UNLIKELY(!state->resolver))
		state->resolver = calloc(1, sizeof(*state->resolver));
	TSYM_TRY_ALLOC(state->resolver);

	const struct tsym_sample *sample = &record->sample;
	*ret = (struct tsym_resolved_sample){ .stack.count = sample->frame_count,
					      .frames = sample->frames,
					      .truncation = sample->truncation };
	TSYM_TRY(tsym_machine_thread(loader->machine, record->pid, record->tid, sample->thread_name,
				     &ret->thread));
	if (sample->user)
		TSYM_TRY(unwind(loader, record, ret));

	struct tsym_resolver *resolver = state->resolver;
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESERVE(&resolver->locations, ret->stack.count + 1));
	uint32_t *locations = resolver->locations.items + resolver->locations.count;
	resolver->locations.count += ret->stack.count;
	return locate_frames(loader, record, ret->frames, ret->stack.count, locations);
}

bool tsym_loader_has_lookups(const struct tsym_loader *loader)
{
	return loader->state->resolver->lookups.count > 0;
}

struct tsym_error *tsym_loader_finish_resolving(struct tsym_loader *loader, const uint32_t **ret)
{
	struct tsym_resolver *resolver = loader->state->resolver;
	TSYM_FOR_EACH (lookup, &resolver->lookups) {
		uint32_t *location = &resolver->locations.items[lookup->index];
		TSYM_TRY(tsym_profile_add_address(loader->profile, lookup->module, lookup->place,
						  location));
		*lookup->entry =
			(struct cached_location){ lookup->address, lookup->version, *location };
	}
	resolver->lookups.count = resolver->locations.count = 0;
	*ret = resolver->locations.items;
	return NULL;
}

struct tsym_error *tsym_loader_resolve(struct tsym_loader *loader, const struct tsym_record *record,
				       struct tsym_resolved_sample *ret)
{
	TSYM_TRY(tsym_loader_begin_resolving(loader, record, ret));
	return tsym_loader_finish_resolving(loader, &ret->stack.locations);
}
