#include "codec/message.h"

// The schema, and not the input, bounds this recursion.
static const struct tsym_message *decode_message(const struct tsym_schema *schema,
						 struct tsym_span bytes, struct tsym_messages *room)
{
	if (room->count == TSYM_COUNT_OF(room->items))
		return NULL;
	struct tsym_message *message = &room->items[room->count++];
	struct tsym_cursor fields = tsym_proto_over(bytes);
	uint32_t present = 0;
	for (struct tsym_proto_field found; tsym_proto_next(&fields, &found);) {
		if (found.number >= TSYM_FIELD_LIMIT)
			continue;
		// As in protobuf, a field of another wire type counts as unknown.
		const struct tsym_schema_field *field = &schema->fields[found.number];
		bool is_number = field->type == TSYM_FIELD_INT32 || field->type == TSYM_FIELD_INT64;
		if (!field->name || found.type != (is_number ? TSYM_WIRE_VARINT : TSYM_WIRE_BYTES))
			continue;

		union tsym_message_value *value = &message->values[found.number];
		present |= UINT32_C(1) << found.number;
		if (is_number) {
			value->number = field->type == TSYM_FIELD_INT32 ? (int32_t)found.value
									: (int64_t)found.value;
		} else if (field->schema) {
			value->message = decode_message(field->schema, found.bytes, room);
			fields.failed = !value->message;
		} else {
			value->string = found.bytes;
		}
	}
	message->schema = schema;
	message->bytes = bytes;
	message->present = present;
	return fields.failed || schema->required & ~present ? NULL : message;
}

const struct tsym_message *tsym_message_decode(const struct tsym_schema *schema,
					       struct tsym_span bytes, struct tsym_messages *room)
{
	room->count = 0;
	return decode_message(schema, bytes, room);
}

struct tsym_message_strings tsym_message_strings_of(const struct tsym_message *message,
						    unsigned number)
{
	if (message->schema->fields[number].type == TSYM_FIELD_REPEATED_STRING)
		return (struct tsym_message_strings){ tsym_proto_over(message->bytes), number };
	const struct tsym_message *list = tsym_message_inner(message, number);
	return (struct tsym_message_strings){ tsym_proto_over(list ? list->bytes : TSYM_SPAN("")),
					      TSYM_LIST_ITEM };
}

bool tsym_message_next_string(struct tsym_message_strings *strings, struct tsym_span *ret)
{
	for (struct tsym_proto_field found; tsym_proto_next(&strings->fields, &found);) {
		if (found.number == strings->number && found.type == TSYM_WIRE_BYTES) {
			*ret = found.bytes;
			return true;
		}
	}
	return false;
}
