#include "dwarf/decoder.h"

void tsym_decoder_init(struct tsym_decoder *decoder, const struct tsym_decoder_config *config)
{
	*decoder = (struct tsym_decoder){ *config };
	tsym_scopes_init(&decoder->scopes, &decoder->open, &decoder->strings,
			 config->detail & TSYM_DETAIL_QUALIFIED_NAMES, config->code);
}

// Without its split file, a skeleton still has lines, and may have inlined calls of its own.
static struct tsym_error *read_scopes(struct tsym_decoder *decoder, struct tsym_unit *unit,
				      struct tsym_split_unit *split,
				      struct tsym_decoded_unit *result)
{
	const struct tsym_decoder_config *config = &decoder->config;
	if (tsym_unit_is_skeleton(unit))
		TSYM_TRY(tsym_error_tally_note(
			&result->errors,
			tsym_split_unit_open(split, config->split_files, &decoder->open, unit)));
	unit = split->unit ? split->unit : unit;
	result->bytes_read += unit->header.end - unit->header.start;
	struct tsym_error *err = tsym_scopes_read(&decoder->scopes, unit);
	if (!err && config->detail & TSYM_DETAIL_CALLS)
		err = tsym_calls_read(&decoder->calls, &decoder->scopes, unit);
	return tsym_error_tally_note_in(&result->errors, split->unit ? split->path : config->path,
					err);
}

static struct tsym_error *read_lines(struct tsym_decoder *decoder, const struct tsym_unit *unit)
{
	TSYM_TRY(tsym_line_header_read(&decoder->line_header, unit));
	return tsym_line_table_read(&decoder->lines, &decoder->line_header, &decoder->config.code,
				    decoder->config.detail & TSYM_DETAIL_COLUMNS);
}

// Turns file numbers into local string IDs.
static struct tsym_error *find_paths(struct tsym_decoder *decoder)
{
	struct tsym_line_header *header = &decoder->line_header;
	TSYM_FOR_EACH (scope, &decoder->scopes.list)
		TSYM_TRY(tsym_line_header_path(header, scope->call.file, &decoder->strings,
					       &scope->call.file));
	uint32_t file = TSYM_NO_ID, path = TSYM_NO_ID;
	TSYM_FOR_EACH (place, &decoder->lines.rows.places) {
		if (place->file != file)
			TSYM_TRY(tsym_line_header_path(header, place->file, &decoder->strings,
						       &path));
		file = place->file;
		place->file = path;
	}
	return NULL;
}

static void make_shared(const struct tsym_decoder *decoder, uint32_t *id)
{
	if (*id != TSYM_NO_ID)
		*id = decoder->shared_ids.items[*id];
}

static struct tsym_error *share_strings(struct tsym_decoder *decoder)
{
	size_t count = decoder->strings.texts.count;
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&decoder->shared_ids, count));
	bool added = true;
	pthread_mutex_lock(decoder->config.strings_lock);
	for (size_t i = 0; i < count && added; i++)
		added = tsym_intern_add(decoder->config.strings, decoder->strings.texts.items[i],
					&decoder->shared_ids.items[i]);
	pthread_mutex_unlock(decoder->config.strings_lock);
	TSYM_TRY_ALLOC(added);

	TSYM_FOR_EACH (scope, &decoder->scopes.list) {
		make_shared(decoder, &scope->name);
		make_shared(decoder, &scope->qualified_name);
		make_shared(decoder, &scope->call.file);
	}
	TSYM_FOR_EACH (definition, &decoder->calls.definitions) {
		make_shared(decoder, &definition->name);
		make_shared(decoder, &definition->qualified_name);
	}
	TSYM_FOR_EACH (site, &decoder->calls.sites) {
		make_shared(decoder, &site->name);
		make_shared(decoder, &site->qualified_name);
	}
	TSYM_FOR_EACH (place, &decoder->lines.rows.places)
		make_shared(decoder, &place->file);
	return NULL;
}

static struct tsym_error *decode(struct tsym_decoder *decoder, struct tsym_split_unit *split,
				 struct tsym_decoded_unit *result)
{
	const struct tsym_decoder_config *config = &decoder->config;
	const struct tsym_unit_header *header = &config->file->units.items[result->index];
	struct tsym_unit *unit = NULL;
	TSYM_TRY(tsym_error_tally_note_in(
		&result->errors, config->path,
		tsym_unit_open(&decoder->open, config->file, header, &unit)));
	if (unit)
		TSYM_TRY(read_scopes(decoder, unit, split, result));
	if (unit && (config->detail & TSYM_DETAIL_LINES))
		TSYM_TRY(tsym_error_tally_note_in(&result->errors, config->path,
						  read_lines(decoder, unit)));
	TSYM_TRY(find_paths(decoder));
	TSYM_TRY(share_strings(decoder));

	struct tsym_unit_table parts = {
		.detail = config->detail,
		.scopes = decoder->scopes.list.items,
		.scope_count = decoder->scopes.list.count,
		.maker = decoder->calls.maker,
		.definitions = decoder->calls.definitions.items,
		.definition_count = decoder->calls.definitions.count,
		.calls = decoder->calls.sites.items,
		.call_count = decoder->calls.sites.count,
		.innermost_scopes = tsym_range_store_map(&decoder->scopes.innermost),
		.row_starts = decoder->lines.rows.starts.items,
		.rows = decoder->lines.rows.places.items,
		.row_count = decoder->lines.rows.starts.count,
	};
	return tsym_unit_table_pack(&parts, &result->table);
}

struct tsym_error *tsym_decoder_run(struct tsym_decoder *decoder, struct tsym_decoded_unit *unit)
{
	tsym_unit_strings_clear(&decoder->strings);
	tsym_scopes_clear(&decoder->scopes);
	tsym_calls_clear(&decoder->calls);
	tsym_line_header_clear(&decoder->line_header);
	tsym_line_table_clear(&decoder->lines);

	TSYM_SCOPED(tsym_split_unit) split = { 0 };
	struct tsym_error *err = decode(decoder, &split, unit);
	if (split.path)
		tsym_open_units_clear(&decoder->open);
	else
		tsym_open_units_trim(&decoder->open);
	return err;
}

void tsym_decoder_deinit(struct tsym_decoder *decoder)
{
	tsym_open_units_deinit(&decoder->open);
	tsym_unit_strings_deinit(&decoder->strings);
	tsym_scopes_deinit(&decoder->scopes);
	tsym_calls_deinit(&decoder->calls);
	tsym_line_header_deinit(&decoder->line_header);
	tsym_line_table_deinit(&decoder->lines);
	TSYM_VECTOR_DEINIT(&decoder->shared_ids);
}
