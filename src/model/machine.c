#include "model/machine.h"

#include <assert.h>
#include <stdio.h>

#include "base/number.h"

// Samples can follow an exit, so a task is forgotten only after this many others have ended.
#define REMEMBERED_EXITS 1024

struct process {
	struct tsym_image image;
	struct tsym_image before_exec;
	size_t task_count, exited_count; // the second is part of the first
	bool is_pinned;			 // its mappings were given by the user

	// Since its last fork or exec. The profile gets a copy once there is anonymous memory.
	struct tsym_process_life life, *kept_life;
	uint32_t jit_module; // or TSYM_NO_MODULE
	bool has_dump;	     // of its own or inherited
};

struct task {
	int32_t pid, tid;
	uint32_t name;
	uint32_t thread;      // in the profile, or TSYM_NO_ID until it is needed
	uint64_t exit_number; // 0 while it runs
};

struct tsym_machine {
	struct tsym_profile *profile;
	struct tsym_provenance *provenance;
	uint64_t last_version;
	uint64_t changes;
	struct tsym_image kernel;
	struct tsym_region kernel_text; // the lowest mapping of the kernel itself; may be empty
	struct process unidentified;	// of TSYM_NO_PID

	struct tsym_map process_by_pid, task_by_tid;
	TSYM_VECTOR(struct process) processes;
	TSYM_VECTOR(struct task) tasks;
	TSYM_VECTOR(uint32_t) free_processes, free_tasks;

	// Filled when a build ID comes: the last module with each path, and the one before each.
	struct tsym_map module_by_path;
	TSYM_VECTOR(uint32_t) namesakes;

	uint64_t exit_count;
	int32_t exited_tids[REMEMBERED_EXITS];
};

static void renew_versions(struct tsym_machine *machine, struct tsym_image *image)
{
	image->version = image->code_version = ++machine->last_version;
}

struct tsym_error *tsym_machine_create(struct tsym_profile *profile, struct tsym_machine **ret)
{
	struct tsym_machine *machine = calloc(1, sizeof(*machine));
	TSYM_TRY_ALLOC(machine);
	machine->profile = profile;
	machine->changes = 1;
	renew_versions(machine, &machine->kernel);
	renew_versions(machine, &machine->unidentified.image);
	*ret = machine;
	return NULL;
}

void tsym_machine_set_provenance(struct tsym_machine *machine, struct tsym_provenance *provenance)
{
	machine->provenance = provenance;
}

static void clear_process(struct process *process)
{
	tsym_address_space_deinit(&process->image.space);
	tsym_address_space_deinit(&process->before_exec.space);
}

void tsym_machine_destroy(struct tsym_machine *machine)
{
	if (!machine)
		return;
	tsym_address_space_deinit(&machine->kernel.space);
	clear_process(&machine->unidentified);
	TSYM_FOR_EACH (process, &machine->processes)
		clear_process(process);
	tsym_map_deinit(&machine->process_by_pid);
	tsym_map_deinit(&machine->task_by_tid);
	TSYM_VECTOR_DEINIT(&machine->processes);
	TSYM_VECTOR_DEINIT(&machine->tasks);
	TSYM_VECTOR_DEINIT(&machine->free_processes);
	TSYM_VECTOR_DEINIT(&machine->free_tasks);
	tsym_map_deinit(&machine->module_by_path);
	TSYM_VECTOR_DEINIT(&machine->namesakes);
	free(machine);
}

static struct process *find_process(const struct tsym_machine *machine, int32_t pid)
{
	uint32_t index = tsym_map_get(&machine->process_by_pid, (uint32_t)pid);
	assert(index == TSYM_NO_ID || machine->processes.items);
	return index == TSYM_NO_ID ? NULL : &machine->processes.items[index];
}

static struct task *find_task(const struct tsym_machine *machine, int32_t tid)
{
	uint32_t index = tsym_map_get(&machine->task_by_tid, (uint32_t)tid);
	return index == TSYM_NO_ID ? NULL : &machine->tasks.items[index];
}

