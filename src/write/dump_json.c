#include "codec/json.h"
#include "write/dump.h"

static void put_text_if_any(struct tsym_json *json, const char *key, struct tsym_span text)
{
	if (text.size)
		tsym_json_span(json, key, text);
}

static void put_frame(struct tsym_json *json, const struct tsym_profile *profile,
		      const struct tsym_dumped_frame *dumped, const struct tsym_line *line)
{
	const struct tsym_location *location = &profile->locations.items[dumped->location];
	tsym_json_begin_object(json, NULL);
	if (dumped->frame.kind != TSYM_FRAME_LOCATION)
		tsym_json_hex(json, "address", dumped->frame.value);
	put_text_if_any(json, "module",
			tsym_span_of(profile->modules.items[location->module].spec.path));
	if (location->miss == TSYM_MISS_NONE)
		tsym_json_span(json, "function", tsym_profile_string(profile, line->name));
	else
		tsym_json_string(json, "reason", tsym_miss_key(location->miss));
	put_text_if_any(json, "file", tsym_profile_string(profile, line->file));
	if (line->number)
		tsym_json_uint(json, "line", line->number);
	tsym_json_bool(json, "inlined", line->inlined);
	tsym_json_end_object(json);
}

// An address is a string, as elsewhere.
static void put_tags(struct tsym_json *json, const struct tsym_tags *tags)
{
	tsym_json_begin_object(json, "tags");
	for (const struct tsym_tag *tag = tags->items; tag < tags->items + tags->count; tag++) {
		const char *quote =
			tag->kind == TSYM_TAG_BYTES || tag->kind == TSYM_TAG_ADDRESS ? "\"" : "";
		tsym_json_begin_value(json, NULL);
		tsym_put_json_string(json->out, tag->key);
		tsym_put_format(json->out, ":%s", quote);
		if (tag->kind == TSYM_TAG_TEXT)
			tsym_put_json_string(json->out, tag->text);
		else
			tsym_put_tag_value(json->out, tag);
		tsym_put_text(json->out, quote);
	}
	tsym_json_end_object(json);
}

static void put_sample(struct tsym_json *json, const struct tsym_profile *profile,
		       const struct tsym_dumped_record *dumped)
{
	const struct tsym_sample *sample = &dumped->record->sample;
	tsym_json_string(json, "event", profile->events.items[sample->event].name);
	tsym_json_fixed(json, "weight", sample->weight, sample->decimals);
	tsym_json_bool(json, "truncated", dumped->truncation != TSYM_TRUNCATION_NONE);
	if (sample->tags && sample->tags->count)
		put_tags(json, sample->tags);
	tsym_json_begin_array(json, "frames");
	for (size_t i = 0; i < dumped->frame_count; i++) {
		const struct tsym_location *location =
			&profile->locations.items[dumped->frames[i].location];
		for (uint32_t line = 0; line < location->line_count; line++)
			put_frame(json, profile, &dumped->frames[i],
				  &profile->lines.items[location->first_line + line]);
	}
	tsym_json_end_array(json);
}

static void put_mapping(struct tsym_json *json, const struct tsym_record *record)
{
	const struct tsym_module_spec *spec = &record->mapping.module;
	if (record->type == TSYM_RECORD_MAP) {
		tsym_json_hex(json, "start", spec->start);
		tsym_json_hex(json, "end", spec->start + spec->size);
		tsym_json_hex(json, "offset", spec->offset);
		tsym_json_bool(json, "executable", record->mapping.executable);
	}
	put_text_if_any(json, "path", tsym_span_of(spec->path));
	if (spec->build_id.size)
		tsym_json_string(json, "build_id", tsym_build_id_hex(&spec->build_id).text);
}

static void put_details(struct tsym_json *json, const struct tsym_profile *profile,
			const struct tsym_dumped_record *dumped)
{
	const struct tsym_record *record = dumped->record;
	switch (record->type) {
	case TSYM_RECORD_SAMPLE:
		put_sample(json, profile, dumped);
		break;
	case TSYM_RECORD_MAP:
	case TSYM_RECORD_BUILD_ID:
		put_mapping(json, record);
		break;
	case TSYM_RECORD_UNMAP:
		tsym_json_hex(json, "start", record->unmapping.start);
		tsym_json_hex(json, "end", record->unmapping.start + record->unmapping.size);
		break;
	case TSYM_RECORD_FORK:
		tsym_json_int(json, "parent_pid", record->fork.parent_pid);
		tsym_json_int(json, "parent_tid", record->fork.parent_tid);
		break;
	case TSYM_RECORD_NAME:
		tsym_json_span(json, "name", record->naming.name);
		tsym_json_bool(json, "exec", record->naming.is_exec);
		break;
	case TSYM_RECORD_LOSS:
		tsym_json_uint(json, "lost", record->loss.samples);
		tsym_json_uint(json, "throttles", record->loss.throttles);
		break;
	case TSYM_RECORD_INTERVAL:
		tsym_json_uint(json, "duration", record->interval.duration);
		tsym_json_span(json, "name", record->interval.name);
		break;
	default:
		break;
	}
}

void tsym_dump_json(struct tsym_buffer *out, const struct tsym_profile *profile,
		    const struct tsym_dumped_record *dumped)
{
	const struct tsym_record *record = dumped->record;
	struct tsym_json json = { .out = out };
	tsym_json_begin_object(&json, NULL);
	tsym_json_string(&json, "type", tsym_record_type_key(record->type));
	put_text_if_any(&json, "label", record->label);
	if (record->time != TSYM_NO_TIME)
		tsym_json_uint(&json, "time", record->time);
	if (record->pid != TSYM_NO_PID)
		tsym_json_int(&json, "pid", record->pid);
	if (record->tid != TSYM_NO_PID)
		tsym_json_int(&json, "tid", record->tid);
	if (record->cpu != TSYM_NO_CPU)
		tsym_json_int(&json, "cpu", record->cpu);
	put_text_if_any(&json, "thread", dumped->thread_name);
	put_text_if_any(&json, "text", record->text);
	put_details(&json, profile, dumped);
	tsym_json_end_object(&json);
	tsym_json_end_line(&json);
}
