#include "symbols/binary/layout.h"

#define SMALLEST_PAGE 0x1000
#define LARGEST_PAGE 0x10000

static uint64_t round_up(uint64_t value, uint64_t page)
{
	return (value + page - 1) & ~(page - 1);
}

static bool is_mapped_by(const struct tsym_segment *segment, const struct tsym_module_spec *spec)
{
	for (uint64_t page = SMALLEST_PAGE; page <= LARGEST_PAGE; page *= 4) {
		if (spec->offset == (segment->offset & ~(page - 1)) &&
		    spec->offset + spec->size ==
			    round_up(segment->offset + segment->file_size, page))
			return true;
	}
	return false;
}

// A debug file keeps its segments' addresses and sizes, but not their offsets. Linkers put each
// segment at the first offset that agrees with its address, and never further into the file than
// into memory. So that offset is certain if it is as far as the address, and otherwise only if the
// recorded mapping bears it out.
static struct tsym_segment infer_code_segment(const struct tsym_objfile *debug,
					      const struct tsym_module_spec *spec)
{
	uint64_t end = 0, base = tsym_objfile_lowest_address(debug);
	TSYM_FOR_EACH (header, &debug->segments) {
		if (header->is_writable) // its size in the file is not its size in memory
			break;
		struct tsym_segment segment = *header;
		segment.offset = end + (segment.address - end) % TSYM_MAX(segment.alignment, 1);
		segment.file_size = segment.memory_size;
		end = segment.offset + segment.file_size;
		if (!segment.is_executable)
			continue;
		if (segment.offset == segment.address - base || is_mapped_by(&segment, spec))
			return segment;
		break;
	}
	return (struct tsym_segment){ 0 };
}

struct tsym_layout tsym_layout_of(const struct tsym_objfile *binary,
				  const struct tsym_objfile *debug,
				  const struct tsym_module_spec *spec)
{
	struct tsym_layout layout = { binary,
				      tsym_objfile_lowest_address(binary ? binary : debug) };
	if (!binary)
		layout.code = infer_code_segment(debug, spec);
	return layout;
}

bool tsym_layout_knows(const struct tsym_layout *layout, enum tsym_address_kind kind)
{
	return kind != TSYM_ADDRESS_FILE_OFFSET || layout->binary || layout->code.file_size;
}

// Zeroed variables begin in the last page that is mapped from the file.
static bool convert_in_last_page(const struct tsym_objfile *binary, uint64_t offset, uint64_t *ret)
{
	TSYM_FOR_EACH (segment, &binary->segments) {
		uint64_t into = offset - segment->offset;
		if (segment->is_writable && into < segment->memory_size &&
		    into - segment->file_size < LARGEST_PAGE) {
			*ret = segment->address + into;
			return true;
		}
	}
	return false;
}

bool tsym_layout_convert(const struct tsym_layout *layout, enum tsym_address_kind kind,
			 uint64_t address, uint64_t *ret)
{
	if (kind != TSYM_ADDRESS_FILE_OFFSET) {
		*ret = address + (kind == TSYM_ADDRESS_IMAGE_OFFSET ? layout->lowest_address : 0);
		return true;
	}
	if (layout->binary)
		return tsym_objfile_offset_to_address(layout->binary, address, ret) ||
		       convert_in_last_page(layout->binary, address, ret);
	if (address - layout->code.offset >= layout->code.file_size)
		return false;
	*ret = address - layout->code.offset + layout->code.address;
	return true;
}

bool tsym_layout_fits_mapping(const struct tsym_objfile *binary,
			      const struct tsym_module_spec *spec)
{
	// A loader's first mapping, from offset 0, reserves the room for all segments.
	if (spec->address_kind != TSYM_ADDRESS_FILE_OFFSET || spec->offset == 0)
		return true;
	TSYM_FOR_EACH (segment, &binary->segments) {
		if (spec->offset + spec->size <=
		    round_up(segment->offset + segment->file_size, binary->largest_page))
			return true;
	}
	return false;
}
