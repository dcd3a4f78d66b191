// pprof's protobuf. Its tables may follow the samples that use them, so the whole file is held in
// memory and walked twice. Each sample type becomes an event.
#include <inttypes.h>

#include "base/format.h"
#include "codec/pprof_schema.h"
#include "read/pprof/legacy.h"
#include "read/pprof/tables.h"
#include "read/reader.h"

#define LARGEST_FILE ((size_t)INT32_MAX) // protobuf's own limit
#define FIRST_READ ((size_t)1 << 20)
#define MOST_SAMPLE_TYPES 256
#define MOST_LABELS 4096 // of one sample
#define CONVINCING_SAMPLES 8

struct column {
	struct tsym_span message, name, unit;
	uint32_t event;
	uint8_t decimals;
};

struct reader {
	const struct tsym_reading *reading;
	struct tsym_pprof_file file;
	TSYM_VECTOR(struct column) columns;
	struct column period_type;
	uint64_t period, default_type;
	size_t default_column;
	size_t count_column; // SIZE_MAX if none counts the samples
	uint64_t negative_values;

	// Of the sample at hand:
	TSYM_VECTOR(uint64_t) location_ids, values;
	TSYM_VECTOR(struct tsym_frame) frames;
	struct tsym_tags tags;
	struct tsym_buffer text;
};

static void reader_deinit(struct reader *reader)
{
	tsym_pprof_file_deinit(&reader->file);
	TSYM_VECTOR_DEINIT(&reader->columns);
	TSYM_VECTOR_DEINIT(&reader->location_ids);
	TSYM_VECTOR_DEINIT(&reader->values);
	TSYM_VECTOR_DEINIT(&reader->frames);
	TSYM_VECTOR_DEINIT(&reader->tags);
	tsym_buffer_deinit(&reader->text);
}

static struct tsym_error *read_all(struct tsym_input *input)
{
	for (size_t wanted = TSYM_MAX(FIRST_READ, input->file_size + 1);
	     input->file_size < LARGEST_FILE; wanted *= 2) {
		wanted = TSYM_MIN(wanted, LARGEST_FILE);
		TSYM_TRY(tsym_input_fill(input, wanted));
		if (input->window.size < wanted)
			return NULL;
		if (wanted == LARGEST_FILE)
			break;
	}
	return tsym_error_input("%s: a pprof file cannot be over 2 GiB", input->name);
}

static struct tsym_error *read_header_field(struct reader *reader,
					    const struct tsym_proto_field *field)
{
	struct tsym_profile *profile = reader->file.profile;
	if (field->number == TSYM_PPROF_SAMPLE_TYPE) {
		if (reader->columns.count == MOST_SAMPLE_TYPES)
			return tsym_pprof_error(&reader->file, field->bytes,
						"too many sample types");
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&reader->columns, (struct column){ field->bytes }));
	} else if (field->number == TSYM_PPROF_PERIOD_TYPE) {
		reader->period_type.message = field->bytes;
	} else if (field->number == TSYM_PPROF_PERIOD) {
		reader->period = field->value;
	} else if (field->number == TSYM_PPROF_DEFAULT_SAMPLE_TYPE) {
		reader->default_type = field->value;
	} else if (field->number == TSYM_PPROF_TIME && field->value) {
		profile->wall_time = TSYM_MIN(profile->wall_time ?: UINT64_MAX, field->value);
	} else if (field->number == TSYM_PPROF_DURATION) {
		profile->duration += field->value;
	}
	return tsym_pprof_index(&reader->file, field);
}

static struct tsym_error *read_header(struct reader *reader)
{
	struct tsym_cursor cur = tsym_proto_over(reader->file.bytes);
	size_t start = 0;
	for (struct tsym_proto_field field; tsym_proto_next(&cur, &field); start = cur.pos)
		TSYM_TRY(read_header_field(reader, &field));
	if (cur.failed)
		return tsym_error_input("offset 0x%zx: the pprof file is cut off or malformed",
					start);
	return NULL;
}

static struct tsym_error *decode_column(const struct tsym_pprof_file *file, struct column *column)
{
	struct tsym_pprof_numbers type;
	TSYM_TRY(tsym_pprof_decode(file, column->message, &type));
	TSYM_TRY(tsym_pprof_text(file, column->message, type.of[TSYM_PPROF_TYPE_NAME],
				 &column->name));
	TSYM_TRY(tsym_pprof_text(file, column->message, type.of[TSYM_PPROF_TYPE_UNIT],
				 &column->unit));

