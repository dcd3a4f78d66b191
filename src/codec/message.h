// Small protobuf messages, decoded by a schema that also names their fields.
#pragma once

#include "codec/protobuf.h"

#define TSYM_FIELD_LIMIT 13 // fields from this number on are skipped
#define TSYM_LIST_ITEM 1    // the field of a string list

enum tsym_field_type {
	TSYM_FIELD_UNKNOWN,
	TSYM_FIELD_INT32,
	TSYM_FIELD_INT64,
	TSYM_FIELD_STRING,
	TSYM_FIELD_REPEATED_STRING,
	TSYM_FIELD_MESSAGE,
	TSYM_FIELD_STRING_LIST, // a message whose one field is a repeated string
};

struct tsym_schema_field {
	const char *name;
	enum tsym_field_type type;
	const struct tsym_schema *schema; // of a message
	const char *json_name;		  // if it differs
	bool is_secret;
};

struct tsym_schema {
	uint32_t required;				   // a bit for each field number
	struct tsym_schema_field fields[TSYM_FIELD_LIMIT]; // by number
};

// Absent fields read as 0 and as empty.
struct tsym_message {
	const struct tsym_schema *schema;
	struct tsym_span bytes;
	uint32_t present;
	union tsym_message_value {
		int64_t number;
		struct tsym_span string;
		const struct tsym_message *message;
	} values[TSYM_FIELD_LIMIT];
};

// Room for a message and those in it.
struct tsym_messages {
	struct tsym_message items[16];
	size_t count;
};

// Replaces the contents of `room`. Returns NULL if a message is malformed or lacks a required
// field.
const struct tsym_message *tsym_message_decode(const struct tsym_schema *schema,
					       struct tsym_span bytes, struct tsym_messages *room);

static inline bool tsym_message_has(const struct tsym_message *message, unsigned number)
{
	return message->present >> number & 1;
}

static inline int64_t tsym_message_number(const struct tsym_message *message, unsigned number)
{
	return tsym_message_has(message, number) ? message->values[number].number : 0;
}

static inline struct tsym_span tsym_message_string(const struct tsym_message *message,
						   unsigned number)
{
	return tsym_message_has(message, number) ? message->values[number].string
						 : (struct tsym_span){ 0 };
}

// NULL if it is absent.
static inline const struct tsym_message *tsym_message_inner(const struct tsym_message *message,
							    unsigned number)
{
	return tsym_message_has(message, number) ? message->values[number].message : NULL;
}

// Walks a repeated string or a string list.
struct tsym_message_strings {
	struct tsym_cursor fields;
	unsigned number;
};

struct tsym_message_strings tsym_message_strings_of(const struct tsym_message *message,
						    unsigned number);
bool tsym_message_next_string(struct tsym_message_strings *strings, struct tsym_span *ret);
