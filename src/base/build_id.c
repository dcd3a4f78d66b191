#include "base/build_id.h"

#include "base/macros.h"
#include "base/number.h"

#define PERF_BUILD_ID_SIZE 20

struct tsym_build_id tsym_build_id_from_bytes(struct tsym_span bytes)
{
	struct tsym_build_id id = { 0 };
	bytes = tsym_span_head(bytes, TSYM_BUILD_ID_MAX);
	for (size_t i = 0; i < bytes.size; i++) {
		id.bytes[i] = (uint8_t)bytes.data[i];
		if (id.bytes[i])
			id.size = (uint8_t)bytes.size;
	}
	return id;
}

bool tsym_build_id_parse(struct tsym_span hex, struct tsym_build_id *ret)
{
	char bytes[TSYM_BUILD_ID_MAX];
	size_t size = hex.size / 2;
	if (size == 0 || size > sizeof(bytes) || hex.size % 2)
		return false;

	for (size_t i = 0; i < size; i++) {
		int high = tsym_hex_digit(hex.data[2 * i]);
		int low = tsym_hex_digit(hex.data[2 * i + 1]);
		if (high < 0 || low < 0)
			return false;
		bytes[i] = (char)(high << 4 | low);
	}
	*ret = tsym_build_id_from_bytes((struct tsym_span){ bytes, size });
	return true;
}

struct tsym_build_id_text tsym_build_id_hex(const struct tsym_build_id *id)
{
	struct tsym_build_id_text hex = { { 0 } };
	for (size_t i = 0; i < id->size; i++)
		tsym_write_hex(&hex.text[2 * i], 2, id->bytes[i]);
	return hex;
}

bool tsym_uuid_parse(struct tsym_span text, struct tsym_build_id *ret)
{
	char digits[2 * TSYM_UUID_SIZE];
	size_t count = 0;
	for (size_t i = 0; i < text.size; i++) {
		if (text.data[i] == '-')
			continue;
		if (count == sizeof(digits))
			return false;
		digits[count++] = text.data[i];
	}
	return count == sizeof(digits) &&
	       tsym_build_id_parse((struct tsym_span){ digits, count }, ret);
}

struct tsym_build_id_text tsym_build_id_shown(const struct tsym_build_id *id, bool is_uuid)
{
	if (!is_uuid || id->size != TSYM_UUID_SIZE)
		return tsym_build_id_hex(id);
	struct tsym_build_id_text shown = { { 0 } };
	char *end = shown.text;
	for (size_t i = 0; i < TSYM_UUID_SIZE; i++) {
		if (i == 4 || i == 6 || i == 8 || i == 10)
			*end++ = '-';
		*end++ = "0123456789ABCDEF"[id->bytes[i] >> 4];
		*end++ = "0123456789ABCDEF"[id->bytes[i] & 15];
	}
	return shown;
}

bool tsym_build_id_matches(const struct tsym_build_id *a, const struct tsym_build_id *b)
{
	size_t shorter = TSYM_MIN(a->size, b->size);
	size_t compared = shorter == PERF_BUILD_ID_SIZE ? shorter : TSYM_BUILD_ID_MAX;
	return shorter > 0 && memcmp(a->bytes, b->bytes, compared) == 0;
}
