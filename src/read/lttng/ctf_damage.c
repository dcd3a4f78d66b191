#include "read/lttng/ctf_damage.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/file.h"
#include "base/format.h"
#include "base/reads.h"
#include "base/temporary.h"

#define METADATA_SIZES_OFFSET 24
#define METADATA_MAJOR_OFFSET 35
#define METADATA_HEADER_SIZE 37
// LTTng keeps that header for CTF 2. CTF2-PMETA has a longer one, which ends with its size in bits.
#define LONG_METADATA_HEADER_SIZE 44
#define INDEX_ENTRY_SIZE_OFFSET 12
#define INDEX_ENTRY_START_SIZE 16 // a packet's offset and its size in bits

static struct tsym_error *map_member(const char *trace, const char *name,
				     struct tsym_mapped_file *ret)
{
	TSYM_AUTO_FREE char *path = tsym_format("%s/%s", trace, name);
	TSYM_TRY_ALLOC(path);
	return tsym_file_map(path, ret);
}

// If the metadata is CTF 2 in packets, appends their contents to `json`.
static struct tsym_error *inspect_metadata(const char *trace, bool *is_ctf_2_ret,
					   struct tsym_buffer *json)
{
	TSYM_SCOPED(tsym_mapped_file) file = { 0 };
	TSYM_TRY(map_member(trace, "metadata", &file));
	struct tsym_cursor cur = tsym_cursor_over(file.bytes, false);
	uint32_t magic = tsym_cursor_u32(&cur);
	*is_ctf_2_ret = file.bytes.data &&
			tsym_span_starts_with(file.bytes, "\x1e"); // a sequence of JSON texts
	cur.big_endian = magic != TSYM_CTF_METADATA_MAGIC;
	if (cur.big_endian && magic != __builtin_bswap32(TSYM_CTF_METADATA_MAGIC))
		return NULL; // plain text

	struct tsym_cursor version = cur;
	tsym_cursor_seek(&version, METADATA_MAJOR_OFFSET);
	*is_ctf_2_ret = tsym_cursor_u8(&version) == 2;
	tsym_cursor_seek(&version, LONG_METADATA_HEADER_SIZE - sizeof(uint32_t));
	bool is_long = *is_ctf_2_ret && tsym_cursor_u32(&version) == 8 * LONG_METADATA_HEADER_SIZE;
	uint64_t header = is_long ? LONG_METADATA_HEADER_SIZE : METADATA_HEADER_SIZE;

	for (uint64_t start = 0, size; start < cur.size; start += size) {
		tsym_cursor_seek(&cur, start + METADATA_SIZES_OFFSET);
		uint64_t content = tsym_cursor_u32(&cur) / 8;
		size = tsym_cursor_u32(&cur) / 8;
		if (content < header || content > size || content > cur.size - start)
			return tsym_error_input(
				"metadata: offset 0x%zx: the packet is cut off or damaged",
				(size_t)start);
		if (*is_ctf_2_ret)
			tsym_put_span(json,
				      tsym_span_head(tsym_span_skip(file.bytes, start + header),
						     content - header));
	}
	return tsym_buffer_check(json);
}

// Sets `*ret` to where the last indexed packet that fits in `stream_size` ends, or to
// `stream_size` if there is no index.
static struct tsym_error *find_whole_size(const char *trace, const char *stream,
					  uint64_t stream_size, uint64_t *ret)
{
	TSYM_AUTO_FREE char *name = tsym_format("index/%s.idx", stream);
	TSYM_TRY_ALLOC(name);
	TSYM_SCOPED(tsym_mapped_file) index = { 0 };
	struct tsym_error *err = map_member(trace, name, &index);
	if (err && err->code != TSYM_ERROR_MISSING && err->code != TSYM_ERROR_SYSTEM)
		return err;	 // the library would wait for ever on a FIFO
	tsym_error_destroy(err); // it is optional
	*ret = index.bytes.size ? 0 : stream_size;

	struct tsym_cursor cur = tsym_cursor_over(index.bytes, true);
	tsym_cursor_seek(&cur, INDEX_ENTRY_SIZE_OFFSET);
	uint32_t entry_size = tsym_cursor_u32(&cur);
	for (uint64_t end = 0; tsym_cursor_left(&cur) >= TSYM_MAX(entry_size, 1);) {
		uint64_t start = tsym_cursor_u64(&cur), size = tsym_cursor_u64(&cur) / 8;
		if (entry_size < INDEX_ENTRY_START_SIZE || start != end || size == 0)
			return tsym_error_input("%s is damaged; the trace can be read without it",
						name);
		tsym_cursor_take(&cur, entry_size - INDEX_ENTRY_START_SIZE);
		end += size;
		if (end > stream_size)
			break;
		*ret = end;
	}
	return NULL;
}