void tsym_image_copy(struct tsym_image *image, const struct tsym_image *source)
{
	image->version = source->version;
	image->code_version = source->code_version;
	tsym_address_space_copy(&image->space, &source->space);
}

// Returns NULL when out of memory. Earlier pointers to processes become invalid.
static struct process *need_process(struct tsym_machine *machine, int32_t pid)
{
	if (pid == TSYM_NO_PID)
		return &machine->unidentified;
	uint32_t index = tsym_map_get(&machine->process_by_pid, (uint32_t)pid);
	if (index != TSYM_NO_ID)
		return &machine->processes.items[index];

	index = (uint32_t)machine->processes.count;
	if (machine->free_processes.count)
		index = machine->free_processes.items[--machine->free_processes.count];
	else if (!TSYM_VECTOR_PUSH(&machine->processes, (struct process){ 0 }))
		return NULL;
	struct process *process = &machine->processes.items[index];
	tsym_image_copy(&process->image, &machine->unidentified.image);
	return tsym_map_put(&machine->process_by_pid, (uint32_t)pid, index) ? process : NULL;
}

static bool forget_task(struct tsym_machine *machine, const struct task *task)
{
	tsym_map_remove(&machine->task_by_tid, (uint32_t)task->tid);
	if (!TSYM_VECTOR_PUSH(&machine->free_tasks, (uint32_t)(task - machine->tasks.items)))
		return false;

	struct process *process = find_process(machine, task->pid);
	if (process && task->exit_number)
		process->exited_count--;
	if (!process || --process->task_count > 0 || process->is_pinned)
		return true;
	clear_process(process);
	*process = (struct process){ 0 };
	tsym_map_remove(&machine->process_by_pid, (uint32_t)task->pid);
	return TSYM_VECTOR_PUSH(&machine->free_processes,
				(uint32_t)(process - machine->processes.items));
}

// Returns NULL when out of memory. A task of another process with this tid has ended unseen.
static struct task *need_task(struct tsym_machine *machine, int32_t pid, int32_t tid)
{
	struct task *task = find_task(machine, tid);
	if (task && (task->pid == pid || pid == TSYM_NO_PID))
		return task;
	// An input may give the pid of a task only later.
	uint32_t name = task && task->pid == TSYM_NO_PID ? task->name : TSYM_EMPTY_STRING;
	if (task && !forget_task(machine, task))
		return NULL;

	struct process *process = need_process(machine, pid);
	uint32_t index = (uint32_t)machine->tasks.count;
	assert(machine->tasks.items || machine->tasks.capacity == 0);
	if (machine->free_tasks.count)
		index = machine->free_tasks.items[--machine->free_tasks.count];
	else if (!TSYM_VECTOR_PUSH(&machine->tasks, (struct task){ 0 }))
		return NULL;
	if (!process || !tsym_map_put(&machine->task_by_tid, (uint32_t)tid, index))
		return NULL;
	process->task_count++;
	machine->tasks.items[index] = (struct task){ pid, tid, name, .thread = TSYM_NO_ID };
	return &machine->tasks.items[index];
}

static int32_t tid_of(const struct tsym_record *record)
{
	return record->tid == TSYM_NO_PID ? record->pid : record->tid;
}

// Gives a task a name and a new life.
static struct tsym_error *start_task(struct tsym_machine *machine, const struct tsym_record *record,
				     uint32_t name)
{
	struct task *task = need_task(machine, record->pid, tid_of(record));
	TSYM_TRY_ALLOC(task);
	struct process *process = task->exit_number ? find_process(machine, task->pid) : NULL;
	if (process)
		process->exited_count--;
	*task = (struct task){ task->pid, task->tid, name, .thread = TSYM_NO_ID };
	return NULL;
}

static void end_life(struct process *process, uint64_t time)
{
	process->life.ended_at = time;
	if (process->kept_life)
		process->kept_life->ended_at = time;
}

