#include "read/perf/stream.h"

#include <inttypes.h>

#include "codec/unpack.h"
#include "read/perf/lookahead.h"
#include "read/perf/packed.h"

#define SLICE_SIZE ((size_t)1 << 20) // of a mapped file, between reports of progress
#define RECORDS_AHEAD 6
#define LEAST_BYTES_AHEAD 2048
#define LARGEST_TRACING_DATA ((uint64_t)256 << 20)

// A series of records: a file's own, or those that its compressed records hold.
struct stream {
	struct tsym_perf_place place; // of the next byte
	struct tsym_perf_block *home; // NULL if the bytes do not last
	uint64_t payload;	      // bytes to step over before the next record
	bool keeps_payload;	      // it has the formats of tracepoints
	size_t wanted;		      // the bytes that the next record is known to need
	const char *fault;	      // why it cannot be read further
};

struct unpacker {
	struct tsym_perf_packed *packed;
	struct tsym_buffer bytes; // a record that is not whole yet
	struct stream stream;
};

struct walk {
	struct tsym_perf_queue *queue;
	const struct tsym_perf_source *source;
	struct stream stream;
	struct unpacker unpacker;
	struct tsym_perf_lookahead *lookahead; // may be NULL
};

static void walk_deinit(struct walk *walk)
{
	tsym_perf_lookahead_destroy(walk->lookahead);
	tsym_perf_packed_destroy(walk->unpacker.packed);
	tsym_buffer_deinit(&walk->unpacker.bytes);
}

static struct tsym_error *scan(struct walk *walk, struct stream *stream, struct tsym_span *bytes);

static struct tsym_error *start_unpacking(struct walk *walk)
{
	struct unpacker *unpacker = &walk->unpacker;
	tsym_perf_lookahead_destroy(TSYM_MOVE(walk->lookahead)); // it would find no samples
	tsym_put_format(&unpacker->bytes, "%s (unpacked)", walk->source->name);
	TSYM_TRY(tsym_buffer_check(&unpacker->bytes));
	unpacker->stream.place.file =
		tsym_arena_copy(&walk->queue->recording->names, tsym_buffer_span(&unpacker->bytes));
	unpacker->bytes.size = 0;
	TSYM_TRY_ALLOC(unpacker->stream.place.file);
	const struct tsym_perf_recording *recording = walk->queue->recording;
	return tsym_perf_packed_create(recording->reading->pool, recording->big_endian,
				       &unpacker->packed);
}

// Those that follow `raw` in a mapped file.
static struct tsym_span later_records(const struct walk *walk, const struct tsym_perf_raw *raw)
{
	const struct tsym_perf_block *home = walk->stream.home;
	if (!home)
		return (struct tsym_span){ 0 };
	struct tsym_span data = { home->bytes, TSYM_MIN(home->size, walk->source->end) };
	return tsym_span_skip(data, raw->place.offset + PERF_HEADER_SIZE + raw->body.size);
}

static struct tsym_error *scan_piece(struct walk *walk, struct tsym_perf_piece piece)
{
	struct unpacker *unpacker = &walk->unpacker;
	struct tsym_buffer *begun = &unpacker->bytes;
	struct tsym_span rest = { memcpy(piece.data - begun->size, begun->data, begun->size),
				  begun->size + piece.size };
	TSYM_TRY(scan(walk, &unpacker->stream, &rest));
	begun->size = 0;
	tsym_put_span(begun, rest);
	if (piece.is_damaged)
		unpacker->stream.fault = "the compressed data is damaged";
	return tsym_buffer_check(begun);
}

static struct tsym_error *unpack(struct walk *walk, struct tsym_perf_raw raw)
{
	struct unpacker *unpacker = &walk->unpacker;
	if (!unpacker->packed)
		TSYM_TRY(start_unpacking(walk));

	struct tsym_span bytes = tsym_perf_packed_bytes(&raw);
	if (raw.body.failed)
		unpacker->stream.fault = "a compressed record is too short";

	for (struct tsym_perf_piece piece = { 0 }; !piece.is_last && !unpacker->stream.fault;) {
		piece = tsym_perf_packed_next(unpacker->packed, bytes, later_records(walk, &raw));
		TSYM_TRY_ALLOC(!piece.lacks_memory);
		TSYM_AUTO(tsym_error)
		err = tsym_check_expansion(walk->source->name,
					   walk->stream.place.offset + piece.packed_size,
					   unpacker->stream.place.offset);
		if (err) // what came before may have a fault of its own
			return tsym_perf_delay_flush(walk->queue->delay) ?: TSYM_MOVE(err);
		TSYM_TRY(scan_piece(walk, piece));
	}
	return NULL;
}

