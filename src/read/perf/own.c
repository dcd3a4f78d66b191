#include "read/perf/own.h"

#include <inttypes.h>
#include <zstd.h>

#include "codec/unpack.h"
#include "read/reader.h"

#define JIT_PREFIX "jit:"
#define FRAME_SIZE 12

// By their stored number.
static const enum tsym_truncation truncations[] = {
	TSYM_TRUNCATION_NONE,	    TSYM_TRUNCATION_IN_INPUT,	    TSYM_TRUNCATION_DEPTH_LIMIT,
	TSYM_TRUNCATION_STACK_COPY, TSYM_TRUNCATION_NO_UNWIND_INFO, TSYM_TRUNCATION_BAD_FRAME,
	TSYM_TRUNCATION_GO_STACK,
};

uint32_t tsym_own_mark(enum tsym_truncation truncation)
{
	for (uint32_t code = 0; code < TSYM_COUNT_OF(truncations); code++) {
		if (truncations[code] == truncation)
			return TSYM_OWN_MARK | code;
	}
	return tsym_own_mark(TSYM_TRUNCATION_IN_INPUT);
}

enum tsym_truncation tsym_own_truncation(uint32_t mark)
{
	uint32_t code = mark & ~TSYM_OWN_MARK_MASK;
	return code < TSYM_COUNT_OF(truncations) ? truncations[code] : TSYM_TRUNCATION_IN_INPUT;
}

void tsym_put_own_key(struct tsym_buffer *out, const struct tsym_module_spec *spec)
{
	if (spec->kind == TSYM_MODULE_ANONYMOUS)
		tsym_put_format(out, JIT_PREFIX "%d", spec->life ? spec->life->pid : spec->pid);
	else if (spec->build_id.size)
		tsym_put_format(out, "id:%s:%s", tsym_build_id_hex(&spec->build_id).text,
				spec->path);
	else
		tsym_put_format(out, "inode:%" PRIu64 ":%" PRIu64 ":%" PRIu64 ":%s",
				spec->inode.device, spec->inode.number, spec->inode.generation,
				spec->path);
}

void tsym_own_names_deinit(struct tsym_own_names *names)
{
	tsym_intern_deinit(&names->keys);
	TSYM_VECTOR_DEINIT(&names->tables);
	tsym_map_deinit(&names->by_pid);
}

struct parser {
	struct tsym_profile *profile;
	struct tsym_cursor cur;
	struct tsym_buffer unpacked;
	TSYM_VECTOR(struct tsym_span) strings;
	TSYM_VECTOR(struct tsym_named_line) lines;
	struct tsym_recorded_names_builder builder;
};

static void parser_deinit(struct parser *parser)
{
	tsym_buffer_deinit(&parser->unpacked);
	TSYM_VECTOR_DEINIT(&parser->strings);
	TSYM_VECTOR_DEINIT(&parser->lines);
	tsym_recorded_names_builder_deinit(&parser->builder);
}

static struct tsym_span take_string(struct parser *parser)
{
	uint32_t index = tsym_cursor_u32(&parser->cur);
	parser->cur.failed |= index >= parser->strings.count;
	return parser->cur.failed ? TSYM_SPAN("") : parser->strings.items[index];
}

static enum tsym_miss miss_named(struct tsym_span key)
{
	for (int miss = TSYM_MISS_NONE + 1; key.size && miss < TSYM_MISS_COUNT; miss++) {
		if (tsym_span_is(key, tsym_miss_key(miss)))
			return miss;
	}
	return key.size ? TSYM_MISS_UNNAMED_IN_INPUT : TSYM_MISS_NONE;
}

static struct tsym_error *read_address(struct parser *parser)
{
	struct tsym_cursor *cur = &parser->cur;
	struct tsym_recorded_range range = { tsym_cursor_u64(cur), .size = 1 };
	range.shift = tsym_cursor_u64(cur);
	uint64_t offset = tsym_cursor_u64(cur);
	range.lacks_start = offset == UINT64_MAX;
	range.function_start = range.start - (range.lacks_start ? 0 : offset);
	range.first_time = tsym_cursor_u64(cur);
	range.last_time = tsym_cursor_u64(cur);
	range.miss = miss_named(take_string(parser));
	range.frame_count = tsym_cursor_u32(cur);
	cur->failed |= range.frame_count > tsym_cursor_left(cur) / FRAME_SIZE;
	if (cur->failed)
		return NULL;

	TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&parser->lines, range.frame_count));
	TSYM_FOR_EACH (line, &parser->lines) {
		line->name = take_string(parser);
		line->file = take_string(parser);
		line->number = tsym_cursor_u32(cur);
		cur->failed |= line->name.size == 0;
	}
	return cur->failed ? NULL
			   : tsym_recorded_names_add(&parser->builder, parser->profile, range,
						     parser->lines.items);
}

static struct tsym_error *read_table(struct tsym_own_names *names, struct parser *parser)
{
	struct tsym_span key = take_string(parser);
	for (uint32_t left = tsym_cursor_u32(&parser->cur); left && !parser->cur.failed; left--)
		TSYM_TRY(read_address(parser));
	if (parser->cur.failed)
		return NULL;

	uint32_t id;
	uint64_t pid;
	TSYM_TRY_ALLOC(tsym_intern_add(&names->keys, key, &id) &&
		       TSYM_VECTOR_RESIZE(&names->tables, tsym_intern_count(&names->keys)));
	if (tsym_span_take_prefix(&key, JIT_PREFIX) && tsym_parse_decimal(key, &pid))
		TSYM_TRY_ALLOC(tsym_map_put(&names->by_pid, pid, id));
	return tsym_recorded_names_build(&parser->builder, parser->profile, false,
					 &names->tables.items[id]);
}

static struct tsym_error *unpack(struct parser *parser, const char *input,
				 struct tsym_cursor *section)
{
	struct tsym_span packed = tsym_cursor_span(section, tsym_cursor_left(section));
	unsigned long long size = ZSTD_getFrameContentSize(packed.data, packed.size);
	parser->cur.failed = true;
	if (size > TSYM_OWN_LARGEST_NAMES)
		return NULL;
	TSYM_TRY(tsym_check_expansion(input, packed.size, size));
	char *bytes = tsym_buffer_reserve(&parser->unpacked, size);
	TSYM_TRY_ALLOC(bytes);
	if (ZSTD_decompress(bytes, size, packed.data, packed.size) == size)
		parser->cur =
			tsym_cursor_over((struct tsym_span){ bytes, size }, section->big_endian);
	return NULL;
}

static const struct tsym_recorded_names *jit_names(void *reader, int32_t pid)
{
	const struct tsym_own_names *names = reader;
	uint32_t id = tsym_map_get(&names->by_pid, (uint32_t)pid);
	return id == TSYM_NO_ID ? NULL : names->tables.items[id];
}

struct tsym_error *tsym_own_names_read(struct tsym_own_names *names,
				       const struct tsym_reading *reading,
				       struct tsym_cursor *section)
{
	const char *input = reading->inputs[0]->name;
	if (!tsym_span_is(tsym_cursor_span(section, strlen(TSYM_OWN_MAGIC)), TSYM_OWN_MAGIC))
		return NULL; // another recorder has chosen the same number
	uint64_t version = tsym_cursor_u64(section);
	if (version > TSYM_OWN_VERSION) {
		tsym_report(reading->reporter, TSYM_DAMAGE,
			    "%s: its names have format %" PRIu64 ", which needs a later tracesym",
			    input, version);
		return NULL;
	}
	TSYM_SCOPED(parser) parser = { reading->profile, .builder.is_complete = true };
	TSYM_TRY(unpack(&parser, input, section));
	for (uint32_t left = tsym_cursor_u32(&parser.cur); left && !parser.cur.failed; left--) {
		struct tsym_span text = tsym_cursor_span(&parser.cur, tsym_cursor_u32(&parser.cur));
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&parser.strings, text));
	}
	while (!parser.cur.failed && tsym_cursor_left(&parser.cur))
		TSYM_TRY(read_table(names, &parser));
	section->failed |= parser.cur.failed;
	reading->provenance->jit_names = jit_names;
	reading->provenance->reader = names;
	return NULL;
}

struct tsym_error *tsym_own_names_attach(const struct tsym_own_names *names,
					 struct tsym_module_spec *spec)
{
	if (names->tables.count == 0 || spec->kind == TSYM_MODULE_ANONYMOUS)
		return NULL;
	TSYM_SCOPED(tsym_buffer) key = { 0 };
	tsym_put_own_key(&key, spec);
	TSYM_TRY(tsym_buffer_check(&key));
	uint32_t id = tsym_intern_find(&names->keys, tsym_buffer_span(&key));
	if (id != TSYM_NO_ID)
		spec->recorded = names->tables.items[id];
	return NULL;
}
