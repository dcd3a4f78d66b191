#include "pipeline/trace/save_snapshot.h"

#include "base/format.h"
#include "pipeline/trace/chains.h"
#include "pipeline/trace/images.h"
#include "pipeline/trace/jit_frames.h"
#include "symbols/snapshot/write.h"

#define MOST_LISTED_FILES 10

enum need { NEED_NOTHING, NEED_BINARY, NEED_ALL };

struct needs {
	struct tsym_loader *loader;
	TSYM_VECTOR(uint8_t) of_module; // enum need, by the profile's ID
	size_t missing;
	struct tsym_sample_chains chains;
};

static void needs_deinit(struct needs *needs)
{
	TSYM_VECTOR_DEINIT(&needs->of_module);
	tsym_sample_chains_deinit(&needs->chains);
}

static struct tsym_error *add_need(struct needs *needs, uint32_t module, enum need need)
{
	if (module >= needs->of_module.count)
		TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&needs->of_module, module + 1));
	needs->of_module.items[module] = TSYM_MAX(needs->of_module.items[module], need);
	return NULL;
}

static struct tsym_error *need_code(struct needs *needs, const struct tsym_processes *processes)
{
	TSYM_FOR_EACH (maps, &processes->maps) {
		const struct tsym_address_space *space = tsym_processes_space(processes, maps->pid);
		TSYM_FOR_EACH_REGION (region, space) {
			if (region->executable || region->anonymous)
				TSYM_TRY(add_need(needs, region->module, NEED_ALL));
		}
	}
	return NULL;
}

// Says which of the programs and libraries the snapshot will lack.
static struct tsym_error *open_module(struct needs *needs, uint32_t id)
{
	struct tsym_loader *loader = needs->loader;
	struct tsym_module *module;
	TSYM_TRY(tsym_loader_module(loader, id, &module));
	const struct tsym_module_spec *spec = &loader->profile->modules.items[id].spec;
	if (spec->kind == TSYM_MODULE_FILE && !tsym_is_program_file(spec))
		return NULL; // the anonymous memory that it describes asks for it
	if (needs->of_module.items[id] == NEED_ALL)
		TSYM_TRY(tsym_module_open_all(module));
	if (spec->kind != TSYM_MODULE_FILE)
		return NULL;

	struct tsym_objfile *file;
	TSYM_TRY(tsym_module_binary(module, &file));
	if (!file && spec->has_uuid)
		TSYM_TRY(tsym_module_debug_file(module, &file));
	if (!file && !tsym_module_is_part_of_macos(spec) && ++needs->missing <= MOST_LISTED_FILES)
		tsym_report(loader->config.reporter, TSYM_WARNING,
			    "%s is not at hand, and is not saved", spec->path);
	return NULL;
}

static struct tsym_error *accept_record(void *context, const struct tsym_record *record)
{
	struct needs *needs = context;
	if (record->type == TSYM_RECORD_SAMPLE) {
		struct tsym_resolved_sample sample; // its locations stay in the profile
		TSYM_TRY(tsym_loader_resolve(needs->loader, record, &sample));
		return tsym_sample_chains_check(&needs->chains, needs->loader, &record->sample,
						&sample);
	}
	uint32_t module = tsym_mapped_code_module(needs->loader, record);
	return module == TSYM_NO_MODULE ? NULL : add_need(needs, module, NEED_BINARY);
}

static struct tsym_error *need_traces(struct needs *needs, struct tsym_paths traces)
{
	TSYM_TRY(tsym_loader_read(needs->loader, traces,
				  (struct tsym_sink){ accept_record, needs }));
	const struct tsym_profile *profile = needs->loader->profile;
	for (uint32_t id = 0; id < profile->locations.count; id++) {
		TSYM_TRY(tsym_loader_settle_jit(needs->loader, id));
		TSYM_TRY(add_need(needs, profile->locations.items[id].module, NEED_ALL));
	}
	return NULL;
}

struct tsym_error *tsym_gather_files(struct tsym_loader *loader, struct tsym_paths traces,
				     bool kernel)
{
	const struct tsym_processes *processes = &loader->processes;
	TSYM_SCOPED(needs) needs = { loader };
	if (traces.count)
		TSYM_TRY(need_traces(&needs, traces));
	TSYM_TRY(need_code(&needs, processes));

	for (uint32_t id = TSYM_NO_MODULE + 1; id < needs.of_module.count; id++) {
		if (needs.of_module.items[id] != NEED_NOTHING)
			TSYM_TRY(open_module(&needs, id));
	}
	if (needs.missing > MOST_LISTED_FILES)
		tsym_report(loader->config.reporter, TSYM_WARNING,
			    "%zu binaries in all are not saved", needs.missing);
	if (kernel) {
		struct tsym_module *module;
		TSYM_TRY(tsym_module_table_add_kernel(&loader->modules, &module));
		TSYM_TRY(tsym_module_open_all(module));
	}
	tsym_module_table_report(&loader->modules);
	return NULL;
}

