#include "read/lttng/tasks.h"

static int32_t id_in(const struct tsym_lttng_fields *fields, enum tsym_lttng_field field)
{
	bool is_valid = tsym_lttng_has(fields, field) && fields->values[field].number <= INT32_MAX;
	return is_valid ? (int32_t)fields->values[field].number : TSYM_NO_PID;
}

// Sets `*ret` to the ID that stands for the field in records. Returns false when out of memory.
static bool find_id(struct tsym_lttng_tasks *tasks, uint32_t space,
		    const struct tsym_lttng_fields *fields, enum tsym_lttng_field field,
		    int32_t *ret)
{
	*ret = id_in(fields, field);
	return *ret == TSYM_NO_PID || tsym_lttng_ids_translate(&tasks->ids, space, ret);
}

// A payload has the host's own IDs.
static bool payload_id(struct tsym_lttng_tasks *tasks, const struct tsym_lttng_fields *payload,
		       enum tsym_lttng_field field, int32_t *ret)
{
	return find_id(tasks, tasks->scope.outer, payload, field, ret);
}

// LTTng-UST knows only the IDs inside a PID namespace, so those are the ones that join traces.
static bool context_id(struct tsym_lttng_tasks *tasks, const struct tsym_lttng_fields *context,
		       enum tsym_lttng_field inner, enum tsym_lttng_field outer, int32_t *ret)
{
	return tsym_lttng_has(context, inner)
		       ? find_id(tasks, tasks->scope.inner, context, inner, ret)
		       : payload_id(tasks, context, outer, ret);
}

static int32_t pid_of(const struct tsym_lttng_tasks *tasks, int32_t tid)
{
	uint32_t pid = tsym_map_get(&tasks->pid_of_tid, (uint32_t)tid);
	return pid == TSYM_NO_ID ? TSYM_NO_PID : (int32_t)pid;
}

// Adds the task if it is new. Returns false when out of memory.
static bool find_task(struct tsym_lttng_tasks *tasks, int32_t pid, int32_t tid,
		      struct tsym_lttng_task *ret)
{
	uint32_t index = tsym_map_get(&tasks->process_of_pid, (uint32_t)pid);
	if (index == TSYM_NO_ID) {
		index = (uint32_t)tasks->processes.count;
		if (!TSYM_VECTOR_RESIZE(&tasks->processes, index + 1) ||
		    !tsym_map_put(&tasks->process_of_pid, (uint32_t)pid, index))
			return false;
	}
	struct tsym_lttng_process *process = &tasks->processes.items[index];

	uint64_t ids = (uint64_t)(uint32_t)pid << 32 | (uint32_t)tid;
	index = tsym_map_get(&tasks->thread_of_ids, ids);
	if (index == TSYM_NO_ID) {
		index = (uint32_t)process->threads.count;
		if (!TSYM_VECTOR_RESIZE(&process->threads, index + 1) ||
		    !tsym_map_put(&tasks->thread_of_ids, ids, index))
			return false;
		if (!tsym_lttng_is_anonymous(pid) && tid != TSYM_NO_PID &&
		    !tsym_map_put(&tasks->pid_of_tid, (uint32_t)tid, pid))
			return false;
	}
	*ret = (struct tsym_lttng_task){ process, &process->threads.items[index] };
	return true;
}

static struct tsym_error *emit_naming(struct tsym_lttng_tasks *tasks, struct tsym_record record,
				      struct tsym_naming naming)
{
	struct tsym_lttng_task task;
	TSYM_TRY_ALLOC(find_task(tasks, record.pid, record.tid, &task));
	TSYM_TRY(tsym_profile_add_string(tasks->reading->profile, naming.name, &task.thread->name));
	record.type = TSYM_RECORD_NAME;
	record.naming = naming;
	return record.pid == TSYM_NO_PID ? NULL : tsym_emit(&tasks->reading->sink, &record);
}

// A new process starts with the mappings of TSYM_NO_PID, which belong to the first host.
static struct tsym_error *disinherit(struct tsym_lttng_tasks *tasks, struct tsym_record record)
{
	uint32_t anonymous = tsym_map_get(&tasks->process_of_pid, (uint32_t)TSYM_NO_PID);
	if (anonymous == TSYM_NO_ID ||
	    tasks->processes.items[anonymous].objects.loaded.count == 0 ||
	    tsym_map_get(&tasks->process_of_pid, (uint32_t)record.pid) != TSYM_NO_ID)
		return NULL;
	record.type = TSYM_RECORD_UNMAP;
	record.unmapping = (struct tsym_unmapping){ 0, UINT64_MAX };
	return tsym_emit(&tasks->reading->sink, &record);
}

