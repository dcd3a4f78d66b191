#include "dwarf/dwarf.h"

#include "dwarf/early.h"
#include "dwarf/index.h"

// Starting a thread takes about as long as decoding this much.
#define LEAST_BYTES_FOR_A_THREAD ((size_t)1 << 16)
#define TYPICAL_SPLIT_UNIT_SIZE ((size_t)1 << 15)
#define PAST_DISCARDED 2

// Firmware has real code where linkers move discarded code. DWARF that starts there may be
// either's.
static struct tsym_error *find_code(struct tsym_dwarf *dwarf)
{
	uint64_t lowest = dwarf->config.objfile->is_relocatable ? 0 : PAST_DISCARDED;
	TSYM_SCOPED(tsym_range_list) code = { 0 };
	TSYM_FOR_EACH (section, &dwarf->config.objfile->sections) {
		struct tsym_range range = { TSYM_MAX(section->address, lowest),
					    section->address + section->size };
		if (section->is_code && range.start < range.end)
			TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&code, range));
	}
	return tsym_range_store_fill(&dwarf->code, &code, TSYM_HIGHEST_VALUE_WINS);
}

static struct tsym_live_code live_code(const struct tsym_dwarf *dwarf)
{
	return (struct tsym_live_code){ tsym_range_store_map(&dwarf->code) };
}

struct tsym_decoder_config tsym_dwarf_decoder_config(struct tsym_dwarf *dwarf, unsigned detail)
{
	return (struct tsym_decoder_config){ &dwarf->main.file,	  dwarf->config.objfile->path,
					     live_code(dwarf),	  detail,
					     &dwarf->split_files, dwarf->config.strings,
					     &dwarf->strings_lock };
}

struct tsym_error *tsym_dwarf_load(struct tsym_dwarf *dwarf, unsigned detail, unsigned skipped,
				   struct tsym_error_tally *errors)
{
	unsigned without_lines = TSYM_ALL_DEBUG_SECTIONS & ~(1u << TSYM_DEBUG_LINE);
	unsigned wanted = detail & TSYM_DETAIL_LINES ? TSYM_ALL_DEBUG_SECTIONS : without_lines;
	TSYM_TRY(tsym_dwarf_source_load(&dwarf->main, wanted & ~skipped, dwarf->config.pool,
					errors));
	if (dwarf->alt.objfile)
		TSYM_TRY(tsym_dwarf_source_load(&dwarf->alt, without_lines, dwarf->config.pool,
						errors));
	return NULL;
}

struct tsym_error *tsym_dwarf_open(const struct tsym_dwarf_config *config, unsigned detail,
				   struct tsym_error_tally *errors, struct tsym_dwarf **ret)
{
	TSYM_AUTO(tsym_dwarf) dwarf = malloc(sizeof(*dwarf));
	TSYM_TRY_ALLOC(dwarf);
	*dwarf = (struct tsym_dwarf){
		.config = *config,
		.strings_lock = PTHREAD_MUTEX_INITIALIZER,
	};
	tsym_dwarf_source_init(&dwarf->main, config->objfile, false);
	tsym_dwarf_source_init(&dwarf->alt, config->alt, false);
	dwarf->main.file.alt = config->alt ? &dwarf->alt.file : NULL;
	tsym_split_files_init(&dwarf->split_files, config->find_split_file, config->context);
	TSYM_TRY(find_code(dwarf));
	TSYM_TRY(tsym_dwarf_decode_early(dwarf, detail));
	TSYM_TRY(tsym_dwarf_load(dwarf, detail, 0, errors));
	TSYM_TRY(tsym_dwarf_source_list_units(&dwarf->main, errors));
	TSYM_TRY(tsym_dwarf_source_list_units(&dwarf->alt, errors));
	TSYM_TRY(tsym_dwarf_index_build(
		&dwarf->main.file, live_code(dwarf), config->objfile->path, errors, &dwarf->index,
		config->lists_shared_ranges ? &dwarf->shared_ranges : NULL));
	tsym_dwarf_source_done_with(&dwarf->main, 0, UINT64_MAX);
	*ret = TSYM_MOVE(dwarf);
	return NULL;
}

