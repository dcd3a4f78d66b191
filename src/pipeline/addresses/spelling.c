#include "pipeline/addresses/spelling.h"

#include "symbols/merged_name.h"

void tsym_spelling_deinit(struct tsym_spelling *spelling)
{
	tsym_map_deinit(&spelling->ids);
	TSYM_VECTOR_DEINIT(&spelling->spelled);
	tsym_arena_deinit(&spelling->arena);
	tsym_buffer_deinit(&spelling->demangled);
	tsym_buffer_deinit(&spelling->escaped);
}

uint32_t tsym_spelling_add(struct tsym_spelling *spelling, const char *text)
{
	spelling->demangled.size = spelling->escaped.size = 0;
	tsym_put_frame_name(&spelling->demangled, text, spelling->style);
	spelling->escape(&spelling->escaped, tsym_buffer_span(&spelling->demangled));
	if (spelling->demangled.failure || !tsym_buffer_text(&spelling->escaped))
		return TSYM_NO_ID;

	size_t size = spelling->escaped.size;
	size_t *stored = tsym_arena_alloc(&spelling->arena, sizeof(size) + size + 1);
	if (!stored)
		return TSYM_NO_ID;
	*stored = size;
	const char *spelled = memcpy(stored + 1, spelling->escaped.data, size + 1);
	uint32_t id = (uint32_t)spelling->spelled.count;
	bool added = TSYM_VECTOR_PUSH(&spelling->spelled, spelled) &&
		     tsym_map_put(&spelling->ids, (uintptr_t)text, id);
	return added ? id : TSYM_NO_ID;
}
