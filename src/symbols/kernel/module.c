// Modules that are kernel code: the kernel itself, its modules, and BPF programs.
#include "model/kernel_path.h"
#include "objfile/symbols.h"
#include "symbols/binary/index.h"
#include "symbols/internal.h"
#include "symbols/search/host.h"
#include "symbols/search/objfiles.h"
#include "symbols/source.h"
#include "symbols/trust/kernel.h"

#define DEFAULT_REFERENCE "_text"

// The state of a kernel module's sources of names.
struct kernel {
	struct tsym_module *module;
	const struct tsym_kallsyms *kallsyms;
	const struct tsym_objfile *file;     // vmlinux, or that of a loadable module
	struct tsym_intern names;	     // those of kallsyms that were handed out
	uint64_t kallsyms_shift, file_shift; // a runtime address less the address there
	bool names_all_owners;		     // the kernel's mapping stands for modules and BPF too
};

static void kernel_destroy(void *state)
{
	struct kernel *kernel = state;
	if (kernel)
		tsym_intern_deinit(&kernel->names);
	free(kernel);
}
TSYM_DEFINE_AUTO(kernel);

static struct tsym_error *load_once(struct tsym_registry *registry, const char *path,
				    const struct tsym_kallsyms **ret)
{
	TSYM_FOR_EACH (loaded, &registry->kallsyms) {
		if (strcmp((*loaded)->path, path) == 0) {
			*ret = *loaded;
			return NULL;
		}
	}
	TSYM_AUTO(tsym_kallsyms) kallsyms = NULL;
	TSYM_TRY(tsym_kallsyms_load(path, &kallsyms));
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&registry->kallsyms, kallsyms));
	*ret = TSYM_MOVE(kallsyms);
	return NULL;
}

static struct tsym_error *load_kallsyms(struct tsym_module *module, const char *path,
					const struct tsym_kallsyms **ret)
{
	pthread_mutex_lock(&module->registry->kallsyms_lock);
	struct tsym_error *err = load_once(module->registry, path, ret);
	pthread_mutex_unlock(&module->registry->kallsyms_lock);
	return err;
}

static struct tsym_error *check_contents(struct tsym_search *search,
					 const struct tsym_kallsyms *kallsyms, const char *path)
{
	if (kallsyms->lines.count == 0 && kallsyms->hidden)
		return tsym_search_refuse(
			search, TSYM_MISS_KERNEL_RESTRICTED,
			tsym_error_input("%s: kernel.kptr_restrict has made every address zero",
					 path));
	if (kallsyms->lines.count == 0)
		return tsym_error_input("%s: no line has the form ADDRESS TYPE NAME", path);
	if (!search->spec->is_speculative)
		tsym_text_list_warn(&kallsyms->list, path, &search->finder->warnings);
	return NULL;
}

// Another kernel is worth a warning only if somebody chose the file.
static struct tsym_error *judge(struct tsym_search *search, const struct tsym_place *place,
				const struct tsym_kallsyms *kallsyms)
{
	struct tsym_error *objection =
		tsym_search_judge(search, place, (struct tsym_claim){ .kallsyms = kallsyms });
	if (objection)
		search->refusal = place->origin == TSYM_ORIGIN_GIVEN ? TSYM_MISS_OTHER_KERNEL
								     : TSYM_MISS_NONE;
	return objection;
}

static struct tsym_error *examine_kallsyms(struct tsym_search *search,
					   const struct tsym_place *place)
{
	struct kernel *kernel = search->context;
	struct tsym_module *module = kernel->module;
	const struct tsym_module_spec *spec = &module->spec;
	if (place->origin == TSYM_ORIGIN_HOST)
		TSYM_TRY(judge(search, place, NULL)); // before the costly read
	const struct tsym_kallsyms *kallsyms = NULL;
	TSYM_TRY(load_kallsyms(module, place->path, &kallsyms));
	TSYM_TRY_ALLOC(kallsyms);
	TSYM_TRY(check_contents(search, kallsyms, place->path));
	TSYM_TRY(judge(search, place, kallsyms));

	bool is_kernel = spec->kind == TSYM_MODULE_KERNEL;
	bool is_given = place->origin == TSYM_ORIGIN_GIVEN;
	kernel->kallsyms = kallsyms;
	kernel->kallsyms_shift = tsym_kallsyms_shift(spec, kallsyms);
	kernel->names_all_owners = is_kernel && !kernel->kallsyms_shift && (is_given || spec->live);
	module->findings.unverified = search->ground == TSYM_FOR_WORD;
	// A snapshot's copy is trusted whole, so it gets only the part that is trusted now.
	bool is_core_only = is_kernel && !kernel->names_all_owners && !is_given;
	tsym_search_accept(
		search, is_core_only ? tsym_kallsyms_core_text(kallsyms) : kallsyms->list.contents,
		NULL);
	return NULL;
}

