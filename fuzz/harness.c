#include "harness.h"

#include "read/reader.h"

static const struct {
	const char *name;
	fuzz_target *run;
} targets[] = {
	{ "elf", fuzz_elf },
	{ "macho", fuzz_macho },
	{ "dwarf", fuzz_dwarf },
	{ "cfi", fuzz_cfi },
	{ "go", fuzz_go },
	{ "cache", fuzz_cache },
	{ "snapshot", fuzz_snapshot },
	{ "names", fuzz_names },
	{ "detect", fuzz_detect },
	{ "pack", fuzz_pack },
	{ "symbolize", fuzz_symbolize },
};

const char *fuzz_target_at(size_t index)
{
	if (index < TSYM_COUNT_OF(targets))
		return targets[index].name;
	const struct tsym_reader_format *format =
		tsym_reader_format_at(index - TSYM_COUNT_OF(targets));
	return format ? format->name : NULL;
}

static fuzz_target *target_named(const char *name)
{
	for (size_t i = 0; i < TSYM_COUNT_OF(targets); i++) {
		if (strcmp(targets[i].name, name) == 0)
			return targets[i].run;
	}
	return NULL;
}

void fuzz_run(const char *target, struct tsym_span input)
{
	fuzz_target *run = target_named(target);
	struct tsym_error *err = run ? run(input) : fuzz_reader(target, input);
	// No small input may need all memory, and the options are sound.
	if (err && (err->code == TSYM_ERROR_NO_MEMORY || err->code == TSYM_ERROR_USAGE))
		fuzz_require(err);
	if (err)
		fuzz_touch(tsym_span_of(err->message));
	tsym_error_destroy(err);
	fuzz_empty_scratch();
}
