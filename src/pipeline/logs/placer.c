#include "pipeline/logs/placer.h"

#include "model/kernel_path.h"
#include "objfile/call_instruction.h"
#include "pipeline/logs/trials.h"
#include "read/logs/layout.h"

#define FUNCTION_ALIGNMENT 16
#define MOST_REPORTED_MODULES 1024

struct given_file {
	const char *path;
	const struct tsym_objfile *file;
	uint32_t module;
};

// One module of the report at hand.
struct reported {
	struct tsym_module_spec spec;
	TSYM_VECTOR(struct tsym_logged_address) frames;
	uint32_t module; // TSYM_NO_ID until it has been judged by all of them
};

// A frame on its way to a place.
struct sought {
	struct tsym_logged_address address;
	uint32_t reported; // or TSYM_NO_ID
};

struct tsym_placer {
	struct tsym_placer_config config;
	struct tsym_module_table *table;
	struct tsym_trials trials;
	TSYM_VECTOR(struct given_file) given;
	const struct tsym_provenance *provenance;

	uint64_t report;
	TSYM_VECTOR(struct reported) reported;
	bool may_follow_signal, follows_signal; // of the next frame

	TSYM_VECTOR(struct sought) sought;
	TSYM_VECTOR(struct tsym_log_place) places;
};

static void forget_report(struct tsym_placer *placer)
{
	TSYM_FOR_EACH (reported, &placer->reported)
		TSYM_VECTOR_DEINIT(&reported->frames);
	placer->reported.count = 0;
}

void tsym_placer_destroy(struct tsym_placer *placer)
{
	if (!placer)
		return;
	forget_report(placer);
	tsym_trials_deinit(&placer->trials);
	TSYM_VECTOR_DEINIT(&placer->given);
	TSYM_VECTOR_DEINIT(&placer->reported);
	TSYM_VECTOR_DEINIT(&placer->sought);
	TSYM_VECTOR_DEINIT(&placer->places);
	free(placer);
}

static struct tsym_error *add_given(struct tsym_placer *placer, const char *path)
{
	struct given_file given = { 0 };
	struct tsym_module *module;
	struct tsym_objfile *file;
	TSYM_TRY(tsym_module_table_add_file(placer->table, path, &given.module));
	TSYM_TRY(tsym_module_table_get(placer->table, given.module, &module));
	TSYM_TRY(tsym_module_binary(module, &file));
	given.path = tsym_module_table_spec(placer->table, given.module)->path;
	given.file = file;
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&placer->given, given));
	return NULL;
}

struct tsym_error *tsym_placer_create(const struct tsym_placer_config *config,
				      struct tsym_placer **ret)
{
	TSYM_AUTO(tsym_placer) placer = calloc(1, sizeof(*placer));
	TSYM_TRY_ALLOC(placer);
	placer->config = *config;
	placer->table = placer->trials.table = config->processes->table;
	for (size_t i = 0; i < config->files.count; i++)
		TSYM_TRY(add_given(placer, config->files.items[i]));
	*ret = TSYM_MOVE(placer);
	return NULL;
}

static const struct tsym_registry_config *files_config(const struct tsym_placer *placer)
{
	return &placer->table->context->config.files;
}

// "app.debug" and "app-unstripped" stand for "app" too.
static bool stands_for(const struct given_file *given, const struct tsym_log_frame *frame)
{
	if (frame->build_id.size && tsym_build_id_matches(&frame->build_id, &given->file->build_id))
		return true;
	TSYM_FOR_EACH (slice, &given->file->slices) {
		if (tsym_build_id_matches(&frame->build_id, &slice->build_id))
			return true;
	}
	if (given->file->has_uuid) // its name says nothing, and another file may have the UUID
		return false;
	struct tsym_span own = tsym_span_basename(tsym_span_of(given->file->path));
	const char *name = tsym_span_basename(tsym_span_of(frame->path)).data;
	return name && tsym_span_take_prefix(&own, name) &&
	       (!own.size || strchr(".-_", own.data[0]));
}

static bool has_code(const struct tsym_objfile *file)
{
	const struct tsym_section *text = file->roles[TSYM_SECTION_TEXT];
	return !text || !text->is_zeroed;
}

