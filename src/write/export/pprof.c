// pprof's gzipped protobuf. Each row is a sample, whose values are its number of samples and then a
// weight for each event: 0 for all but its own. Where the events are the sample types of a pprof
// file, they stay as they were, and their rows are one sample again.
#include <libdeflate.h>

#include "base/sort.h"
#include "codec/pprof_schema.h"
#include "codec/protobuf.h"
#include "write/export/export.h"
#include "write/export/pprof_tables.h"

#define COMPRESSION_LEVEL 3

struct encoder {
	const struct tsym_export *export;
	struct tsym_pprof_tables tables;
	TSYM_VECTOR(uint32_t) events; // those that have a column
	bool has_count_column, keeps_columns;
	TSYM_VECTOR(uint64_t) weights; // by event, of the sample at hand
	struct tsym_buffer file, sample, part;
};

static void encoder_deinit(struct encoder *encoder)
{
	tsym_pprof_tables_deinit(&encoder->tables);
	TSYM_VECTOR_DEINIT(&encoder->events);
	TSYM_VECTOR_DEINIT(&encoder->weights);
	tsym_buffer_deinit(&encoder->file);
	tsym_buffer_deinit(&encoder->sample);
	tsym_buffer_deinit(&encoder->part);
}

static uint64_t string(struct encoder *encoder, const char *text)
{
	return tsym_pprof_string(&encoder->tables, tsym_span_of(text));
}

static const struct tsym_event *event_at(const struct encoder *encoder, size_t column)
{
	return &encoder->export->profile->events.items[encoder->events.items[column]];
}

static struct tsym_error *choose_columns(struct encoder *encoder)
{
	const struct tsym_profile *profile = encoder->export->profile;
	encoder->keeps_columns = tsym_profile_has_columns(profile);
	encoder->has_count_column = !encoder->keeps_columns;
	for (uint32_t id = 0; id < profile->events.count; id++) {
		const struct tsym_event *event = &profile->events.items[id];
		if (event->total_weight == 0 && event->total_count == 0 && !encoder->keeps_columns)
			continue;
		if (event->total_weight > INT64_MAX || event->total_count > INT64_MAX)
			return tsym_error_input("the total of %s is too large for pprof",
						event->name);
		if (strcmp(event->name, "samples") == 0)
			encoder->has_count_column = false;
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&encoder->events, id));
	}
	return encoder->events.count ? NULL : tsym_error_input("there are no samples to write");
}

static struct tsym_error *put_type(struct encoder *encoder, uint32_t field,
				   const struct tsym_event *event)
{
	TSYM_SCOPED(tsym_buffer) unit = { 0 };
	if (event->decimals)
		tsym_put_format(&unit, TSYM_PPROF_FRACTION_PREFIX "%u ", event->decimals);
	const char *counted = strcmp(event->name, "samples") == 0 ? "samples" : "events";
	tsym_put_text(&unit, strcmp(event->unit, counted) == 0 ? "count" : event->unit);
	TSYM_TRY_ALLOC(tsym_buffer_text(&unit));

	tsym_put_proto_number(&encoder->part, TSYM_PPROF_TYPE_NAME, string(encoder, event->name));
	tsym_put_proto_number(&encoder->part, TSYM_PPROF_TYPE_UNIT, string(encoder, unit.data));
	tsym_put_proto_nested(&encoder->file, field, &encoder->part);
	return NULL;
}

static struct tsym_error *restore_order(struct encoder *encoder)
{
	TSYM_SCOPED_VECTOR(struct tsym_keyed) order = { 0 };
	for (size_t i = 0; encoder->keeps_columns && i < encoder->events.count; i++)
		TSYM_TRY_ALLOC(
			TSYM_VECTOR_PUSH(&order, (struct tsym_keyed){ event_at(encoder, i)->column,
								      encoder->events.items[i] }));
	TSYM_TRY_ALLOC(tsym_sort_keyed(order.items, order.count));
	for (size_t i = 0; i < order.count; i++)
		encoder->events.items[i] = (uint32_t)order.items[i].value;
	return NULL;
}

