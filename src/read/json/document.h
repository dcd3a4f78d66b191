// What the readers of JSON profiles share. They hold the whole file as a tree.
#pragma once

#include "codec/json_load.h"
#include "read/reader.h"

// Each sample repeats a stack that the file may give only once, so the work follows the depth.
#define TSYM_DEEPEST_JSON_STACK 16384

typedef struct tsym_error *tsym_document_reader(const struct tsym_reading *reading, json_t *root);

// Parses the input and passes it to `read`, whose errors get the input's name.
TSYM_CHECK struct tsym_error *tsym_read_document(const struct tsym_reading *reading,
						 tsym_document_reader *read);
// Whether the text begins a JSON object, and has this key or string somewhere.
bool tsym_document_has(struct tsym_span text, const char *quoted);
