// Demangles and escapes each of the symbolizer's strings once, however often it is written.
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "base/vector.h"
#include "symbols/demangle.h"

typedef void tsym_escaper(struct tsym_buffer *out, struct tsym_span text);

struct tsym_spelling {
	enum tsym_name_style style; // TSYM_NAME_RAW for paths
	tsym_escaper *escape;

	struct tsym_map ids; // by the address of the string
	TSYM_VECTOR(const char *) spelled;
	struct tsym_arena arena;
	struct tsym_buffer demangled, escaped;
};

static inline void tsym_spelling_init(struct tsym_spelling *spelling, enum tsym_name_style style,
				      tsym_escaper *escape)
{
	*spelling = (struct tsym_spelling){ style, escape };
}

void tsym_spelling_deinit(struct tsym_spelling *spelling);

// Returns TSYM_NO_ID when out of memory.
uint32_t tsym_spelling_add(struct tsym_spelling *spelling, const char *text);

// Replaces `*text`, unless it is NULL. The original must stay where it is, unchanged, as long as
// `spelling` lives. Returns false when out of memory.
static inline TSYM_CHECK bool tsym_spell(struct tsym_spelling *spelling, const char **text)
{
	if (!*text)
		return true;
	uint32_t id = tsym_map_get(&spelling->ids, (uintptr_t)*text);
	if (TSYM_UNLIKELY(id == TSYM_NO_ID) &&
	    (id = tsym_spelling_add(spelling, *text)) == TSYM_NO_ID)
		return false;
	*text = spelling->spelled.items[id];
	return true;
}

// Appends a result of tsym_spell(), or `otherwise` for NULL.
static inline void tsym_put_spelled(struct tsym_buffer *out, const char *spelled,
				    const char *otherwise)
{
	if (spelled) // its size is stored before it
		tsym_put_span(out, (struct tsym_span){ spelled, ((const size_t *)spelled)[-1] });
	else
		tsym_put_text(out, otherwise);
}