static void use_given(const struct given_file *given, struct tsym_module_spec *spec,
		      struct tsym_log_place *place)
{
	bool is_settled = spec->build_id.size
				  ? tsym_build_id_matches(&spec->build_id, &given->file->build_id)
				  : !has_code(given->file);
	if (is_settled && spec->address_kind == TSYM_ADDRESS_LINKED) {
		place->module = given->module;
		return;
	}
	spec->path = given->path;
	spec->is_vouched = true;
}

// An address of the process that the user gave, or else of the first binary.
static void describe_bare(struct tsym_placer *placer, struct tsym_logged_address *address,
			  struct tsym_module_spec *spec, struct tsym_log_place *place)
{
	const struct tsym_address_space *space =
		tsym_processes_space(placer->config.processes, TSYM_NO_PID);
	struct tsym_region region;
	if (!space) {
		const struct given_file *given = placer->given.items;
		place->is_frame =
			placer->given.count && tsym_objfile_is_code(given->file, address->value);
		place->module = place->is_frame ? given->module : TSYM_NO_MODULE;
		return;
	}
	place->is_frame =
		tsym_address_space_find(space, address->value, &region) && region.executable;
	if (!place->is_frame || (region.anonymous && !placer->config.places_jit_code))
		return;
	address->value = tsym_region_translate(&region, address->value);
	const struct tsym_module_spec *mapped =
		tsym_module_table_spec(placer->table, region.module);
	if (mapped->kind == TSYM_MODULE_FILE && !mapped->live && !placer->table->context->snapshot)
		*spec = *mapped;
	else
		place->module = region.module;
}

static struct tsym_error *describe_kernel_module(struct tsym_placer *placer, const char *name,
						 struct tsym_module_spec *spec)
{
	TSYM_SCOPED(tsym_buffer) path = { 0 };
	tsym_put_format(&path, "%s.ko", name);
	TSYM_TRY_ALLOC(spec->path = tsym_buffer_text(&path));
	return tsym_profile_keep_text(placer->table->profile, &spec->path);
}

// The running kernel is never taken for that of a log, which may be of another boot.
static struct tsym_error *describe_kernel(struct tsym_placer *placer,
					  const struct tsym_log_frame *frame,
					  struct tsym_logged_address *address,
					  struct tsym_module_spec *spec,
					  struct tsym_log_place *place)
{
	const struct tsym_registry_config *config = files_config(placer);
	bool has_files = config->debug_dir_count || config->store;
	spec->address_kind = TSYM_ADDRESS_LINKED;
	spec->path = NULL;
	place->miss = TSYM_MISS_OTHER_KERNEL;
	if (!address->symbol && config->kallsyms) {
		struct tsym_module_spec kernel = { TSYM_MODULE_KERNEL, TSYM_ADDRESS_RUNTIME,
						   TSYM_KERNEL_PATH, .pid = TSYM_NO_PID };
		return tsym_profile_add_module(placer->table->profile, &kernel, &place->module);
	}
	if (frame->path)
		return has_files || frame->build_id.size
			       ? describe_kernel_module(placer, frame->path, spec)
			       : NULL;
	if (!address->symbol) { // the offset is a guess if the log has none, so the code must agree
		address->value -= frame->kernel_offset;
		address->runtime = 0;
	}
	spec->is_vouched = config->vmlinux && address->symbol;
	spec->path = config->vmlinux ?: has_files ? "vmlinux" : NULL;
	spec->provenance = NULL;
	return tsym_profile_keep_text(placer->table->profile, &spec->path);
}

// Sets either the place's module, or the path of a spec that is yet to be judged, or neither.
static struct tsym_error *describe(struct tsym_placer *placer, const struct tsym_log_frame *frame,
				   struct tsym_logged_address *address,
				   struct tsym_module_spec *spec, struct tsym_log_place *place)
{
	*spec = (struct tsym_module_spec){ TSYM_MODULE_FILE,
					   frame->address_kind,
					   frame->path,
					   frame->build_id,
					   .has_uuid = frame->layout->has_uuids,
					   .inode = frame->inode,
					   .deleted = frame->is_deleted,
					   .provenance = placer->provenance,
					   .pid = TSYM_NO_PID };
	if (frame->in_kernel)
		return describe_kernel(placer, frame, address, spec, place);
	if (!frame->path) {
		describe_bare(placer, address, spec, place);
		return NULL;
	}
	TSYM_FOR_EACH (given, &placer->given) {
		if (stands_for(given, frame)) {
			use_given(given, spec, place);
			break;
		}
	}
	return NULL;
}

