// The code that each program of a trace had mapped, as a decoder of hardware traces needs it.
#pragma once

#include "pipeline/trace/loader.h"

// One program that one process ran, from its exec to its next exec or its end.
struct tsym_process_image {
	int32_t pid;
	const char *name;			  // "" if unknown
	TSYM_VECTOR(struct tsym_region) mappings; // of files, executable, in order
	bool has_own_mappings;			  // and not only those of its parent
};

// A zeroed one is empty.
struct tsym_images {
	TSYM_VECTOR(struct tsym_process_image) all;
	struct tsym_map current; // by process ID
};

// Create the loader with `read.skip_samples` set.
TSYM_CHECK struct tsym_error *tsym_images_read(struct tsym_images *images,
					       struct tsym_loader *loader,
					       struct tsym_paths inputs);
void tsym_images_deinit(struct tsym_images *images);

struct tsym_image_object {
	const struct tsym_module_spec *spec;
	const char *local_path; // where its file was found, or NULL
	struct tsym_region mapping;
	bool has_base;
	uint64_t base; // where the lowest load segment landed
};

typedef TSYM_VECTOR(struct tsym_image_object) tsym_image_objects;

// Appends each loaded object once, or each mapping where the base is unknown. With `raw`, no base
// is sought. The caller frees the vector.
TSYM_CHECK struct tsym_error *tsym_image_list_objects(const struct tsym_process_image *image,
						      struct tsym_loader *loader, bool raw,
						      tsym_image_objects *objects);

// Not the dump that a JIT announces by mapping it as code.
bool tsym_is_program_file(const struct tsym_module_spec *spec);
// The module of a record that maps a file's code, or TSYM_NO_MODULE for any other record.
uint32_t tsym_mapped_code_module(const struct tsym_loader *loader,
				 const struct tsym_record *record);
