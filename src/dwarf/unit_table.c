#include "dwarf/unit_table.h"

#include "base/cursor.h"
#include "base/intern.h"

struct tsym_error *tsym_unit_table_pack(const struct tsym_unit_table *parts,
					struct tsym_unit_table *ret)
{
	struct tsym_range_map ranges = parts->innermost_scopes;
	struct tsym_unit_table_header header = { parts->detail,
						 (uint32_t)parts->scope_count,
						 (uint32_t)parts->row_count,
						 (uint32_t)ranges.count,
						 (uint32_t)parts->definition_count,
						 (uint32_t)parts->call_count,
						 parts->maker };
	const struct tsym_span pieces[] = {
		TSYM_BYTES_OF(header),
		TSYM_BYTES_OF_ARRAY(parts->scopes, header.scope_count),
		TSYM_BYTES_OF_ARRAY(parts->definitions, header.definition_count),
		TSYM_BYTES_OF_ARRAY(parts->calls, header.call_count),
		TSYM_BYTES_OF_ARRAY(parts->row_starts, header.row_count),
		TSYM_BYTES_OF_ARRAY(ranges.starts, header.range_count),
		TSYM_BYTES_OF_ARRAY(ranges.values, header.range_count),
		TSYM_BYTES_OF_ARRAY(parts->rows, header.row_count),
	};
	size_t size = 0;
	for (size_t i = 0; i < TSYM_COUNT_OF(pieces); i++)
		size += pieces[i].size;

	char *block = malloc(size), *end = block;
	TSYM_TRY_ALLOC(block);
	for (size_t i = 0; i < TSYM_COUNT_OF(pieces); i++)
		end = pieces[i].size ? mempcpy(end, pieces[i].data, pieces[i].size) : end;
	tsym_unit_table_view((struct tsym_span){ block, size }, ret);
	return NULL;
}

#define TAKE_ARRAY(cur, array, count)                                                              \
	((array) = (const void *)tsym_cursor_take_array(cur, count, sizeof(*(array))))

bool tsym_unit_table_view(struct tsym_span bytes, struct tsym_unit_table *ret)
{
	struct tsym_cursor cur = tsym_cursor_over(bytes, TSYM_HOST_IS_BIG_ENDIAN);
	const struct tsym_unit_table_header *header;
	if (!TAKE_ARRAY(&cur, header, 1))
		return false;

	struct tsym_unit_table table = {
		.bytes = bytes,
		.detail = header->detail,
		.scope_count = header->scope_count,
		.maker = header->maker,
		.definition_count = header->definition_count,
		.call_count = header->call_count,
		.row_count = header->row_count,
		.innermost_scopes.count = header->range_count,
	};
	TAKE_ARRAY(&cur, table.scopes, header->scope_count);
	TAKE_ARRAY(&cur, table.definitions, header->definition_count);
	TAKE_ARRAY(&cur, table.calls, header->call_count);
	TAKE_ARRAY(&cur, table.row_starts, header->row_count);
	TAKE_ARRAY(&cur, table.innermost_scopes.starts, header->range_count);
	TAKE_ARRAY(&cur, table.innermost_scopes.values, header->range_count);
	TAKE_ARRAY(&cur, table.rows, header->row_count);
	if (cur.failed)
		return false;
	*ret = table;
	return true;
}
