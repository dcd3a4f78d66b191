// Call frame information: the tables in .eh_frame and .debug_frame, which delimit each function
// and say how to find its caller. Once a table is set up, threads may share it.
#pragma once

#include "base/cursor.h"
#include "base/sort.h"
#include "base/vector.h"

// Bytes, and the linked address of the first.
struct tsym_cfi_section {
	struct tsym_span bytes;
	uint64_t address;
};

// The bytes are borrowed. A zeroed table holds no function.
struct tsym_cfi {
	struct tsym_cfi_section frames;
	bool is_debug_frame;
	bool big_endian;
	uint8_t address_size;

	// The functions by address: the table in .eh_frame_hdr if there is one, else our own.
	struct tsym_cfi_section sorted;
	TSYM_VECTOR(struct tsym_keyed) index;
};

static inline void tsym_cfi_init(struct tsym_cfi *cfi, struct tsym_cfi_section frames,
				 bool is_debug_frame, bool big_endian, uint8_t address_size)
{
	*cfi = (struct tsym_cfi){ frames, is_debug_frame, big_endian, address_size };
}

// Makes the functions findable. `header` is .eh_frame_hdr, and may be empty. A damaged entry is
// left out, so the only error is lack of memory.
TSYM_CHECK struct tsym_error *tsym_cfi_index(struct tsym_cfi *cfi, struct tsym_cfi_section header);
void tsym_cfi_deinit(struct tsym_cfi *cfi);

// The address of .eh_frame, according to .eh_frame_hdr.
bool tsym_cfi_frames_address(const struct tsym_cfi *cfi, struct tsym_cfi_section header,
			     uint64_t *ret);

// One FDE, with what it takes from its CIE.
struct tsym_cfi_function {
	uint64_t start, end; // linked addresses; `end` is exclusive
	struct tsym_span shared_program, own_program;
	uint64_t code_unit;
	int64_t data_unit;
	uint64_t return_column;
	uint8_t pointer_encoding;
	bool has_augmentation_data;
	bool is_signal_frame;
	bool has_unknown_augmentation; // which may change what its programs mean
};

// Finds the function that holds a linked address.
bool tsym_cfi_find(const struct tsym_cfi *cfi, uint64_t address, struct tsym_cfi_function *ret);

// Reads an address in one of the DW_EH_PE encodings. `cur` must be within `cfi->frames`.
uint64_t tsym_cfi_take_pointer(const struct tsym_cfi *cfi, struct tsym_cursor *cur,
			       uint8_t encoding);
