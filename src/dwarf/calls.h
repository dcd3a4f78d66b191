// Finds the functions that a unit defines, and what each of them calls.
#pragma once

#include "dwarf/scopes.h"

// A zeroed one is empty. It can be reused. Names are local string IDs.
struct tsym_calls {
	enum tsym_unit_maker maker;
	TSYM_VECTOR(struct tsym_definition) definitions;
	TSYM_VECTOR(struct tsym_call_site) sites; // by return address
};

// Replaces the results, with `scopes` to find names. A failure leaves none: with some tail calls
// missing, the rest would seem to be the only ones.
TSYM_CHECK struct tsym_error *tsym_calls_read(struct tsym_calls *calls, struct tsym_scopes *scopes,
					      struct tsym_unit *unit);
void tsym_calls_clear(struct tsym_calls *calls);
void tsym_calls_deinit(struct tsym_calls *calls);
