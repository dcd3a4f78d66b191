// systemd-coredump's entries in the journal. All but a thread's first are return addresses.
//     Module libc.so.6 with build-id 93ac61ec
//     Stack trace of thread 4242:
//     #1  0x00007f7eb04d024a n/a (libc.so.6 + 0x2724a)
#include "read/logs/fields.h"
#include "read/logs/layout.h"

#define MOST_MODULES 4096

struct listed_module {
	const char *path;
	struct tsym_build_id build_id;
};

struct entry {
	TSYM_VECTOR(struct listed_module) modules;
	const char *executable; // which coredumpctl prints above the entry
	bool has_frames;
};

static void deinit(void *state)
{
	TSYM_VECTOR_DEINIT(&((struct entry *)state)->modules);
}

static bool has_name(const char *path, struct tsym_span name)
{
	return path &&
	       tsym_span_equal(tsym_span_basename(tsym_span_of(path)), tsym_span_basename(name));
}

static void begin_entry(struct tsym_log *log, struct entry *entry)
{
	tsym_log_end_report(log);
	entry->modules.count = 0;
	if (entry->has_frames)
		entry->executable = NULL;
	entry->has_frames = false;
}

static struct tsym_error *parse_heading(struct tsym_log *log, struct entry *entry,
					struct tsym_span line)
{
	struct tsym_span rest, id;
	bool names_program = tsym_find_after(line, "Executable: ", &rest);
	if (names_program || tsym_span_ends_with(line, "dumped core."))
		begin_entry(log, entry);
	if (names_program)
		return tsym_log_keep(log, rest, &entry->executable);

	struct listed_module module = { 0 };
	if (!tsym_find_after(line, " with build-id", &id))
		return NULL;
	line.size -= id.size + strlen(" with build-id");
	if (!tsym_find_after(line, "Module ", &rest) && !tsym_find_after(line, "module ", &rest))
		return NULL;
	tsym_span_take_prefix(&id, ":");
	if (entry->has_frames)
		begin_entry(log, entry);
	if (!tsym_build_id_parse(tsym_span_trim(id), &module.build_id) ||
	    entry->modules.count == MOST_MODULES)
		return NULL;
	TSYM_TRY(tsym_log_keep(log, rest, &module.path));
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&entry->modules, module));
	return NULL;
}

static struct tsym_error *parse(struct tsym_log *log, void *state, struct tsym_span line)
{
	struct entry *entry = state;
	struct tsym_log_frame frame = { .address_kind = TSYM_ADDRESS_IMAGE_OFFSET };
	struct tsym_span rest, module;
	if (!tsym_find_frame_number(line, &frame.number, &rest) ||
	    !tsym_span_starts_with(rest, "0x") || !tsym_take_hex(&rest, &frame.address.runtime) ||
	    !tsym_take_last_group(&rest, &module) ||
	    !tsym_take_last_hex(&module, " + 0x", &frame.address.value))
		return parse_heading(log, entry, line);

	rest = tsym_span_trim(rest);
	if (!tsym_span_is(rest, "n/a"))
		TSYM_TRY(tsym_log_keep(log, rest, &frame.function));
	frame.has_address = module.size && !tsym_span_is(module, "n/a");
	if (frame.has_address)
		TSYM_TRY(tsym_log_keep(log, module, &frame.path));
	TSYM_FOR_EACH (listed, &entry->modules) {
		if (has_name(listed->path, module)) {
			frame.path = tsym_span_find(module, "/") ? frame.path : listed->path;
			frame.build_id = listed->build_id;
		}
	}
	if (has_name(entry->executable, module))
		frame.path = entry->executable;
	frame.starts_stack = frame.number == 0;
	frame.address.kind = frame.starts_stack ? TSYM_LOGGED_EXACT : TSYM_LOGGED_RETURN;
	entry->has_frames = true;
	return tsym_log_add_frame(log, frame, tsym_span_end(line));
}

const struct tsym_log_layout tsym_layout_systemd = {
	.name = "systemd-coredump",
	.marks = { "0x", "build-id", "Executable: ", "dumped core." },
	.state_size = sizeof(struct entry),
	.deinit = deinit,
	.parse = parse,
	.joins_stacks = true,
};
