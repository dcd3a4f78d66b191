#include <assert.h>
#include <elf.h>
#include <unistd.h>

#include "symbols/internal.h"
#include "symbols/jit/jit.h"
#include "symbols/jit/jitdump.h"
#include "symbols/jit/source.h"
#include "symbols/search/root.h"

#define CHECK_INTERVAL (100 * TSYM_MILLISECOND)
#define LEAST_GROWTH 16 // as a fraction of the size, so that all readings take linear time

struct tsym_jit_preview {
	struct tsym_finder *finder;
	struct tsym_module_spec spec;
	// The last is the current one. Steps of the unwinder point into the earlier ones' files.
	TSYM_VECTOR(struct tsym_jit_source) sources;
	uint64_t next_check, interval;
	uint64_t first_time, era_end;
};

struct tsym_error *tsym_jit_preview_create(struct tsym_symbolizer *symbolizer,
					   const struct tsym_module_spec *spec,
					   struct tsym_jit_preview **ret)
{
	struct tsym_jit_preview *preview = malloc(sizeof(*preview));
	TSYM_TRY_ALLOC(preview);
	*preview =
		(struct tsym_jit_preview){ &symbolizer->finder, *spec, .interval = CHECK_INTERVAL };
	*ret = preview;
	return NULL;
}

void tsym_jit_preview_destroy(struct tsym_jit_preview *preview)
{
	if (!preview)
		return;
	TSYM_FOR_EACH (source, &preview->sources)
		tsym_jit_source_deinit(source);
	TSYM_VECTOR_DEINIT(&preview->sources);
	free(preview);
}

static struct tsym_jit_source *current(const struct tsym_jit_preview *preview)
{
	size_t count = preview->sources.count;
	assert(count == 0 || preview->sources.items);
	return count ? &preview->sources.items[count - 1] : NULL;
}

static bool has_grown(const struct tsym_jit_source *source)
{
	size_t size = tsym_jit_code_contents(source->code).size;
	return tsym_stamp_of(source->path).size > size + size / LEAST_GROWTH;
}

static struct tsym_error *read_again(struct tsym_jit_preview *preview)
{
	TSYM_SCOPED(tsym_jit_source) source = { 0 };
	TSYM_TRY(tsym_jit_source_open(&source, preview->finder, &preview->spec, NULL));
	if (!source.code) {
		preview->interval += preview->interval / 2;
		return NULL;
	}
	if (current(preview))
		TSYM_VECTOR_DEINIT(&current(preview)->code->functions);
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&preview->sources, source));
	source = (struct tsym_jit_source){ 0 };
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
	struct tsym_jit_source *source = current(preview);
	if (!source)
		return sighting;
	if (is_leaf)
		tsym_jit_clock_observe(&source->clock, source->code, address, time);
	struct tsym_jit_match match = tsym_jit_clock_match(&source->clock, source->code, address,
							   time, time, &sighting.until);
	if (source->code->is_one_moment)
		sighting.until = end_of_era(preview, time);
	sighting.has_code = match.function;
	sighting.is_constant = !source->code->has_times || match.count == (size_t)sighting.has_code;
	return sighting;
}

struct tsym_error *tsym_jit_preview_row(const struct tsym_jit_preview *preview, uint64_t address,
					uint64_t time, uint16_t elf_machine, bool *found_ret,
					struct tsym_cfi_row *ret)
{
	const struct tsym_jit_source *source = current(preview);
	*found_ret = false;
	if (!source || source->code->elf_machine != elf_machine)
		return NULL;
	struct tsym_jit_match match =
		tsym_jit_clock_match(&source->clock, source->code, address, time, time, NULL);
	if (!match.function || match.has_rivals)
		return NULL;
	return tsym_jitdump_find_row(source->code, match.function, address, found_ret, ret);
}

static struct tsym_error *check_magic(const char *path, bool *is_elf_ret)
{
	struct stat status;
	char magic[SELFMAG];
	TSYM_AUTO_CLOSE int fd = -1;
	struct tsym_error *err = tsym_file_open(path, &status, &fd);
	if (err && err->code == TSYM_ERROR_NO_MEMORY)
		return err;
	*is_elf_ret =
		!err && read(fd, magic, SELFMAG) == SELFMAG && !memcmp(magic, ELFMAG, SELFMAG);
	tsym_error_destroy(err);
	return NULL;
}

struct tsym_error *tsym_jit_may_describe(struct tsym_symbolizer *symbolizer,
					 const struct tsym_module_spec *file, bool *ret)
{
	const struct tsym_symbolizer_config *config = &symbolizer->finder.config;
	*ret = tsym_span_ends_with(tsym_span_of(file->path), ".dll");
	if (*ret || file->build_id.size || (config->store && config->store->name_addresses))
		return NULL;

	bool is_elf = false;
	if (config->store) {
		struct tsym_module *module;
		struct tsym_elf *binary;
		TSYM_TRY(tsym_symbolizer_module(symbolizer, file, &module));
		TSYM_TRY(tsym_module_binary(module, &binary));
		is_elf = binary;
	} else {
		TSYM_AUTO_FREE char *path = tsym_path_in_root(config->sysroot ?: "/", file->path);
		TSYM_TRY_ALLOC(path);
		TSYM_TRY(check_magic(path, &is_elf));
	}
	*ret = !is_elf;
	return NULL;
}
