// Builds the tables from the files, and warns of what is damaged or missing in them.
#include "symbols/tables/state.h"

// A pipe may ask for one damaged unit after another.
#define MOST_REPORTS 5

static void report(struct tsym_tables *tables, const struct tsym_error_tally *errors)
{
	if (errors->count == 0 || tables->reports++ >= MOST_REPORTS)
		return;
	bool is_missing = errors->first->code == TSYM_ERROR_MISSING;
	TSYM_SCOPED(tsym_buffer) more = { 0 };
	if (errors->count > 1)
		tsym_put_format(&more, " (and %zu more like it)", errors->count - 1);
	tsym_report(tables->config.reporter, is_missing ? TSYM_WARNING : TSYM_DAMAGE,
		    "%s%.*s; some names, lines or inlined calls are left out%s",
		    errors->first->message, TSYM_SPAN_ARGS(tsym_buffer_span(&more)),
		    tables->reports == MOST_REPORTS ? " (no more is said of this file)" : "");
}

// A run that answered from the cache would not repeat the warning.
static void report_and_stop_caching(struct tsym_tables *tables,
				    const struct tsym_error_tally *errors)
{
	report(tables, errors);
	tables->may_cache &= errors->count == 0;
}

static struct tsym_error *find_file(struct tsym_tables *tables, struct tsym_file_key key,
				    const struct tsym_objfile **ret)
{
	const struct tsym_tables_config *config = &tables->config;
	*ret = NULL;
	return config->find_file ? config->find_file(config->context, &key, tables->dwarf_file, ret)
				 : NULL;
}

struct tsym_error *tsym_tables_find_alt(struct tsym_tables *tables)
{
	const struct tsym_objfile *file = tables->dwarf_file;
	if (!file || !file->alt_link)
		return NULL;
	struct tsym_file_key key = { TSYM_FILE_DEBUG, file->alt_link, file->alt_build_id };
	return find_file(tables, key, &tables->alt);
}

static struct tsym_error *find_split_file(void *context, const char *path,
					  const struct tsym_objfile **ret)
{
	struct tsym_tables *tables = context;
	struct tsym_file_key key = { TSYM_FILE_SPLIT, path ? path : TSYM_PACKAGE_NAME,
				     tables->dwarf_file->build_id };
	return find_file(tables, key, ret);
}

static struct tsym_error *note_cut_short(const struct tsym_objfile *file,
					 struct tsym_error_tally *errors)
{
	if (!file || !file->cut_short)
		return NULL;
	return tsym_error_tally_note(errors,
				     tsym_error_input("%s: the file is cut short", file->path));
}

static struct tsym_error *load_functions(struct tsym_tables *tables,
					 const struct tsym_name_request *request,
					 struct tsym_error_tally *errors)
{
	const struct tsym_tables_config *config = &tables->config;
	TSYM_TRY(note_cut_short(config->binary, errors));
	TSYM_TRY(note_cut_short(config->debug, errors));
	return tsym_symbol_table_build(&tables->functions, TSYM_CODE_SYMBOLS, config->binary,
				       config->debug, errors);
}

static void keep_unit(struct tsym_tables *tables, struct tsym_decoded_unit *unit)
{
	struct tsym_unit_state *state = &tables->unit_states.items[unit->index];
	if (state->owns_bytes)
		free((void *)tables->units.items[unit->index].bytes.data);
	tables->units.items[unit->index] = unit->table;
	unit->table.bytes.data = NULL;
	state->owns_bytes = true;
	state->had_errors = unit->errors.count != 0;
	tables->has_unsaved_tables |= !state->had_errors;
}

// Takes the results in the order of the units, so that the first warning is always the same one.
static void take_results(struct tsym_tables *tables, struct tsym_decoded_unit *units, size_t count,
			 enum tsym_on_errors on_errors)
{
	TSYM_SCOPED(tsym_error_tally) errors = { 0 };
	for (size_t i = 0; i < count; i++) {
		struct tsym_decoded_unit *unit = &units[i];
		bool was_reported = tables->unit_states.items[unit->index].had_errors;
		tables->work += unit->bytes_read * TSYM_DECODING_WORK;
		if (unit->table.bytes.size &&
		    (!unit->errors.count || on_errors == TSYM_WARN_AND_KEEP))
			keep_unit(tables, unit);
		if (!was_reported && on_errors == TSYM_WARN_AND_KEEP)
			tsym_error_destroy(
				tsym_error_tally_note(&errors, TSYM_MOVE(unit->errors.first)));
		tsym_error_tally_deinit(&unit->errors);
		free((void *)unit->table.bytes.data);
	}
	report(tables, &errors);
}

static struct tsym_error *missing_alt_error(const struct tsym_objfile *file)
{
	struct tsym_error *err =
		tsym_error_input("%s: its dwz file %s, with build ID %s, was not found", file->path,
				 file->alt_link, tsym_build_id_hex(&file->alt_build_id).text);
	if (err->code == TSYM_ERROR_INPUT)
		err->code = TSYM_ERROR_MISSING;
	return err;
}

// Units with errors are decoded again once the symbols are there, so warnings keep their order.
static struct tsym_error *decode_beside_symbols(struct tsym_tables *tables,
						const struct tsym_name_request *request)
{
	struct tsym_tables_view view = { .unit_index = tsym_range_store_map(&tables->dwarf->index),
					 .units = tables->units.items,
					 .unit_count = tables->units.count };
	TSYM_AUTO_FREE struct tsym_unit_list missing = { 0 };
	TSYM_TRY(tsym_view_missing_units(&view, request, tables->detail, &missing));
	return tsym_tables_decode(tables, &missing, TSYM_DROP_QUIETLY);
}

