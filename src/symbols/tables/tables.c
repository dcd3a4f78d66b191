#include "symbols/tables/state.h"

#define CALLS (TSYM_DETAIL_CALLS | TSYM_DETAIL_QUALIFIED_NAMES)

struct tsym_error *tsym_tables_create(const struct tsym_tables_config *config,
				      struct tsym_tables **ret)
{
	struct tsym_tables *tables = calloc(1, sizeof(*tables));
	TSYM_TRY_ALLOC(tables);
	tables->config = *config;
	if (config->debug && tsym_objfile_has_dwarf(config->debug))
		tables->dwarf_file = config->debug;
	else if (config->binary && tsym_objfile_has_dwarf(config->binary))
		tables->dwarf_file = config->binary;
	tables->has_all_symbols = tsym_objfile_has_all_symbols(config->debug) ||
				  tsym_objfile_has_all_symbols(config->binary);
	tables->linker = config->binary ? config->binary->linker : TSYM_LINKER_PLAIN;
	if (!tables->linker && config->debug)
		tables->linker = config->debug->linker;
	*ret = tables;
	return NULL;
}

void tsym_tables_destroy(struct tsym_tables *tables)
{
	if (!tables)
		return;
	tsym_tables_cache_at_end(tables);
	for (size_t i = 0; i < tables->unit_states.count; i++) {
		if (tables->unit_states.items[i].owns_bytes)
			free((void *)tables->units.items[i].bytes.data);
	}
	TSYM_VECTOR_DEINIT(&tables->units);
	TSYM_VECTOR_DEINIT(&tables->unit_states);
	tsym_merged_deinit(&tables->merged);
	tsym_dwarf_destroy(tables->dwarf);
	tsym_intern_deinit(&tables->strings);
	tsym_symbol_table_deinit(&tables->functions);
	tsym_symbol_table_deinit(&tables->variables);
	tsym_cache_entry_deinit(&tables->entry);
	free(tables);
}

static struct tsym_error *start(struct tsym_tables *tables)
{
	if (tables->has_started)
		return NULL;
	TSYM_TRY(tsym_tables_find_alt(tables));
	tables->has_started = true;
	return tsym_tables_open_entry(tables);
}

static bool needs_dwarf(const struct tsym_tables *tables, const struct tsym_name_request *request)
{
	return tables->dwarf_file &&
	       (request->inlines || request->lines || request->dwarf_names ||
		!tables->has_all_symbols ||
		(request->tells_merged && tables->linker == TSYM_LINKER_KEEPS_RANGES));
}

static unsigned detail_for(const struct tsym_name_request *request)
{
	return (request->lines ? TSYM_DETAIL_LINES : 0) |
	       (request->lines && request->columns ? TSYM_DETAIL_COLUMNS : 0) |
	       (request->plain_names ? 0 : TSYM_DETAIL_QUALIFIED_NAMES);
}

// What happens to be loaded must not change an answer.
static struct tsym_tables_view narrowed(const struct tsym_tables *tables,
					const struct tsym_name_request *request,
					struct tsym_tables_view view)
{

	if (!needs_dwarf(tables, request))
		view.unit_index.count = 0;
	return view;
}

static enum tsym_miss miss_of(const struct tsym_tables *tables)
{
	return tables->has_all_symbols ? TSYM_MISS_NO_SYMBOL : TSYM_MISS_STRIPPED;
}

static struct tsym_error *name_from_entry(struct tsym_tables *tables,
					  const struct tsym_name_request *request,
					  struct tsym_names *names, bool *answered)
{
	if (needs_dwarf(tables, request) && !tables->entry.summary.has_unit_index)
		return NULL;
	if (request->count >= TSYM_LARGE_BATCH && !tsym_view_check_strings(&tables->entry_view))
		return NULL;
	struct tsym_tables_view view = narrowed(tables, request, tables->entry_view);
	TSYM_AUTO_FREE struct tsym_unit_list missing = { 0 };
	TSYM_TRY(tsym_view_missing_units(&view, request, detail_for(request), &missing));
	if (missing.count > view.unit_count / 2 && request->count >= TSYM_LARGE_BATCH &&
	    !tsym_checked_file_check_all(&tables->entry.file, tables->config.pool))
		return NULL;
	if (!tsym_tables_map_units(tables, &missing, detail_for(request)))
		return NULL;
	TSYM_TRY(tsym_view_name(&view, request, miss_of(tables), tables->config.pool, names));
	if (request->tells_merged && !tables->entry.file.damaged)
		TSYM_TRY(tsym_tables_name_merged(tables, request, names));
	*answered = !tables->entry.file.damaged;
	if (!*answered) // what was found in a damaged entry is looked for again
		tsym_map_deinit(&tables->merged.group_at);
	return NULL;
}

// A profile asks each module once, and touches little of most. Their sections need not stay in
// memory. Whoever asks again is likely to go on, and keeps them.
static void unload_if_little_used(struct tsym_tables *tables)
{
	if (tables->has_decoded || !tables->dwarf)
		return;
	tables->has_decoded = true;
	size_t decoded = 0;
	TSYM_FOR_EACH (state, &tables->unit_states)
		decoded += state->owns_bytes;
	if (decoded <= 1 || decoded < tables->units.count / 2)
		tsym_dwarf_unload(tables->dwarf);
	else
		tsym_dwarf_release_mapped(tables->dwarf);
}

