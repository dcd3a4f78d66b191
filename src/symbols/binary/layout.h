// From the addresses that a trace gives for a module to those that its symbols use.
#pragma once

#include "model/module_spec.h"
#include "objfile/objfile.h"

struct tsym_layout {
	const struct tsym_objfile *binary; // or NULL
	uint64_t lowest_address;
	struct tsym_segment code; // without a binary: its size is 0 if the offset is uncertain
};

// One of the two files may be NULL.
struct tsym_layout tsym_layout_of(const struct tsym_objfile *binary,
				  const struct tsym_objfile *debug,
				  const struct tsym_module_spec *spec);
bool tsym_layout_knows(const struct tsym_layout *layout, enum tsym_address_kind kind);
bool tsym_layout_convert(const struct tsym_layout *layout, enum tsym_address_kind kind,
			 uint64_t address, uint64_t *ret);

// False if no loader would have made the spec's mapping from this file.
bool tsym_layout_fits_mapping(const struct tsym_objfile *binary,
			      const struct tsym_module_spec *spec);
