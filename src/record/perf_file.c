#include "record/perf_file.h"

#include <errno.h>

#include "base/file.h"
#include "read/perf/features.h"
#include "read/perf/own.h"

#define PIECE_SIZE 60000	 // it must fit into one record however badly it packs
#define READERS_BUFFER (1 << 20) // perf unpacks each piece into a buffer of this size
#define LEVEL 1
#define ZSTD_METHOD 1
#define STRING_ALIGNMENT 64

struct section {
	uint64_t offset, size;
};

struct file_header {
	char magic[8];
	uint64_t size, attr_size;
	struct section attrs, data, event_types;
	uint64_t features[PERF_FEATURE_COUNT / 64];
};

struct attr_entry {
	struct perf_event_attr attr;
	struct section ids;
};

static const unsigned features[] = {
	PERF_FEATURE_HOSTNAME,	  PERF_FEATURE_KERNEL_RELEASE,
	PERF_FEATURE_ARCH,	  PERF_FEATURE_CPU_COUNT,
	PERF_FEATURE_EVENT_NAMES, PERF_FEATURE_COMPRESSED,
	PERF_FEATURE_CLOCK,	  TSYM_OWN_FEATURE,
};

// A failed write leaves nothing of itself, so the file ends with a whole record.
static struct tsym_error *append(struct tsym_perf_file *file, struct tsym_buffer *bytes)
{
	TSYM_TRY(tsym_buffer_check(bytes));
	int number = tsym_write_all(file->fd, tsym_buffer_span(bytes));
	if (number && ftruncate(file->fd, (off_t)file->size) < 0)
		number = errno;
	if (number)
		return tsym_error_system(number, "%s", file->path);
	file->size += bytes->size;
	bytes->size = 0;
	return NULL;
}

static struct file_header header_of(const struct tsym_perf_file *file)
{
	struct section attrs = { sizeof(struct file_header) + file->event_count * sizeof(uint64_t),
				 file->event_count * sizeof(struct attr_entry) };
	struct file_header header = { .size = sizeof(header),
				      .attr_size = sizeof(struct attr_entry),
				      .attrs = attrs,
				      .data.offset = attrs.offset + attrs.size };
	const uint64_t magic = 0x32454c4946524550; // "PERFILE2", in the writer's byte order
	memcpy(header.magic, &magic, sizeof(magic));
	return header;
}

struct tsym_error *tsym_perf_file_begin(struct tsym_perf_file *file)
{
	file->packer = ZSTD_createCCtx();
	TSYM_TRY_ALLOC(file->packer);
	ZSTD_CCtx_setParameter(file->packer, ZSTD_c_compressionLevel, LEVEL);
	struct file_header header = header_of(file);
	tsym_put_span(&file->packed, TSYM_BYTES_OF(header));
	for (uint64_t id = 1; id <= file->event_count; id++)
		tsym_put_span(&file->packed, TSYM_BYTES_OF(id));
	for (size_t i = 0; i < file->event_count; i++) {
		struct attr_entry entry = { file->events[i].attr,
					    { sizeof(header) + i * sizeof(uint64_t),
					      sizeof(uint64_t) } };
		tsym_put_span(&file->packed, TSYM_BYTES_OF(entry));
	}
	file->data_start = header.data.offset;
	return append(file, &file->packed);
}

static struct tsym_error *pack(struct tsym_perf_file *file, struct tsym_span piece)
{
	struct perf_event_header header = { PERF_COMPRESSED };
	char *record = tsym_buffer_reserve(&file->packed, PERF_LARGEST_RECORD);
	TSYM_TRY_ALLOC(record);
	ZSTD_inBuffer in = { piece.data, piece.size };
	ZSTD_outBuffer out = { record, PERF_LARGEST_RECORD, sizeof(header) };
	TSYM_TRY_ALLOC(ZSTD_compressStream2(file->packer, &out, &in, ZSTD_e_flush) == 0);
	header.size = (uint16_t)out.pos;
	memcpy(record, &header, sizeof(header));
	file->packed.size += out.pos;
	return NULL;
}

