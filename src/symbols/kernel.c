// Modules that are kernel code: the kernel itself, its modules, and BPF programs.
#include "symbols/trust/kernel.h"
#include "elf/symbols.h"
#include "model/kernel_path.h"
#include "symbols/answers.h"
#include "symbols/internal.h"
#include "symbols/object.h"
#include "symbols/search/elf_files.h"
#include "symbols/search/host.h"

#define DEFAULT_REFERENCE "_text"

static struct tsym_error *load_once(struct tsym_symbolizer *symbolizer, const char *path,
				    const struct tsym_kallsyms **ret)
{
	TSYM_FOR_EACH (loaded, &symbolizer->kallsyms) {
		if (strcmp((*loaded)->path, path) == 0) {
			*ret = *loaded;
			return NULL;
		}
	}
	TSYM_AUTO(tsym_kallsyms) kallsyms = NULL;
	TSYM_TRY(tsym_kallsyms_load(path, &kallsyms));
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&symbolizer->kallsyms, kallsyms));
	*ret = TSYM_MOVE(kallsyms);
	return NULL;
}

static struct tsym_error *load_kallsyms(struct tsym_module *module, const char *path,
					const struct tsym_kallsyms **ret)
{
	pthread_mutex_lock(&module->symbolizer->lock);
	struct tsym_error *err = load_once(module->symbolizer, path, ret);
	pthread_mutex_unlock(&module->symbolizer->lock);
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
	struct tsym_module *module = search->context;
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
	module->kallsyms = kallsyms;
	module->kallsyms_shift = tsym_kallsyms_shift(spec, kallsyms);
	module->names_all_owners = is_kernel && !module->kallsyms_shift && (is_given || spec->live);
	module->findings.unverified = search->ground == TSYM_FOR_WORD;
	// A snapshot's copy is trusted whole, so it gets only the part that is trusted now.
	bool is_core_only = is_kernel && !module->names_all_owners && !is_given;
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

	if (findings->miss == TSYM_MISS_KERNEL_RESTRICTED)
		tsym_findings_advise(
			findings, "run `sudo sysctl kernel.kptr_restrict=0 "
				  "kernel.perf_event_paranoid=1`, or pass --kallsyms FILE with a "
				  "copy of /proc/kallsyms that root made in the recorded boot");
	else
		tsym_findings_advise(findings, "pass --kallsyms FILE with a copy of /proc/kallsyms "
					       "from the recorded boot");
}

static struct tsym_error *seek_kallsyms(struct tsym_module *module)
{
	TSYM_SCOPED(tsym_search) search = tsym_search_for(module);
	search.wanted = TSYM_WANT_KALLSYMS;
	search.key =
		(struct tsym_file_key){ TSYM_FILE_KALLSYMS, TSYM_KERNEL_PATH, module->spec.build_id,
					.kernel_release = module->spec.kernel_release };
	search.given = tsym_config_of(module)->kallsyms;
	search.examine = examine_kallsyms;
	search.context = module;
	TSYM_TRY(tsym_search_run(&search));
	if (!module->kallsyms) {
		explain_missing_kallsyms(module, &search);
		tsym_search_warn(&search);
	}
	return NULL;
}

// Sets `*ret` to 0 if the file has no such symbol.
static struct tsym_error *address_in_file(const struct tsym_elf *file, const char *name,
					  uint64_t *ret)
{
	struct tsym_elf_symbols symbols;
	TSYM_TRY(tsym_elf_symbols_open(file, tsym_elf_find_section_of_type(file, SHT_SYMTAB),
				       &symbols));
	*ret = 0;
	for (size_t i = 0; i < symbols.count && !*ret; i++) {
		struct tsym_elf_symbol symbol = tsym_elf_symbol_at(&symbols, i);
		if (strcmp(symbol.name, name) == 0)
			*ret = symbol.value;
	}
	return NULL;
}

static struct tsym_error *place_vmlinux(struct tsym_module *module, const struct tsym_elf *vmlinux)
{
	const struct tsym_module_spec *spec = &module->spec;
	const char *name = spec->reference_symbol ? spec->reference_symbol : DEFAULT_REFERENCE;
	uint64_t loaded = spec->reference_address, linked;
	if (!loaded && module->kallsyms)
		loaded = tsym_kallsyms_address_of(module->kallsyms, name);
	if (!loaded)
		return tsym_error_input("%s: nothing shows where the kernel was loaded; add "
					"--kallsyms FILE",
					vmlinux->path);
	TSYM_TRY(address_in_file(vmlinux, name, &linked));
	if (!linked)
		return tsym_error_input("%s: has no symbol %s", vmlinux->path, name);
	module->object_shift = loaded - linked;
	return NULL;
}

static struct tsym_error *seek_vmlinux(struct tsym_module *module)
{
	const struct tsym_symbolizer_config *config = tsym_config_of(module);
	struct tsym_build_id id = module->spec.build_id;
	if (!id.size && module->spec.live && !config->kallsyms && !config->store)
		id = tsym_host_kernel_build_id();
	// It is slow to read, so unasked it only stands in for kallsyms.
	if (!config->vmlinux && !config->store && (module->kallsyms || !id.size))
		return NULL;

