// Modules that are object files: programs, libraries and the vDSO.
#include "symbols/binary/index.h"
#include "symbols/internal.h"
#include "symbols/search/objfiles.h"
#include "symbols/source.h"

static bool has_objfiles(const struct tsym_module *module)
{
	return module->spec.kind == TSYM_MODULE_FILE || module->spec.kind == TSYM_MODULE_VDSO;
}

static enum tsym_remedy remedy_for_binary(const struct tsym_module *module,
					  const struct tsym_search *search)
{
	enum tsym_ground ground = search->problem ? search->problem_ground : TSYM_FOR_ID;
	if (tsym_config_of(module)->store)
		return TSYM_REMEDY_RETAKE_SNAPSHOT;
	if (search->problem && search->problem->code == TSYM_ERROR_SYSTEM)
		return TSYM_REMEDY_SUPPLY_READABLE;
	if (module->spec.build_id.size || module->spec.kind == TSYM_MODULE_VDSO)
		return TSYM_REMEDY_SUPPLY_BUILD;
	if (tsym_ground_is_missing_evidence(ground) || ground == TSYM_AGAINST_DATE)
		return TSYM_REMEDY_SUPPLY_OR_VOUCH;
	return TSYM_REMEDY_SUPPLY_BINARY;
}

static void advise_dsym(struct tsym_module *module)
{
	tsym_findings_advise(&module->findings,
			     tsym_module_is_part_of_macos(&module->spec)
				     ? TSYM_REMEDY_SUPPLY_SYSTEM_IMAGE
				     : TSYM_REMEDY_SUPPLY_DSYM,
			     tsym_build_id_shown(&module->spec.build_id, true).text);
}

static void explain_missing_binary(struct tsym_module *module, const struct tsym_search *search)
{
	const struct tsym_module_spec *spec = &module->spec;
	struct tsym_findings *findings = &module->findings;
	bool has_id = spec->build_id.size > 0;
	struct tsym_build_id_text id = tsym_build_id_shown(&spec->build_id, spec->has_uuid);
	const char *with = spec->has_uuid ? " with UUID " : " with build ID ";

	if (search->problem)
		tsym_findings_conclude(findings, search->problem_kind, "%s",
				       search->problem->message);
	else
		tsym_findings_conclude(findings, TSYM_MISS_FILE_NOT_FOUND, "%s was not found%s%s",
				       spec->path, has_id ? with : "", id.text);

	if (spec->has_uuid && !tsym_config_of(module)->store)
		advise_dsym(module);
	else
		tsym_findings_advise(findings, remedy_for_binary(module, search), NULL);
}

static struct tsym_error *seek_binary(struct tsym_module *module)
{
	if (module->sought_binary)
		return NULL;
	TSYM_SCOPED(tsym_search) search = tsym_search_for(module);
	TSYM_TRY(tsym_find_binary(&search, &module->binary));
	module->sought_binary = true;
	module->findings.has_void_id =
		module->spec.build_id.size &&
		!tsym_build_id_matches(&module->spec.build_id, &search.build_id);
	module->spec.build_id = search.build_id;
	if (module->binary) {
		module->layout = tsym_layout_of(module->binary, NULL, &module->spec);
		return NULL;
	}
	explain_missing_binary(module, &search);
	tsym_search_warn(&search);
	tsym_put_span(&module->binary_places, tsym_buffer_span(&search.paths));
	return NULL;
}

static void explain_missing_debug_file(struct tsym_module *module, const struct tsym_search *search)
{
	const struct tsym_objfile *binary = module->binary;
	struct tsym_findings *findings = &module->findings;
	if (tsym_objfile_has_dwarf(binary) || binary->has_symbol_table)
		return;
	if (binary->cut_short)
		tsym_findings_conclude(findings, TSYM_MISS_NONE, "%s is cut short", binary->path);
	else
		tsym_findings_conclude(findings, TSYM_MISS_NONE, "%s",
				       search->problem ? search->problem->message
						       : "no debug file was found");
	if (binary->build_id.size && binary->has_uuid)
		advise_dsym(module);
	else if (binary->build_id.size)
		tsym_findings_advise(findings, TSYM_REMEDY_SUPPLY_DEBUG_FILE_BY_ID,
				     tsym_build_id_hex(&binary->build_id).text);
	else if (binary->debug_link)
		tsym_findings_advise(findings, TSYM_REMEDY_SUPPLY_DEBUG_FILE_BY_NAME,
				     binary->debug_link);
	else
		tsym_findings_advise(findings, TSYM_REMEDY_KEEP_SYMBOLS, NULL);
}

static struct tsym_error *seek_debug_file(struct tsym_module *module)
{
	TSYM_TRY(seek_binary(module));
	if (module->sought_debug)
		return NULL;
	TSYM_SCOPED(tsym_search) search = tsym_search_for(module);
	TSYM_TRY(tsym_find_debug_file(&search, module->binary, &module->debug));
	module->sought_debug = true;

	if (module->debug && !module->binary)
		module->layout = tsym_layout_of(NULL, module->debug, &module->spec);
	if (!module->debug && module->binary) {
		explain_missing_debug_file(module, &search);
		tsym_search_warn(&search);
	} else if (!module->debug && module->spec.has_uuid && search.problem) {
		// A dSYM is all that most have kept of a release.
		tsym_findings_conclude(&module->findings, search.problem_kind, "%s",
				       search.problem->message);
		tsym_search_warn(&search);
	}
	return NULL;
}

