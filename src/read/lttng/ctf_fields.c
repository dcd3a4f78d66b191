#include "read/lttng/ctf_fields.h"

#include <inttypes.h>

#define DEEPEST_DESCRIPTION 16

// The members of one structure follow each other, and one with no name ends them.
struct tsym_ctf_member {
	const char *name;
	enum tsym_lttng_field field;
};

static bool is_a(const struct tsym_ctf_library *bt, const bt_field *field, bt_field_class_type type)
{
	return bt_field_class_type_is(bt->field_get_class_type(field), type);
}

static bool get_integer(const struct tsym_ctf_library *bt, const bt_field *field, uint64_t *ret)
{
	bt_field_class_type type = bt->field_get_class_type(field);
	if (bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_UNSIGNED_INTEGER))
		*ret = bt->field_integer_unsigned_get_value(field);
	else if (bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER))
		*ret = (uint64_t)bt->field_integer_signed_get_value(field);
	else
		return false;
	return true;
}

static const char *member_name(const struct tsym_ctf_library *bt, const bt_field_class *structure,
			       uint64_t index)
{
	return bt->field_class_structure_member_get_name(
		bt->field_class_structure_borrow_member_by_index_const(structure, index));
}

static void put_integer(const struct tsym_ctf_library *bt, struct tsym_buffer *out,
			const bt_field *field, uint64_t value)
{
	if (bt->field_class_integer_get_preferred_display_base(bt->field_borrow_class_const(
		    field)) == BT_FIELD_CLASS_INTEGER_PREFERRED_DISPLAY_BASE_HEXADECIMAL)
		tsym_put_format(out, "0x%" PRIX64, value);
	else if (is_a(bt, field, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER))
		tsym_put_format(out, "%" PRId64, (int64_t)value);
	else
		tsym_put_decimal(out, value);
}

static void put_string(struct tsym_buffer *out, const char *text)
{
	tsym_put_char(out, '"');
	for (; *text; text++) {
		if (*text == '"' || *text == '\\')
			tsym_put_char(out, '\\');
		tsym_put_char(out, *text);
	}
	tsym_put_char(out, '"');
}

static bool is_blob(const struct tsym_ctf_library *bt, const bt_field *field)
{
	return bt->field_get_class_type(field) & TSYM_CTF_BLOB_TYPE;
}

static void put_blob(const struct tsym_ctf_library *bt, struct tsym_buffer *out,
		     const bt_field *blob)
{
	tsym_put_char(out, '{');
	for (uint64_t i = 0; i < bt->field_blob_get_length(blob); i++)
		tsym_put_format(out, " %02x", bt->field_blob_get_data_const(blob)[i]);
	tsym_put_text(out, " }");
}

static void put_value(const struct tsym_ctf_library *bt, struct tsym_buffer *out,
		      const bt_field *field, int depth);

static void put_array(const struct tsym_ctf_library *bt, struct tsym_buffer *out,
		      const bt_field *array, int depth)
{
	tsym_put_char(out, '[');
	for (uint64_t i = 0; i < bt->field_array_get_length(array); i++) {
		tsym_put_format(out, "%s [%" PRIu64 "] = ", i ? "," : "", i);
		put_value(bt, out, bt->field_array_borrow_element_field_by_index_const(array, i),
			  depth);
	}
	tsym_put_text(out, " ]");
}

static void put_structure(const struct tsym_ctf_library *bt, struct tsym_buffer *out,
			  const bt_field *structure, int depth)
{
	const bt_field_class *type = bt->field_borrow_class_const(structure);
	tsym_put_char(out, '{');
	for (uint64_t i = 0; i < bt->field_class_structure_get_member_count(type); i++) {
		tsym_put_format(out, "%s %s = ", i ? "," : "", member_name(bt, type, i));
		put_value(bt, out,
			  bt->field_structure_borrow_member_field_by_index_const(structure, i),
			  depth);
	}
	tsym_put_text(out, " }");
}

// In Babeltrace's notation, so that a trace and its text give the same dump.
static void put_value(const struct tsym_ctf_library *bt, struct tsym_buffer *out,
		      const bt_field *field, int depth)
{
	uint64_t number;
	bool may_nest = depth < DEEPEST_DESCRIPTION;
	if (get_integer(bt, field, &number))
		put_integer(bt, out, field, number);
	else if (is_a(bt, field, BT_FIELD_CLASS_TYPE_STRING))
		put_string(out, bt->field_string_get_value(field));
	else if (is_a(bt, field, BT_FIELD_CLASS_TYPE_SINGLE_PRECISION_REAL))
		tsym_put_format(out, "%g", bt->field_real_single_precision_get_value(field));
	else if (is_a(bt, field, BT_FIELD_CLASS_TYPE_DOUBLE_PRECISION_REAL))
		tsym_put_format(out, "%g", bt->field_real_double_precision_get_value(field));
	else if (is_blob(bt, field))
		put_blob(bt, out, field);
	else if (may_nest && is_a(bt, field, BT_FIELD_CLASS_TYPE_ARRAY))
		put_array(bt, out, field, depth + 1);
	else if (may_nest && is_a(bt, field, BT_FIELD_CLASS_TYPE_STRUCTURE))
		put_structure(bt, out, field, depth + 1);
	else if (may_nest && is_a(bt, field, BT_FIELD_CLASS_TYPE_VARIANT))
		put_value(bt, out, bt->field_variant_borrow_selected_option_field_const(field),
			  depth + 1);
	else
		tsym_put_text(out, "...");
}

