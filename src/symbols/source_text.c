#include "symbols/source_text.h"

#include <errno.h>

#include "dwarf/checksum.h"
#include "symbols/binary/index.h"
#include "symbols/internal.h"

#define LARGEST_SOURCE ((size_t)64 << 20)

struct attempt {
	struct tsym_source_reader *reader;
	const struct tsym_source_request *request;
	const struct tsym_objfile *described; // the file with the module's DWARF, or NULL
	char *binary;
	TSYM_VECTOR(const char *) folders;
	struct tsym_error *problem; // of the first file that was there
};

static void attempt_deinit(struct attempt *attempt)
{
	free(attempt->binary);
	TSYM_VECTOR_DEINIT(&attempt->folders);
	tsym_error_destroy(attempt->problem);
}

// Whether the file at the traced path is this build. For an input that has names already there may
// be nothing to compare, and then its time has to tell.
static struct tsym_error *is_still_in_place(const struct attempt *attempt, bool *ret)
{
	struct tsym_module *module = attempt->request->module;
	const struct tsym_build_id *wanted =
		attempt->described ? &attempt->described->build_id : &module->spec.build_id;
	*ret = false;
	if (module->spec.kind != TSYM_MODULE_FILE || (attempt->described && !wanted->size))
		return NULL;
	struct tsym_objfile *file;
	struct tsym_error *err =
		tsym_finder_open(&module->registry->finder, module->spec.path, &file);
	if (err && err->code == TSYM_ERROR_NO_MEMORY)
		return err;
	*ret = !err && (!wanted->size || tsym_build_id_matches(wanted, &file->build_id));
	tsym_error_destroy(err);
	return NULL;
}

// The names may have come from a copy in a snapshot or a cache, which says less of the build.
static struct tsym_error *find_build(struct attempt *attempt)
{
	const struct tsym_module *module = attempt->request->module;
	const struct tsym_objfile *used = module->binary ?: attempt->described;
	bool is_in_place;
	TSYM_TRY(is_still_in_place(attempt, &is_in_place));
	if (tsym_config_of(module)->store)
		used = NULL;
	if (is_in_place && (!used || tsym_stamp_of(module->spec.path).written <=
					     tsym_file_time(&used->file.status)))
		return tsym_real_path(module->spec.path, &attempt->binary);
	return used ? tsym_real_path(used->path, &attempt->binary) : NULL;
}

static struct tsym_error *list_folders(struct attempt *attempt)
{
	const struct tsym_source_config *config = attempt->reader->config;
	for (size_t i = 0; i < config->dir_count; i++)
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&attempt->folders, config->dirs[i]));
	for (size_t i = 0; i < config->map_count; i++)
		TSYM_TRY_ALLOC(
			TSYM_VECTOR_PUSH(&attempt->folders, strchr(config->maps[i], '=') + 1));
	return NULL;
}

static struct tsym_error *find_checksum(struct attempt *attempt, const uint8_t **ret)
{
	struct tsym_source_reader *reader = attempt->reader;
	const struct tsym_source_request *request = attempt->request;
	if (!tsym_objfile_has_dwarf(attempt->described))
		return NULL;
	if (reader->described != attempt->described) {
		tsym_source_reader_deinit(reader);
		TSYM_SCOPED(tsym_error_tally) errors = { 0 }; // naming has warned of it
		struct tsym_dwarf_config config = { attempt->described,
						    .pool = tsym_config_of(request->module)->pool };
		TSYM_TRY(tsym_dwarf_open(&config, TSYM_DETAIL_LINES, &errors, &reader->dwarf));
		reader->described = attempt->described;
	}
	uint64_t address;
	if (!tsym_module_linked_address(request->module, request->module->spec.address_kind,
					request->address, &address))
		address = TSYM_NO_ADDRESS;
	return tsym_dwarf_file_checksum(reader->dwarf, address, request->path, ret);
}

static enum tsym_remedy remedy_for(enum tsym_ground ground)
{
	if (ground == TSYM_LACKS_IDENTITY)
		return TSYM_REMEDY_NAME_SOURCE_FOLDER;
	if (ground == TSYM_LACKS_DATE || ground == TSYM_AGAINST_DATE)
		return TSYM_REMEDY_VOUCH_FOR_SOURCE;
	return ground == TSYM_AGAINST_ID ? TSYM_REMEDY_SUPPLY_SOURCE : TSYM_REMEDY_NONE;
}