struct tsym_error *tsym_lttng_tasks_identify(struct tsym_lttng_tasks *tasks,
					     const struct tsym_lttng_source *source,
					     struct tsym_record *origin,
					     struct tsym_lttng_task *ret)
{
	const struct tsym_lttng_fields *context = &source->event.context;
	origin->cpu = id_in(context, TSYM_LTTNG_CPU_ID);
	TSYM_TRY_ALLOC(tsym_lttng_ids_find_scope(&tasks->ids, source, &tasks->scope) &&
		       context_id(tasks, context, TSYM_LTTNG_VTID, TSYM_LTTNG_TID, &origin->tid) &&
		       context_id(tasks, context, TSYM_LTTNG_VPID, TSYM_LTTNG_PID, &origin->pid));
	if (origin->pid == TSYM_NO_PID)
		origin->pid = pid_of(tasks, origin->tid);
	if (origin->pid == TSYM_NO_PID)
		TSYM_TRY_ALLOC(
			tsym_lttng_ids_anonymous(&tasks->ids, tasks->scope.inner, &origin->pid));
	if (source->host != 0)
		TSYM_TRY(disinherit(tasks, *origin));
	TSYM_TRY_ALLOC(find_task(tasks, origin->pid, origin->tid, ret));

	struct tsym_span name = tsym_lttng_get(context, TSYM_LTTNG_PROCNAME).text;
	struct tsym_span former = tsym_profile_string(tasks->reading->profile, ret->thread->name);
	if (name.size == 0 || origin->tid == TSYM_NO_PID || tsym_span_equal(name, former))
		return NULL;
	return emit_naming(tasks, *origin, (struct tsym_naming){ .name = name });
}

void tsym_lttng_process_forget_calls(struct tsym_lttng_process *process)
{
	TSYM_FOR_EACH (thread, &process->threads)
		tsym_lttng_calls_deinit(&thread->calls);
}

// The task starts afresh. If it is a whole process, so do its load addresses.
static struct tsym_error *reset_task(struct tsym_lttng_tasks *tasks, int32_t pid, int32_t tid)
{
	struct tsym_lttng_task task;
	TSYM_TRY_ALLOC(find_task(tasks, pid, tid, &task));
	task.thread->name = TSYM_EMPTY_STRING;
	tsym_lttng_calls_deinit(&task.thread->calls);
	if (pid == tid) {
		tsym_lttng_process_forget_calls(task.process);
		tsym_lttng_objects_deinit(&task.process->objects);
	}
	TSYM_TRY_ALLOC(tsym_map_put(&tasks->pid_of_tid, (uint32_t)tid, pid));
	return NULL;
}

static struct tsym_error *follow_fork(struct tsym_lttng_tasks *tasks, struct tsym_record record,
				      const struct tsym_lttng_fields *payload)
{
	struct tsym_fork fork = { 0 };
	TSYM_TRY_ALLOC(payload_id(tasks, payload, TSYM_LTTNG_PARENT_PID, &fork.parent_pid) &&
		       payload_id(tasks, payload, TSYM_LTTNG_PARENT_TID, &fork.parent_tid));
	// A payload has the host's IDs, which mean nothing beside those of a container.
	bool is_in_namespace = record.pid != TSYM_NO_PID && record.pid != fork.parent_pid;
	record.type = TSYM_RECORD_FORK;
	TSYM_TRY_ALLOC(payload_id(tasks, payload, TSYM_LTTNG_CHILD_PID, &record.pid) &&
		       payload_id(tasks, payload, TSYM_LTTNG_CHILD_TID, &record.tid));
	record.fork = fork;
	if (is_in_namespace || record.pid == TSYM_NO_PID || record.tid == TSYM_NO_PID)
		return NULL;
	TSYM_TRY(reset_task(tasks, record.pid, record.tid));
	return tsym_emit(&tasks->reading->sink, &record);
}