static struct tsym_error *copy_array(const struct tsym_ctf_library *bt, const bt_field *array,
				     struct tsym_lttng_numbers *numbers)
{
	uint64_t length = bt->field_array_get_length(array);
	if (length > TSYM_DEEPEST_STACK / 2)
		return tsym_error_input("an event has an array of %" PRIu64 " addresses", length);
	numbers->count = 0;
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESERVE(numbers, length));
	for (uint64_t i = 0; i < length; i++) {
		const bt_field *element =
			bt->field_array_borrow_element_field_by_index_const(array, i);
		numbers->count += get_integer(bt, element, &numbers->items[numbers->count]);
	}
	return NULL;
}

static struct tsym_error *copy_blob(const struct tsym_ctf_library *bt, const bt_field *blob,
				    struct tsym_lttng_numbers *numbers)
{
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(
		numbers, TSYM_MIN(bt->field_blob_get_length(blob), TSYM_BUILD_ID_MAX)));
	for (size_t i = 0; i < numbers->count; i++)
		numbers->items[i] = bt->field_blob_get_data_const(blob)[i];
	return NULL;
}

static struct tsym_error *copy_field(const struct tsym_ctf_library *bt, const bt_field *source,
				     enum tsym_lttng_field field, struct tsym_lttng_event *event,
				     struct tsym_lttng_fields *fields)
{
	struct tsym_lttng_value value = { 0 };
	if (!get_integer(bt, source, &value.number)) {
		struct tsym_lttng_numbers *array = tsym_lttng_array_of(event, field);
		if (is_a(bt, source, BT_FIELD_CLASS_TYPE_STRING))
			value.text = tsym_span_of(bt->field_string_get_value(source));
		else if (array && is_a(bt, source, BT_FIELD_CLASS_TYPE_ARRAY))
			TSYM_TRY(copy_array(bt, source, array));
		else if (array && field == TSYM_LTTNG_BUILD_ID && is_blob(bt, source))
			TSYM_TRY(copy_blob(bt, source, array));
		else
			return NULL;
	}
	tsym_lttng_set(fields, field, value);
	return NULL;
}

// Returns NULL when out of memory.
static const struct tsym_ctf_member *find_layout(struct tsym_ctf_decoder *decoder,
						 const bt_field_class *type)
{
	uint32_t first = tsym_map_get(&decoder->layout_of_class, (uintptr_t)type);
	if (first != TSYM_NO_ID)
		return &decoder->members.items[first];

	uint64_t count = decoder->bt->field_class_structure_get_member_count(type);
	first = (uint32_t)decoder->members.count;
	if (!TSYM_VECTOR_RESIZE(&decoder->members, first + count + 1) ||
	    !tsym_map_put(&decoder->layout_of_class, (uintptr_t)type, first))
		return NULL;
	struct tsym_ctf_member *members = &decoder->members.items[first];
	for (uint64_t i = 0; i < count; i++) {
		members[i].name = member_name(decoder->bt, type, i);
		members[i].field = tsym_lttng_field_named(tsym_span_of(members[i].name));
	}
	return members;
}

// `structure` may be NULL.
static struct tsym_error *copy_structure(struct tsym_ctf_decoder *decoder,
					 const bt_field *structure, struct tsym_lttng_event *event,
					 struct tsym_lttng_fields *fields)
{
	const struct tsym_ctf_library *bt = decoder->bt;
	if (!structure)
		return NULL;
	const struct tsym_ctf_member *members =
		find_layout(decoder, bt->field_borrow_class_const(structure));
	TSYM_TRY_ALLOC(members);
	for (size_t i = 0; members[i].name; i++) {
		enum tsym_lttng_field field = members[i].field;
		const bt_field *source =
			bt->field_structure_borrow_member_field_by_index_const(structure, i);
		if (field != TSYM_LTTNG_OTHER_FIELD)
			TSYM_TRY(copy_field(bt, source, field, event, fields));
		if (decoder->describe &&
		    (fields == &event->payload || field >= TSYM_LTTNG_FIRST_PAYLOAD_FIELD)) {
			tsym_lttng_describe_field(event, tsym_span_of(members[i].name));
			put_value(bt, &event->description, source, 0);
		}
	}
	return NULL;
}

struct tsym_error *tsym_ctf_decode(struct tsym_ctf_decoder *decoder, const bt_event *source,
				   struct tsym_lttng_event *event)
{
	const struct tsym_ctf_library *bt = decoder->bt;
	tsym_lttng_event_clear(event);
	event->name = tsym_span_of(bt->event_class_get_name(bt->event_borrow_class_const(source)));
	const bt_field *contexts[] = {
		bt->packet_borrow_context_field_const(bt->event_borrow_packet_const(source)),
		bt->event_borrow_common_context_field_const(source),
		bt->event_borrow_specific_context_field_const(source),
	};
	for (size_t i = 0; i < TSYM_COUNT_OF(contexts); i++)
		TSYM_TRY(copy_structure(decoder, contexts[i], event, &event->context));
	return copy_structure(decoder, bt->event_borrow_payload_field_const(source), event,
			      &event->payload);
}

void tsym_ctf_decoder_deinit(struct tsym_ctf_decoder *decoder)
{
	tsym_map_deinit(&decoder->layout_of_class);
	TSYM_VECTOR_DEINIT(&decoder->members);
}
