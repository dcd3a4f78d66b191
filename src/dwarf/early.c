// A unit that refers to a later one has an error here, and so is decoded again in the usual way.
#include "dwarf/early.h"

#include "codec/inflate.h"
#include "dwarf/index.h"

#define LEAST_PACKED_SIZE ((size_t)4 << 20)

struct early {
	struct tsym_dwarf *dwarf;
	struct tsym_decoder_config config;
	struct tsym_contents info;

	pthread_mutex_t preparation_lock; // guards the next four, which then stay as they are
	bool is_prepared, has_damage;
	tsym_unit_offsets offsets;
	struct tsym_decoded_unit *units; // one for each offset
	atomic_size_t next;

	pthread_mutex_t lock; // guards the rest
	pthread_cond_t has_changed;
	struct tsym_span so_far;
	bool has_ended;
	size_t readers; // of `so_far`
};

static void early_deinit(struct early *early)
{
	for (size_t i = 0; early->units && i < early->offsets.count; i++) {
		tsym_error_tally_deinit(&early->units[i].errors);
		free((void *)early->units[i].table.bytes.data);
	}
	free(early->units);
	TSYM_VECTOR_DEINIT(&early->offsets);
	tsym_contents_deinit(&early->info);
}

static void has_grown(void *context, struct tsym_span so_far)
{
	struct early *early = context;
	pthread_mutex_lock(&early->lock);
	early->so_far = so_far;
	early->has_ended = so_far.size == 0;
	pthread_cond_broadcast(&early->has_changed);
	while (early->has_ended && early->readers)
		pthread_cond_wait(&early->has_changed, &early->lock);
	pthread_mutex_unlock(&early->lock);
}

static void inflate_info(struct early *early)
{
	const struct tsym_objfile *file = early->dwarf->config.objfile;
	tsym_error_destroy(tsym_section_unpack(file, file->dwarf[TSYM_DEBUG_INFO],
					       &(struct tsym_inflation_watcher){ has_grown, early },
					       &early->info));
	pthread_mutex_lock(&early->lock);
	early->has_ended = true;
	pthread_cond_broadcast(&early->has_changed);
	pthread_mutex_unlock(&early->lock);
}

// Waits until there are more than `known` bytes, and returns them. Empty if there never will be.
// Either way the caller has become a reader.
static struct tsym_span begin_reading(struct early *early, size_t known)
{
	pthread_mutex_lock(&early->lock);
	while (early->so_far.size <= known && !early->has_ended)
		pthread_cond_wait(&early->has_changed, &early->lock);
	struct tsym_span bytes =
		early->so_far.size > known ? early->so_far : (struct tsym_span){ 0 };
	early->readers++;
	pthread_mutex_unlock(&early->lock);
	return bytes;
}

static void end_reading(struct early *early)
{
	pthread_mutex_lock(&early->lock);
	if (--early->readers == 0 && early->has_ended)
		pthread_cond_broadcast(&early->has_changed);
	pthread_mutex_unlock(&early->lock);
}

static struct tsym_error *prepare(struct early *early)
{
	struct tsym_dwarf *dwarf = early->dwarf;
	TSYM_SCOPED(tsym_error_tally) errors = { 0 };
	early->is_prepared = early->has_damage = true;
	TSYM_TRY(tsym_dwarf_load(dwarf, early->config.detail, 1u << TSYM_DEBUG_INFO, &errors));
	TSYM_TRY(tsym_dwarf_source_list_units(&dwarf->alt, &errors));
	TSYM_TRY(tsym_error_tally_note(
		&errors, tsym_dwarf_guess_units(&dwarf->main.file, early->config.code,
						dwarf->config.addresses,
						dwarf->config.address_count, &early->offsets)));
	TSYM_TRY_ALLOC(early->units = calloc(early->offsets.count + 1, sizeof(*early->units)));
	early->has_damage = errors.count > 0;
	return NULL;
}

// A thread's own view of the file, which grows.
struct worker {
	struct tsym_dwarf_file file;
	uint64_t listed; // the end of the last unit in it
	struct tsym_decoder decoder;
};

