// The headers of universal files and of their slices, and the walk over load commands.
#include <inttypes.h>

#include "objfile/macho/macho.h"

#define MH_MAGIC 0xfeedface
#define MH_MAGIC_64 0xfeedfacf
#define FAT_MAGIC 0xcafebabe
#define FAT_MAGIC_64 0xcafebabf
// Java's classes have the same magic number, and then a version of 45 or more.
#define MOST_SLICES 32
#define COMMAND_HEAD_SIZE 8

#define CPU_TYPE_X86 7
#define CPU_TYPE_ARM 12
#define CPU_TYPE_X86_64 (CPU_TYPE_X86 | 0x1000000)
#define CPU_TYPE_ARM64 (CPU_TYPE_ARM | 0x1000000)
#define CPU_TYPE_ARM64_32 (CPU_TYPE_ARM | 0x2000000)
#define CPU_SUBTYPE_BITS 0xffffff
#define ANY_SUBTYPE UINT32_MAX

static bool is_thin(struct tsym_span head)
{
	struct tsym_cursor cur = tsym_cursor_over(head, false);
	uint32_t magic = tsym_cursor_u32(&cur);
	return magic == MH_MAGIC || magic == MH_MAGIC_64;
}

bool tsym_macho_recognises(struct tsym_span head)
{
	struct tsym_cursor cur = tsym_cursor_over(head, true);
	uint32_t magic = tsym_cursor_u32(&cur);
	return is_thin(head) || ((magic == FAT_MAGIC || magic == FAT_MAGIC_64) &&
				 tsym_cursor_u32(&cur) <= MOST_SLICES);
}

struct tsym_error *tsym_macho_read_header(struct tsym_span bytes, struct tsym_macho_header *ret)
{
	struct tsym_cursor cur = tsym_cursor_over(bytes, false);
	struct tsym_macho_header header = { .is_64 = tsym_cursor_u32(&cur) == MH_MAGIC_64 };
	header.cpu = tsym_cursor_u32(&cur);
	header.cpu_subtype = tsym_cursor_u32(&cur) & CPU_SUBTYPE_BITS;
	header.file_type = tsym_cursor_u32(&cur);
	header.commands_left = tsym_cursor_u32(&cur);
	uint32_t size = tsym_cursor_u32(&cur);
	tsym_cursor_take(&cur, header.is_64 ? 8 : 4); // flags, and padding
	if (cur.failed)
		return tsym_error_input("the Mach-O header is cut short");
	if (size > tsym_cursor_left(&cur))
		return tsym_error_input("offset %#zx: the load commands end past the file",
					cur.pos);
	cur.size = cur.pos + size;
	header.commands = cur;
	*ret = header;
	return NULL;
}

struct tsym_error *tsym_macho_next_command(struct tsym_macho_header *header, uint32_t *type_ret,
					   struct tsym_cursor *ret)
{
	struct tsym_cursor *cur = &header->commands;
	size_t start = cur->pos;
	*type_ret = tsym_cursor_u32(cur);
	uint32_t size = tsym_cursor_u32(cur);
	*ret = *cur;
	if (size < COMMAND_HEAD_SIZE || !tsym_cursor_take(cur, size - COMMAND_HEAD_SIZE))
		return tsym_error_input("offset %#zx: a load command has an impossible size",
					start);
	ret->size = cur->pos;
	header->commands_left--;
	return NULL;
}

enum tsym_arch tsym_macho_arch(const struct tsym_macho_header *header)
{
	if (header->cpu == CPU_TYPE_X86_64)
		return TSYM_ARCH_X86_64;
	return header->cpu == CPU_TYPE_ARM64 ? TSYM_ARCH_ARM64 : TSYM_ARCH_OTHER;
}

static const char *name_of_arch(const struct tsym_macho_header *header)
{
	static const struct {
		uint32_t cpu, subtype;
		const char *name;
	} names[] = {
		{ CPU_TYPE_X86_64, 8, "x86_64h" },
		{ CPU_TYPE_X86_64, ANY_SUBTYPE, "x86_64" },
		{ CPU_TYPE_ARM64, 2, "arm64e" },
		{ CPU_TYPE_ARM64, ANY_SUBTYPE, "arm64" },
		{ CPU_TYPE_ARM64_32, ANY_SUBTYPE, "arm64_32" },
		{ CPU_TYPE_X86, ANY_SUBTYPE, "i386" },
		{ CPU_TYPE_ARM, 9, "armv7" },
		{ CPU_TYPE_ARM, 11, "armv7s" },
		{ CPU_TYPE_ARM, 12, "armv7k" },
		{ CPU_TYPE_ARM, ANY_SUBTYPE, "arm" },
	};
	for (size_t i = 0; i < TSYM_COUNT_OF(names); i++) {
		if (names[i].cpu == header->cpu &&
		    (names[i].subtype == header->cpu_subtype || names[i].subtype == ANY_SUBTYPE))
			return names[i].name;
	}
	return "unknown";
}

static struct tsym_error *add_slice(struct tsym_span bytes, struct tsym_slices *slices)
{
	struct tsym_macho_header header = { 0 };
	TSYM_TRY(tsym_macho_read_header(bytes, &header));
	struct tsym_slice slice = { bytes, name_of_arch(&header),
				    .is_debug_file = header.file_type == MH_DSYM };
	while (header.commands_left && !slice.build_id.size) {
		uint32_t type;
		struct tsym_cursor command;
		TSYM_TRY(tsym_macho_next_command(&header, &type, &command));
		if (type == LC_UUID)
			slice.build_id = tsym_build_id_from_bytes(
				tsym_cursor_span(&command, TSYM_UUID_SIZE));
	}
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(slices, slice));
	return NULL;
}

struct tsym_error *tsym_macho_list_slices(struct tsym_span bytes, struct tsym_slices *slices)
{
	if (is_thin(bytes))
		return add_slice(bytes, slices);
	struct tsym_cursor cur = tsym_cursor_over(bytes, true);
	size_t word = tsym_cursor_u32(&cur) == FAT_MAGIC_64 ? 8 : 4;
	for (uint32_t i = 0, count = tsym_cursor_u32(&cur); i < count; i++) {
		tsym_cursor_take(&cur, 8); // the CPU, which the slice says again
		struct tsym_cursor place = tsym_cursor_over(bytes, false);
		tsym_cursor_seek(&place, tsym_cursor_uint(&cur, word));
		struct tsym_span slice = tsym_cursor_span(&place, tsym_cursor_uint(&cur, word));
		tsym_cursor_take(&cur, word); // the alignment
		if (cur.failed || place.failed)
			return tsym_error_input("slice %" PRIu32 " ends past the file", i + 1);
		// Others are archives, or for PowerPC.
		struct tsym_error *err = is_thin(slice) ? add_slice(slice, slices) : NULL;
		if (err)
			return tsym_error_wrap(err, "slice %" PRIu32, i + 1);
	}
	return slices->count ? NULL
			     : tsym_error_input("the universal file has no program or library");
}
