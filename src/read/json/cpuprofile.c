// V8's .cpuprofile: Profiler.Profile of the DevTools protocol. It has a call tree, the node of each
// sample, and the microseconds before each.
#include <inttypes.h>
#include <math.h>

#include "base/sort.h"
#include "read/json/document.h"

#define NANOSECONDS_PER_MICROSECOND 1000
#define LATEST_MICROSECOND 9e15

struct node {
	json_t *json;
	uint32_t parent;   // or TSYM_NO_ID
	uint32_t location; // TSYM_NO_ID for the root
	bool is_idle;
};

struct reader {
	const struct tsym_reading *reading;
	TSYM_VECTOR(struct node) nodes;
	struct tsym_map node_of_id;
	TSYM_VECTOR(struct tsym_keyed) samples; // a time and a node
	TSYM_VECTOR(struct tsym_frame) frames;
	struct tsym_buffer name;
	uint64_t idle_samples;
};

static void reader_deinit(struct reader *reader)
{
	TSYM_VECTOR_DEINIT(&reader->nodes);
	tsym_map_deinit(&reader->node_of_id);
	TSYM_VECTOR_DEINIT(&reader->samples);
	TSYM_VECTOR_DEINIT(&reader->frames);
	tsym_buffer_deinit(&reader->name);
}

static struct tsym_error *add_location(struct reader *reader, json_t *call, uint32_t *ret)
{
	json_t *number = json_object_get(call, "lineNumber"); // from 0, and -1 if unknown
	json_int_t value = json_is_integer(number) ? json_integer_value(number) : -1;
	struct tsym_named_line line = { tsym_json_text(call, "functionName"),
					tsym_json_text(call, "url"),
					value >= 0 && value < UINT32_MAX ? (uint32_t)value + 1
									 : 0 };
	tsym_span_take_prefix(&line.file, "file://");
	if (line.name.size == 0) { // only its place tells it from the others
		reader->name.size = 0;
		tsym_put_text(&reader->name, "(anonymous");
		if (line.file.size)
			tsym_put_format(&reader->name, " %.*s:%" PRIu32,
					TSYM_SPAN_ARGS(tsym_span_basename(line.file)), line.number);
		tsym_put_char(&reader->name, ')');
		TSYM_TRY(tsym_buffer_check(&reader->name));
		line.name = tsym_buffer_span(&reader->name);
	}
	struct tsym_named_location named = { .lines = &line,
					     .line_count = 1,
					     .flags = TSYM_LOCATION_VERBATIM |
						      (line.file.size ? TSYM_LOCATION_JIT : 0) };
	return tsym_profile_add_named(reader->reading->profile, &named, ret);
}

static struct tsym_error *add_node(struct reader *reader, json_t *json)
{
	json_t *id = json_object_get(json, "id"), *call = json_object_get(json, "callFrame");
	size_t index = reader->nodes.count;
	if (!json_is_integer(id) || !json_is_object(call))
		return tsym_error_input("nodes[%zu] lacks its id or its callFrame", index);
	if (tsym_map_get(&reader->node_of_id, (uint64_t)json_integer_value(id)) != TSYM_NO_ID)
		return tsym_error_input("nodes[%zu] has the id of an earlier node", index);

	struct tsym_span name = tsym_json_text(call, "functionName");
	struct node node = { json, TSYM_NO_ID, TSYM_NO_ID, tsym_span_is(name, "(idle)") };
	if (!tsym_span_is(name, "(root)"))
		TSYM_TRY(add_location(reader, call, &node.location));
	TSYM_TRY_ALLOC(tsym_map_put(&reader->node_of_id, (uint64_t)json_integer_value(id),
				    (uint32_t)index) &&
		       TSYM_VECTOR_PUSH(&reader->nodes, node));
	return NULL;
}

static uint32_t find_node(const struct reader *reader, const json_t *id)
{
	return json_is_integer(id)
		       ? tsym_map_get(&reader->node_of_id, (uint64_t)json_integer_value(id))
		       : TSYM_NO_ID;
}

static bool adopt(struct reader *reader, uint32_t parent, uint32_t child)
{
	if (parent == TSYM_NO_ID || child == TSYM_NO_ID)
		return false;
	uint32_t *known = &reader->nodes.items[child].parent;
	*known = *known == TSYM_NO_ID ? parent : *known;
	return *known == parent;
}

// Profiles that were cut out of Chrome's traces give parents in place of children.
static struct tsym_error *link_node(struct reader *reader, uint32_t index)
{
	json_t *json = reader->nodes.items[index].json;
	json_t *parent = json_object_get(json, "parent"),
	       *children = json_object_get(json, "children");
	bool fits = !parent || adopt(reader, find_node(reader, parent), index);
	for (size_t i = 0; fits && i < json_array_size(children); i++)
		fits = adopt(reader, index, find_node(reader, json_array_get(children, i)));
	return fits ? NULL
		    : tsym_error_input("nodes[%" PRIu32
				       "] refers to a node that is missing or has another parent",
				       index);
}

