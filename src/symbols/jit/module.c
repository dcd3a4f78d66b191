// Modules that are a process's anonymous memory, where a JIT compiler may have put code.
#include "symbols/internal.h"
#include "symbols/jit/file.h"
#include "symbols/jit/jit.h"
#include "symbols/jit/jitdump.h"
#include "symbols/jit/perf_map.h"
#include "symbols/source.h"
#include "symbols/trust/jit_file.h"

static const struct tsym_period any_time = { 0 };

struct jit {
	struct tsym_module *module;
	struct tsym_jit_file file;
};

static struct tsym_jit_match match_in(const struct tsym_jit_file *file, uint64_t address,
				      const struct tsym_period *period)
{
	return tsym_jit_clock_match(&file->clock, file->code, address, period->first, period->last,
				    NULL);
}

static struct tsym_error *answer_one(struct tsym_jit_file *file,
				     const struct tsym_name_request *request, size_t index,
				     struct tsym_names *names)
{
	struct tsym_answer *answer = &names->answers.items[index];
	struct tsym_jit_match match = match_in(
		file, answer->address, request->periods ? &request->periods[index] : &any_time);
	if (match.is_ambiguous)
		answer->miss = TSYM_MISS_AMBIGUOUS;
	if (match.is_ambiguous || !match.function)
		return NULL;

	struct tsym_named_frame frame = { .function = match.function->name };
	struct tsym_jit_line line = { 0 };
	if (request->lines && !match.has_rivals)
		line = tsym_jitdump_find_line(file->code, match.function, answer->address);
	if (line.file.size) {
		uint32_t id;
		TSYM_TRY_ALLOC(tsym_intern_add(&file->files, line.file, &id));
		frame.file = tsym_intern_get(&file->files, id).data;
		frame.line = line.number;
	}
	tsym_answer_begin(answer, names, match.function->start,
			  match.function->end - match.function->start);
	return tsym_answer_add(answer, names, frame);
}

static void explain_ambiguity(struct jit *jit, const struct tsym_names *names)
{
	struct tsym_module *module = jit->module;
	const struct tsym_jit_code *code = jit->file.code;
	TSYM_FOR_EACH (answer, &names->answers) {
		if (answer->miss != TSYM_MISS_AMBIGUOUS)
			continue;
		tsym_findings_conclude(
			&module->findings, TSYM_MISS_NONE,
			code->is_one_moment
				? "process %d freed code before it wrote its map"
				: "process %d put different functions at the same address",
			module->spec.pid);
		tsym_findings_advise(&module->findings,
				     code->has_times	   ? TSYM_REMEDY_RECORD_MONOTONIC
				     : code->is_one_moment ? TSYM_REMEDY_WRITE_JAVA_JITDUMP
							   : TSYM_REMEDY_WRITE_JITDUMP,
				     NULL);
		return;
	}
}

// Whether the map was made only after its code had been running.
static bool was_written_late(const struct jit *jit, const struct tsym_name_request *request)
{
	const struct tsym_jit_file *file = &jit->file;
	if (!file->has_own_dates || file->code->dump.path || !request->periods)
		return false;
	uint64_t first = UINT64_MAX;
	for (size_t i = 0; i < request->count; i++)
		first = TSYM_MIN(first, request->periods[i].first);
	return tsym_was_made_after(jit->module->spec.provenance, file->path, first);
}

static struct tsym_error *name_jit_code(void *state, const struct tsym_name_request *request,
					struct tsym_names *names)
{
	struct jit *jit = state;
	struct tsym_module *module = jit->module;
	struct tsym_jit_file *file = &jit->file;
	if (module->findings.miss)
		return NULL;
	for (size_t i = 0; request->periods && i < request->count; i++) {
		if (request->periods[i].is_leaf)
			tsym_jit_clock_observe(&file->clock, file->code, request->addresses[i],
					       request->periods[i].first);
	}
	for (size_t i = 0; i < request->count; i++)
		TSYM_TRY(answer_one(file, request, i, names));
	file->code->is_one_moment |= was_written_late(jit, request);
	module->findings.unverified |= file->code->is_one_moment;
	if (file->code->is_one_moment && request->periods)
		TSYM_TRY(tsym_perf_map_drop_disproved(file->code, request, names));
	explain_ambiguity(jit, names);
	return file->code->dump.path ? tsym_mapped_file_check_size(&file->code->dump) : NULL;
}

static void destroy(void *state)
{
	struct jit *jit = state;
	tsym_jit_file_deinit(&jit->file);
	free(jit);
}

static const struct tsym_source_methods methods = { name_jit_code, .destroy = destroy };

struct tsym_error *tsym_open_jit(struct tsym_module *module)
{
	struct jit *jit = calloc(1, sizeof(*jit));
	TSYM_TRY_ALLOC(jit);
	jit->module = module;
	tsym_sources_add(&module->sources, &methods, jit);
	return tsym_jit_file_open(&jit->file, &module->registry->finder, &module->spec,
				  &module->findings);
}

struct tsym_error *tsym_jit_has_code(struct tsym_module *module, uint64_t address,
				     const struct tsym_period *period, bool *ret)
{
	TSYM_TRY(tsym_module_open(module));
	const struct jit *jit = tsym_sources_find(&module->sources, &methods);
	*ret = jit && jit->file.code && match_in(&jit->file, address, period).function;
	return NULL;
}