static struct tsym_error *decode_for(struct tsym_tables *tables,
				     const struct tsym_name_request *request)
{
	tables->detail |= detail_for(request);
	TSYM_TRY(tsym_tables_load(tables, needs_dwarf(tables, request), request));
	struct tsym_tables_view view = narrowed(tables, request, tsym_tables_decoded_view(tables));
	TSYM_AUTO_FREE struct tsym_unit_list missing = { 0 };
	TSYM_TRY(tsym_view_missing_units(&view, request, detail_for(request), &missing));
	return tsym_tables_decode(tables, &missing, TSYM_WARN_AND_KEEP);
}

static struct tsym_error *name_from_files(struct tsym_tables *tables,
					  const struct tsym_name_request *request,
					  struct tsym_names *names)
{
	tsym_tables_leave_entry(tables);
	TSYM_TRY(decode_for(tables, request));

	// Telling aliases from merged functions may need the sections, so it comes before they go.
	if (request->tells_merged)
		TSYM_TRY(tsym_tables_examine_shared(tables, request));
	tsym_tables_cache_after_batch(tables);
	unload_if_little_used(tables);

	struct tsym_tables_view view = narrowed(tables, request, tsym_tables_decoded_view(tables));
	TSYM_TRY(tsym_view_name(&view, request, miss_of(tables), tables->config.pool, names));
	return request->tells_merged ? tsym_tables_name_merged(tables, request, names) : NULL;
}

static struct tsym_error *decode_calls(struct tsym_tables *tables,
				       const struct tsym_unit_list *list)
{
	tsym_tables_leave_entry(tables);
	TSYM_TRY(tsym_tables_load(tables, tables->dwarf_file != NULL, NULL));
	unsigned usual = tables->detail;
	tables->detail |= CALLS;
	struct tsym_error *err = tsym_tables_decode(tables, list, TSYM_WARN_AND_KEEP);
	tables->detail = usual;
	return err;
}

struct tsym_error *tsym_tables_with_calls(struct tsym_tables *tables, uint32_t first,
					  uint32_t count, struct tsym_tables_view *ret)
{
	TSYM_AUTO_FREE struct tsym_unit_list missing = { 0 };
	if (!tables->answers_from_entry || !tables->entry.summary.has_unit_index)
		TSYM_TRY(decode_calls(tables, &missing));
	for (uint32_t i = first; i < tables->units.count && i - first < count; i++) {
		if (!tsym_unit_table_has(&tables->units.items[i], CALLS))
			TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&missing, i));
	}
	if (missing.count &&
	    !(tables->answers_from_entry && tsym_tables_map_units(tables, &missing, CALLS)))
		TSYM_TRY(decode_calls(tables, &missing));
	*ret = tables->answers_from_entry ? tables->entry_view : tsym_tables_decoded_view(tables);
	return NULL;
}

struct tsym_error *tsym_tables_find_callees(struct tsym_tables *tables,
					    const struct tsym_call_request *request,
					    struct tsym_callees *callees)
{
	TSYM_TRY(start(tables));
	return tables->dwarf_file ? tsym_tables_list_callees(tables, request, callees) : NULL;
}

struct tsym_error *tsym_tables_preload(struct tsym_tables *tables,
				       const struct tsym_name_request *request)
{
	TSYM_TRY(start(tables));
	if (!tables->answers_from_entry)
		TSYM_TRY(decode_for(tables, request));
	if (tables->dwarf)
		tsym_dwarf_release_mapped(tables->dwarf);
	return NULL;
}

struct tsym_error *tsym_tables_name(struct tsym_tables *tables,
				    const struct tsym_name_request *request,
				    struct tsym_names *names)
{
	TSYM_TRY(start(tables));

	bool answered = false;
	if (tables->answers_from_entry)
		TSYM_TRY(name_from_entry(tables, request, names, &answered));
	if (!answered)
		TSYM_TRY(name_from_files(tables, request, names));
	return request->data ? tsym_tables_name_variables(tables, names) : NULL;
}

struct tsym_error *tsym_tables_open_all(struct tsym_tables *tables)
{
	TSYM_TRY(start(tables));
	if (!tables->dwarf_file || !tables->dwarf_file->dwarf[TSYM_DEBUG_ADDR])
		return NULL; // split units keep their addresses there
	tsym_tables_leave_entry(tables);
	TSYM_TRY(tsym_tables_load(tables, true, NULL));
	return tsym_tables_find_split_files(tables);
}

struct tsym_error *tsym_tables_save(struct tsym_tables *tables)
{
	TSYM_TRY(start(tables));
	tsym_tables_leave_entry(tables);
	tables->detail = TSYM_DETAIL_ALL;
	TSYM_TRY(tsym_tables_load(tables, tables->dwarf_file != NULL, NULL));

	TSYM_AUTO_FREE struct tsym_unit_list remaining = { 0 };
	TSYM_TRY(tsym_tables_list_remaining(tables, &remaining));
	TSYM_TRY(tsym_tables_decode(tables, &remaining, TSYM_WARN_AND_KEEP));
	struct tsym_name_request everything = { .addresses = tables->functions.ranges.starts.items,
						.count = tables->functions.ranges.starts.count };
	TSYM_TRY(tsym_tables_examine_shared(tables, &everything));
	if (!tables->may_cache)
		return tsym_error_input(
			"not cached, since its debug data is damaged or incomplete");
	return tsym_tables_write_entry(tables);
}
