// What `tracesym record` adds to perf.data. docs/reference/recordings.md has the layout, which is a
// stored format.
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "model/recorded_names.h"

#define TSYM_OWN_FEATURE 200
#define TSYM_OWN_MAGIC "tracesym"
#define TSYM_OWN_VERSION 1
#define TSYM_OWN_LARGEST_NAMES ((size_t)256 << 20)

// In the spare word beside a sample's CPU: its stack was unwound. The low bits say how it ends.
#define TSYM_OWN_MARK 0x54530000u
#define TSYM_OWN_MARK_MASK 0xffff0000u
uint32_t tsym_own_mark(enum tsym_truncation truncation);
enum tsym_truncation tsym_own_truncation(uint32_t mark);

// The key of a module's table.
void tsym_put_own_key(struct tsym_buffer *out, const struct tsym_module_spec *spec);

// The tables of one recording. A zeroed set is empty.
struct tsym_own_names {
	struct tsym_intern keys;
	TSYM_VECTOR(const struct tsym_recorded_names *) tables; // by key
	struct tsym_map by_pid;					// the keys of JIT code
};

void tsym_own_names_deinit(struct tsym_own_names *names);

struct tsym_reading;
// `section` fails if it is malformed.
TSYM_CHECK struct tsym_error *tsym_own_names_read(struct tsym_own_names *names,
						  const struct tsym_reading *reading,
						  struct tsym_cursor *section);
// Gives a module its table, if there is one.
TSYM_CHECK struct tsym_error *tsym_own_names_attach(const struct tsym_own_names *names,
						    struct tsym_module_spec *spec);
