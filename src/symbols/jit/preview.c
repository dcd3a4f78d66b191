#include <assert.h>
#include <unistd.h>

#include "symbols/internal.h"
#include "symbols/jit/file.h"
#include "symbols/jit/jit.h"
#include "symbols/jit/jitdump.h"
#include "symbols/search/root.h"

#define CHECK_INTERVAL (100 * TSYM_MILLISECOND)
#define LEAST_GROWTH 16 // as a fraction of the size, so that all readings take linear time

struct tsym_jit_preview {
	struct tsym_finder *finder;
	struct tsym_module_spec spec;
	// The last is the current one. Steps of the unwinder point into the earlier ones' files.
	TSYM_VECTOR(struct tsym_jit_file) sources;
	uint64_t next_check, interval;
	uint64_t first_time, era_end;
};

struct tsym_error *tsym_jit_preview_create(struct tsym_registry *registry,
					   const struct tsym_module_spec *spec,
					   struct tsym_jit_preview **ret)
{
	struct tsym_jit_preview *preview = malloc(sizeof(*preview));
	TSYM_TRY_ALLOC(preview);
	*preview =
		(struct tsym_jit_preview){ &registry->finder, *spec, .interval = CHECK_INTERVAL };
	*ret = preview;
	return NULL;
}

void tsym_jit_preview_destroy(struct tsym_jit_preview *preview)
{
	if (!preview)
		return;
	TSYM_FOR_EACH (file, &preview->sources)
		tsym_jit_file_deinit(file);
	TSYM_VECTOR_DEINIT(&preview->sources);
	free(preview);
}

static struct tsym_jit_file *current(const struct tsym_jit_preview *preview)
{
	size_t count = preview->sources.count;
	assert(count == 0 || preview->sources.items);
	return count ? &preview->sources.items[count - 1] : NULL;
}

static bool has_grown(const struct tsym_jit_file *file)
{
	size_t size = tsym_jit_code_contents(file->code).size;
	return tsym_stamp_of(file->path).size > size + size / LEAST_GROWTH;
}

static struct tsym_error *read_again(struct tsym_jit_preview *preview)
{
	TSYM_SCOPED(tsym_jit_file) file = { 0 };
	TSYM_TRY(tsym_jit_file_open(&file, preview->finder, &preview->spec, NULL));
	if (!file.code) {
		preview->interval += preview->interval / 2;
		return NULL;
	}
	if (current(preview))
		TSYM_VECTOR_DEINIT(&current(preview)->code->functions);
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&preview->sources, file));
	file = (struct tsym_jit_file){ 0 };
	return NULL;
}

struct tsym_error *tsym_jit_preview_update(struct tsym_jit_preview *preview, uint64_t time,
					   uint32_t *ret)
{
	if (TSYM_UNLIKELY(time >= preview->next_check)) {
		if (!current(preview) || has_grown(current(preview)))
			TSYM_TRY(read_again(preview));
		if (__builtin_add_overflow(time, preview->interval, &preview->next_check))
			preview->next_check = UINT64_MAX;
	}
	*ret = (uint32_t)preview->sources.count;
	return NULL;
}

// A map of one moment may turn out to be wrong for an address's early samples and right for its
// later ones. Eras keep those apart, and grow so that there are few.
static uint64_t end_of_era(struct tsym_jit_preview *preview, uint64_t time)
{
	preview->first_time = preview->first_time ?: time;
	if (time >= preview->era_end)
		preview->era_end =
			time + TSYM_MAX((uint64_t)CHECK_INTERVAL, (time - preview->first_time) / 2);
	return preview->era_end;
}

struct tsym_jit_sighting tsym_jit_preview_look(struct tsym_jit_preview *preview, uint64_t address,
					       uint64_t time, bool is_leaf)
{
	struct tsym_jit_sighting sighting = { .is_constant = true, .until = UINT64_MAX };
	struct tsym_jit_file *file = current(preview);
	if (!file)
		return sighting;
	if (is_leaf)
		tsym_jit_clock_observe(&file->clock, file->code, address, time);
	struct tsym_jit_match match = tsym_jit_clock_match(&file->clock, file->code, address, time,
							   time, &sighting.until);
	if (file->code->is_one_moment)
		sighting.until = end_of_era(preview, time);
	sighting.has_code = match.function;
	sighting.is_constant = !file->code->has_times || match.count == (size_t)sighting.has_code;
	return sighting;
}

struct tsym_error *tsym_jit_preview_row(const struct tsym_jit_preview *preview, uint64_t address,
					uint64_t time, enum tsym_arch arch, bool *found_ret,
					struct tsym_cfi_row *ret)
{
	const struct tsym_jit_file *file = current(preview);
	*found_ret = false;
	if (!file || file->code->arch != arch)
		return NULL;
	struct tsym_jit_match match =
		tsym_jit_clock_match(&file->clock, file->code, address, time, time, NULL);
	if (!match.function || match.has_rivals)
		return NULL;
	return tsym_jitdump_find_row(file->code, match.function, address, found_ret, ret);
}

static struct tsym_error *check_magic(const char *path, bool *is_objfile_ret)
{
	struct stat status;
	char magic[TSYM_OBJFILE_MAGIC_SIZE];
	TSYM_AUTO_CLOSE int fd = -1;
	struct tsym_error *err = tsym_file_open(path, &status, &fd);
	if (err && err->code == TSYM_ERROR_NO_MEMORY)
		return err;
	*is_objfile_ret = !err && read(fd, magic, sizeof(magic)) == sizeof(magic) &&
			  tsym_is_objfile(TSYM_BYTES_OF(magic));
	tsym_error_destroy(err);
	return NULL;
}

struct tsym_error *tsym_jit_may_describe(struct tsym_modules *modules,
					 const struct tsym_module_spec *file, bool *ret)
{
	const struct tsym_registry_config *config = &modules->registry->finder.config;
	*ret = tsym_span_ends_with(tsym_span_of(file->path), ".dll");
	if (*ret || file->build_id.size || file->held || (config->store && config->store->add_list))
		return NULL;

	bool is_objfile = false;
	if (config->store) {
		struct tsym_module *module;
		struct tsym_objfile *binary;
		TSYM_TRY(tsym_modules_add(modules, file, &module));
		TSYM_TRY(tsym_module_binary(module, &binary));
		is_objfile = binary;
	} else {
		TSYM_AUTO_FREE char *path = tsym_path_in_root(config->sysroot ?: "/", file->path);
		TSYM_TRY_ALLOC(path);
		TSYM_TRY(check_magic(path, &is_objfile));
	}
	*ret = !is_objfile;
	return NULL;
}
