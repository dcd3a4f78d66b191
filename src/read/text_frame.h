// A frame as another tool printed it: the pieces that such frames share, and their location.
#pragma once

#include "base/number.h"
#include "model/profile.h"

#define TSYM_UNKNOWN_NAME "[unknown]"

struct tsym_text_frame {
	struct tsym_named_line line; // the name is empty if the tool had none
	struct tsym_span module;     // a path or a name; may be empty
	unsigned flags;		     // enum tsym_location_flag

	// What keeps a frame with no name apart from others.
	enum {
		TSYM_PLACE_UNKNOWN,
		TSYM_PLACE_OFFSET,
		TSYM_PLACE_ADDRESS,
		TSYM_PLACE_IN_BUILD, // an offset in the file whose build ID is `module`
	} place_kind;
	uint64_t place;
};

// With no name, the frame becomes "MODULE+0xOFFSET", "0xADDRESS", "[MODULE]" or "[unknown]".
// One that is placed in a build is left for the pipeline to name.
// `inlined` are the calls that were inlined into it, innermost first.
TSYM_CHECK struct tsym_error *tsym_text_frame_add(struct tsym_profile *profile,
						  const struct tsym_text_frame *frame,
						  const struct tsym_named_line *inlined,
						  size_t inlined_count, uint32_t *ret);
TSYM_CHECK struct tsym_error *tsym_text_frame_add_unknown(struct tsym_profile *profile,
							  uint32_t *ret);

// Each of these removes a piece from the end of `text`, or returns false and leaves it alone.

// "+0x1f"
bool tsym_take_offset_suffix(struct tsym_span *text, uint64_t *ret);
// " (/path/of/module)", as perf and bpftrace print it. Both name and path may hold brackets.
bool tsym_take_module_suffix(struct tsym_span *text, struct tsym_span *ret);
// "_[k]", "_[j]", "_[i]" or their like, which it notes in `frame`.
bool tsym_take_frame_mark(struct tsym_span *text, struct tsym_text_frame *frame);
// The last word, and the blanks before it. Returns an empty span if there is none.
struct tsym_span tsym_take_last_word(struct tsym_span *text);

// What is inside b'...', as Python prints the bytes of a name. Other text stays as it is.
struct tsym_span tsym_without_python_quotes(struct tsym_span text);

// "FILE:NUMBER"
bool tsym_parse_source_line(struct tsym_span text, struct tsym_named_line *line);

// The upper half of a 64-bit address space, where no user code is.
static inline bool tsym_is_kernel_address(uint64_t address)
{
	return address >> 48 == 0xffff;
}