// Without such options a missing file is ordinary, and the closing line says enough. So it does
// for a report from a Mac, which lists many libraries that nobody has.
static void warn_if_expected(struct tsym_module *module)
{
	const struct tsym_registry_config *config = tsym_config_of(module);
	const char *detail = tsym_module_diagnosis(module).detail;
	if (module->findings.miss == TSYM_MISS_FILE_NOT_FOUND && detail &&
	    module->spec.kind == TSYM_MODULE_FILE && !module->spec.has_uuid &&
	    !module->spec.recorded && !module->spec.is_speculative &&
	    (config->sysroot || config->debug_dir_count || config->store))
		tsym_warn(&module->registry->finder.warnings, TSYM_TOPIC_NOT_FOUND,
			  "%s; tried %.*s", detail,
			  TSYM_SPAN_ARGS(tsym_buffer_span(&module->binary_places)));
}

// Sets `*ret` to NULL unless all addresses lie in the file, and keep their order there.
static struct tsym_error *convert_all(const struct tsym_module *module,
				      const struct tsym_name_request *request, uint64_t **ret)
{
	TSYM_AUTO_FREE uint64_t *addresses = calloc(request->count + 1, sizeof(*addresses));
	TSYM_TRY_ALLOC(addresses);
	*ret = NULL;
	for (size_t i = 0; i < request->count; i++) {
		if (!tsym_module_linked_address(module, request->kind, request->addresses[i],
						&addresses[i]) ||
		    (i > 0 && addresses[i] < addresses[i - 1]))
			return NULL;
	}
	*ret = TSYM_MOVE(addresses);
	return NULL;
}

static struct tsym_error *name_in_program(void *state, const struct tsym_name_request *request,
					  struct tsym_names *names)
{
	const struct tsym_module *module = state;
	if (request->kind == TSYM_ADDRESS_LINKED)
		return tsym_index_name(module->index, request, names);

	TSYM_AUTO_FREE uint64_t *addresses = NULL;
	TSYM_TRY(convert_all(module, request, &addresses));
	if (addresses) {
		struct tsym_name_request converted = *request;
		converted.kind = TSYM_ADDRESS_LINKED;
		converted.addresses = addresses;
		return tsym_index_name(module->index, &converted, names);
	}

	TSYM_SCOPED_VECTOR(struct tsym_keyed) places = { 0 };
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESERVE(&places, request->count));
	for (size_t i = 0; i < request->count; i++) {
		uint64_t address;
		if (tsym_module_linked_address(module, request->kind, request->addresses[i],
					       &address))
			places.items[places.count++] = (struct tsym_keyed){ address, i };
		else
			names->answers.items[i].miss = TSYM_MISS_OUTSIDE_FILE;
	}
	return tsym_index_name_some(module->index, request, places.items, places.count, names);
}

struct tsym_error *tsym_open_program(struct tsym_module *module)
{
	const struct tsym_file_store *store = tsym_config_of(module)->store;
	if (store && store->add_list && module->spec.kind == TSYM_MODULE_FILE &&
	    !module->is_users_file) {
		module->findings.unverified = true;
		TSYM_TRY(store->add_list(store->context, &module->spec, &module->sources));
		module->findings.miss =
			module->sources.count ? TSYM_MISS_NONE : TSYM_MISS_FILE_NOT_FOUND;
		return NULL;
	}
	TSYM_TRY(seek_debug_file(module));
	if (!module->binary && !module->debug) {
		warn_if_expected(module);
		return NULL;
	}
	if (!tsym_layout_knows(&module->layout, module->spec.address_kind)) {
		tsym_findings_conclude(&module->findings, module->findings.miss,
				       "only the debug file of %s was found, and it does not show "
				       "where the code lay in the binary",
				       module->spec.path);
		warn_if_expected(module);
		return NULL;
	}
	if (!module->binary)
		tsym_findings_conclude(&module->findings, TSYM_MISS_NONE,
				       "only the debug file of %s was found", module->spec.path);
	static const struct tsym_source_methods methods = { name_in_program };
	tsym_sources_add(&module->sources, &methods, module);
	return tsym_module_attach_index(module, module->binary, module->debug);
}

struct tsym_error *tsym_module_binary(struct tsym_module *module, struct tsym_objfile **ret)
{
	if (has_objfiles(module))
		TSYM_TRY(seek_binary(module));
	*ret = has_objfiles(module) ? module->binary : NULL;
	return NULL;
}

struct tsym_error *tsym_module_debug_file(struct tsym_module *module, struct tsym_objfile **ret)
{
	if (has_objfiles(module))
		TSYM_TRY(seek_debug_file(module));
	*ret = has_objfiles(module) ? module->debug : NULL;
	return NULL;
}

bool tsym_module_linked_address(const struct tsym_module *module, enum tsym_address_kind kind,
				uint64_t address, uint64_t *ret)
{
	if (!has_objfiles(module) || (!module->binary && !module->debug))
		return false;
	if (kind == TSYM_ADDRESS_RUNTIME) // as far as the first mapping tells
		return tsym_layout_convert(&module->layout, TSYM_ADDRESS_FILE_OFFSET,
					   address - module->spec.start + module->spec.offset, ret);
	return tsym_layout_convert(&module->layout, kind, address, ret);
}