static void explain_missing_kallsyms(struct tsym_module *module, const struct tsym_search *search)
{
	const struct tsym_module_spec *spec = &module->spec;
	struct tsym_findings *findings = &module->findings;
	bool was_hidden = spec->reference_symbol && !spec->reference_address;
	if (search->problem)
		tsym_findings_conclude(findings, search->problem_kind, "%s",
				       search->problem->message);
	else if (was_hidden)
		tsym_findings_conclude(
			findings, TSYM_MISS_KERNEL_RESTRICTED,
			"kernel.kptr_restrict hid the kernel's address from the recorder");
	else
		tsym_findings_conclude(
			findings, TSYM_MISS_OTHER_KERNEL,
			"no symbols are known to be those of the recorded kernel%s%s",
			spec->kernel_release ? ", " : "",
			spec->kernel_release ? spec->kernel_release : "");

	bool is_restricted = findings->miss == TSYM_MISS_KERNEL_RESTRICTED;
	tsym_findings_advise(
		findings,
		is_restricted ? TSYM_REMEDY_UNRESTRICT_KERNEL : TSYM_REMEDY_SUPPLY_KALLSYMS, NULL);
}

static struct tsym_error *seek_kallsyms(struct kernel *kernel)
{
	struct tsym_module *module = kernel->module;
	TSYM_SCOPED(tsym_search) search = tsym_search_for(module);
	search.wanted = TSYM_WANT_KALLSYMS;
	search.key =
		(struct tsym_file_key){ TSYM_FILE_KALLSYMS, TSYM_KERNEL_PATH, module->spec.build_id,
					.kernel_release = module->spec.kernel_release };
	search.given = tsym_config_of(module)->kallsyms;
	search.examine = examine_kallsyms;
	search.context = kernel;
	TSYM_TRY(tsym_search_run(&search));
	if (!kernel->kallsyms) {
		explain_missing_kallsyms(module, &search);
		tsym_search_warn(&search);
	}
	return NULL;
}

static struct tsym_error *place_vmlinux(struct kernel *kernel, const struct tsym_objfile *vmlinux)
{
	struct tsym_module *module = kernel->module;
	const struct tsym_module_spec *spec = &module->spec;
	const char *name = spec->reference_symbol ? spec->reference_symbol : DEFAULT_REFERENCE;
	uint64_t loaded = spec->reference_address;
	if (!loaded && kernel->kallsyms)
		loaded = tsym_kallsyms_address_of(kernel->kallsyms, name);
	if (!loaded)
		return tsym_error_input(
			"%s: nothing shows where the kernel was loaded; add %s FILE", vmlinux->path,
			tsym_choice_name(tsym_config_of(module)->reporter, TSYM_CHOICE_KALLSYMS));
	struct tsym_symbol_entry linked;
	TSYM_TRY(tsym_objfile_find_symbol(vmlinux, name, &linked));
	if (!linked.address)
		return tsym_error_input("%s: has no symbol %s", vmlinux->path, name);
	kernel->file_shift = loaded - linked.address;
	return NULL;
}

static struct tsym_error *seek_vmlinux(struct kernel *kernel)
{
	struct tsym_module *module = kernel->module;
	const struct tsym_registry_config *config = tsym_config_of(module);
	struct tsym_build_id id = module->spec.build_id;
	if (!id.size && module->spec.live && !config->kallsyms && !config->store)
		id = tsym_host_kernel_build_id();
	// It is slow to read, so unasked it only stands in for kallsyms.
	if (!config->vmlinux && !config->store && (kernel->kallsyms || !id.size))
		return NULL;

	TSYM_SCOPED(tsym_search) search = tsym_search_for(module);
	struct tsym_objfile *vmlinux;
	TSYM_TRY(tsym_find_vmlinux(&search, &id, &vmlinux));
	if (vmlinux) {
		tsym_error_destroy(search.problem);
		search.problem = place_vmlinux(kernel, vmlinux);
		search.problem_kind = TSYM_MISS_OTHER_KERNEL;
	}
	tsym_search_warn(&search);
	if (vmlinux && !search.problem) {
		kernel->file = vmlinux;
		module->findings.unverified |= !module->spec.build_id.size && !module->spec.live;
	}
	return NULL;
}

// Only the first section of a module's file is certain to lie where the kernel put it.
static const struct tsym_section *first_code_section(const struct tsym_objfile *file)
{
	const struct tsym_section *text = file->roles[TSYM_SECTION_TEXT];
	return text && file->is_relocatable && text->address == 0 ? text : NULL;
}

static struct tsym_error *seek_module_file(struct kernel *kernel)
{
	struct tsym_module *module = kernel->module;
	if (kernel->kallsyms || !module->spec.build_id.size)
		return NULL;
	TSYM_SCOPED(tsym_search) binary_search = tsym_search_for(module);
	TSYM_SCOPED(tsym_search) debug_search = tsym_search_for(module);
	struct tsym_objfile *binary, *debug;
	TSYM_TRY(tsym_find_binary(&binary_search, &binary));
	TSYM_TRY(tsym_find_debug_file(&debug_search, binary, &debug));
	struct tsym_objfile *file = debug ? debug : binary;
	if (file && first_code_section(file)) {
		kernel->file = file;
		kernel->file_shift = module->spec.start;
	}
	return NULL;
}

