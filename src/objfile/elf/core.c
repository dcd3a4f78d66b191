#include "objfile/elf/core.h"

#include <inttypes.h>
#include <signal.h>

#include "base/ranges.h"
#include "objfile/borrowed.h"

#define MOST_SEGMENTS ((uint64_t)1 << 22)
#define LARGEST_NOTES ((uint64_t)1 << 30) // in all

// Offsets in Linux's elf_prstatus, elf_prpsinfo and siginfo_t.
enum {
	STATUS_SIGNAL = 12,
	STATUS_TID = 32,
	STATUS_REGISTERS = 112,
	INFO_PID = 24,
	INFO_NAME = 40,
	SIGNAL_CODE = 8,
	SIGNAL_ADDRESS = 16,
};

bool tsym_is_core(struct tsym_span head)
{
	return head.size >= sizeof(Elf32_Ehdr) && tsym_span_starts_with(head, ELFMAG) &&
	       tsym_load_u16(head.data + EI_NIDENT, head.data[EI_DATA] == ELFDATA2MSB) == ET_CORE;
}

static struct tsym_elf_core *elf_core_of(struct tsym_core *core)
{
	return TSYM_CONTAINER_OF(core, struct tsym_elf_core, base);
}

void tsym_core_destroy(struct tsym_core *core)
{
	if (!core)
		return;
	struct tsym_elf_core *elf = elf_core_of(core);
	TSYM_VECTOR_DEINIT(&core->process.threads);
	TSYM_VECTOR_DEINIT(&core->mappings);
	TSYM_VECTOR_DEINIT(&elf->loads);
	tsym_arena_deinit(&elf->paths);
	tsym_error_destroy(elf->read_error);
	free(elf);
}

struct tsym_error *tsym_core_take_error(struct tsym_core *core)
{
	return TSYM_MOVE(elf_core_of(core)->read_error);
}

static bool block_has(const struct tsym_elf_core *core, uint64_t address)
{
	uint64_t into = address - core->block_address;
	return into < core->block_size && core->block_size - into >= sizeof(uint64_t);
}

static bool read_word(void *context, uint64_t address, uint64_t *ret)
{
	struct tsym_elf_core *core = context;
	if (!block_has(core, address)) {
		core->block_address = address;
		core->block_size =
			tsym_core_read(core, address, core->block, sizeof(core->block)).size;
	}
	if (!block_has(core, address) || !core->words_left)
		return false;
	core->words_left--;
	*ret = tsym_load_u64(core->block + (address - core->block_address), false);
	return true;
}

// Replaces the contents of `buffer` with as much of the range as the file has.
static struct tsym_error *read_range(const struct tsym_elf_core *core, uint64_t offset,
				     uint64_t size, struct tsym_buffer *buffer)
{
	uint64_t file_size = core->input->file_size;
	size = offset < file_size ? TSYM_MIN(size, file_size - offset) : 0;
	buffer->size = 0;
	char *space = tsym_buffer_reserve(buffer, size);
	TSYM_TRY_ALLOC(space);
	return tsym_input_read_at(core->input, offset, space, size, &buffer->size);
}

static uint64_t field_at(struct tsym_span bytes, size_t offset, size_t size)
{
	struct tsym_cursor cur = tsym_cursor_over(bytes, false);
	tsym_cursor_seek(&cur, offset);
	return tsym_cursor_uint(&cur, size);
}

#define FIELD(bytes, type, name) field_at(bytes, offsetof(type, name), sizeof(((type *)0)->name))

static struct tsym_error *read_program_headers(struct tsym_elf_core *core,
					       struct tsym_buffer *headers)
{
	const char *name = core->input->name;
	TSYM_TRY(read_range(core, 0, sizeof(Elf64_Ehdr), headers));
	struct tsym_span header = tsym_buffer_span(headers);
	if (!tsym_is_core(header))
		return tsym_error_input("%s: not a core file", name);
	enum tsym_arch arch = tsym_arch_of_machine_number(FIELD(header, Elf64_Ehdr, e_machine));
	if (header.data[EI_CLASS] != ELFCLASS64 || header.data[EI_DATA] != ELFDATA2LSB ||
	    arch == TSYM_ARCH_OTHER)
		return tsym_error_input("%s: only cores of x86-64 and arm64 can be unwound", name);
	core->base.process.arch = arch;

	uint64_t offset = FIELD(header, Elf64_Ehdr, e_phoff);
	uint64_t count = FIELD(header, Elf64_Ehdr, e_phnum);
	if (count == PN_XNUM) { // the count is then at the end, which may be cut off
		TSYM_TRY(read_range(core, FIELD(header, Elf64_Ehdr, e_shoff), sizeof(Elf64_Shdr),
				    headers));
		count = FIELD(tsym_buffer_span(headers), Elf64_Shdr, sh_info) ?: count;
	}
	if (count > MOST_SEGMENTS)
		return tsym_error_input("%s: %" PRIu64 " segments are past the limit of %" PRIu64,
					name, count, MOST_SEGMENTS);
	return read_range(core, offset, count * sizeof(Elf64_Phdr), headers);
}

struct notes {
	struct tsym_elf_core *core;
	struct tsym_buffer bytes, files;
	uint64_t total_size;
	char name[TSYM_THREAD_NAME_SIZE + 1];
};

static void notes_deinit(struct notes *notes)
{
	tsym_buffer_deinit(&notes->bytes);
	tsym_buffer_deinit(&notes->files);
}