static void begin_life(struct process *process, uint64_t time, uint32_t parent_module)
{
	if (!process->life.ended_at)
		end_life(process, time);
	process->life = (struct tsym_process_life){ .began_at = time, .parent = parent_module };
	process->kept_life = NULL;
	process->jit_module = TSYM_NO_MODULE;
	process->has_dump = false;
}

static struct tsym_error *apply_fork(struct tsym_machine *machine, const struct tsym_record *record)
{
	const struct tsym_fork *fork = &record->fork;
	const struct task *known =
		fork->already_running ? find_task(machine, tid_of(record)) : NULL;
	const struct task *namesake = known ? known : find_task(machine, fork->parent_tid);
	TSYM_TRY(start_task(machine, record, namesake ? namesake->name : TSYM_EMPTY_STRING));
	if (record->pid == fork->parent_pid || fork->already_running)
		return NULL;

	struct process *child = need_process(machine, record->pid);
	TSYM_TRY_ALLOC(child);
	if (child->is_pinned)
		return NULL;
	const struct tsym_image *parent = tsym_machine_process(machine, fork->parent_pid);
	tsym_address_space_deinit(&child->before_exec.space);
	tsym_image_copy(&child->image, parent);
	child->image.version =
		++machine->last_version; // a JIT map of its own may name the same code

	const struct process *forker = find_process(machine, fork->parent_pid);
	uint32_t inherited = TSYM_NO_MODULE;
	if (forker && (forker->jit_module || forker->life.parent))
		TSYM_TRY(tsym_machine_jit_module(machine, fork->parent_pid, &inherited));
	begin_life(child, record->time, inherited);
	child->has_dump = forker && forker->has_dump;
	if (child->has_dump) // the two may come to unwind one address differently
		renew_versions(machine, &child->image);
	return NULL;
}

static struct tsym_error *apply_name(struct tsym_machine *machine, const struct tsym_record *record)
{
	uint32_t name;
	TSYM_TRY(tsym_profile_add_string(machine->profile, record->naming.name, &name));
	TSYM_TRY(start_task(machine, record, name));
	if (!record->naming.is_exec)
		return NULL;

	struct process *process = need_process(machine, record->pid);
	TSYM_TRY_ALLOC(process);
	if (process->is_pinned)
		return NULL;
	tsym_address_space_deinit(&process->before_exec.space);
	begin_life(process, record->time, TSYM_NO_MODULE);
	process->before_exec = process->image;
	process->image = (struct tsym_image){ 0 };
	tsym_image_copy(&process->image, &machine->unidentified.image);
	return NULL;
}

static struct tsym_error *apply_exit(struct tsym_machine *machine, const struct tsym_record *record)
{
	struct task *task = find_task(machine, tid_of(record));
	if (!task)
		return NULL;
	struct process *process = find_process(machine, task->pid);
	if (process && !task->exit_number)
		process->exited_count++;
	task->exit_number = ++machine->exit_count;
	// A recording of some threads does not show the end of the process.
	const struct task *leader = find_task(machine, task->pid);
	if (process && process->exited_count == process->task_count && leader)
		end_life(process, record->time);

	int32_t *slot = &machine->exited_tids[machine->exit_count % REMEMBERED_EXITS];
	const struct task *oldest = find_task(machine, *slot);
	*slot = task->tid;
	if (oldest && oldest->exit_number &&
	    oldest->exit_number + REMEMBERED_EXITS == machine->exit_count)
		TSYM_TRY_ALLOC(forget_task(machine, oldest));
	return NULL;
}

// Data beside code may make that a hole in a file's mapping, and the highest address shows how wide
// addresses are.
static bool bears_on_code(const struct tsym_address_space *space, const struct tsym_region *change)
{
	if (change->executable || !change->start || !tsym_address_space_next(space, change->end))
		return true;
	for (const struct tsym_region *region = tsym_address_space_next(space, change->start - 1);
	     region && region->start <= change->end;
	     region = tsym_address_space_next(space, region->end)) {
		if (region->executable)
			return true;
	}
	return false;
}

