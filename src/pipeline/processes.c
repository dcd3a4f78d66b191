#include "pipeline/processes.h"

#include "base/format.h"
#include "read/maps.h"

void tsym_processes_deinit(struct tsym_processes *processes)
{
	TSYM_FOR_EACH (maps, &processes->maps) {
		free(maps->path);
		tsym_buffer_deinit(&maps->text);
	}
	TSYM_VECTOR_DEINIT(&processes->maps);
	tsym_machine_destroy(processes->machine);
}

struct owner {
	struct tsym_machine *machine;
	const struct tsym_process_maps *maps;
	int32_t pid; // of the address space
};

static struct tsym_error *accept_mapping(void *context, const struct tsym_record *record)
{
	const struct owner *owner = context;
	struct tsym_record owned = *record;
	owned.pid = owned.tid = owner->pid;
	owned.mapping.module.pid = owner->maps->pid;
	owned.mapping.module.live = owner->maps->live;
	return tsym_machine_apply(owner->machine, &owned);
}

static struct tsym_error *replace_mappings(struct owner owner, const struct tsym_reporter *reporter)
{
	struct tsym_record clear = tsym_record_of(TSYM_RECORD_UNMAP);
	clear.pid = clear.tid = owner.pid;
	clear.unmapping.size = UINT64_MAX;
	TSYM_TRY(tsym_machine_apply(owner.machine, &clear));

	tsym_machine_set_provenance(owner.machine, owner.maps->provenance);
	return tsym_maps_emit(owner.maps->path, tsym_buffer_span(&owner.maps->text),
			      &(struct tsym_sink){ accept_mapping, &owner }, reporter);
}

static struct tsym_error *need_machine(struct tsym_processes *processes)
{
	return processes->machine
		       ? NULL
		       : tsym_machine_create(processes->table->profile, &processes->machine);
}

static struct tsym_error *apply(struct tsym_processes *processes,
				const struct tsym_process_maps *maps)
{
	TSYM_TRY(need_machine(processes));
	return replace_mappings((struct owner){ processes->machine, maps, maps->pid },
				processes->table->reporter);
}

struct tsym_error *tsym_processes_copy_to(const struct tsym_processes *processes,
					  struct tsym_machine *machine)
{
	TSYM_FOR_EACH (maps, &processes->maps) {
		bool stands_for_any = maps->has_implied_pid && processes->maps.count == 1;
		TSYM_TRY(replace_mappings(
			(struct owner){ machine, maps, stands_for_any ? TSYM_NO_PID : maps->pid },
			NULL));
	}
	return NULL;
}

struct tsym_error *tsym_processes_add_mapping(struct tsym_processes *processes,
					      const struct tsym_mapping *mapping)
{
	if (!processes->maps.count)
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&processes->maps,
						(struct tsym_process_maps){ TSYM_NO_PID }));
	TSYM_TRY(need_machine(processes));
	struct tsym_record record = tsym_record_of(TSYM_RECORD_MAP);
	record.mapping = *mapping;
	return tsym_machine_apply(processes->machine, &record);
}

static struct tsym_error *load(struct tsym_process_maps *maps, struct tsym_buffer *text)
{
	TSYM_AUTO(tsym_input) input = NULL;
	TSYM_TRY(tsym_input_open(maps->path, &input));
	return tsym_maps_load(input, text);
}

static const struct tsym_process_maps *find(const struct tsym_processes *processes, int32_t pid)
{
	TSYM_FOR_EACH (maps, &processes->maps) {
		if (maps->pid == pid)
			return maps;
	}
	return NULL;
}

int32_t tsym_pid_of_maps_path(const char *path)
{
	struct tsym_span rest = tsym_span_of(path);
	uint64_t pid;
	bool matches = tsym_span_take_prefix(&rest, "/proc/") && tsym_take_decimal(&rest, &pid) &&
		       pid <= INT32_MAX && tsym_span_is(rest, "/maps");
	return matches ? (int32_t)pid : TSYM_NO_PID;
}