struct tsym_error *tsym_save_gathered(struct tsym_loader *loader, struct tsym_snapshot_plan plan)
{
	const struct tsym_processes *processes = &loader->processes;
	TSYM_SCOPED_VECTOR(struct tsym_maps_text) texts = { 0 };
	TSYM_FOR_EACH (maps, &processes->maps) {
		struct tsym_maps_text text = { maps->pid, tsym_buffer_span(&maps->text) };
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&texts, text));
	}
	struct tsym_used_files files;
	TSYM_TRY(tsym_registry_used_files(loader->context->registry, &files));
	size_t found = 0;
	for (size_t i = 0; i < files.count; i++)
		found += !files.items[i].refusal;
	if (found == 0 && plan.trace_count == 0)
		return tsym_error_input("nothing to save: no file that naming needs was found");
	plan.files = files;
	plan.maps = texts.items;
	plan.maps_count = texts.count;
	TSYM_TRY(tsym_snapshot_write(&plan));
	if (plan.packed)
		TSYM_TRY(tsym_output_commit(plan.packed));
	tsym_report(loader->config.reporter, TSYM_NOTE, "saved the snapshot in %s", plan.path);
	return NULL;
}

static struct tsym_error *moved_module(struct tsym_loader *loader, uint32_t id,
				       const struct tsym_moved_directory *moves, size_t move_count,
				       struct tsym_module **ret)
{
	const char *mapped = loader->profile->modules.items[id].spec.path;
	for (size_t i = 0; i < move_count; i++) {
		size_t size = moves[i].mapped.size;
		if (!tsym_span_equal(tsym_span_head(tsym_span_of(mapped), size), moves[i].mapped))
			continue;
		TSYM_AUTO_FREE char *path =
			tsym_format("%.*s%s", TSYM_SPAN_ARGS(moves[i].found), mapped + size);
		TSYM_TRY_ALLOC(path);
		struct tsym_module_spec spec = { .kind = TSYM_MODULE_FILE,
						 .path = path,
						 .pid = TSYM_NO_PID };
		return tsym_modules_add(&loader->modules.modules, &spec, ret);
	}
	return tsym_loader_module(loader, id, ret);
}

struct tsym_error *tsym_save_pre(struct tsym_loader *loader,
				 const struct tsym_moved_directory *moves, size_t move_count,
				 const char *path)
{
	const struct tsym_processes *processes = &loader->processes;
	TSYM_SCOPED(needs) needs = { loader };
	TSYM_TRY(need_code(&needs, processes));

	TSYM_SCOPED_VECTOR(struct tsym_pre_binary) binaries = { 0 };
	for (uint32_t id = 0; id < needs.of_module.count; id++) {
		struct tsym_pre_binary binary = { &loader->profile->modules.items[id].spec };
		if (needs.of_module.items[id] == NEED_NOTHING || !tsym_is_program_file(binary.spec))
			continue;
		TSYM_TRY(moved_module(loader, id, moves, move_count, &binary.module));
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&binaries, binary));
	}
	struct tsym_span maps = tsym_buffer_span(&processes->maps.items[0].text);
	struct tsym_error *err =
		tsym_pre_write(path, maps, binaries.items, binaries.count, loader->config.reporter);
	tsym_module_table_report(&loader->modules);
	if (!err)
		tsym_report(loader->config.reporter, TSYM_NOTE, "saved the names in %s", path);
	return err;
}

char *tsym_default_snapshot_path(const char *source, const char *suffix)
{
	int32_t pid = tsym_pid_of_maps_path(source);
	if (pid != TSYM_NO_PID)
		return tsym_format("%d%s", pid, suffix);

	struct tsym_span name = tsym_span_of(strcmp(source, "-") == 0 ? "stdin" : source);
	while (tsym_span_take_suffix(&name, "/"))
		;
	name = tsym_span_basename(name);
	tsym_span_take_suffix(&name, ".maps");
	return tsym_format("%.*s%s", TSYM_SPAN_ARGS(name), suffix);
}
