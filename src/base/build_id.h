// The identity of a binary, from its GNU build ID note or Apple's UUID.
#pragma once

#include "base/span.h"

#define TSYM_BUILD_ID_MAX 63
#define TSYM_UUID_SIZE 16

// Unused bytes are zero, so the struct can be hashed. A size of 0 means unknown.
struct tsym_build_id {
	uint8_t size;
	uint8_t bytes[TSYM_BUILD_ID_MAX];
};

struct tsym_build_id_text {
	char text[2 * TSYM_BUILD_ID_MAX + 1];
};

// Bytes past the maximum are dropped. An ID of only zeros is unknown.
struct tsym_build_id tsym_build_id_from_bytes(struct tsym_span bytes);
bool tsym_build_id_parse(struct tsym_span hex, struct tsym_build_id *ret);
struct tsym_build_id_text tsym_build_id_hex(const struct tsym_build_id *id);
// 32 hex digits, with or without dashes.
bool tsym_uuid_parse(struct tsym_span text, struct tsym_build_id *ret);
// As Apple's tools print a UUID if `is_uuid`, and else as above.
struct tsym_build_id_text tsym_build_id_shown(const struct tsym_build_id *id, bool is_uuid);

static inline const char *tsym_build_id_term(bool is_uuid)
{
	return is_uuid ? "UUID" : "build ID";
}

// Allows for perf, which pads a short ID with zeros and cuts a long one to 20 bytes.
// An unknown ID matches nothing.
bool tsym_build_id_matches(const struct tsym_build_id *a, const struct tsym_build_id *b);