static struct tsym_error *emit(struct reader *reader, uint32_t leaf, uint64_t time,
			       struct tsym_sample sample)
{
	const struct node *nodes = reader->nodes.items;
	if (nodes[leaf].is_idle && reader->reading->options.no_idle) {
		reader->idle_samples += sample.count;
		return NULL;
	}
	reader->frames.count = 0;
	for (uint32_t id = leaf, depth = 0; id != TSYM_NO_ID; id = nodes[id].parent) {
		if (++depth > TSYM_DEEPEST_JSON_STACK)
			return tsym_error_input(
				"nodes[%" PRIu32
				"] is its own caller, or is past the limit of %d frames",
				leaf, TSYM_DEEPEST_JSON_STACK);
		if (nodes[id].location != TSYM_NO_ID)
			TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(
				&reader->frames,
				(struct tsym_frame){ nodes[id].location, TSYM_FRAME_LOCATION }));
	}
	struct tsym_record record = tsym_record_of(TSYM_RECORD_SAMPLE);
	record.time = time;
	record.sample = sample;
	record.sample.frames = reader->frames.items;
	record.sample.frame_count = reader->frames.count;
	return tsym_emit(&reader->reading->sink, &record);
}

static uint64_t nanoseconds(double microseconds)
{
	return (uint64_t)llround(fmin(fmax(microseconds, 0), LATEST_MICROSECOND)) *
	       NANOSECONDS_PER_MICROSECOND;
}

// V8 may list a sample before an earlier one, with a negative delta.
static struct tsym_error *list_samples(struct reader *reader, json_t *root)
{
	json_t *samples = json_object_get(root, "samples"),
	       *deltas = json_object_get(root, "timeDeltas");
	double time = json_number_value(json_object_get(root, "startTime"));
	for (size_t i = 0; i < json_array_size(samples); i++) {
		uint32_t node = find_node(reader, json_array_get(samples, i));
		if (node == TSYM_NO_ID || !json_is_number(json_array_get(deltas, i)))
			return tsym_error_input("samples[%zu] has no %s", i,
						node == TSYM_NO_ID ? "node"
								   : "entry in timeDeltas");
		time += json_number_value(json_array_get(deltas, i));
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&reader->samples,
						(struct tsym_keyed){ nanoseconds(time), node }));
	}
	TSYM_TRY_ALLOC(tsym_sort_keyed(reader->samples.items, reader->samples.count));
	return NULL;
}

// A sample lasts until the next.
static struct tsym_error *emit_samples(struct reader *reader, json_t *root)
{
	struct tsym_sample sample = { .count = 1 };
	TSYM_TRY(tsym_profile_add_event(reader->reading->profile,
					&(struct tsym_event){ "time", "nanoseconds" },
					&sample.event));
	uint64_t end = nanoseconds(json_number_value(json_object_get(root, "endTime")));
	for (size_t i = 0; i < reader->samples.count; i++) {
		const struct tsym_keyed *own = &reader->samples.items[i];
		sample.weight =
			(i + 1 < reader->samples.count ? own[1].key : TSYM_MAX(end, own->key)) -
			own->key;
		TSYM_TRY(emit(reader, (uint32_t)own->value, own->key, sample));
	}
	return NULL;
}

static struct tsym_error *emit_hit_counts(struct reader *reader)
{
	struct tsym_sample sample = { 0 };
	TSYM_TRY(tsym_profile_add_event(reader->reading->profile,
					&(struct tsym_event){ "samples", "samples" },
					&sample.event));
	for (uint32_t id = 0; id < reader->nodes.count; id++) {
		json_int_t hits = json_integer_value(
			json_object_get(reader->nodes.items[id].json, "hitCount"));
		sample.weight = sample.count = (uint64_t)hits;
		if (hits > 0)
			TSYM_TRY(emit(reader, id, TSYM_NO_TIME, sample));
	}
	return NULL;
}

static struct tsym_error *read_profile(const struct tsym_reading *reading, json_t *root)
{
	TSYM_SCOPED(reader) reader = { reading };
	root = json_object_get(root, "profile") ?: root; // the whole answer to Profiler.stop
	json_t *nodes = json_object_get(root, "nodes");
	if (!json_is_array(nodes))
		return tsym_error_input("not a .cpuprofile: it has no list of nodes");
	for (size_t i = 0; i < json_array_size(nodes); i++)
		TSYM_TRY(add_node(&reader, json_array_get(nodes, i)));
	for (uint32_t id = 0; id < reader.nodes.count; id++)
		TSYM_TRY(link_node(&reader, id));

	TSYM_TRY(list_samples(&reader, root));
	TSYM_TRY(reader.samples.count ? emit_samples(&reader, root) : emit_hit_counts(&reader));
	if (reader.idle_samples)
		tsym_report(reading->reporter, TSYM_NOTE, "%s: %s left out %" PRIu64 " samples",
			    reading->inputs[0]->name,
			    tsym_choice_name(reading->reporter, TSYM_CHOICE_NO_IDLE),
			    reader.idle_samples);
	return NULL;
}

static struct tsym_error *read_cpuprofile(const struct tsym_reading *reading)
{
	return tsym_read_document(reading, read_profile);
}

static enum tsym_match probe(const struct tsym_probe *head)
{
	bool matches = tsym_document_has(head->text, "\"nodes\"") &&
		       tsym_document_has(head->text, "\"callFrame\"");
	return matches ? TSYM_MATCH_CERTAIN : TSYM_MATCH_NONE;
}

const struct tsym_reader_format tsym_reader_cpuprofile = {
	.name = "cpuprofile",
	.summary = "V8's .cpuprofile, from node --cpu-prof, Deno or Chrome",
	.probe = probe,
	.read = read_cpuprofile,
};
