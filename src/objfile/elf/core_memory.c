#include "base/cursor.h"
#include "base/ranges.h"
#include "objfile/elf/core.h"

struct tsym_core_segment tsym_core_segment_parse(struct tsym_span header)
{
	struct tsym_cursor cur = tsym_cursor_over(header, false);
	struct tsym_core_segment segment;
	segment.type = tsym_cursor_u32(&cur);
	segment.flags = tsym_cursor_u32(&cur);
	segment.offset = tsym_cursor_u64(&cur);
	segment.start = tsym_cursor_u64(&cur);
	tsym_cursor_u64(&cur); // the physical address
	segment.file_size = tsym_cursor_u64(&cur);
	segment.memory_size = tsym_cursor_u64(&cur);
	segment.alignment = tsym_cursor_u64(&cur);
	return cur.failed ? (struct tsym_core_segment){ .type = PT_NULL } : segment;
}

const struct tsym_core_segment *tsym_core_segment_at(const struct tsym_elf_core *core,
						     uint64_t address)
{
	const struct tsym_core_segment *load = TSYM_LAST_STARTING_BY(&core->loads, address);
	return load && address - load->start < load->memory_size ? load : NULL;
}

struct tsym_span tsym_core_read(struct tsym_elf_core *core, uint64_t address, char *space,
				size_t size)
{
	const struct tsym_core_segment *load = tsym_core_segment_at(core, address);
	size_t got = 0;
	uint64_t into = load ? address - load->start : 0, offset;
	if (load && into < load->file_size && !core->read_error &&
	    !__builtin_add_overflow(load->offset, into, &offset))
		core->read_error = tsym_input_read_at(core->input, offset, space,
						      TSYM_MIN(size, load->file_size - into), &got);
	return (struct tsym_span){ space, got };
}