static struct tsym_error *follow_exec(struct tsym_lttng_tasks *tasks, struct tsym_record record,
				      const struct tsym_lttng_fields *payload)
{
	if (record.pid == TSYM_NO_PID) // after an exec, the only thread has the ID of its process
		TSYM_TRY_ALLOC(payload_id(tasks, payload, TSYM_LTTNG_TID, &record.pid));
	if (record.pid == TSYM_NO_PID)
		return NULL;
	record.tid = record.pid;
	TSYM_TRY(reset_task(tasks, record.pid, record.tid));

	uint32_t id;
	struct tsym_profile *profile = tasks->reading->profile;
	TSYM_TRY(tsym_profile_add_string(profile, tsym_lttng_get(payload, TSYM_LTTNG_FILENAME).text,
					 &id));
	struct tsym_span path = tsym_profile_string(profile, id);
	struct tsym_naming naming = { .name = tsym_span_basename(path),
				      .is_exec = true,
				      .command_line = { path.data, path.size + 1 } };
	return emit_naming(tasks, record, naming);
}

static struct tsym_error *follow_exit(struct tsym_lttng_tasks *tasks, struct tsym_record record,
				      const struct tsym_lttng_fields *payload)
{
	if (record.tid == TSYM_NO_PID)
		TSYM_TRY_ALLOC(payload_id(tasks, payload, TSYM_LTTNG_TID, &record.tid));
	if (record.pid == TSYM_NO_PID)
		record.pid = pid_of(tasks, record.tid);
	record.type = TSYM_RECORD_EXIT;
	record.exit = (struct tsym_exit){ 0 };
	return record.pid == TSYM_NO_PID ? NULL : tsym_emit(&tasks->reading->sink, &record);
}

static struct tsym_error *follow_running_task(struct tsym_lttng_tasks *tasks,
					      struct tsym_record record,
					      const struct tsym_lttng_fields *payload)
{
	struct tsym_naming naming = { .name = tsym_lttng_get(payload, TSYM_LTTNG_NAME).text };
	if (id_in(payload, TSYM_LTTNG_PPID) > 0)
		TSYM_TRY_ALLOC(payload_id(tasks, payload, TSYM_LTTNG_PPID, &naming.parent_pid));
	TSYM_TRY_ALLOC(payload_id(tasks, payload, TSYM_LTTNG_PID, &record.pid) &&
		       payload_id(tasks, payload, TSYM_LTTNG_TID, &record.tid));
	return emit_naming(tasks, record, naming);
}

struct tsym_error *tsym_lttng_tasks_follow(struct tsym_lttng_tasks *tasks,
					   const struct tsym_record *origin,
					   enum tsym_lttng_task_event kind,
					   const struct tsym_lttng_source *source)
{
	const struct tsym_lttng_event *event = &source->event;
	struct tsym_record record = *origin;
	if (tsym_lttng_is_anonymous(record.pid))
		record.pid = TSYM_NO_PID;
	switch (kind) {
	case TSYM_LTTNG_FORK:
		return follow_fork(tasks, record, &event->payload);
	case TSYM_LTTNG_EXEC:
		return follow_exec(tasks, record, &event->payload);
	case TSYM_LTTNG_EXIT:
		tsym_lttng_ids_release(&tasks->ids, source);
		return follow_exit(tasks, record, &event->payload);
	case TSYM_LTTNG_RUNNING_TASK:
		return follow_running_task(tasks, record, &event->payload);
	case TSYM_LTTNG_PROCESS_NAME:
		break;
	}
	struct tsym_span name = tsym_lttng_get(&event->payload, TSYM_LTTNG_PROCNAME).text;
	record.tid = record.pid;
	return emit_naming(tasks, record, (struct tsym_naming){ .name = name });
}

void tsym_lttng_tasks_deinit(struct tsym_lttng_tasks *tasks)
{
	TSYM_FOR_EACH (process, &tasks->processes) {
		tsym_lttng_process_forget_calls(process);
		tsym_lttng_objects_deinit(&process->objects);
		TSYM_VECTOR_DEINIT(&process->threads);
	}
	TSYM_VECTOR_DEINIT(&tasks->processes);
	tsym_lttng_ids_deinit(&tasks->ids);
	tsym_map_deinit(&tasks->process_of_pid);
	tsym_map_deinit(&tasks->thread_of_ids);
	tsym_map_deinit(&tasks->pid_of_tid);
}