struct tsym_error *tsym_perf_file_flush(struct tsym_perf_file *file)
{
	TSYM_TRY(tsym_buffer_check(&file->records));
	if (file->records.size == 0)
		return NULL;
	for (struct tsym_span rest = tsym_buffer_span(&file->records); rest.size;
	     rest = tsym_span_skip(rest, PIECE_SIZE))
		TSYM_TRY(pack(file, tsym_span_head(rest, PIECE_SIZE)));
	file->records.size = 0;
	struct perf_event_header round = { PERF_FINISHED_ROUND, .size = sizeof(round) };
	tsym_put_span(&file->packed, TSYM_BYTES_OF(round));
	return append(file, &file->packed);
}

static void put_u32(struct tsym_buffer *out, uint64_t value)
{
	uint32_t narrow = (uint32_t)value;
	tsym_put_span(out, TSYM_BYTES_OF(narrow));
}

static void put_string(struct tsym_buffer *out, const char *text)
{
	size_t padding = STRING_ALIGNMENT - strlen(text) % STRING_ALIGNMENT;
	put_u32(out, strlen(text) + padding);
	tsym_put_text(out, text);
	tsym_put_repeated(out, '\0', padding);
}

static void put_event_names(struct tsym_buffer *out, const struct tsym_perf_file *file)
{
	put_u32(out, file->event_count);
	put_u32(out, sizeof(struct perf_event_attr));
	for (uint64_t id = 1; id <= file->event_count; id++) {
		tsym_put_span(out, TSYM_BYTES_OF(file->events[id - 1].attr));
		put_u32(out, 1);
		put_string(out, file->events[id - 1].name);
		tsym_put_span(out, TSYM_BYTES_OF(id));
	}
}

static void put_feature(struct tsym_buffer *out, const struct tsym_perf_file *file,
			unsigned feature)
{
	const uint32_t packing[] = { 0, ZSTD_METHOD, LEVEL, 1, READERS_BUFFER };
	const int64_t times[] = { tsym_now(CLOCK_REALTIME), tsym_now(CLOCK_MONOTONIC) };
	switch (feature) {
	case PERF_FEATURE_HOSTNAME:
		put_string(out, file->host.nodename);
		break;
	case PERF_FEATURE_KERNEL_RELEASE:
		put_string(out, file->host.release);
		break;
	case PERF_FEATURE_ARCH:
		put_string(out, file->host.machine);
		break;
	case PERF_FEATURE_CPU_COUNT:
		put_u32(out, (uint64_t)sysconf(_SC_NPROCESSORS_CONF));
		put_u32(out, (uint64_t)sysconf(_SC_NPROCESSORS_ONLN));
		break;
	case PERF_FEATURE_EVENT_NAMES:
		put_event_names(out, file);
		break;
	case PERF_FEATURE_COMPRESSED:
		tsym_put_span(out, TSYM_BYTES_OF(packing));
		break;
	default:
		put_u32(out, 1); // the version
		put_u32(out, CLOCK_MONOTONIC);
		tsym_put_span(out, TSYM_BYTES_OF(times));
	}
}

struct tsym_error *tsym_perf_file_end(struct tsym_perf_file *file, struct tsym_span names)
{
	TSYM_TRY(tsym_perf_file_flush(file));
	struct file_header header = header_of(file);
	header.data.size = file->size - file->data_start;
	struct section table[TSYM_COUNT_OF(features)];
	size_t count = TSYM_COUNT_OF(features) - (names.size == 0);
	struct tsym_buffer *out = &file->packed;
	tsym_put_repeated(out, '\0', count * sizeof(*table));
	for (size_t i = 0; i < count; i++) {
		size_t start = out->size;
		if (features[i] == TSYM_OWN_FEATURE)
			tsym_put_span(out, names);
		else
			put_feature(out, file, features[i]);
		table[i] = (struct section){ file->size + start, out->size - start };
		header.features[features[i] / 64] |= UINT64_C(1) << features[i] % 64;
	}
	TSYM_TRY(tsym_buffer_check(out));
	memcpy(out->data, table, count * sizeof(*table));
	TSYM_TRY(append(file, out));
	if (pwrite(file->fd, &header, sizeof(header), 0) != sizeof(header))
		return tsym_error_system(errno, "%s", file->path);
	return NULL;
}

void tsym_perf_file_deinit(struct tsym_perf_file *file)
{
	ZSTD_freeCCtx(file->packer);
	tsym_buffer_deinit(&file->records);
	tsym_buffer_deinit(&file->packed);
}