struct member {
	const char *trace, *name;
	const struct stat *status;
	uint64_t size, whole_size;
};

typedef struct tsym_error *member_visitor(void *context, const struct member *member);

static struct tsym_error *visit_members(const char *trace, member_visitor *visit, void *context)
{
	DIR *directory = opendir(trace);
	if (!directory)
		return tsym_error_system(errno, "cannot list it");
	struct tsym_error *err = NULL;
	for (const struct dirent *entry; !err && (entry = readdir(directory));) {
		struct stat status;
		if (fstatat(dirfd(directory), entry->d_name, &status, 0) != 0 ||
		    !S_ISREG(status.st_mode))
			continue;
		struct member member = { trace, entry->d_name, &status, (uint64_t)status.st_size };
		err = find_whole_size(trace, member.name, member.size, &member.whole_size);
		if (!err)
			err = visit(context, &member);
	}
	closedir(directory);
	return err;
}

// The library opens the streams itself.
static struct tsym_error *count_as_read(void *context, const struct member *member)
{
	struct tsym_ctf_summary *summary = context;
	summary->size += member->size;
	summary->file_count++;
	TSYM_AUTO_FREE char *path = tsym_format("%s/%s", member->trace, member->name);
	TSYM_TRY_ALLOC(path);
	return tsym_reads_note(path, member->status);
}

struct tsym_error *tsym_ctf_inspect(const char *trace, struct tsym_ctf_summary *ret)
{
	*ret = (struct tsym_ctf_summary){ 0 };
	TSYM_SCOPED(tsym_buffer) json = { 0 };
	TSYM_TRY(inspect_metadata(trace, &ret->is_ctf_2, &json));
	return visit_members(trace, count_as_read, ret);
}

static struct tsym_error *write_member(const char *path, struct tsym_span bytes)
{
	TSYM_AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	int failure = fd < 0 ? errno : tsym_write_all(fd, bytes);
	return failure ? tsym_error_system(failure, "%s", path) : NULL;
}

static struct tsym_error *keep_member(void *context, const struct member *member)
{
	struct tsym_ctf_remains *remains = context;
	TSYM_AUTO_FREE char *source = tsym_format("%s/%s", member->trace, member->name);
	TSYM_AUTO_FREE char *target = tsym_format("%s/%s", remains->path, member->name);
	TSYM_TRY_ALLOC(source && target);
	TSYM_SCOPED(tsym_buffer) json = { 0 };
	bool is_ctf_2;
	if (strcmp(member->name, "metadata") == 0)
		TSYM_TRY(inspect_metadata(member->trace, &is_ctf_2, &json));
	remains->has_unpacked_metadata |= json.size > 0;
	if (json.size)
		return write_member(target, tsym_buffer_span(&json));
	if (member->whole_size == member->size)
		return symlink(source, target) == 0 ? NULL : tsym_error_system(errno, "%s", target);

	remains->lost_bytes += member->size - member->whole_size;
	TSYM_SCOPED(tsym_mapped_file) file = { 0 };
	TSYM_TRY(tsym_file_map(source, &file));
	return write_member(target, tsym_span_head(file.bytes, member->whole_size));
}

struct tsym_error *tsym_ctf_remains_create(const char *trace, struct tsym_ctf_remains **ret)
{
	TSYM_AUTO_FREE char *absolute = realpath(trace, NULL);
	if (!absolute)
		return tsym_error_system(errno, "%s", trace);
	TSYM_AUTO(tsym_ctf_remains) remains = calloc(1, sizeof(*remains));
	TSYM_TRY_ALLOC(remains);
	TSYM_TRY(tsym_temporary_folder(&remains->path));
	TSYM_TRY(visit_members(absolute, keep_member, remains));
	*ret = TSYM_MOVE(remains);
	return NULL;
}

void tsym_ctf_remains_destroy(struct tsym_ctf_remains *remains)
{
	DIR *directory = remains && remains->path ? opendir(remains->path) : NULL;
	if (directory) {
		for (const struct dirent *entry; (entry = readdir(directory));)
			unlinkat(dirfd(directory), entry->d_name, 0); // fails for "." and ".."
		closedir(directory);
		rmdir(remains->path);
	}
	if (remains)
		free(remains->path);
	free(remains);
}