static struct tsym_error *put_header(struct encoder *encoder)
{
	static const struct tsym_event counts = { .name = "samples", .unit = "samples" };
	if (encoder->has_count_column)
		TSYM_TRY(put_type(encoder, TSYM_PPROF_SAMPLE_TYPE, &counts));
	const struct tsym_event *first = event_at(encoder, 0);
	TSYM_TRY(restore_order(encoder));
	for (size_t column = 0; column < encoder->events.count; column++)
		TSYM_TRY(put_type(encoder, TSYM_PPROF_SAMPLE_TYPE, event_at(encoder, column)));

	const struct tsym_profile *profile = encoder->export->profile;
	struct tsym_buffer *file = &encoder->file;
	TSYM_TRY(put_type(encoder, TSYM_PPROF_PERIOD_TYPE, first));
	tsym_put_proto_number(file, TSYM_PPROF_PERIOD, first->period);
	tsym_put_proto_number(file, TSYM_PPROF_DEFAULT_SAMPLE_TYPE, string(encoder, first->name));
	tsym_put_proto_number(file, TSYM_PPROF_TIME, profile->wall_time);
	tsym_put_proto_number(file, TSYM_PPROF_DURATION,
			      profile->duration ?: profile->last_time - profile->first_time);
	return NULL;
}

// Others write the fields in the order of their numbers, or the period before the types, and none
// has the default type among the first.
bool tsym_pprof_is_exported(struct tsym_span head)
{
	struct tsym_cursor cur = tsym_proto_over(head);
	struct tsym_proto_field field = { 0 };
	size_t types = 0;
	while (tsym_proto_next(&cur, &field) && field.number == TSYM_PPROF_SAMPLE_TYPE)
		types++;
	if (types == 0 || field.number != TSYM_PPROF_PERIOD_TYPE)
		return false;
	while (tsym_proto_next(&cur, &field) && field.number == TSYM_PPROF_PERIOD)
		continue;
	return field.number == TSYM_PPROF_DEFAULT_SAMPLE_TYPE;
}

static void put_label(struct encoder *encoder, struct tsym_span key, uint32_t field, uint64_t value)
{
	tsym_put_proto_number(&encoder->part, TSYM_PPROF_LABEL_KEY,
			      tsym_pprof_string(&encoder->tables, key));
	tsym_put_proto_number(&encoder->part, field, value);
	tsym_put_proto_nested(&encoder->sample, TSYM_PPROF_SAMPLE_LABEL, &encoder->part);
}

static void put_text_label(struct encoder *encoder, struct tsym_span key, struct tsym_span value)
{
	put_label(encoder, key, TSYM_PPROF_LABEL_STRING,
		  tsym_pprof_string(&encoder->tables, value));
}

static void put_tags(struct encoder *encoder, uint32_t id)
{
	const struct tsym_profile *profile = encoder->export->profile;
	struct tsym_tag_set tags = tsym_profile_tags(profile, id);
	for (const struct tsym_kept_tag *tag = tags.items; tag < tags.items + tags.count; tag++) {
		struct tsym_span key = tsym_profile_string(profile, tag->key);
		if (tsym_export_replaces(encoder->export, tag))
			continue;
		if (tag->kind < TSYM_TAG_UNSIGNED) {
			put_text_label(encoder, key, tsym_profile_string(profile, tag->value));
			continue;
		}
		tsym_put_proto_number(&encoder->part, TSYM_PPROF_LABEL_UNIT,
				      tsym_pprof_string(&encoder->tables,
							tsym_profile_string(profile, tag->unit)));
		put_label(encoder, key, TSYM_PPROF_LABEL_NUMBER, tag->number);
	}
}

static void put_labels(struct encoder *encoder, uint32_t thread_id)
{
	const struct tsym_export *export = encoder->export;
	const struct tsym_thread *thread = tsym_profile_thread(export->profile, thread_id);
	if (thread->name != TSYM_EMPTY_STRING)
		put_text_label(encoder, TSYM_SPAN("thread"),
			       tsym_profile_string(export->profile, thread->name));
	if (thread->pid >= 0)
		put_label(encoder, TSYM_SPAN("pid"), TSYM_PPROF_LABEL_NUMBER,
			  (uint64_t)thread->pid);
	if (thread->tid >= 0)
		put_label(encoder, TSYM_SPAN("tid"), TSYM_PPROF_LABEL_NUMBER,
			  (uint64_t)thread->tid);
	for (size_t i = 0; i < export->label_count; i++)
		put_text_label(encoder, export->labels[i].key, export->labels[i].value);
}

