// Where on this machine each kind of file may be, best place first. docs/reference/names.md has the
// order.
#pragma once

#include "symbols/search/search.h"

// A zeroed one is empty.
struct tsym_places {
	TSYM_VECTOR(struct tsym_place) list;
	const struct tsym_search *search;
	bool out_of_memory;
};

TSYM_CHECK struct tsym_error *tsym_places_list(const struct tsym_search *search,
					       struct tsym_places *places);
void tsym_places_deinit(struct tsym_places *places);
