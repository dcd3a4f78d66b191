// tracesym cache: fills, shows and empties the symbol cache.
#include <errno.h>
#include <time.h>

#include "cli/engine.h"
#include "codec/json.h"
#include "codec/text.h"
#include "objfile/objfile.h"
#include "symbols/module.h"
#include "symbols/tables/cache_dir.h"
#include "write/quantity.h"
#include "write/table.h"

static struct {
	bool json;
} given;

// A context for each file, so that one file's tables are gone before the next is read.
static struct tsym_error *build_slice(const struct tsym_loader_config *config, const char *path,
				      const char *arch)
{
	struct tsym_context_config own = config->context;
	own.files.arch = arch;
	TSYM_AUTO(tsym_context) context = NULL;
	TSYM_TRY(tsym_context_create(&own, &context));
	TSYM_SCOPED(tsym_modules) modules;
	tsym_modules_init(&modules, context->registry);
	struct tsym_module *module;
	TSYM_TRY(tsym_modules_add_file(&modules, path, &module));
	struct tsym_error *err = tsym_module_save_cache(module);
	tsym_registry_report(context->registry, config->reporter);
	return err ? tsym_error_wrap(err, "%s", path) : NULL;
}

static struct tsym_error *build_one(const struct tsym_loader_config *config, const char *path)
{
	TSYM_AUTO(tsym_objfile) file = NULL;
	TSYM_TRY(tsym_objfile_open(path, &file));
	TSYM_FOR_EACH (slice, &file->slices)
		TSYM_TRY(build_slice(config, path, slice->arch));
	return file->slices.count ? NULL : build_slice(config, path, NULL);
}

static struct tsym_error *build(struct tsym_cli *cli, const struct tsym_loader_config *config)
{
	size_t count = cli->operands.count - 1, failures = 0;
	if (count == 0)
		return tsym_error_usage("cache build needs at least one FILE");
	for (size_t i = 0; i < count; i++) {
		tsym_report_progress(&cli->reporter, "caching", i, count);
		struct tsym_error *err = build_one(config, cli->operands.items[i + 1]);
		if (err && count == 1)
			return err;
		failures += err != NULL;
		if (err)
			tsym_cli_print_error(cli, err);
	}
	tsym_report_progress(&cli->reporter, NULL, 0, 0);
	return failures ? tsym_error_input("%zu of %zu files were not cached", failures, count)
			: NULL;
}

struct listing {
	struct tsym_json json; // `out` is NULL unless it is wanted
	struct tsym_table table;
	uint64_t total_size;
};

static const struct tsym_column columns[] = {
	{ "Size", TSYM_COLUMN_NUMBER },	     { "Units", TSYM_COLUMN_NUMBER },
	{ "Last used", TSYM_COLUMN_NUMBER }, { "Build ID", TSYM_COLUMN_TEXT },
	{ "File", TSYM_COLUMN_NAME },
};

// `entry` is closed if the file is damaged.
static void add_row(struct tsym_table *table, const struct tsym_cache_file *file,
		    const struct tsym_cache_entry *entry)
{
	const struct tsym_cache_summary *summary = &entry->summary;
	tsym_put_quantity(&table->cell, (double)file->size, "bytes");
	tsym_table_end_cell(table, TSYM_CELL_PLAIN);
	tsym_put_format(&table->cell, "%u/%u", summary->stored_units, summary->all_units);
	tsym_table_end_cell(table, TSYM_CELL_PLAIN);

	struct tm local;
	char date[sizeof("2000-01-01 00:00")];
	if (localtime_r(&file->last_used.tv_sec, &local) &&
	    strftime(date, sizeof(date), "%F %R", &local))
		tsym_put_text(&table->cell, date);
	tsym_table_end_cell(table, TSYM_CELL_PLAIN);
	tsym_put_text(&table->cell, tsym_build_id_hex(&summary->key.build_id).text);
	tsym_table_end_cell(table, TSYM_CELL_PLAIN);
	tsym_put_span(&table->cell, entry->trailer
					    ? entry->source
					    : TSYM_SPAN("(damaged, or from another version)"));
	tsym_table_end_cell(table, entry->trailer ? TSYM_CELL_PLAIN : TSYM_CELL_DIM);
}

static void add_object(struct tsym_json *json, const struct tsym_cache_file *file,
		       const struct tsym_cache_entry *entry)
{
	const struct tsym_cache_summary *summary = &entry->summary;
	struct tsym_build_id_text id = tsym_build_id_hex(&summary->key.build_id);
	tsym_json_begin_object(json, NULL);
	tsym_json_string(json, "path", file->path);
	tsym_json_uint(json, "size", file->size);
	tsym_json_int(json, "last_used", file->last_used.tv_sec);
	tsym_json_bool(json, "usable", entry->trailer != NULL);
	if (entry->trailer) {
		tsym_json_span(json, "file", entry->source);
		tsym_json_string(json, "build_id", id.text[0] ? id.text : NULL);
		tsym_json_uint(json, "stored_units", summary->stored_units);
		tsym_json_uint(json, "units", summary->all_units);
	}
	tsym_json_end_object(json);
}