// Each thread's status has the signal of the first, which is the one that got it. gcore stops a
// process with SIGSTOP.
static struct tsym_error *add_thread(struct tsym_stopped_process *process, struct tsym_span status)
{
	struct tsym_stopped_thread thread = { (int32_t)field_at(status, STATUS_TID, 4) };
	int signal = (int)field_at(status, STATUS_SIGNAL, 2);
	if (!process->threads.count && signal != SIGSTOP)
		thread.fault.signal = signal;
	tsym_stopped_thread_set_registers(&thread, process->arch,
					  tsym_span_skip(status, STATUS_REGISTERS));
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&process->threads, thread));
	return NULL;
}

static void describe_fault(struct tsym_fatal_signal *fault, struct tsym_span info)
{
	int signal = (int)field_at(info, 0, 4), code = (int)field_at(info, SIGNAL_CODE, 4);
	fault->has_address =
		signal == fault->signal && code > 0 && code != SI_KERNEL &&
		(signal == SIGSEGV || signal == SIGBUS || signal == SIGILL || signal == SIGFPE);
	fault->address = field_at(info, SIGNAL_ADDRESS, 8);
}

static uint64_t find_vdso(struct tsym_span vector)
{
	struct tsym_cursor cur = tsym_cursor_over(vector, false);
	while (!cur.failed) {
		uint64_t key = tsym_cursor_u64(&cur), value = tsym_cursor_u64(&cur);
		if (key == AT_SYSINFO_EHDR)
			return value;
	}
	return 0;
}

static struct tsym_error *take_note(struct notes *notes, uint32_t type, struct tsym_span contents)
{
	struct tsym_stopped_process *process = &notes->core->base.process;
	if (type == NT_PRSTATUS)
		return add_thread(process, contents);
	if (type == NT_SIGINFO && process->threads.count == 1) {
		describe_fault(&process->threads.items->fault, contents);
	} else if (type == NT_PRPSINFO && contents.size >= INFO_NAME + TSYM_THREAD_NAME_SIZE) {
		process->pid = (int32_t)field_at(contents, INFO_PID, 4);
		memcpy(notes->name, contents.data + INFO_NAME, TSYM_THREAD_NAME_SIZE);
	} else if (type == NT_AUXV) {
		notes->core->vdso = find_vdso(contents);
	} else if (type == NT_FILE && !notes->files.size) {
		tsym_put_span(&notes->files, contents);
	}
	return tsym_buffer_check(&notes->files);
}

static struct tsym_error *read_notes(struct notes *notes, const struct tsym_core_segment *segment)
{
	const struct tsym_input *input = notes->core->input;
	notes->total_size += TSYM_MIN(segment->file_size, input->file_size);
	if (notes->total_size > LARGEST_NOTES)
		return tsym_error_input("%s: offset %#" PRIx64
					": the notes are past the limit of 1 GiB",
					input->name, segment->offset);
	TSYM_TRY(read_range(notes->core, segment->offset, segment->file_size, &notes->bytes));
	struct tsym_cursor cur = tsym_cursor_over(tsym_buffer_span(&notes->bytes), false);
	for (struct tsym_note note; tsym_next_note(&cur, 4, &note);) {
		if (tsym_span_equal(note.name, TSYM_SPAN("CORE\0")))
			TSYM_TRY(take_note(notes, note.type, note.contents));
	}
	return NULL;
}

static struct tsym_error *read_segments(struct tsym_elf_core *core, struct notes *notes)
{
	TSYM_SCOPED(tsym_buffer) headers = { 0 };
	TSYM_TRY(read_program_headers(core, &headers));
	for (size_t at = 0; at < headers.size; at += sizeof(Elf64_Phdr)) {
		struct tsym_core_segment segment =
			tsym_core_segment_parse(tsym_span_skip(tsym_buffer_span(&headers), at));
		uint64_t end = segment.offset + segment.file_size;
		if (segment.file_size && end > core->input->file_size)
			core->base.missing_bytes =
				TSYM_MAX(core->base.missing_bytes, end - core->input->file_size);
		if (segment.type == PT_NOTE)
			TSYM_TRY(read_notes(notes, &segment));
		else if (segment.type == PT_LOAD && segment.memory_size)
			TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&core->loads, segment));
	}
	TSYM_VECTOR_SORT(&core->loads, tsym_compare_starts);
	return NULL;
}

struct tsym_error *tsym_core_open(const struct tsym_input *input, struct tsym_core **ret)
{
	struct tsym_elf_core *core = calloc(1, sizeof(*core));
	TSYM_TRY_ALLOC(core);
	TSYM_AUTO(tsym_core) base = &core->base;
	struct tsym_stopped_process *process = &base->process;
	core->input = input;
	core->words_left = input->file_size;
	process->memory = (struct tsym_memory){ read_word, core };

	TSYM_SCOPED(notes) notes = { core };
	TSYM_TRY(read_segments(core, &notes));
	if (!process->threads.count)
		return tsym_error_input("%s: the core %s", input->name,
					base->missing_bytes
						? "is cut off before its list of threads"
						: "lists no threads");
	process->pid = process->pid ?: process->threads.items->tid;
	TSYM_FOR_EACH (thread, &process->threads)
		memcpy(thread->name, notes.name, sizeof(thread->name));
	TSYM_TRY(tsym_core_add_mappings(core, tsym_buffer_span(&notes.files)));
	TSYM_TRY(tsym_core_take_error(base));
	*ret = TSYM_MOVE(base);
	return NULL;
}