void tsym_dwarf_destroy(struct tsym_dwarf *dwarf)
{
	if (!dwarf)
		return;
	tsym_dwarf_source_deinit(&dwarf->main);
	tsym_dwarf_source_deinit(&dwarf->alt);
	tsym_dwarf_source_deinit(&dwarf->split_files.package);
	tsym_range_store_deinit(&dwarf->code);
	tsym_range_store_deinit(&dwarf->index);
	tsym_range_list_deinit(&dwarf->shared_ranges);
	TSYM_FOR_EACH (unit, &dwarf->early_units)
		free((void *)unit->table.bytes.data);
	TSYM_VECTOR_DEINIT(&dwarf->early_units);
	free(dwarf);
}

struct batch {
	const struct tsym_dwarf *dwarf;
	struct tsym_decoder_config config;
	struct tsym_decoded_unit *units;
	size_t count;
	atomic_size_t next;
};

// A worker keeps its decoder, and the memory in it, from one unit to the next.
static struct tsym_error *run_worker(void *context, size_t worker)
{
	struct batch *batch = context;
	TSYM_SCOPED(tsym_decoder) decoder;
	tsym_decoder_init(&decoder, &batch->config);
	for (size_t i; (i = atomic_fetch_add(&batch->next, 1)) < batch->count;) {
		struct tsym_decoded_unit *unit = &batch->units[i];
		TSYM_TRY(tsym_decoder_run(&decoder, unit));
		const struct tsym_unit_header *header =
			&batch->config.file->units.items[unit->index];
		tsym_dwarf_source_done_with(&batch->dwarf->main, header->start, header->end);
	}
	return NULL;
}

static size_t worker_count(const struct batch *batch)
{
	const struct tsym_dwarf *dwarf = batch->dwarf;
	uint64_t bytes = 0;
	for (size_t i = 0; i < batch->count; i++)
		bytes += tsym_dwarf_unit_size(dwarf, batch->units[i].index);
	size_t most = dwarf->config.pool ? TSYM_MIN(dwarf->config.pool->jobs, batch->count) : 1;
	return TSYM_MIN(most, 1 + bytes / LEAST_BYTES_FOR_A_THREAD);
}

struct tsym_error *tsym_dwarf_decode(struct tsym_dwarf *dwarf, struct tsym_decoded_unit *units,
				     size_t count, unsigned detail, struct tsym_error_tally *errors)
{
	TSYM_TRY(tsym_dwarf_load(dwarf, detail, 0, errors));
	struct batch batch = {
		.dwarf = dwarf,
		.config = tsym_dwarf_decoder_config(dwarf, detail),
		.units = units,
		.count = count,
	};
	return tsym_pool_for(dwarf->config.pool, worker_count(&batch), run_worker, &batch);
}

void tsym_dwarf_unload(struct tsym_dwarf *dwarf)
{
	tsym_dwarf_source_unload(&dwarf->main);
	tsym_dwarf_source_unload(&dwarf->alt);
	tsym_dwarf_source_unload(&dwarf->split_files.package);
	dwarf->split_files.sought_package = false;
}

void tsym_dwarf_release_mapped(const struct tsym_dwarf *dwarf)
{
	tsym_dwarf_source_release_mapped(&dwarf->main);
	tsym_dwarf_source_release_mapped(&dwarf->alt);
}

static struct tsym_error *find_split_file(struct tsym_dwarf *dwarf,
					  const struct tsym_unit_header *header)
{
	TSYM_SCOPED(tsym_split_unit) split = { 0 };
	TSYM_SCOPED(tsym_open_units) open = { 0 };
	struct tsym_unit *unit;
	struct tsym_error *err = tsym_unit_open(&open, &dwarf->main.file, header, &unit);
	if (err)
		return tsym_error_wrap(err, "%s", dwarf->config.objfile->path);
	if (!tsym_unit_is_skeleton(unit))
		return NULL;
	return tsym_split_unit_open(&split, &dwarf->split_files, &open, unit);
}

struct tsym_error *tsym_dwarf_find_split_files(struct tsym_dwarf *dwarf,
					       struct tsym_error_tally *errors)
{
	TSYM_TRY(tsym_dwarf_load(dwarf, 0, 0, errors));
	TSYM_FOR_EACH (header, &dwarf->main.file.units)
		TSYM_TRY(tsym_error_tally_note(errors, find_split_file(dwarf, header)));
	return NULL;
}

uint64_t tsym_dwarf_unit_size(const struct tsym_dwarf *dwarf, uint32_t index)
{
	const struct tsym_unit_header *header = &dwarf->main.file.units.items[index];
	uint64_t size = header->end - header->start;
	bool is_split = header->dwo_id || dwarf->split_files.sought_package;
	return is_split ? TSYM_MAX(size, TYPICAL_SPLIT_UNIT_SIZE) : size;
}