static void describe(const struct tsym_cache_file *file, struct listing *listing)
{
	TSYM_SCOPED(tsym_cache_entry) entry = { 0 };
	struct tsym_error *err = tsym_cache_entry_open(file->path, &entry);
	if (err && err->code == TSYM_ERROR_NO_MEMORY) // which says nothing of the entry
		(listing->json.out ?: &listing->table.cell)->failure = ENOMEM;
	tsym_error_destroy(err);
	listing->total_size += file->size;
	if (listing->json.out)
		add_object(&listing->json, file, &entry);
	else
		add_row(&listing->table, file, &entry);
}

static void describe_all(const struct tsym_cache_files *files, struct listing *listing)
{
	TSYM_FOR_EACH (file, files) {
		if (!file->is_unfinished)
			describe(file, listing);
	}
}

static void put_json(struct tsym_buffer *out, const struct tsym_cache_files *files, const char *dir,
		     uint64_t cap)
{
	struct listing listing = { { out } };
	struct tsym_json *json = &listing.json;
	tsym_json_begin_object(json, NULL);
	tsym_json_string(json, "directory", dir);
	tsym_json_begin_array(json, "entries");
	describe_all(files, &listing);
	tsym_json_end_array(json);
	tsym_json_uint(json, "size", listing.total_size);
	tsym_json_uint(json, "max_size", cap);
	tsym_json_end_object(json);
	tsym_json_end_line(json);
}

static struct tsym_error *put_table(struct tsym_output *output,
				    const struct tsym_cache_files *files, const char *dir,
				    uint64_t cap)
{
	struct tsym_buffer *out = &output->buffer;
	struct listing listing = { 0 };
	tsym_table_init(&listing.table, columns, TSYM_COUNT_OF(columns));
	describe_all(files, &listing);
	struct tsym_terminal terminal = { tsym_cli_terminal_width(output),
					  tsym_cli_uses_colour(output) };
	struct tsym_error *err =
		listing.table.cells.count ? tsym_table_write(&listing.table, terminal, out) : NULL;
	tsym_table_deinit(&listing.table);

	tsym_put_quantity(out, (double)listing.total_size, "bytes");
	tsym_put_text(out, " of at most ");
	tsym_put_quantity(out, (double)cap, "bytes");
	tsym_put_text(out, " in ");
	tsym_put_printable(out, tsym_span_of(dir));
	tsym_put_char(out, '\n');
	return err;
}

static struct tsym_error *list(struct tsym_cli *cli, const char *dir, uint64_t cap)
{
	TSYM_SCOPED(tsym_cache_files) files = { 0 };
	TSYM_AUTO(tsym_output) output = NULL;
	TSYM_TRY(tsym_cache_list(dir, &files));
	TSYM_TRY(tsym_cli_open_output(cli, NULL, &output));
	output->holds_only_names = true;
	if (given.json)
		put_json(&output->buffer, &files, dir, cap);
	else
		TSYM_TRY(put_table(output, &files, dir, cap));
	return tsym_cli_commit_output(cli, output);
}

static struct tsym_error *clear(const char *dir)
{
	TSYM_SCOPED(tsym_cache_files) files = { 0 };
	TSYM_TRY(tsym_cache_list(dir, &files));
	TSYM_FOR_EACH (file, &files)
		TSYM_TRY(tsym_cache_file_remove(file));
	return NULL;
}

static struct tsym_error *run(struct tsym_cli *cli)
{
	const char *action = cli->operands.count ? cli->operands.items[0] : "";
	bool builds = strcmp(action, "build") == 0, clears = strcmp(action, "clear") == 0;
	if (!builds && !clears && strcmp(action, "list") != 0)
		return tsym_error_usage("say what to do: build FILE..., list or clear");
	if (!builds && cli->operands.count > 1)
		return tsym_error_usage("cache %s takes no FILE", action);

	struct tsym_loader_config config;
	TSYM_TRY(tsym_cli_config(cli, &config));
	const char *dir = config.context.files.cache_dir;
	if (!dir)
		return tsym_error_usage("the cache is off: set TRACESYM_CACHE_DIR to a directory");
	if (clears)
		return clear(dir);
	uint64_t cap = 0;
	TSYM_TRY(tsym_cache_size_cap(&cap));
	return builds ? build(cli, &config) : list(cli, dir, cap);
}

static const struct tsym_option_group options = {
	"Options",
	(const struct tsym_option[]){
		{ "json", 0, NULL, "list the entries as one JSON object", .flag = &given.json },
		{ 0 },
	},
};

const struct tsym_command tsym_command_cache = {
	.name = "cache",
	.operands = "build FILE... | list | clear",
	.summary = "fill, show or empty the symbol cache",
	.description =
		"The cache keeps the lookup tables of binaries that are costly to load, and\n"
		"fills by itself. `build` stores all of a binary's tables ahead of time.\n"
		"\n"
		"It lives in $TRACESYM_CACHE_DIR, else $XDG_CACHE_HOME/tracesym, else\n"
		"~/.cache/tracesym. The entries that were used longest ago go when the total\n"
		"passes $TRACESYM_CACHE_MAX_SIZE (default: 2G).\n",
	.examples = "tracesym cache build ./server /usr/lib/x86_64-linux-gnu/libc.so.6\n"
		    "tracesym cache list\n"
		    "tracesym cache clear\n",
	.groups = { &options, &tsym_finding_options },
	.unused = { &tsym_shared.maps, &tsym_shared.kallsyms, &tsym_shared.vmlinux,
		    &tsym_shared.jit_map, &tsym_shared.no_cache },
	.run = run,
};