	struct tsym_span unit = column->unit;
	uint64_t decimals;
	if (tsym_span_take_prefix(&unit, TSYM_PPROF_FRACTION_PREFIX) &&
	    tsym_take_decimal(&unit, &decimals) && decimals <= TSYM_MOST_DECIMALS &&
	    tsym_span_take_prefix(&unit, " ")) {
		column->unit = unit;
		column->decimals = (uint8_t)decimals;
	}
	if (tsym_span_is(column->unit, "count"))
		column->unit =
			tsym_span_is(column->name, "samples") ? column->name : TSYM_SPAN("events");
	return NULL;
}

static struct tsym_error *add_event(struct reader *reader, struct column *column)
{
	TSYM_AUTO_FREE char *name = tsym_format("%.*s", TSYM_SPAN_ARGS(column->name));
	TSYM_AUTO_FREE char *unit = tsym_format("%.*s", TSYM_SPAN_ARGS(column->unit));
	TSYM_TRY_ALLOC(name && unit);
	struct tsym_event event = { .name = name, .unit = unit };
	if (tsym_span_equal(column->unit, reader->period_type.unit))
		event.period = reader->period;
	TSYM_TRY(tsym_profile_add_event(reader->file.profile, &event, &column->event));
	reader->file.profile->events.items[column->event].column =
		(uint16_t)(column - reader->columns.items + 1);
	return NULL;
}

// The default type is the last, unless the file names one. It becomes the first event.
static struct tsym_error *add_events(struct reader *reader)
{
	struct tsym_span default_name = { 0 };
	TSYM_TRY(tsym_pprof_text(&reader->file, reader->file.bytes, reader->default_type,
				 &default_name));
	TSYM_TRY(decode_column(&reader->file, &reader->period_type));

	if (reader->columns.count == 0)
		return tsym_error_input("the pprof file has no sample type");
	reader->default_column = reader->columns.count - 1;
	reader->count_column = SIZE_MAX;
	for (size_t i = reader->columns.count; i-- > 0;) {
		struct column *column = &reader->columns.items[i];
		TSYM_TRY(decode_column(&reader->file, column));
		if (default_name.size && tsym_span_equal(column->name, default_name))
			reader->default_column = i;
		if (tsym_span_is(column->name, "samples") && column->decimals == 0)
			reader->count_column = i;
	}

	TSYM_TRY(add_event(reader, &reader->columns.items[reader->default_column]));
	TSYM_FOR_EACH (column, &reader->columns)
		TSYM_TRY(add_event(reader, column));
	return NULL;
}

static bool is_one_of(struct tsym_span key, const char *const *names)
{
	while (*names && !tsym_span_is(key, *names))
		names++;
	return *names;
}

// Profilers differ in the keys that they use, and in whether an ID is a number or a string.
static struct tsym_error *read_label(struct reader *reader, struct tsym_span message,
				     struct tsym_record *record)
{
	static const char *const name_keys[] = { "thread",	"thread_name", "thread name",
						 "thread.name", "thread_comm", NULL };
	static const char *const tid_keys[] = { "tid", "thread_id", "thread id", "thread.id",
						NULL };
	const struct tsym_pprof_file *file = &reader->file;
	struct tsym_pprof_numbers label;
	struct tsym_span key = { 0 }, text = { 0 };
	TSYM_TRY(tsym_pprof_decode(file, message, &label));
	TSYM_TRY(tsym_pprof_text(file, message, label.of[TSYM_PPROF_LABEL_KEY], &key));
	TSYM_TRY(tsym_pprof_text(file, message, label.of[TSYM_PPROF_LABEL_STRING], &text));

	uint64_t number = label.of[TSYM_PPROF_LABEL_NUMBER];
	bool is_id = (text.size == 0 || tsym_parse_decimal(text, &number)) && number <= INT32_MAX;
	struct tsym_tag tag = { key, TSYM_TAG_TEXT, text, .names_task = true };
	if (text.size && is_one_of(key, name_keys))
		record->sample.thread_name = text;
	else if (is_id && is_one_of(key, tid_keys))
		record->tid = (int32_t)number;
	else if (is_id && tsym_span_is(key, "pid"))
		record->pid = (int32_t)number;
	else
		tag.names_task = false;
	if (!reader->reading->options.gives_labels)
		return NULL;