// The image in which `change` is about to be mapped or unmapped, or NULL when out of memory.
static struct tsym_image *change_image(struct tsym_machine *machine, int32_t pid, bool kernel,
				       const struct tsym_region *change)
{
	struct process *process = kernel ? NULL : need_process(machine, pid);
	struct tsym_image *image = kernel ? &machine->kernel : process ? &process->image : NULL;
	if (image && (kernel || bears_on_code(&image->space, change)))
		renew_versions(machine, image);
	else if (image)
		image->version = ++machine->last_version;
	return image;
}

static uint64_t end_of(uint64_t start, uint64_t size)
{
	return size > UINT64_MAX - start ? UINT64_MAX : start + size;
}

// Makes `spec`, of anonymous memory, that of the process's present life.
static struct tsym_error *add_anonymous_module(struct tsym_machine *machine, int32_t pid,
					       struct tsym_module_spec spec, uint32_t *ret)
{
	struct process *process = need_process(machine, pid);
	TSYM_TRY_ALLOC(process);
	process->life.pid = pid;
	if (!process->kept_life)
		TSYM_TRY(tsym_profile_add_life(machine->profile, &process->life,
					       &process->kept_life));
	assert(process->kept_life);
	spec.life = process->kept_life;
	process->kept_life->held_map = spec.held ?: process->kept_life->held_map;
	TSYM_TRY(tsym_profile_add_module(machine->profile, &spec, &process->jit_module));
	*ret = process->jit_module;
	return NULL;
}

static struct tsym_module_spec anonymous_spec(const struct tsym_machine *machine, int32_t pid)
{
	return (struct tsym_module_spec){ .kind = TSYM_MODULE_ANONYMOUS,
					  .address_kind = TSYM_ADDRESS_RUNTIME,
					  .path = "//anon",
					  .pid = pid,
					  .provenance = machine->provenance };
}

struct tsym_error *tsym_machine_jit_module(struct tsym_machine *machine, int32_t pid, uint32_t *ret)
{
	const struct process *process = find_process(machine, pid);
	*ret = process ? process->jit_module : TSYM_NO_MODULE;
	return *ret ? NULL : add_anonymous_module(machine, pid, anonymous_spec(machine, pid), ret);
}

// A JIT announces its dump by mapping it.
static struct tsym_error *note_jit_dump(struct tsym_machine *machine, int32_t pid,
					const struct tsym_module_spec *file)
{
	uint64_t number;
	struct tsym_span name = tsym_span_basename(tsym_span_of(file->path));
	if (!tsym_span_take_prefix(&name, "jit-") || !tsym_take_decimal(&name, &number) ||
	    !tsym_span_is(name, ".dump"))
		return NULL;

	struct tsym_module_spec code = anonymous_spec(machine, file->pid);
	code.live = file->live;
	uint32_t module;
	TSYM_TRY(add_anonymous_module(machine, pid, code, &module));
	struct process *process = need_process(machine, pid);
	TSYM_TRY_ALLOC(process);
	struct tsym_process_life *life = process->kept_life;
	if (!life->dump || strcmp(life->dump, file->path) != 0)
		life->dump_mapped_at = file->mapped_at;
	if (!process->has_dump) // it has tables to unwind by
		renew_versions(machine, &process->image);
	process->has_dump = true;
	life->dump = file->path;
	life->dump_inode = file->inode;
	life->held_dump = file->held;
	return tsym_profile_keep_text(machine->profile, &life->dump);
}

static void note_kernel(struct tsym_machine *machine, const struct tsym_region *region)
{
	if (region->start < region->end &&
	    (!machine->kernel_text.end || region->start <= machine->kernel_text.start))
		machine->kernel_text = *region;
}