// Takes its values from `weights`, and zeroes them.
static void put_sample(struct encoder *encoder, const struct tsym_row *row)
{
	tsym_pprof_put_stack(&encoder->tables, row->key, &encoder->part);
	tsym_put_proto_nested(&encoder->sample, TSYM_PPROF_SAMPLE_LOCATION, &encoder->part);

	if (encoder->has_count_column)
		tsym_put_varint(&encoder->part, row->count);
	TSYM_FOR_EACH (event, &encoder->events) {
		tsym_put_varint(&encoder->part, encoder->weights.items[*event]);
		encoder->weights.items[*event] = 0;
	}
	tsym_put_proto_nested(&encoder->sample, TSYM_PPROF_SAMPLE_VALUE, &encoder->part);

	put_tags(encoder, row->key.tags);
	put_labels(encoder, row->key.thread);
	tsym_put_proto_nested(&encoder->file, TSYM_PPROF_SAMPLE, &encoder->sample);
}

// Rows that are to be one sample get one key.
static struct tsym_error *order_rows(const struct encoder *encoder, struct tsym_keyed *order)
{
	const struct tsym_profile *profile = encoder->export->profile;
	TSYM_SCOPED(tsym_intern) samples = { 0 };
	for (uint32_t row = 0; row < profile->rows.count; row++) {
		struct tsym_row_key key = profile->rows.items[row].key;
		uint32_t sample = row;
		key.event = 0;
		if (encoder->keeps_columns)
			TSYM_TRY_ALLOC(tsym_intern_add(&samples, TSYM_BYTES_OF(key), &sample));
		order[row] = (struct tsym_keyed){ sample, row };
	}
	TSYM_TRY_ALLOC(!encoder->keeps_columns || tsym_sort_keyed(order, profile->rows.count));
	return NULL;
}

static struct tsym_error *put_samples(struct encoder *encoder)
{
	const struct tsym_profile *profile = encoder->export->profile;
	TSYM_SCOPED_VECTOR(struct tsym_keyed) order = { 0 };
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&order, profile->rows.count) &&
		       TSYM_VECTOR_RESIZE(&encoder->weights, profile->events.count));
	TSYM_TRY(order_rows(encoder, order.items));
	for (size_t i = 0; i < order.count; i++) {
		const struct tsym_row *row = &profile->rows.items[order.items[i].value];
		encoder->weights.items[row->key.event] += row->weight;
		if (i + 1 == order.count || order.items[i + 1].key != order.items[i].key)
			put_sample(encoder, row);
	}
	return NULL;
}

static struct tsym_error *put_gzipped(struct tsym_buffer *out, struct tsym_span bytes)
{
	struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(COMPRESSION_LEVEL);
	TSYM_TRY_ALLOC(compressor);
	size_t most = libdeflate_gzip_compress_bound(compressor, bytes.size);
	char *room = tsym_buffer_reserve(out, most);
	if (room)
		out->size +=
			libdeflate_gzip_compress(compressor, bytes.data, bytes.size, room, most);
	libdeflate_free_compressor(compressor);
	return NULL;
}

static struct tsym_error *write_pprof(struct tsym_buffer *out, const struct tsym_export *export)
{
	TSYM_SCOPED(encoder) encoder = { .export = export };
	tsym_pprof_tables_init(&encoder.tables, export->profile);
	TSYM_TRY(choose_columns(&encoder));
	TSYM_TRY(put_header(&encoder));
	TSYM_TRY(put_samples(&encoder));
	TSYM_TRY(tsym_pprof_put_tables(&encoder.tables, &encoder.file));
	TSYM_TRY(tsym_buffer_check(&encoder.file));
	return put_gzipped(out, tsym_buffer_span(&encoder.file));
}

const struct tsym_export_format tsym_export_pprof = {
	.name = "pprof",
	.endings = { ".pb.gz", ".pprof", ".pprof.gz", ".prof" },
	.is_binary = true,
	.needs_lines = true,
	.has_labels = true,
	.has_addresses = true,
	.write = write_pprof,
};
