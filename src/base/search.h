// Binary search.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// How many of the indexes below `count` meet `condition`, an expression in the variable `index`.
// Those that meet it must all come before those that do not.
//   TSYM_PARTITION_POINT(i, count, items[i].start <= address)
#define TSYM_PARTITION_POINT(index, count, condition)                                              \
	({                                                                                         \
		size_t search_low = 0;                                                             \
		for (size_t search_size = (count); search_size > 0; search_size /= 2) {            \
			size_t index = search_low + search_size / 2;                               \
			search_low += (condition) ? search_size - search_size / 2 : 0;             \
		}                                                                                  \
		search_low;                                                                        \
	})
