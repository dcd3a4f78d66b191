// Modules that are a process's anonymous memory, where a JIT compiler may have put code.
#include "symbols/answers.h"
#include "symbols/internal.h"
#include "symbols/jit/jit.h"
#include "symbols/jit/jitdump.h"
#include "symbols/jit/perf_map.h"
#include "symbols/jit/source.h"
#include "symbols/trust/jit_file.h"

static const struct tsym_period any_time = { 0 };

static struct tsym_error *open_jit(struct tsym_module *module)
{
	if (module->jit)
		return NULL;
	TSYM_TRY_ALLOC(module->jit = calloc(1, sizeof(*module->jit)));
	return tsym_jit_source_open(module->jit, &module->symbolizer->finder, &module->spec,
				    &module->findings);
}

static struct tsym_jit_match match_in(const struct tsym_jit_source *source, uint64_t address,
				      const struct tsym_period *period)
{
	return tsym_jit_clock_match(&source->clock, source->code, address, period->first,
				    period->last, NULL);
}

struct tsym_error *tsym_jit_has_code(struct tsym_module *module, uint64_t address,
				     const struct tsym_period *period, bool *ret)
{
	TSYM_TRY(open_jit(module));
	*ret = module->jit->code && match_in(module->jit, address, period).function;
	return NULL;
}

static struct tsym_error *answer_one(struct tsym_jit_source *source,
				     const struct tsym_name_request *request, size_t index,
				     struct tsym_names *names)
{
	struct tsym_answer *answer = &names->answers.items[index];
	struct tsym_jit_match match = match_in(
		source, answer->address, request->periods ? &request->periods[index] : &any_time);
	if (match.is_ambiguous)
		answer->miss = TSYM_MISS_AMBIGUOUS;
	if (match.is_ambiguous || !match.function)
		return NULL;

	struct tsym_named_frame frame = { .function = match.function->name };
	struct tsym_jit_line line = { 0 };
	if (request->lines && !match.has_rivals)
		line = tsym_jitdump_find_line(source->code, match.function, answer->address);
	if (line.file.size) {
		uint32_t id;
		TSYM_TRY_ALLOC(tsym_intern_add(&source->files, line.file, &id));
		frame.file = tsym_intern_get(&source->files, id).data;
		frame.line = line.number;
	}
	tsym_answer_begin(answer, names, match.function->start);
	return tsym_answer_add(answer, names, frame);
}

static void explain_ambiguity(struct tsym_module *module, const struct tsym_names *names)
{
	const struct tsym_jit_code *code = module->jit->code;
	TSYM_FOR_EACH (answer, &names->answers) {
		if (answer->miss != TSYM_MISS_AMBIGUOUS)
			continue;
		tsym_findings_conclude(
			&module->findings, TSYM_MISS_NONE,
			code->is_one_moment
				? "process %d freed code before it wrote its map"
				: "process %d put different functions at the same address",
			module->spec.pid);
		tsym_findings_advise(&module->findings, "%s",
				     code->has_times ? "record with `perf record -k mono`"
				     : code->is_one_moment
					     ? "have it write a jitdump file: java "
					       "-agentpath:libperf-jvmti.so, which comes with perf"
					     : "have it write a jitdump file: node --perf-prof, "
					       "python -X perf_jit, or DOTNET_PerfMapEnabled=1");
		return;
	}
}

// Whether the map was made only after its code had been running.
static bool was_written_late(const struct tsym_module *module,
			     const struct tsym_name_request *request)
{
	const struct tsym_jit_source *source = module->jit;
	if (!source->has_own_dates || source->code->dump.path || !request->periods)
		return false;
	uint64_t first = UINT64_MAX;
	for (size_t i = 0; i < request->count; i++)
		first = TSYM_MIN(first, request->periods[i].first);
	return tsym_was_made_after(module->spec.provenance, source->path, first);
}

static struct tsym_error *name_jit_code(struct tsym_module *module,
					const struct tsym_name_request *request,
					struct tsym_names *names)
{
	struct tsym_jit_source *source = module->jit;
	TSYM_TRY(tsym_names_miss_all(names, request, TSYM_MISS_NO_SYMBOL));
	for (size_t i = 0; request->periods && i < request->count; i++) {
		if (request->periods[i].is_leaf)
			tsym_jit_clock_observe(&source->clock, source->code, request->addresses[i],
					       request->periods[i].first);
	}
	for (size_t i = 0; i < request->count; i++)
		TSYM_TRY(answer_one(source, request, i, names));
	source->code->is_one_moment |= was_written_late(module, request);
	module->findings.unverified |= source->code->is_one_moment;
	if (source->code->is_one_moment && request->periods)
		TSYM_TRY(tsym_perf_map_drop_disproved(source->code, request, names));
	explain_ambiguity(module, names);
	return source->code->dump.path ? tsym_mapped_file_check_size(&source->code->dump) : NULL;
}

const struct tsym_module_methods tsym_jit_methods = { open_jit, name_jit_code };