static struct tsym_error *add_to_report(struct tsym_placer *placer,
					const struct tsym_module_spec *spec, struct sought *sought)
{
	struct reported *found = NULL;
	TSYM_FOR_EACH (reported, &placer->reported) {
		if (reported->spec.path == spec->path &&
		    reported->spec.address_kind == spec->address_kind &&
		    reported->spec.inode.number == spec->inode.number &&
		    tsym_span_equal(TSYM_BYTES_OF(reported->spec.build_id),
				    TSYM_BYTES_OF(spec->build_id)))
			found = reported;
	}
	if (!found && placer->reported.count == MOST_REPORTED_MODULES)
		return NULL;
	if (!found) {
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&placer->reported, (struct reported){ *spec }));
		found = &placer->reported.items[placer->reported.count - 1];
	}
	sought->reported = (uint32_t)(found - placer->reported.items);
	found->module = TSYM_NO_ID;
	TSYM_TRY_ALLOC(spec->build_id.size || TSYM_VECTOR_PUSH(&found->frames, sought->address));
	return NULL;
}

// A C library's trampolines, for signals and for makecontext(), are returned to and never called.
// That library may not be at hand to show it.
static bool may_be_trampoline(const struct tsym_log_frame *frame)
{
	struct tsym_span name = tsym_span_basename(tsym_span_of(frame->path));
	uint64_t address = frame->address.runtime ?: frame->address.value;
	address += frame->address.kind == TSYM_LOGGED_STEPPED_BACK;
	if (tsym_span_find(name, "vdso") || tsym_span_starts_with(name, "ld-musl"))
		return true;
	return address % FUNCTION_ALIGNMENT == 0 &&
	       (!name.size || tsym_span_starts_with(name, "libc.") ||
		tsym_span_starts_with(name, "libc-") || tsym_span_starts_with(name, "libpthread"));
}

static struct tsym_error *gather(struct tsym_placer *placer, const struct tsym_log_frame *frame,
				 struct sought *sought, struct tsym_log_place *place)
{
	*sought = (struct sought){ frame->address, TSYM_NO_ID };
	*place = (struct tsym_log_place){ .is_frame = true,
					  .miss = frame->function ? TSYM_MISS_UNNAMED_IN_INPUT
								  : TSYM_MISS_NO_MAPPING };
	bool is_odd = !frame->in_kernel && may_be_trampoline(frame);
	sought->address.may_follow_no_call |= is_odd || placer->may_follow_signal;
	placer->may_follow_signal = is_odd;
	if (!frame->has_address)
		return NULL;
	struct tsym_module_spec spec;
	TSYM_TRY(describe(placer, frame, &sought->address, &spec, place));
	return place->module || !spec.path ? NULL : add_to_report(placer, &spec, sought);
}

static struct tsym_error *resolve_symbol(struct tsym_placer *placer,
					 const struct tsym_objfile *file,
					 const struct tsym_logged_address *address,
					 struct tsym_log_place *place)
{
	struct tsym_symbol_match match;
	TSYM_TRY(tsym_symbol_names_find(&placer->trials.symbols, file,
					tsym_span_of(address->symbol), address, &match));
	place->address += match.address;
	if (match.count != 1)
		place->miss = match.count ? TSYM_MISS_AMBIGUOUS : TSYM_MISS_NO_SYMBOL;
	return NULL;
}

// A function may begin right after a call that never returns.
static struct tsym_error *starts_function(struct tsym_module *module, uint64_t linked, bool *ret)
{
	TSYM_SCOPED(tsym_names) names = { 0 };
	struct tsym_name_request request = { TSYM_ADDRESS_LINKED, &linked, 1 };
	TSYM_TRY(tsym_module_name(module, &request, &names));
	*ret = names.answers.items->has_start && names.answers.items->start == linked;
	return NULL;
}

