// Faults in debug data cost names, but end no run. This keeps the first, and counts the rest.
#pragma once

#include <stddef.h>

#include "base/error.h"

// A zeroed one is empty.
struct tsym_error_tally {
	struct tsym_error *first;
	size_t count;
};

// Takes `err`, which may be NULL. Only running out of memory is handed back, as a real failure.
static inline TSYM_CHECK struct tsym_error *tsym_error_tally_note(struct tsym_error_tally *errors,
								  struct tsym_error *err)
{
	if (!err || err->code == TSYM_ERROR_NO_MEMORY)
		return err;
	if (errors->count++ == 0)
		errors->first = err;
	else
		tsym_error_destroy(err);
	return NULL;
}

// The same for an error that does not name its file yet.
static inline TSYM_CHECK struct tsym_error *
tsym_error_tally_note_in(struct tsym_error_tally *errors, const char *path, struct tsym_error *err)
{
	return err ? tsym_error_tally_note(errors, tsym_error_wrap(err, "%s", path)) : NULL;
}

static inline void tsym_error_tally_deinit(struct tsym_error_tally *errors)
{
	tsym_error_destroy(errors->first);
	*errors = (struct tsym_error_tally){ 0 };
}