// The records that perf adds have no time, and take effect at once.
static struct tsym_error *take_tool_record(struct walk *walk, struct stream *stream,
					   struct tsym_perf_raw raw)
{
	struct tsym_perf_raw delivered = raw;
	bool is_framing = raw.type == PERF_FINISHED_ROUND || raw.type == PERF_COMPRESSED ||
			  raw.type == PERF_COMPRESSED2;
	if (!is_framing || walk->queue->recording->reading->options.describe)
		TSYM_TRY(tsym_perf_delay_flush(walk->queue->delay));
	TSYM_TRY(tsym_perf_deliver(walk->queue->recording, &delivered));
	switch (raw.type) {
	case PERF_FINISHED_ROUND:
		return walk->source->has_siblings ? NULL : tsym_perf_queue_end_round(walk->queue);
	case PERF_AUXTRACE:
		stream->payload = tsym_cursor_u64(&raw.body);
		stream->keeps_payload = false;
		return NULL;
	case PERF_TRACING_DATA:
		stream->payload =
			(tsym_cursor_u32(&raw.body) + PERF_WORD - 1) / PERF_WORD * PERF_WORD;
		stream->keeps_payload =
			walk->queue->recording->reading->options.gives_fields &&
			walk->queue->recording->tracepoints.data.size + stream->payload <=
				LARGEST_TRACING_DATA;
		return NULL;
	case PERF_COMPRESSED:
	case PERF_COMPRESSED2:
		if (stream == &walk->stream)
			return unpack(walk, raw);
		stream->fault = "a compressed record lies within another";
		return NULL;
	case PERF_ATTR:
	case PERF_EVENT_TYPE:
	case PERF_EVENT_UPDATE:
	case PERF_FEATURE:
		tsym_perf_begin_edition(walk->queue->recording);
		return NULL;
	default:
		return NULL;
	}
}

static struct tsym_error *take_record(struct walk *walk, struct stream *stream,
				      struct tsym_span record)
{
	struct tsym_perf_recording *recording = walk->queue->recording;
	struct tsym_perf_raw raw =
		tsym_perf_raw_at(record.data, recording->big_endian, stream->place);
	if (TSYM_UNLIKELY(raw.type >= PERF_FIRST_TOOL_TYPE))
		return take_tool_record(walk, stream, raw);
	if (raw.type == PERF_SAMPLE && recording->reading->options.skip_samples)
		return NULL;
	uint64_t time = tsym_perf_sort_time(&recording->events, &raw);
	if (time != TSYM_NO_TIME)
		return tsym_perf_queue_add(walk->queue, record, stream->home, time, stream->place);
	TSYM_TRY(tsym_perf_delay_flush(walk->queue->delay));
	return tsym_perf_deliver(recording, &raw);
}

static void advance(struct stream *stream, struct tsym_span *bytes, size_t size)
{
	*bytes = (struct tsym_span){ bytes->data + size, bytes->size - size };
	stream->place.offset += size;
}

// Each header gives the place of the next, so a walk would wait for memory at every record. But
// records with a stack copy are of nearly one size, and small ones lie close together.
static void prefetch_ahead(struct tsym_span bytes, size_t record_size)
{
	size_t distance = TSYM_MAX(record_size * RECORDS_AHEAD, LEAST_BYTES_AHEAD);
	if (distance < bytes.size) {
		__builtin_prefetch(bytes.data + distance);
		__builtin_prefetch(bytes.data + distance + TSYM_CACHE_LINE);
	}
}

// Takes the samples that have digests off the front of `bytes`. They may go beyond its end.
static struct tsym_error *take_digested(struct walk *walk, struct tsym_span *bytes)
{
	size_t size;
	TSYM_TRY(tsym_perf_lookahead_take(walk->lookahead, walk->stream.place, &size));
	*bytes = tsym_span_skip(*bytes, size);
	walk->stream.place.offset += size;
	return NULL;
}

// Takes the whole records off the front of `bytes`.
static struct tsym_error *scan(struct walk *walk, struct stream *stream, struct tsym_span *bytes)
{
	bool big_endian = walk->queue->recording->big_endian;
	while (!stream->fault) {
		if (TSYM_UNLIKELY(stream->payload)) {
			size_t size = TSYM_MIN(stream->payload, bytes->size);
			if (stream->keeps_payload)
				tsym_put_span(&walk->queue->recording->tracepoints.data,
					      tsym_span_head(*bytes, size));
			stream->payload -= size;
			advance(stream, bytes, size);
		}
		if (walk->lookahead && bytes->size)
			TSYM_TRY(take_digested(walk, bytes));
		stream->wanted = PERF_HEADER_SIZE;
		if (bytes->size < PERF_HEADER_SIZE)
			break;
		size_t size = tsym_perf_record_size(bytes->data, big_endian);
		if (TSYM_UNLIKELY(size < PERF_HEADER_SIZE ||
				  tsym_load_u32(bytes->data, big_endian) >
					  PERF_LAST_PLAUSIBLE_TYPE)) {
			stream->fault = "these bytes are not a record";
			break;
		}
		stream->wanted = size;
		if (size > bytes->size)
			break;
		prefetch_ahead(*bytes, size);
		TSYM_TRY(take_record(walk, stream, tsym_span_head(*bytes, size)));
		advance(stream, bytes, size);
	}
	return NULL;
}