struct tsym_error *tsym_processes_add_file(struct tsym_processes *processes, int32_t pid,
					   const char *path)
{
	int32_t live_pid = tsym_pid_of_maps_path(path);
	struct tsym_process_maps added = { pid == TSYM_NO_PID ? live_pid : pid,
					   .has_implied_pid = pid == TSYM_NO_PID };
	added.live = added.pid != TSYM_NO_PID && added.pid == live_pid;
	if (find(processes, added.pid))
		return tsym_error_advise(
			TSYM_REMEDY_TELL_MAPS_APART,
			tsym_error_usage("%s: a second maps file for one process", path));
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&processes->maps, added));
	struct tsym_process_maps *maps = &processes->maps.items[processes->maps.count - 1];
	maps->path = strdup(path);
	TSYM_TRY_ALLOC(maps->path);
	TSYM_TRY(tsym_profile_add_provenance(processes->table->profile, path, &maps->provenance));
	maps->provenance->is_complete = true;
	TSYM_TRY(load(maps, &maps->text));
	if (maps->live && maps->text.size == 0)
		return tsym_error_input(
			"process %d has no memory: it has ended, or is a kernel thread", maps->pid);
	return apply(processes, maps);
}

struct tsym_error *tsym_processes_add_live(struct tsym_processes *processes, int32_t pid)
{
	const struct tsym_process_maps *known = find(processes, pid);
	if (known && known->live)
		return NULL;
	TSYM_AUTO_FREE char *path = tsym_format("/proc/%d/maps", pid);
	TSYM_TRY_ALLOC(path);
	struct tsym_error *err = tsym_processes_add_file(processes, pid, path);
	if (!err || err->code != TSYM_ERROR_MISSING)
		return err;
	tsym_error_destroy(err);
	return tsym_error_usage("no process has the ID %d", pid);
}

struct tsym_error *tsym_processes_add_given(struct tsym_processes *processes,
					    struct tsym_paths given)
{
	for (size_t i = 0; i < given.count; i++) {
		const char *path = given.items[i];
		int32_t pid = tsym_take_pid_prefix(&path);
		TSYM_TRY(tsym_processes_add_file(processes, pid, path));
	}
	const struct tsym_snapshot *snapshot =
		given.count ? NULL : processes->table->context->snapshot;
	const struct tsym_snapshot_maps *saved;
	for (size_t i = 0; snapshot && (saved = tsym_snapshot_maps_at(snapshot, i)); i++) {
		TSYM_TRY(tsym_processes_add_file(processes, saved->pid, saved->path));
		processes->maps.items[processes->maps.count - 1].provenance->is_from_snapshot =
			true;
	}
	return NULL;
}

struct tsym_error *tsym_processes_refresh(struct tsym_processes *processes)
{
	TSYM_FOR_EACH (maps, &processes->maps) {
		if (!maps->live)
			continue;
		TSYM_SCOPED(tsym_buffer) text = { 0 };
		struct tsym_error *err = load(maps, &text);
		if (err && err->code == TSYM_ERROR_NO_MEMORY)
			return err;
		tsym_error_destroy(err);
		if (err || text.size == 0 ||
		    tsym_span_equal(tsym_buffer_span(&text), tsym_buffer_span(&maps->text)))
			continue;
		TSYM_SWAP(maps->text, text);
		TSYM_TRY(apply(processes, maps));
	}
	return NULL;
}

const struct tsym_address_space *tsym_processes_space(const struct tsym_processes *processes,
						      int32_t pid)
{
	const struct tsym_process_maps *maps = find(processes, pid);
	if (!maps && pid == TSYM_NO_PID && processes->maps.count == 1)
		maps = processes->maps.items;
	return maps ? &tsym_machine_process(processes->machine, maps->pid)->space : NULL;
}