static struct tsym_error *apply_map(struct tsym_machine *machine, const struct tsym_record *record)
{
	struct tsym_module_spec spec = record->mapping.module;
	if (record->pid != TSYM_NO_PID || !spec.live)
		spec.pid = record->pid;
	struct tsym_region region = {
		.start = spec.start,
		.end = end_of(spec.start, spec.size),
		.offset = spec.address_kind == TSYM_ADDRESS_RUNTIME ? spec.start : spec.offset,
		.executable = record->mapping.executable,
		.anonymous = spec.kind == TSYM_MODULE_ANONYMOUS,
	};
	spec.mapped_at = record->time;
	TSYM_TRY(tsym_profile_note_mapping(machine->profile, machine->provenance, &spec));
	if (region.anonymous)
		TSYM_TRY(add_anonymous_module(machine, record->pid, spec, &region.module));
	else
		TSYM_TRY(tsym_profile_add_module(machine->profile, &spec, &region.module));
	TSYM_TRY(note_jit_dump(machine, record->pid, &spec));

	if (spec.kind == TSYM_MODULE_KERNEL)
		note_kernel(machine, &region);
	struct tsym_image *image =
		change_image(machine, record->pid, tsym_module_kind_is_kernel(spec.kind), &region);
	TSYM_TRY_ALLOC(image && tsym_address_space_map(&image->space, region));
	return NULL;
}

static struct tsym_error *apply_unmap(struct tsym_machine *machine,
				      const struct tsym_record *record)
{
	const struct tsym_unmapping *range = &record->unmapping;
	if (range->kernel && range->start <= machine->kernel_text.start &&
	    machine->kernel_text.end <= end_of(range->start, range->size))
		machine->kernel_text = (struct tsym_region){ 0 };
	struct tsym_region hole = { range->start, end_of(range->start, range->size) };
	struct tsym_image *image = change_image(machine, record->pid, range->kernel, &hole);
	TSYM_TRY_ALLOC(image && tsym_address_space_unmap(&image->space, hole.start, hole.end));
	return NULL;
}

static void give_build_id(const struct tsym_machine *machine, struct tsym_module_spec *spec,
			  const struct tsym_module_spec *given)
{
	if (spec->build_id.size || spec->provenance != machine->provenance)
		return;
	spec->build_id = given->build_id;
	spec->build_id_is_late = spec->kind == TSYM_MODULE_FILE;
}

// The profile's strings are equal only to themselves, and the kernel goes by many paths.
static uint64_t path_key(const struct tsym_module_spec *spec)
{
	return spec->kind == TSYM_MODULE_KERNEL ? 1 : (uintptr_t)spec->path;
}

static struct tsym_error *apply_build_id(struct tsym_machine *machine,
					 struct tsym_module_spec given)
{
	struct tsym_profile *profile = machine->profile;
	for (uint32_t id = (uint32_t)machine->namesakes.count; id < profile->modules.count; id++) {
		uint64_t key = path_key(&profile->modules.items[id].spec);
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&machine->namesakes,
						tsym_map_get(&machine->module_by_path, key)));
		TSYM_TRY_ALLOC(!key || tsym_map_put(&machine->module_by_path, key, id));
	}
	TSYM_TRY(tsym_profile_keep_text(profile, &given.path));
	uint32_t id = tsym_map_get(&machine->module_by_path, path_key(&given));
	for (; id != TSYM_NO_ID; id = machine->namesakes.items[id])
		give_build_id(machine, &profile->modules.items[id].spec, &given);
	return NULL;
}

struct tsym_error *tsym_machine_apply(struct tsym_machine *machine,
				      const struct tsym_record *record)
{
	machine->changes++;
	switch (record->type) {
	case TSYM_RECORD_MAP:
		return apply_map(machine, record);
	case TSYM_RECORD_UNMAP:
		return apply_unmap(machine, record);
	case TSYM_RECORD_BUILD_ID:
		return apply_build_id(machine, record->mapping.module);
	case TSYM_RECORD_FORK:
		return apply_fork(machine, record);
	case TSYM_RECORD_NAME:
		return apply_name(machine, record);
	case TSYM_RECORD_EXIT:
		return apply_exit(machine, record);
	default:
		return NULL;
	}
}