	if (label.of[TSYM_PPROF_LABEL_STRING] == 0) {
		tag.kind = TSYM_TAG_SIGNED;
		tag.number = label.of[TSYM_PPROF_LABEL_NUMBER];
		TSYM_TRY(
			tsym_pprof_text(file, message, label.of[TSYM_PPROF_LABEL_UNIT], &tag.text));
	}
	if (reader->tags.count == MOST_LABELS)
		return tsym_pprof_error(file, message, "a sample is past the limit of %d labels",
					MOST_LABELS);
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&reader->tags, tag));
	record->sample.tags = &reader->tags;
	return NULL;
}

// A repeated number comes either one to a field, or many packed into one.
static struct tsym_error *read_numbers(struct reader *reader, const struct tsym_proto_field *field)
{
	__auto_type numbers =
		field->number == TSYM_PPROF_SAMPLE_VALUE ? &reader->values : &reader->location_ids;
	if (field->type != TSYM_WIRE_BYTES)
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(numbers, field->value));

	struct tsym_cursor cur = tsym_proto_over(field->bytes);
	while (tsym_cursor_left(&cur) && numbers->count <= TSYM_DEEPEST_STACK)
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(numbers, tsym_cursor_uleb(&cur)));
	if (numbers->count > TSYM_DEEPEST_STACK)
		return tsym_pprof_error(&reader->file, field->bytes,
					"a stack has over a million frames");
	return cur.failed ? tsym_pprof_error(&reader->file, field->bytes, "malformed numbers")
			  : NULL;
}

static struct tsym_error *decode_sample(struct reader *reader, struct tsym_span message,
					struct tsym_record *record)
{
	reader->location_ids.count = reader->values.count = reader->tags.count = 0;
	struct tsym_cursor cur = tsym_proto_over(message);
	for (struct tsym_proto_field field; tsym_proto_next(&cur, &field);) {
		if (field.number == TSYM_PPROF_SAMPLE_LABEL)
			TSYM_TRY(read_label(reader, field.bytes, record));
		else if (field.number <= TSYM_PPROF_SAMPLE_VALUE)
			TSYM_TRY(read_numbers(reader, &field));
	}
	if (cur.failed)
		return tsym_pprof_error(&reader->file, message, "malformed sample");
	if (reader->values.count != reader->columns.count)
		return tsym_pprof_error(&reader->file, message,
					"the sample has %zu values for %zu sample types",
					reader->values.count, reader->columns.count);
	return NULL;
}

static struct tsym_error *find_frames(struct reader *reader, struct tsym_span message,
				      struct tsym_sample *sample)
{
	reader->frames.count = 0;
	TSYM_FOR_EACH (id, &reader->location_ids) {
		uint32_t location;
		TSYM_TRY(tsym_pprof_location(&reader->file, message, *id, &location));
		struct tsym_frame frame = { .value = location, .kind = TSYM_FRAME_LOCATION };
		if (location == TSYM_PPROF_TRUNCATION_MARK)
			sample->truncation = TSYM_TRUNCATION_IN_INPUT;
		else
			TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&reader->frames, frame));
	}
	sample->frames = reader->frames.items;
	sample->frame_count = reader->frames.count;
	return NULL;
}

static struct tsym_error *read_sample(struct reader *reader, struct tsym_span message)
{
	struct tsym_record record = tsym_record_of(TSYM_RECORD_SAMPLE);
	record.sample = (struct tsym_sample){ .count = 1 };
	record.label = TSYM_SPAN("sample");
	TSYM_TRY(decode_sample(reader, message, &record));
	TSYM_TRY(find_frames(reader, message, &record.sample));
	if (reader->reading->options.describe) {
		reader->text.size = 0;
		tsym_put_tags(&reader->text, &reader->tags);
		TSYM_TRY(tsym_buffer_check(&reader->text));
		record.text = tsym_buffer_span(&reader->text);
	}

	const uint64_t *values = reader->values.items;
	if (reader->count_column < reader->values.count &&
	    (int64_t)values[reader->count_column] > 0)
		record.sample.count = values[reader->count_column];
	for (size_t i = 0; i < reader->values.count; i++) {
		reader->negative_values += (int64_t)values[i] < 0;
		if ((int64_t)values[i] <= 0)
			continue;
		record.sample.event = reader->columns.items[i].event;
		record.sample.decimals = reader->columns.items[i].decimals;
		record.sample.weight = values[i];
		TSYM_TRY(tsym_emit(&reader->reading->sink, &record));
	}
	return NULL;
}

