#include "symbols/trust/kernel.h"

#include <inttypes.h>

#include "objfile/objfile.h"
#include "symbols/search/host.h"
#include "symbols/trust/dates.h"
#include "symbols/trust/rules.h"

#define PAGE 0x1000

struct tsym_kernel_module_name tsym_kernel_module_name(const char *path)
{
	struct tsym_kernel_module_name name = { { 0 } };
	struct tsym_span base = tsym_span_basename(tsym_span_of(path));
	tsym_span_take_prefix(&base, "[");
	for (size_t i = 0; i < TSYM_MIN(base.size, sizeof(name.text) - 1); i++) {
		if (base.data[i] == '.' || base.data[i] == ']')
			break;
		name.text[i] = base.data[i] == '-' ? '_' : base.data[i];
	}
	return name;
}

static struct tsym_build_id running_build_id(const struct tsym_module_spec *spec)
{
	if (spec->kind == TSYM_MODULE_KERNEL)
		return tsym_host_kernel_build_id();
	return tsym_host_module_build_id(tsym_kernel_module_name(spec->path).text);
}

// Whether build IDs can be compared, and agree.
static bool is_running_build(const struct tsym_module_spec *spec)
{
	struct tsym_build_id running = running_build_id(spec);
	return tsym_build_id_matches(&spec->build_id, &running);
}

// Kernels that people build themselves share their release, so the machine must be the same too.
static bool is_running_release(const struct tsym_module_spec *spec)
{
	return tsym_host_has_release(spec->kernel_release) &&
	       !tsym_is_from_other_machine(spec->provenance);
}

static struct tsym_verdict judge_running_kernel(const struct tsym_module_spec *spec)
{
	if (spec->live)
		return TSYM_ADMIT(TSYM_FOR_OWN_VIEW);
	if (spec->kind == TSYM_MODULE_KERNEL && !spec->reference_address)
		return TSYM_OBJECT(TSYM_LACKS_IDENTITY, TSYM_OWN_KALLSYMS
				   ": the trace does not say where its kernel was loaded");
	struct tsym_build_id running = running_build_id(spec);
	if (tsym_build_id_matches(&spec->build_id, &running))
		return TSYM_ADMIT(TSYM_FOR_ID);
	if (spec->build_id.size && running.size)
		return TSYM_OBJECT(TSYM_AGAINST_ID,
				   TSYM_OWN_KALLSYMS ": build ID %s is needed, but %s is running",
				   tsym_build_id_hex(&spec->build_id).text,
				   tsym_build_id_hex(&running).text);
	if (is_running_release(spec))
		return TSYM_ADMIT(TSYM_FOR_RUNNING_KERNEL);
	if (!spec->kernel_release)
		return TSYM_OBJECT(TSYM_LACKS_IDENTITY, TSYM_OWN_KALLSYMS
				   ": the trace does not say which kernel it recorded");
	if (tsym_host_has_release(spec->kernel_release))
		return TSYM_OBJECT(TSYM_LACKS_MACHINE,
				   TSYM_OWN_KALLSYMS ": the trace is from another machine");
	return TSYM_OBJECT(TSYM_AGAINST_KERNEL,
			   TSYM_OWN_KALLSYMS ": another kernel release is running");
}

// Modules load at any address, so one that is at the same place is from the same boot.
static struct tsym_verdict judge_module(const struct tsym_module_spec *spec,
					const struct tsym_kallsyms *kallsyms)
{
	struct tsym_kernel_module_name name = tsym_kernel_module_name(spec->path);
	uint64_t start = tsym_kallsyms_module_start(kallsyms, name.text);
	if (!start)
		return TSYM_OBJECT(TSYM_AGAINST_KERNEL, "%s: has no module %s", kallsyms->path,
				   name.text);
	if (start - spec->start >= PAGE)
		return TSYM_OBJECT(TSYM_AGAINST_KERNEL,
				   "%s: has module %s at %#" PRIx64
				   ", but it was recorded at %#" PRIx64,
				   kallsyms->path, name.text, start, spec->start);
	return TSYM_ADMIT(TSYM_FOR_RUNNING_KERNEL);
}

// Where the list has the symbol whose address was recorded, or 0.
static uint64_t listed_reference(const struct tsym_module_spec *spec,
				 const struct tsym_kallsyms *kallsyms)
{
	return spec->reference_symbol && spec->reference_address
		       ? tsym_kallsyms_address_of(kallsyms, spec->reference_symbol)
		       : 0;
}

uint64_t tsym_kallsyms_shift(const struct tsym_module_spec *spec,
			     const struct tsym_kallsyms *kallsyms)
{
	uint64_t listed = listed_reference(spec, kallsyms);
	return listed ? spec->reference_address - listed : 0;
}

struct tsym_verdict tsym_judge_kallsyms(const struct tsym_claim *claim)
{
	const struct tsym_module_spec *spec = claim->spec;
	if (!claim->kallsyms)
		return judge_running_kernel(spec);
	if (spec->kind == TSYM_MODULE_KERNEL_MODULE)
		return judge_module(spec, claim->kallsyms);
	if (spec->live)
		return TSYM_ADMIT(TSYM_FOR_OWN_VIEW);

	uint64_t listed = listed_reference(spec, claim->kallsyms);
	if (!listed && claim->origin == TSYM_ORIGIN_GIVEN)
		return TSYM_ADMIT(TSYM_FOR_WORD);
	if (!listed)
		return TSYM_OBJECT(TSYM_LACKS_IDENTITY,
				   "%s: nothing shows where the kernel was loaded", claim->path);
	// KASLR moves a kernel by whole pages. A release alone does not show that it is the same
	// one.
	uint64_t shift = spec->reference_address - listed;
	if (shift % PAGE || (shift && claim->origin == TSYM_ORIGIN_HOST && !is_running_build(spec)))
		return TSYM_OBJECT(TSYM_AGAINST_KERNEL,
				   "%s: has %s at %#" PRIx64 ", but it was recorded at %#" PRIx64,
				   claim->path, spec->reference_symbol, listed,
				   spec->reference_address);
	return TSYM_ADMIT(TSYM_FOR_RUNNING_KERNEL);
}

// A vDSO is part of its kernel, which has another for 32-bit processes.
struct tsym_verdict tsym_judge_own_vdso(const struct tsym_claim *claim)
{
	const struct tsym_module_spec *spec = claim->spec;
	if (!spec->live && !is_running_release(spec))
		return TSYM_OBJECT(TSYM_LACKS_MACHINE,
				   "%s: nothing shows that this kernel was recorded", claim->path);
	if (claim->file->is_64 != (spec->start > UINT32_MAX))
		return TSYM_OBJECT(TSYM_AGAINST_CODE, "%s: the process has another word size",
				   claim->path);
	return TSYM_ADMIT(TSYM_FOR_RUNNING_KERNEL);
}