static void worker_deinit(struct worker *worker)
{
	tsym_decoder_deinit(&worker->decoder);
	tsym_dwarf_file_deinit(&worker->file);
}

// Lists the units as far as the one at `offset`. Returns false if that is not whole yet.
static bool list_through(struct worker *worker, uint64_t offset)
{
	while (worker->listed <= offset) {
		if (worker->file.units.count ==
		    worker->file.units.capacity) // headers are about to move
			tsym_open_units_clear(&worker->decoder.open);
		uint64_t next = worker->listed;
		TSYM_AUTO(tsym_error) err = tsym_dwarf_file_add_unit(&worker->file, &next);
		if (err)
			return false;
		worker->listed = next;
	}
	return true;
}

static struct tsym_error *decode_when_whole(struct early *early, struct worker *worker,
					    size_t index)
{
	uint64_t offset = early->offsets.items[index];
	struct tsym_span *info = &worker->file.sections[TSYM_DEBUG_INFO];
	for (size_t known = offset;; known = info->size) {
		*info = begin_reading(early, known);
		if (info->size == 0 || list_through(worker, offset))
			break;
		end_reading(early);
	}
	const struct tsym_unit_header *header =
		info->size ? tsym_dwarf_file_unit_at(&worker->file, offset) : NULL;
	struct tsym_error *err = NULL;
	if (header && header->start == offset) {
		early->units[index].index = (uint32_t)(header - worker->file.units.items);
		err = tsym_decoder_run(&worker->decoder, &early->units[index]);
	}
	end_reading(early);
	return err;
}

static struct tsym_error *run_part(void *context, size_t part)
{
	struct early *early = context;
	if (part == 0) {
		inflate_info(early);
		return NULL;
	}
	pthread_mutex_lock(&early->preparation_lock);
	struct tsym_error *err = early->is_prepared ? NULL : prepare(early);
	pthread_mutex_unlock(&early->preparation_lock);
	if (err || early->has_damage)
		return err;

	TSYM_SCOPED(worker) worker = { early->dwarf->main.file };
	struct tsym_decoder_config config = early->config;
	config.file = &worker.file;
	tsym_decoder_init(&worker.decoder, &config);
	for (size_t i; (i = early->next++) < early->offsets.count;)
		TSYM_TRY(decode_when_whole(early, &worker, i));
	return NULL;
}

static struct tsym_error *keep_results(struct early *early)
{
	struct tsym_dwarf *dwarf = early->dwarf;
	dwarf->alt.file.units.count = 0; // the usual way lists them
	if (early->has_damage || !early->info.bytes.size) {
		tsym_dwarf_unload(dwarf);
		return NULL;
	}
	tsym_dwarf_source_take_info(&dwarf->main, &early->info);
	for (size_t i = 0; i < early->offsets.count; i++) {
		struct tsym_decoded_unit *unit = &early->units[i];
		if (!unit->table.bytes.size || unit->errors.count)
			continue;
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&dwarf->early_units, *unit));
		unit->table.bytes.data = NULL;
	}
	return NULL;
}

struct tsym_error *tsym_dwarf_decode_early(struct tsym_dwarf *dwarf, unsigned detail)
{
	const struct tsym_dwarf_config *config = &dwarf->config;
	const struct tsym_section *info = config->objfile->dwarf[TSYM_DEBUG_INFO];
	if (!config->address_count || !config->pool || config->pool->jobs == 1 || !info ||
	    !info->is_packed || info->size < LEAST_PACKED_SIZE ||
	    !config->objfile->dwarf[TSYM_DEBUG_ARANGES])
		return NULL;
	TSYM_SCOPED(early)
	early = { dwarf, tsym_dwarf_decoder_config(dwarf, detail),
		  .preparation_lock = PTHREAD_MUTEX_INITIALIZER, .lock = PTHREAD_MUTEX_INITIALIZER,
		  .has_changed = PTHREAD_COND_INITIALIZER };
	TSYM_TRY(tsym_pool_for(config->pool, config->pool->jobs + 1, run_part, &early));
	return keep_results(&early);
}
