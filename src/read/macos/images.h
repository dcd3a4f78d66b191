// The list of "Binary Images" that ends each of Apple's reports.
#pragma once

#include "base/vector.h"
#include "model/module_spec.h"

struct tsym_macos_image {
	uint64_t start, end; // `end` is exclusive, and 0 if the report does not know it
	struct tsym_build_id uuid;
	struct tsym_span path; // may be empty
	uint32_t process;      // where one list serves several
};

// "0x1000 - 0x1fff +App (1.0) <UUID> /path", after any prefix. `ret->path` points into the line.
bool tsym_macos_image_parse(struct tsym_span line, struct tsym_macos_image *ret);

struct tsym_macos_images {
	struct tsym_macos_image *items;
	size_t count, capacity;
};

void tsym_macos_images_sort(struct tsym_macos_images *images);
// The image that holds `*address`, or whose end is unknown and may hold it. Else NULL. A signature
// is removed from the address.
const struct tsym_macos_image *tsym_macos_images_find(const struct tsym_macos_images *images,
						      uint32_t process, uint64_t *address);

// Its addresses are offsets from the load address.
static inline struct tsym_module_spec tsym_macos_module(const char *path,
							const struct tsym_build_id *uuid)
{
	return (struct tsym_module_spec){ TSYM_MODULE_FILE, TSYM_ADDRESS_IMAGE_OFFSET, path, *uuid,
					  .has_uuid = true, .pid = TSYM_NO_PID };
}