static struct tsym_error *load_dwarf(struct tsym_tables *tables,
				     const struct tsym_name_request *request,
				     struct tsym_error_tally *errors)
{
	if (tables->dwarf_file->alt_link && !tables->alt)
		TSYM_TRY(tsym_error_tally_note(errors, missing_alt_error(tables->dwarf_file)));
	TSYM_TRY(note_cut_short(tables->alt, errors));

	struct tsym_dwarf_config config = { tables->dwarf_file,
					    tables->alt,
					    find_split_file,
					    tables,
					    tables->config.pool,
					    &tables->strings,
					    tables->linker == TSYM_LINKER_KEEPS_RANGES,
					    request ? request->addresses : NULL,
					    request ? request->count : 0 };
	TSYM_AUTO(tsym_dwarf) dwarf = NULL;
	TSYM_TRY(tsym_dwarf_open(&config, tables->detail, errors, &dwarf));
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&tables->units, dwarf->main.file.units.count) &&
		       TSYM_VECTOR_RESIZE(&tables->unit_states, dwarf->main.file.units.count));
	TSYM_FOR_EACH (unit, &dwarf->index.values) {
		if (*unit != TSYM_NO_ID)
			tables->unit_states.items[*unit].has_code = true;
	}
	take_results(tables, dwarf->early_units.items, dwarf->early_units.count, TSYM_DROP_QUIETLY);
	TSYM_VECTOR_DEINIT(&dwarf->early_units);
	tables->dwarf = TSYM_MOVE(dwarf);
	return request && errors->count == 0 ? decode_beside_symbols(tables, request) : NULL;
}

struct loading {
	struct tsym_tables *tables;
	const struct tsym_name_request *request;
	struct tsym_error *(*steps[2])(struct tsym_tables *tables,
				       const struct tsym_name_request *request,
				       struct tsym_error_tally *errors);
	struct tsym_error_tally tallies[2];
};

static struct tsym_error *run_step(void *context, size_t index)
{
	struct loading *loading = context;
	return loading->steps[index](loading->tables, loading->request, &loading->tallies[index]);
}

static uint64_t inflated_bytes(const struct tsym_dwarf *dwarf)
{
	return dwarf ? dwarf->main.inflated_bytes + dwarf->alt.inflated_bytes : 0;
}

static uint64_t loaded_bytes(const struct tsym_tables *tables)
{
	return inflated_bytes(tables->dwarf) + tables->functions.bytes_read * TSYM_DECODING_WORK;
}

struct tsym_error *tsym_tables_load(struct tsym_tables *tables, bool with_dwarf,
				    const struct tsym_name_request *request)
{
	struct loading loading = { tables, request };
	size_t count = 0;
	if (with_dwarf && !tables->dwarf)
		loading.steps[count++] = load_dwarf;
	if (!tables->functions.is_built)
		loading.steps[count++] = load_functions;
	if (count == 0)
		return NULL;

	uint64_t before = loaded_bytes(tables);
	struct tsym_error *err = tsym_pool_for(tables->config.pool, count, run_step, &loading);
	for (size_t i = 0; i < count; i++) {
		report_and_stop_caching(tables, &loading.tallies[i]);
		tsym_error_tally_deinit(&loading.tallies[i]);
	}
	if (!err && tables->dwarf)
		tsym_tables_mark_shared_ranges(tables);
	tables->work += loaded_bytes(tables) - before;
	bool entry_has_these = tables->earlier_work && tables->entry.summary.has_unit_index;
	tables->has_unsaved_tables |= !entry_has_these;
	return err;
}

struct tsym_error *tsym_tables_decode(struct tsym_tables *tables, const struct tsym_unit_list *list,
				      enum tsym_on_errors on_errors)
{
	if (list->count == 0)
		return NULL;
	TSYM_AUTO_FREE struct tsym_decoded_unit *units = calloc(list->count, sizeof(*units));
	TSYM_TRY_ALLOC(units);
	for (size_t i = 0; i < list->count; i++)
		units[i].index = list->items[i];

	uint64_t before = inflated_bytes(tables->dwarf);
	TSYM_SCOPED(tsym_error_tally) errors = { 0 };
	struct tsym_error *err =
		tsym_dwarf_decode(tables->dwarf, units, list->count, tables->detail, &errors);
	tables->work += inflated_bytes(tables->dwarf) - before;
	report_and_stop_caching(tables, &errors);
	take_results(tables, units, list->count, on_errors);
	return err;
}

struct tsym_error *tsym_tables_list_remaining(const struct tsym_tables *tables,
					      struct tsym_unit_list *list)
{
	for (uint32_t i = 0; tables->dwarf && i < tables->units.count; i++) {
		if (tables->unit_states.items[i].has_code &&
		    !tsym_unit_table_has(&tables->units.items[i], tables->detail))
			TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(list, i));
	}
	return NULL;
}

struct tsym_tables_view tsym_tables_decoded_view(const struct tsym_tables *tables)
{
	struct tsym_tables_view view = {
		.functions = tsym_symbol_view_of(&tables->functions),
		.strings = { tables->strings.keys.count, tables->strings.keys.items },
	};
	if (tables->dwarf) {
		view.unit_index = tsym_range_store_map(&tables->dwarf->index);
		view.units = tables->units.items;
		view.unit_count = tables->units.count;
	}
	return view;
}

struct tsym_error *tsym_tables_find_split_files(struct tsym_tables *tables)
{
	TSYM_SCOPED(tsym_error_tally) errors = { 0 };
	TSYM_TRY(tsym_dwarf_find_split_files(tables->dwarf, &errors));
	report(tables, &errors);
	tsym_dwarf_unload(tables->dwarf);
	return NULL;
}