// Both walks set `*left_ret` to whether the input has bytes that make no whole record.

static struct tsym_error *walk_mapped(struct walk *walk, bool *left_ret)
{
	struct stream *stream = &walk->stream;
	struct tsym_input *input = walk->source->input;
	struct tsym_span data = { stream->home->bytes,
				  TSYM_MIN(stream->home->size, walk->source->end) };
	for (bool is_last = false; !is_last && !stream->fault;) {
		struct tsym_span rest = tsym_span_skip(data, stream->place.offset);
		struct tsym_span slice = tsym_span_head(rest, SLICE_SIZE);
		is_last = slice.size == rest.size;
		if (slice.size)
			TSYM_TRY(scan(walk, stream, &slice));
		tsym_perf_blocks_touch(&walk->queue->blocks, SLICE_SIZE);
		if (input->on_progress)
			input->on_progress(input->progress_context, input, stream->place.offset);
	}
	*left_ret = stream->place.offset < data.size;
	return NULL;
}

static uint64_t bytes_before_end(const struct walk *walk)
{
	return walk->source->end - TSYM_MIN(walk->source->end, walk->stream.place.offset);
}

static struct tsym_error *walk_input(struct walk *walk, bool *left_ret)
{
	struct stream *stream = &walk->stream;
	struct tsym_input *input = walk->source->input;
	while (!stream->fault) {
		if (!stream->keeps_payload)
			TSYM_TRY(tsym_input_skip(
				input, TSYM_MIN(stream->payload, bytes_before_end(walk))));
		stream->payload -= input->offset - stream->place.offset;
		stream->place.offset = input->offset;

		TSYM_TRY(tsym_input_fill(input, stream->wanted));
		struct tsym_span bytes = tsym_span_head(input->window, bytes_before_end(walk));
		*left_ret = bytes.size > 0;
		if (bytes.size < stream->wanted)
			break;
		TSYM_TRY(scan(walk, stream, &bytes));
		tsym_input_consume(input, stream->place.offset - input->offset);
		// A pipe may be slow, and the files of a process are best opened while it lives.
		TSYM_TRY(tsym_perf_delay_flush(walk->queue->delay));
	}
	return NULL;
}

static bool report_fault(const struct walk *walk, const struct stream *stream, bool is_cut_off)
{
	const char *fault = stream->fault
				    ?: is_cut_off || stream->payload ? "the data is cut off"
								     : NULL;
	if (fault)
		tsym_report(walk->queue->recording->reading->reporter, TSYM_DAMAGE,
			    "%s: offset 0x%" PRIx64 ": %s; only the records before it are used",
			    stream->place.file, stream->place.offset, fault);
	return fault;
}

struct tsym_error *tsym_perf_read_stream(struct tsym_perf_queue *queue,
					 const struct tsym_perf_source *source)
{
	TSYM_SCOPED(walk) walk = { queue, source };
	walk.stream = (struct stream){ { source->name, source->input->offset },
				       .wanted = PERF_HEADER_SIZE };
	if (source->is_plain_file)
		walk.stream.home = tsym_perf_blocks_map(&queue->blocks, source->input->path);

	struct tsym_perf_recording *recording = queue->recording;
	tsym_perf_begin_edition(recording);
	if (walk.stream.home && recording->sums_samples && !recording->events.lacks_times)
		TSYM_TRY(tsym_perf_lookahead_create(queue, walk.stream.home, source->end,
						    &walk.lookahead));

	bool has_leftover = false;
	TSYM_TRY(walk.stream.home ? walk_mapped(&walk, &has_leftover)
				  : walk_input(&walk, &has_leftover));
	TSYM_TRY(tsym_perf_delay_flush(queue->delay));
	bool ends_early = source->end != UINT64_MAX && bytes_before_end(&walk) > 0;
	bool was_reported = report_fault(&walk, &walk.stream, has_leftover || ends_early);
	report_fault(&walk, &walk.unpacker.stream, walk.unpacker.bytes.size && !was_reported);
	return NULL;
}