static struct tsym_error *examine(struct attempt *attempt, const struct tsym_place *place,
				  struct tsym_buffer *text)
{
	const struct tsym_source_request *request = attempt->request;
	TSYM_AUTO_FREE char *real_path = NULL;
	TSYM_TRY(tsym_real_path(place->path, &real_path));
	// Files in /proc have no size, and reading some of them has effects.
	if (!real_path || tsym_stamp_of(real_path).size == 0)
		return tsym_error_system(ENOENT, "%s", place->path);

	struct tsym_source_facts facts = { .real_path = real_path,
					   .last_line = request->last_line,
					   .binary = attempt->binary,
					   .sysroot = tsym_config_of(request->module)->sysroot,
					   .folders = attempt->folders.items,
					   .folder_count = attempt->folders.count };
	TSYM_TRY(find_checksum(attempt, &facts.md5));
	text->size = 0;
	TSYM_TRY(tsym_file_read(real_path, LARGEST_SOURCE, text));
	facts.text = tsym_buffer_span(text);
	struct tsym_claim claim = {
		.role = TSYM_FILE_SOURCE,
		.spec = &request->module->spec,
		.path = place->origin == TSYM_ORIGIN_BUILD_ID ? request->path : place->path,
		.origin = place->origin,
		.has_word = attempt->reader->config->are_unchanged,
		.source = &facts,
	};
	struct tsym_verdict verdict = tsym_judge(&claim);
	if (!verdict.objection || verdict.objection->code == TSYM_ERROR_NO_MEMORY)
		return verdict.objection;
	return tsym_error_advise(remedy_for(verdict.ground), verdict.objection);
}

// Takes `reason`, and gives it back only if it must end the search.
static struct tsym_error *note_failure(struct attempt *attempt, struct tsym_error *reason)
{
	if (reason->code == TSYM_ERROR_NO_MEMORY)
		return reason;
	if (reason->code != TSYM_ERROR_MISSING && !attempt->problem)
		attempt->problem = reason;
	else
		tsym_error_destroy(reason);
	return NULL;
}

static struct tsym_error *download(struct attempt *attempt, struct tsym_buffer *text)
{
	struct tsym_module *module = attempt->request->module;
	struct tsym_file_key key = { TSYM_FILE_SOURCE, attempt->request->path,
				     *tsym_module_build_id(module) };
	const struct tsym_registry_config *config = tsym_config_of(module);
	if (!config->debuginfod || config->store || !key.build_id.size || key.name[0] != '/')
		return tsym_error_system(ENOENT, "%s", key.name);
	TSYM_AUTO_FREE char *path = NULL;
	TSYM_TRY(tsym_debuginfod_fetch(&module->registry->finder.debuginfod, &key, &path));
	return examine(attempt, &(struct tsym_place){ path, TSYM_ORIGIN_BUILD_ID }, text);
}

struct tsym_error *tsym_source_read(struct tsym_source_reader *reader,
				    const struct tsym_source_request *request,
				    struct tsym_buffer *text)
{
	const struct tsym_module *module = request->module;
	TSYM_SCOPED(attempt)
	attempt = { reader, request,
		    module->index ? tsym_index_described_file(module->index) : NULL };
	TSYM_SCOPED(tsym_source_places) places = { 0 };
	TSYM_TRY(find_build(&attempt));
	TSYM_TRY(list_folders(&attempt));
	TSYM_TRY(tsym_source_places_list(reader->config, tsym_config_of(module)->sysroot,
					 attempt.binary, request->path, &places));

	for (size_t i = 0; i <= places.list.count; i++) {
		struct tsym_error *reason = i < places.list.count
						    ? examine(&attempt, &places.list.items[i], text)
						    : download(&attempt, text);
		if (!reason)
			return NULL;
		TSYM_TRY(note_failure(&attempt, reason));
	}
	if (attempt.problem)
		return TSYM_MOVE(attempt.problem);
	return tsym_error_advise(TSYM_REMEDY_SUPPLY_SOURCE,
				 tsym_error_input("%s was not found", request->path));
}

void tsym_source_reader_deinit(struct tsym_source_reader *reader)
{
	tsym_dwarf_destroy(TSYM_MOVE(reader->dwarf));
	reader->described = NULL;
}