void tsym_machine_pin(struct tsym_machine *machine)
{
	machine->unidentified.is_pinned =
		!tsym_address_space_is_empty(&machine->unidentified.image.space);
	TSYM_FOR_EACH (process, &machine->processes)
		process->is_pinned = true;
}

const struct tsym_image *tsym_machine_kernel(const struct tsym_machine *machine)
{
	return &machine->kernel;
}

uint32_t tsym_machine_kernel_module(const struct tsym_machine *machine)
{
	return machine->kernel_text.end ? machine->kernel_text.module : TSYM_NO_ID;
}

const struct tsym_image *tsym_machine_process(const struct tsym_machine *machine, int32_t pid)
{
	const struct process *process = find_process(machine, pid);
	return process ? &process->image : &machine->unidentified.image;
}

const struct tsym_image *tsym_machine_sampled_image(struct tsym_machine *machine, int32_t pid,
						    uint64_t user_address, bool in_kernel)
{
	struct process *process = find_process(machine, pid);
	if (!process)
		return &machine->unidentified.image;
	if (TSYM_LIKELY(tsym_address_space_is_empty(&process->before_exec.space)))
		return &process->image;

	struct tsym_region region;
	if (!in_kernel) // the new program runs, so exec has returned
		tsym_address_space_deinit(&process->before_exec.space);
	else if (!tsym_address_space_find(&process->image.space, user_address, &region) &&
		 tsym_address_space_find(&process->before_exec.space, user_address, &region))
		return &process->before_exec;
	return &process->image;
}

// A task that no record has named is called after its ID, as perf does.
static struct tsym_error *name_after_id(struct tsym_profile *profile, struct task *task)
{
	char name[sizeof(":-2147483648")];
	snprintf(name, sizeof(name), ":%d", (int)task->tid);
	return tsym_profile_add_string(profile, tsym_span_of(name), &task->name);
}

struct tsym_error *tsym_machine_thread(struct tsym_machine *machine, int32_t pid, int32_t tid,
				       struct tsym_span name, uint32_t *ret)
{
	struct tsym_profile *profile = machine->profile;
	struct task *task = need_task(machine, pid, tid == TSYM_NO_PID ? pid : tid);
	TSYM_TRY_ALLOC(task);

	bool is_unidentified = task->tid == TSYM_NO_PID;
	if ((name.size || is_unidentified) &&
	    !tsym_span_equal(name, tsym_profile_string(profile, task->name))) {
		TSYM_TRY(tsym_profile_add_string(profile, name, &task->name));
		task->thread = TSYM_NO_ID;
	}
	if (task->thread == TSYM_NO_ID) {
		machine->changes++;
		if (task->name == TSYM_EMPTY_STRING && !is_unidentified)
			TSYM_TRY(name_after_id(profile, task));
		struct tsym_thread thread = { task->pid, task->tid, task->name };
		TSYM_TRY(tsym_profile_add_thread(profile, thread, &task->thread));
	}
	*ret = task->thread;
	return NULL;
}

const uint64_t *tsym_machine_changes(const struct tsym_machine *machine)
{
	return &machine->changes;
}

bool tsym_machine_task_state(const struct tsym_machine *machine, int32_t pid, int32_t tid,
			     struct tsym_task_state *ret)
{
	const struct task *task = tid == TSYM_NO_PID ? NULL : find_task(machine, tid);
	if (!task || task->pid != pid || task->thread == TSYM_NO_ID)
		return false;
	const struct process *process = find_process(machine, pid);
	if (!process || !tsym_address_space_is_empty(&process->before_exec.space))
		return false;
	*ret = (struct tsym_task_state){ task->thread, task->name, process->image.version,
					 machine->kernel.version };
	return true;
}
