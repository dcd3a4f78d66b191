#include "record/present.h"

#include <stdio.h>

#include "base/file.h"
#include "base/format.h"
#include "codec/maps_line.h"
#include "model/kernel_path.h"
#include "symbols/search/host.h"

#define LARGEST_LIST ((size_t)256 << 20)
#define LONGEST_SYMBOL_LINE 1024

// The list is slow to make, so it is read only this far. 0 if addresses are hidden.
static uint64_t kernel_start(const char **symbol_ret)
{
	FILE *list = fopen(TSYM_OWN_KALLSYMS, "re");
	char line[LONGEST_SYMBOL_LINE];
	uint64_t address = 0;
	*symbol_ret = "_text";
	while (list && fgets(line, sizeof(line), list)) {
		struct tsym_span text = tsym_span_of(line);
		bool is_stext = tsym_span_ends_with(text, " _stext\n");
		if (!is_stext && !tsym_span_ends_with(text, " _text\n"))
			continue;
		*symbol_ret = is_stext ? "_stext" : "_text";
		tsym_take_hex(&text, &address);
		break;
	}
	if (list)
		fclose(list);
	return address;
}

static struct tsym_error *emit_in_kernel(struct tsym_module_spec spec, const struct tsym_sink *sink)
{
	struct tsym_record record = tsym_record_of(TSYM_RECORD_MAP);
	spec.address_kind = TSYM_ADDRESS_RUNTIME;
	spec.pid = TSYM_NO_PID;
	spec.offset = spec.start;
	record.mapping = (struct tsym_mapping){ spec, true };
	return tsym_emit(sink, &record);
}

// "NAME SIZE USERS NEEDS STATE ADDRESS"
static struct tsym_error *describe_module(struct tsym_span line, const char *release,
					  const struct tsym_sink *sink)
{
	struct tsym_module_spec spec = { TSYM_MODULE_KERNEL_MODULE, .kernel_release = release };
	struct tsym_span name = tsym_span_take_word(&line);
	const char *address = tsym_span_find(line, " 0x");
	struct tsym_span digits =
		tsym_span_skip(line, address ? (size_t)(address - line.data) + 3 : 0);
	if (!address || !tsym_take_hex(&digits, &spec.start) || !spec.start ||
	    !tsym_parse_decimal(tsym_span_take_word(&line), &spec.size))
		return NULL;
	TSYM_AUTO_FREE char *bare = tsym_format("%.*s", TSYM_SPAN_ARGS(name));
	TSYM_AUTO_FREE char *path = tsym_format("[%.*s]", TSYM_SPAN_ARGS(name));
	TSYM_TRY_ALLOC(bare && path);
	spec.path = path;
	spec.build_id = tsym_host_module_build_id(bare);
	return emit_in_kernel(spec, sink);
}

// A list that cannot be read counts as empty: its process has ended, or there are no modules.
static struct tsym_error *read_list(const char *path, struct tsym_buffer *text)
{
	TSYM_TRY_ALLOC(path);
	struct tsym_error *err = tsym_file_read(path, LARGEST_LIST, text);
	if (err && err->code == TSYM_ERROR_NO_MEMORY)
		return err;
	tsym_error_destroy(err);
	return NULL;
}

struct tsym_error *tsym_describe_kernel(const char *release, const struct tsym_sink *sink)
{
	struct tsym_module_spec spec = { TSYM_MODULE_KERNEL, .path = TSYM_KERNEL_PATH,
					 .build_id = tsym_host_kernel_build_id(),
					 .kernel_release = release };
	spec.start = spec.reference_address = kernel_start(&spec.reference_symbol);
	spec.size = UINT64_MAX - spec.start;
	TSYM_TRY(emit_in_kernel(spec, sink));

	TSYM_SCOPED(tsym_buffer) modules = { 0 };
	TSYM_TRY(read_list("/proc/modules", &modules));
	for (struct tsym_span rest = tsym_buffer_span(&modules); rest.size;)
		TSYM_TRY(describe_module(tsym_span_take_until(&rest, '\n'), release, sink));
	return NULL;
}

static struct tsym_record record_of_task(enum tsym_record_type type, struct tsym_thread_id task)
{
	return (struct tsym_record){ type, TSYM_NO_TIME, task.pid, task.tid, TSYM_NO_CPU };
}

static struct tsym_error *describe_mapping(struct tsym_thread_id task, struct tsym_span text,
					   const struct tsym_sink *sink)
{
	struct tsym_maps_line line;
	if (!tsym_maps_line_parse(text, &line) || !line.executable ||
	    tsym_span_is(line.path, "[vsyscall]"))
		return NULL;
	TSYM_AUTO_FREE char *path =
		line.path.size ? tsym_format("%.*s", TSYM_SPAN_ARGS(line.path)) : strdup("//anon");
	TSYM_TRY_ALLOC(path);
	struct tsym_record record = record_of_task(TSYM_RECORD_MAP, task);
	record.mapping = (struct tsym_mapping){ tsym_module_spec_from_path(path), true };
	struct tsym_module_spec *spec = &record.mapping.module;
	spec->inode = (struct tsym_inode){ line.device, line.inode };
	spec->pid = task.pid;
	spec->start = line.start;
	spec->size = line.end - line.start;
	spec->offset = line.offset;
	return tsym_emit(sink, &record);
}

static struct tsym_error *read_of_task(struct tsym_thread_id task, const char *name,
				       struct tsym_buffer *text)
{
	TSYM_AUTO_FREE char *path = tsym_format("/proc/%d/task/%d/%s", task.pid, task.tid, name);
	text->size = 0;
	return read_list(path, text);
}

struct tsym_error *tsym_describe_tasks(const struct tsym_thread_id *tasks, size_t count,
				       const struct tsym_sink *sink)
{
	TSYM_SCOPED(tsym_buffer) text = { 0 };
	int32_t mapped_pid = TSYM_NO_PID;
	for (size_t i = 0; i < count; i++) {
		TSYM_TRY(read_of_task(tasks[i], "comm", &text));
		struct tsym_record record = record_of_task(TSYM_RECORD_NAME, tasks[i]);
		record.naming = (struct tsym_naming){ tsym_buffer_span(&text) };
		if (tsym_span_take_suffix(&record.naming.name, "\n"))
			TSYM_TRY(tsym_emit(sink, &record));
		if (tasks[i].pid == mapped_pid)
			continue;
		TSYM_TRY(read_of_task(tasks[i], "maps", &text));
		mapped_pid =
			text.size ? tasks[i].pid : mapped_pid; // a thread that has ended has none
		for (struct tsym_span rest = tsym_buffer_span(&text); rest.size;)
			TSYM_TRY(describe_mapping(tasks[i], tsym_span_take_until(&rest, '\n'),
						  sink));
	}
	return NULL;
}
