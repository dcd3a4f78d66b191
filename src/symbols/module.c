#include "symbols/binary/index.h"
#include "symbols/internal.h"
#include "symbols/recorded.h"

static bool keep_strings(struct tsym_registry *registry, struct tsym_module_spec *spec)
{
	if (!spec->path)
		spec->path = "";
	pthread_mutex_lock(&registry->lock);
	bool kept = tsym_intern_keep_text(&registry->strings, &spec->path) &&
		    tsym_intern_keep_text(&registry->strings, &spec->debug_link) &&
		    tsym_intern_keep_text(&registry->strings, &spec->kallsyms) &&
		    tsym_intern_keep_text(&registry->strings, &spec->reference_symbol) &&
		    tsym_intern_keep_text(&registry->strings, &spec->kernel_release);
	pthread_mutex_unlock(&registry->lock);
	return kept;
}

struct tsym_error *tsym_modules_add(struct tsym_modules *modules,
				    const struct tsym_module_spec *spec, struct tsym_module **ret)
{
	TSYM_AUTO_FREE struct tsym_module *module = malloc(sizeof(*module));
	TSYM_TRY_ALLOC(module);
	*module = (struct tsym_module){ modules->registry, *spec };
	TSYM_TRY_ALLOC(keep_strings(modules->registry, &module->spec) &&
		       TSYM_VECTOR_PUSH(&modules->all, module));
	*ret = TSYM_MOVE(module);
	return NULL;
}

struct tsym_error *tsym_modules_add_file(struct tsym_modules *modules, const char *path,
					 struct tsym_module **ret)
{
	struct tsym_objfile *file;
	TSYM_TRY(tsym_finder_open_chosen(&modules->registry->finder, path, &file));
	TSYM_AUTO_FREE char *real_path = NULL; // debug links start from there
	TSYM_TRY(tsym_real_path(file->path, &real_path));
	struct tsym_module_spec spec = { .kind = TSYM_MODULE_FILE,
					 .address_kind = TSYM_ADDRESS_LINKED,
					 .path = real_path ? real_path : path,
					 .build_id = file->build_id,
					 .has_uuid = file->has_uuid,
					 .pid = TSYM_NO_PID };
	TSYM_TRY(tsym_modules_add(modules, &spec, ret));
	struct tsym_module *module = *ret;
	module->binary = file;
	module->sought_binary = module->is_users_file = true;
	module->layout = tsym_layout_of(file, NULL, &spec);
	return NULL;
}

static void destroy(struct tsym_module *module)
{
	if (module->index)
		tsym_index_forget_input(module->index, module->spec.provenance);
	tsym_sources_deinit(&module->sources);
	tsym_buffer_deinit(&module->binary_places);
	tsym_findings_deinit(&module->findings);
	free(module);
}

void tsym_modules_deinit(struct tsym_modules *modules)
{
	TSYM_FOR_EACH (module, &modules->all)
		destroy(*module);
	TSYM_VECTOR_DEINIT(&modules->all);
}

static struct tsym_error *open_by_kind(struct tsym_module *module)
{
	enum tsym_module_kind kind = module->spec.kind;
	if (kind == TSYM_MODULE_FILE || kind == TSYM_MODULE_VDSO)
		return tsym_open_program(module);
	if (tsym_module_kind_is_kernel(kind))
		return tsym_open_kernel(module);
	if (kind == TSYM_MODULE_ANONYMOUS)
		return tsym_open_jit(module);
	module->findings.miss = kind == TSYM_MODULE_FOREIGN ? TSYM_MISS_FOREIGN
				: kind == TSYM_MODULE_LABEL ? TSYM_MISS_UNNAMED_IN_INPUT
							    : TSYM_MISS_NO_MAPPING;
	return NULL;
}

struct tsym_error *tsym_module_open(struct tsym_module *module)
{
	if (!module->is_open) {
		struct tsym_error *err = open_by_kind(module);
		if (err) {
			tsym_sources_deinit(&module->sources);
			return err;
		}
		tsym_sources_add(&module->sources, &tsym_recorded_source, &module->spec);
		module->is_open = true;
	}
	TSYM_TRY(tsym_buffer_check(&module->binary_places));
	return tsym_findings_check(&module->findings);
}

struct tsym_error *tsym_module_name(struct tsym_module *module,
				    const struct tsym_name_request *request,
				    struct tsym_names *names)
{
	TSYM_TRY(tsym_module_open(module));
	return tsym_sources_name(&module->sources, request,
				 module->findings.miss ?: TSYM_MISS_NO_SYMBOL, names);
}

struct tsym_error *tsym_module_find_callees(struct tsym_module *module, enum tsym_address_kind kind,
					    struct tsym_call_request request,
					    struct tsym_callees *callees)
{
	if (!module->index ||
	    !tsym_module_linked_address(module, kind, request.address, &request.address))
		return NULL;
	return tsym_index_find_callees(module->index, &request, callees);
}

struct tsym_error *tsym_module_check_files(struct tsym_module *module)
{
	TSYM_TRY(tsym_sources_check_files(&module->sources));
	return module->index ? tsym_index_check_files(module->index) : NULL;
}

struct tsym_error *tsym_module_open_all(struct tsym_module *module)
{
	TSYM_TRY(tsym_module_open(module));
	return module->index ? tsym_index_open_all(module->index) : NULL;
}

struct tsym_error *tsym_module_save_cache(struct tsym_module *module)
{
	TSYM_TRY(tsym_module_open(module));
	if (!module->index)
		return tsym_error_input("%s: there is no file to index", module->spec.path);
	return tsym_index_save_cache(module->index);
}

const struct tsym_module_spec *tsym_module_spec(const struct tsym_module *module)
{
	return &module->spec;
}

const struct tsym_build_id *tsym_module_build_id(const struct tsym_module *module)
{
	return module->binary ? &module->binary->build_id : &module->spec.build_id;
}

enum tsym_miss tsym_module_miss(const struct tsym_module *module)
{
	return module->findings.miss;
}

struct tsym_diagnosis tsym_module_diagnosis(const struct tsym_module *module)
{
	return tsym_findings_diagnosis(&module->findings);
}