static struct tsym_error *read_messages(struct reader *reader)
{
	TSYM_TRY(read_header(reader));
	TSYM_TRY(add_events(reader));
	struct tsym_cursor cur = tsym_proto_over(reader->file.bytes);
	for (struct tsym_proto_field field; tsym_proto_next(&cur, &field);) {
		if (field.number == TSYM_PPROF_SAMPLE)
			TSYM_TRY(read_sample(reader, field.bytes));
	}
	return NULL;
}

static struct tsym_error *read_pprof(const struct tsym_reading *reading)
{
	struct tsym_input *input = reading->inputs[0];
	TSYM_TRY(read_all(input));
	const char *advice = tsym_pprof_legacy_advice(input->window);
	if (advice)
		return tsym_error_input("%s: %s", input->name, advice);
	TSYM_SCOPED(reader) reader = { .reading = reading };
	tsym_pprof_file_init(&reader.file, input->window, reading->profile);
	struct tsym_error *err = read_messages(&reader);
	if (err)
		return err->code == TSYM_ERROR_INPUT ? tsym_error_wrap(err, "%s", input->name)
						     : err;

	if (reader.negative_values)
		tsym_report_advice(reading->reporter, TSYM_DAMAGE, TSYM_REMEDY_COMPARE_PROFILES,
				   "%s: left out %" PRIu64 " negative values", input->name,
				   reader.negative_values);
	tsym_input_consume(input, input->window.size);
	return NULL;
}

static bool is_value_type(struct tsym_span message)
{
	struct tsym_cursor cur = tsym_proto_over(message);
	for (struct tsym_proto_field field; tsym_proto_next(&cur, &field);) {
		if (field.type != TSYM_WIRE_VARINT || field.number > TSYM_PPROF_TYPE_UNIT)
			return false;
	}
	return message.size > 0 && !cur.failed;
}

static bool is_sample(struct tsym_span message)
{
	struct tsym_cursor cur = tsym_proto_over(message);
	bool has_value = false;
	for (struct tsym_proto_field field; tsym_proto_next(&cur, &field);)
		has_value |= field.number == TSYM_PPROF_SAMPLE_VALUE;
	return has_value && !cur.failed;
}

static bool fits_schema(const struct tsym_proto_field *field)
{
	if (field->number == TSYM_PPROF_SAMPLE_TYPE || field->number == TSYM_PPROF_PERIOD_TYPE)
		return field->type == TSYM_WIRE_BYTES &&
		       (field->bytes.size == 0 || is_value_type(field->bytes));
	if (field->number <= TSYM_PPROF_STRING)
		return field->type == TSYM_WIRE_BYTES;
	return field->number == TSYM_PPROF_COMMENT || field->type == TSYM_WIRE_VARINT;
}

// There is no magic number. The file must begin with fields that fit, and among them a sample type.
// Some writers put the types after the samples, which may be beyond the probed bytes.
static enum tsym_match probe(const struct tsym_probe *head)
{
	if (tsym_pprof_legacy_advice(head->bytes))
		return TSYM_MATCH_CERTAIN;
	struct tsym_cursor cur = tsym_proto_over(head->bytes);
	bool has_type = false;
	size_t fields = 0, samples = 0;
	for (struct tsym_proto_field field; tsym_proto_next(&cur, &field) && fits_schema(&field);) {
		has_type |= field.number == TSYM_PPROF_SAMPLE_TYPE && field.bytes.size > 0;
		if (field.number == TSYM_PPROF_SAMPLE && samples < CONVINCING_SAMPLES)
			samples += is_sample(field.bytes);
		fields++;
	}
	if (has_type && fields > 1)
		return TSYM_MATCH_CERTAIN;
	return samples == CONVINCING_SAMPLES ? TSYM_MATCH_LIKELY : TSYM_MATCH_NONE;
}

const struct tsym_reader_format tsym_reader_pprof = {
	.name = "pprof",
	.summary = "pprof's protobuf, as Go and many profilers write it",
	.probe = probe,
	.read = read_pprof,
};
