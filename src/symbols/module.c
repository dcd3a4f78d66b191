#include "symbols/answers.h"
#include "symbols/internal.h"
#include "symbols/object.h"
#include "symbols/sources/kallsyms.h"
#include "symbols/sources/recorded.h"

static struct tsym_error *open_once(struct tsym_module *module)
{
	if (module->methods && !module->is_open)
		TSYM_TRY(module->methods->open(module));
	module->is_open = true;
	TSYM_TRY(tsym_buffer_check(&module->binary_places));
	return tsym_findings_check(&module->findings);
}

static bool is_named_by_store(const struct tsym_module *module)
{
	const struct tsym_file_store *store = tsym_config_of(module)->store;
	return store && store->name_addresses && module->spec.kind == TSYM_MODULE_FILE &&
	       !module->is_users_file;
}

static struct tsym_error *name_from_files(struct tsym_module *module,
					  const struct tsym_name_request *request,
					  struct tsym_names *names)
{
	if (is_named_by_store(module)) {
		const struct tsym_file_store *store = tsym_config_of(module)->store;
		module->findings.unverified = true;
		return store->name_addresses(store->context, &module->spec, request, names);
	}
	TSYM_TRY(open_once(module));
	if (module->findings.miss || !module->methods)
		return tsym_names_miss_all(names, request, module->findings.miss);
	return module->methods->name(module, request, names);
}

struct tsym_error *tsym_module_name(struct tsym_module *module,
				    const struct tsym_name_request *request,
				    struct tsym_names *names)
{
	TSYM_TRY(name_from_files(module, request, names));
	return tsym_names_add_recorded(names, &module->spec, request);
}

struct tsym_error *tsym_module_check_files(struct tsym_module *module)
{
	if (module->kallsyms)
		TSYM_TRY(tsym_mapped_file_check(&module->kallsyms->list.mapped));
	return module->object ? tsym_object_check_files(module->object) : NULL;
}

struct tsym_error *tsym_module_open_all(struct tsym_module *module)
{
	TSYM_TRY(open_once(module));
	return module->object ? tsym_object_open_all(module->object) : NULL;
}

struct tsym_error *tsym_module_save_cache(struct tsym_module *module)
{
	TSYM_TRY(open_once(module));
	if (!module->object)
		return tsym_error_input("%s: there is no file to index", module->spec.path);
	return tsym_object_save_cache(module->object);
}

struct tsym_diagnosis tsym_module_diagnosis(const struct tsym_module *module)
{
	return tsym_findings_diagnosis(&module->findings);
}
