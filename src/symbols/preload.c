#include "symbols/preload.h"

#include "symbols/binary/index.h"
#include "symbols/internal.h"

#define PACKED_BYTE_COST 8 // it becomes several, and one thread must inflate them all

static struct tsym_error *add_kernel(struct tsym_modules *modules, struct tsym_module_spec copy,
				     const struct tsym_module_spec *spec, struct tsym_module **ret)
{
	copy.reference_symbol = spec->reference_symbol;
	copy.reference_address = spec->reference_address;
	copy.kernel_release = spec->kernel_release;
	copy.kallsyms = spec->kallsyms;
	return tsym_modules_add(modules, &copy, ret);
}

struct tsym_error *tsym_modules_add_speculative(struct tsym_modules *modules,
						const struct tsym_module_spec *spec,
						struct tsym_module **ret)
{
	const struct tsym_registry_config *config = &modules->registry->finder.config;
	*ret = NULL;
	// With these, a search leaves traces.
	if (config->debuginfod || config->lists_used_files || config->store)
		return NULL;
	if (!spec->build_id.size || spec->has_uuid)
		return NULL;
	struct tsym_module_spec copy = {
		spec->kind,	      spec->address_kind,     spec->path,
		spec->build_id,	      .is_speculative = true, .pid = TSYM_NO_PID,
		.start = spec->start, .size = spec->size,     .offset = spec->offset
	};
	if (spec->kind == TSYM_MODULE_KERNEL)
		return add_kernel(modules, copy, spec, ret);
	return spec->kind == TSYM_MODULE_FILE ? tsym_modules_add(modules, &copy, ret) : NULL;
}

struct tsym_error *tsym_module_dwarf_cost(struct tsym_module *module, uint64_t *ret)
{
	*ret = 0;
	if (module->spec.kind != TSYM_MODULE_FILE)
		return NULL;
	TSYM_TRY(tsym_module_open(module));
	const struct tsym_section *info =
		module->index ? tsym_index_described_file(module->index)->dwarf[TSYM_DEBUG_INFO]
			      : NULL;
	*ret = info ? info->size * (info->is_packed ? PACKED_BYTE_COST : 1) : 0;
	return NULL;
}

struct tsym_error *tsym_module_preload(struct tsym_module *module,
				       const struct tsym_name_request *request)
{
	TSYM_TRY(tsym_module_open(module));
	if (!module->index)
		return NULL;
	TSYM_AUTO_FREE uint64_t *linked = calloc(request->count + 1, sizeof(*linked));
	TSYM_TRY_ALLOC(linked);
	struct tsym_name_request converted = *request;
	converted.addresses = linked;
	converted.count = 0;
	for (size_t i = 0; i < request->count; i++)
		converted.count += tsym_module_linked_address(
			module, request->kind, request->addresses[i], &linked[converted.count]);
	return tsym_index_preload(module->index, &converted);
}