static struct tsym_error *step_back(struct tsym_placer *placer, struct tsym_module *module,
				    const struct tsym_objfile *binary,
				    const struct tsym_logged_address *address,
				    struct tsym_log_place *place)
{
	bool is_open = address->kind == TSYM_LOGGED_EITHER;
	bool is_return =
		address->kind == TSYM_LOGGED_RETURN || (is_open && !address->may_follow_no_call);
	bool is_exact = placer->follows_signal;
	uint64_t linked;
	placer->follows_signal = false;
	if (binary && binary->arch != TSYM_ARCH_OTHER && !binary->has_uuid &&
	    !address->symbol_size &&
	    tsym_module_linked_address(module, tsym_module_spec(module)->address_kind,
				       place->address, &linked) &&
	    tsym_objfile_bytes_at(binary, linked - 1).size) {
		placer->follows_signal = tsym_is_signal_return(binary, linked);
		if (is_return || is_open)
			is_return = tsym_call_in_file(binary, linked).kind != TSYM_CALL_NONE;
		if (is_return && is_open && address->may_follow_no_call && !is_exact)
			TSYM_TRY(starts_function(module, linked, &is_exact));
	}
	place->address -= is_return && !is_exact && !placer->follows_signal;
	return NULL;
}

static struct tsym_error *settle(struct tsym_placer *placer, const struct sought *sought,
				 struct tsym_log_place *place)
{
	if (sought->reported != TSYM_NO_ID) {
		struct reported *reported = &placer->reported.items[sought->reported];
		if (reported->module == TSYM_NO_ID)
			TSYM_TRY(tsym_trials_judge(&placer->trials, reported->spec,
						   reported->frames.items, reported->frames.count,
						   &reported->module));
		place->module = reported->module;
	}
	if (!place->module) {
		placer->follows_signal = false;
		return NULL;
	}
	struct tsym_module *module;
	struct tsym_objfile *binary, *debug = NULL;
	TSYM_TRY(tsym_module_table_get(placer->table, place->module, &module));
	TSYM_TRY(tsym_module_binary(module, &binary));
	if (!binary || (sought->address.symbol_size && !binary->has_symbol_table))
		TSYM_TRY(tsym_module_debug_file(module, &debug));
	place->address = sought->address.value;
	place->miss = binary || debug ? TSYM_MISS_NONE : tsym_module_miss(module);
	if (sought->address.symbol && (binary || debug))
		TSYM_TRY(resolve_symbol(placer, debug ?: binary, &sought->address, place));
	return step_back(placer, module, binary, &sought->address, place);
}

static struct tsym_error *place_passage(void *context, const struct tsym_log_passage *passage,
					const struct tsym_log_place **ret)
{
	struct tsym_placer *placer = context;
	const struct tsym_log_frame *frames = passage->frames;
	TSYM_TRY(tsym_processes_refresh(placer->config.processes));
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&placer->sought, passage->frame_count) &&
		       TSYM_VECTOR_RESIZE(&placer->places, passage->frame_count));
	struct sought *sought = placer->sought.items;
	struct tsym_log_place *places = placer->places.items;
	for (size_t first = 0, end = 0; first < passage->frame_count; first = end) {
		if (frames[first].report != placer->report)
			forget_report(placer);
		placer->report = frames[first].report;
		for (; end < passage->frame_count && frames[end].report == placer->report; end++)
			TSYM_TRY(gather(placer, &frames[end], &sought[end], &places[end]));
		for (size_t i = first; i < end; i++)
			TSYM_TRY(settle(placer, &sought[i], &places[i]));
	}
	*ret = places;
	return NULL;
}

struct tsym_log_placing tsym_placer_begin(struct tsym_placer *placer,
					  const struct tsym_provenance *provenance)
{
	placer->provenance = provenance;
	placer->report = 0;
	return (struct tsym_log_placing){
		place_passage, placer, placer->given.count || placer->config.processes->maps.count
	};
}