static struct tsym_error *name_from_file(void *state, const struct tsym_name_request *request,
					 struct tsym_names *names)
{
	struct kernel *kernel = state;
	const struct tsym_module *module = kernel->module;
	uint64_t shift = kernel->file_shift;
	uint64_t limit = module->spec.kind == TSYM_MODULE_KERNEL_MODULE
				 ? first_code_section(kernel->file)->size
				 : UINT64_MAX;
	TSYM_SCOPED_VECTOR(struct tsym_keyed) places = { 0 };
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESERVE(&places, request->count));
	for (size_t i = 0; i < request->count; i++) {
		if (request->addresses[i] - shift < limit)
			places.items[places.count++] =
				(struct tsym_keyed){ request->addresses[i] - shift, i };
	}
	TSYM_TRY(tsym_index_name_some(module->index, request, places.items, places.count, names));
	TSYM_FOR_EACH (place, &places) {
		names->answers.items[place->value].address += shift;
		names->answers.items[place->value].start += shift;
	}
	return NULL;
}

static struct tsym_error *name_from_kallsyms(void *state, const struct tsym_name_request *request,
					     struct tsym_names *names)
{
	struct kernel *kernel = state;
	const struct tsym_module *module = kernel->module;
	if (!kernel->kallsyms)
		return NULL;
	bool is_module = module->spec.kind == TSYM_MODULE_KERNEL_MODULE;
	struct tsym_kernel_module_name owner = tsym_kernel_module_name(module->spec.path);
	uint64_t shift = kernel->kallsyms_shift;

	TSYM_FOR_EACH (answer, &names->answers) {
		struct tsym_kernel_symbol symbol;
		if (!answer->miss ||
		    !tsym_kallsyms_find(kernel->kallsyms, answer->address - shift, &symbol))
			continue;
		bool is_ours = is_module ? tsym_span_is(symbol.owner, owner.text)
					 : symbol.owner.size == 0 || kernel->names_all_owners;
		if (!is_ours || !(symbol.is_code || request->data))
			continue;
		uint32_t id;
		TSYM_TRY_ALLOC(tsym_intern_add(&kernel->names, symbol.name, &id));
		const char *name = tsym_intern_get(&kernel->names, id).data;
		TSYM_TRY(tsym_answer_set(answer, names, name, symbol.start + shift, symbol.size));
	}
	return NULL;
}

static struct tsym_error *check_kallsyms(void *state)
{
	const struct kernel *kernel = state;
	return kernel->kallsyms ? tsym_mapped_file_check(&kernel->kallsyms->list.mapped) : NULL;
}

// A BPF program or a trampoline is one function, whose name came with its mapping.
static struct tsym_error *name_as_mapped(void *state, const struct tsym_name_request *request,
					 struct tsym_names *names)
{
	const struct tsym_module_spec *spec = state;
	TSYM_FOR_EACH (answer, &names->answers)
		TSYM_TRY(tsym_answer_set(answer, names, spec->path, spec->start, spec->size));
	return NULL;
}

struct tsym_error *tsym_open_kernel(struct tsym_module *module)
{
	static const struct tsym_source_methods mapping = { name_as_mapped },
						file = { name_from_file },
						kallsyms = { name_from_kallsyms, check_kallsyms,
							     kernel_destroy };
	if (module->spec.kind == TSYM_MODULE_KERNEL_CODE) {
		tsym_sources_add(&module->sources, &mapping, &module->spec);
		return NULL;
	}
	TSYM_AUTO(kernel) kernel = calloc(1, sizeof(*kernel));
	TSYM_TRY_ALLOC(kernel);
	kernel->module = module;
	TSYM_TRY(seek_kallsyms(kernel));
	TSYM_TRY(module->spec.kind == TSYM_MODULE_KERNEL ? seek_vmlinux(kernel)
							 : seek_module_file(kernel));
	if (kernel->file) {
		module->findings.miss = TSYM_MISS_NONE;
		TSYM_TRY(tsym_module_attach_index(module, NULL, kernel->file));
		tsym_sources_add(&module->sources, &file, kernel);
	}
	tsym_sources_add(&module->sources, &kallsyms, TSYM_MOVE(kernel));
	return NULL;
}

struct tsym_error *tsym_registry_end_kernel_naming(struct tsym_registry *registry)
{
	TSYM_FOR_EACH (kallsyms, &registry->kallsyms) {
		TSYM_TRY(tsym_mapped_file_check(&(*kallsyms)->list.mapped));
		tsym_kallsyms_empty(*kallsyms);
	}
	return NULL;
}