	TSYM_SCOPED(tsym_search) search = tsym_search_for(module);
	struct tsym_elf *vmlinux;
	TSYM_TRY(tsym_find_vmlinux(&search, &id, &vmlinux));
	if (vmlinux) {
		tsym_error_destroy(search.problem);
		search.problem = place_vmlinux(module, vmlinux);
		search.problem_kind = TSYM_MISS_OTHER_KERNEL;
	}
	tsym_search_warn(&search);
	if (vmlinux && !search.problem) {
		module->debug = vmlinux;
		module->findings.unverified |= !module->spec.build_id.size && !module->spec.live;
	}
	return NULL;
}

// Only the first section of a module's file is certain to lie where the kernel put it.
static const struct tsym_elf_section *first_code_section(const struct tsym_elf *file)
{
	const struct tsym_elf_section *text = tsym_elf_find_section(file, ".text");
	return text && file->type == ET_REL && text->address == 0 ? text : NULL;
}

static struct tsym_error *seek_module_file(struct tsym_module *module)
{
	if (module->kallsyms || !module->spec.build_id.size)
		return NULL;
	TSYM_SCOPED(tsym_search) binary_search = tsym_search_for(module);
	TSYM_SCOPED(tsym_search) debug_search = tsym_search_for(module);
	struct tsym_elf *binary, *debug;
	TSYM_TRY(tsym_find_binary(&binary_search, &binary));
	TSYM_TRY(tsym_find_debug_file(&debug_search, binary, &debug));
	struct tsym_elf *file = debug ? debug : binary;
	if (file && first_code_section(file)) {
		module->debug = file;
		module->object_shift = module->spec.start;
	}
	return NULL;
}

static struct tsym_error *open_kernel(struct tsym_module *module)
{
	if (module->spec.kind == TSYM_MODULE_KERNEL_CODE)
		return NULL;
	TSYM_TRY(seek_kallsyms(module));
	TSYM_TRY(module->spec.kind == TSYM_MODULE_KERNEL ? seek_vmlinux(module)
							 : seek_module_file(module));
	if (!module->debug)
		return NULL;
	module->findings.miss = TSYM_MISS_NONE;
	return tsym_module_attach_object(module);
}

static struct tsym_error *name_from_file(struct tsym_module *module,
					 const struct tsym_name_request *request,
					 struct tsym_names *names)
{
	uint64_t shift = module->object_shift;
	uint64_t limit = module->spec.kind == TSYM_MODULE_KERNEL_MODULE
				 ? first_code_section(module->debug)->size
				 : UINT64_MAX;
	TSYM_SCOPED_VECTOR(struct tsym_keyed) places = { 0 };
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESERVE(&places, request->count));
	for (size_t i = 0; i < request->count; i++) {
		if (request->addresses[i] - shift < limit)
			places.items[places.count++] =
				(struct tsym_keyed){ request->addresses[i] - shift, i };
	}
	TSYM_TRY(tsym_object_name_some(module->object, request, places.items, places.count, names));
	TSYM_FOR_EACH (place, &places) {
		names->answers.items[place->value].address += shift;
		names->answers.items[place->value].start += shift;
	}
	return NULL;
}

static struct tsym_error *name_from_kallsyms(struct tsym_module *module, bool data,
					     struct tsym_names *names)
{
	bool is_module = module->spec.kind == TSYM_MODULE_KERNEL_MODULE;
	struct tsym_kernel_module_name owner = tsym_kernel_module_name(module->spec.path);
	uint64_t shift = module->kallsyms_shift;

	TSYM_FOR_EACH (answer, &names->answers) {
		struct tsym_kernel_symbol symbol;
		if (!answer->miss ||
		    !tsym_kallsyms_find(module->kallsyms, answer->address - shift, &symbol))
			continue;
		bool is_ours = is_module ? tsym_span_is(symbol.owner, owner.text)
					 : symbol.owner.size == 0 || module->names_all_owners;
		if (!is_ours || !(symbol.is_code || data))
			continue;
		uint32_t id;
		TSYM_TRY_ALLOC(tsym_intern_add(&module->kernel_names, symbol.name, &id));
		const char *name = tsym_intern_get(&module->kernel_names, id).data;
		TSYM_TRY(tsym_answer_set(answer, names, name, symbol.start + shift));
	}
	return NULL;
}

static struct tsym_error *name_in_kernel(struct tsym_module *module,
					 const struct tsym_name_request *request,
					 struct tsym_names *names)
{
	const struct tsym_module_spec *spec = &module->spec;
	TSYM_TRY(tsym_names_miss_all(names, request, TSYM_MISS_NO_SYMBOL));
	if (spec->kind == TSYM_MODULE_KERNEL_CODE) {
		TSYM_FOR_EACH (answer, &names->answers)
			TSYM_TRY(tsym_answer_set(answer, names, spec->path, spec->start));
	}
	if (module->object)
		TSYM_TRY(name_from_file(module, request, names));
	return module->kallsyms ? name_from_kallsyms(module, request->data, names) : NULL;
}

struct tsym_error *tsym_symbolizer_end_kernel_naming(struct tsym_symbolizer *symbolizer)
{
	TSYM_FOR_EACH (kallsyms, &symbolizer->kallsyms) {
		TSYM_TRY(tsym_mapped_file_check(&(*kallsyms)->list.mapped));
		tsym_kallsyms_empty(*kallsyms);
	}
	return NULL;
}

const struct tsym_module_methods tsym_kernel_methods = { open_kernel, name_in_kernel };
