// A cache entry that has been tampered with and has sound checksums. An entry is tied to its binary
// and to this version, so the input is a list of changes to a real one.
#include "base/intern.h"
#include "naming.h"
#include "symbols/tables/cache_dir.h"
#include "targets/targets.h"

#define TAIL_SIZE 256  // holds the trailer
#define SAVE_ONE_IN 16 // saving costs more than all the rest

// Made once. Only padding lies between its head and its tail.
static struct {
	struct tsym_objfile *binary;
	char *path;
	char block[TSYM_CHECKED_BLOCK_SIZE];
	size_t head_size;
} original;

static struct tsym_error *open_tables(struct tsym_tables **ret)
{
	struct tsym_tables_config config = { .binary = original.binary,
					     .reporter = &fuzz_reporter,
					     .cache_dir = fuzz_scratch() };
	return tsym_tables_create(&config, ret);
}

static struct tsym_error *make_original(void)
{
	TSYM_AUTO(tsym_tables) tables = NULL;
	TSYM_SCOPED(tsym_cache_files) files = { 0 };
	TSYM_SCOPED(tsym_checked_file) file = { 0 };
	TSYM_TRY(tsym_objfile_open(FUZZ_PROGRAMS "/libwork.so", &original.binary));
	TSYM_TRY(open_tables(&tables));
	TSYM_TRY(tsym_tables_save(tables));
	TSYM_TRY(tsym_cache_list(fuzz_scratch(), &files));
	if (files.count == 1)
		TSYM_TRY(tsym_checked_file_open(files.items[0].path, &file));
	if (file.block_count != 1)
		return tsym_error_input("expected one cache entry of one block");

	original.path = TSYM_MOVE(files.items[0].path);
	memcpy(original.block, file.mapping.bytes.data, sizeof(original.block));
	original.head_size = sizeof(original.block) - TAIL_SIZE;
	while (!original.block[original.head_size - 1])
		original.head_size--;
	return NULL;
}

// Each change is a place (2 bytes), a size (1 byte, modulo 9) and that many new bytes.
static void apply_changes(char *block, struct tsym_span changes)
{
	struct tsym_cursor cur = tsym_cursor_over(changes, false);
	while (tsym_cursor_left(&cur)) {
		size_t place = tsym_cursor_u16(&cur) % (original.head_size + TAIL_SIZE);
		size_t size = tsym_cursor_u8(&cur) % (sizeof(uint64_t) + 1);
		const void *bytes = tsym_cursor_take(&cur, size);
		if (place >= original.head_size)
			place += sizeof(original.block) - TAIL_SIZE - original.head_size;
		if (!cur.failed)
			memcpy(block + place, bytes,
			       TSYM_MIN(size, sizeof(original.block) - place));
	}
}

static struct tsym_error *write_changed_entry(struct tsym_span changes)
{
	char block[sizeof(original.block)];
	memcpy(block, original.block, sizeof(block));
	apply_changes(block, changes);
	TSYM_SCOPED(tsym_checked_writer) writer;
	TSYM_TRY(tsym_checked_writer_init(&writer, original.path, UINT64_MAX));
	return tsym_checked_writer_finish(&writer, TSYM_BYTES_OF(block));
}

struct tsym_error *fuzz_cache(struct tsym_span input)
{
	if (!original.path)
		fuzz_require(make_original());
	fuzz_require(write_changed_entry(input));

	TSYM_AUTO(tsym_tables) tables = NULL;
	TSYM_TRY(open_tables(&tables));
	struct fuzz_addresses addresses = fuzz_addresses_in(original.binary);
	TSYM_TRY(fuzz_name_twice(tables, &addresses, input.size));
	return input.size % SAVE_ONE_IN ? NULL : tsym_tables_save(tables);
}
