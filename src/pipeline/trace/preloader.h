// Inflates and decodes the debug information of modules that samples hit, on a spare thread, while
// the input is read and its chains are checked. No result or warning depends on how far it gets.
#pragma once

#include "pipeline/trace/state.h"

struct tsym_preloader;

// Sets `*ret` to NULL if there is only one thread. The other functions accept that.
TSYM_CHECK struct tsym_error *tsym_preloader_create(struct tsym_loader *loader,
						    struct tsym_preloader **ret);
// Waits for the module in hand.
void tsym_preloader_destroy(struct tsym_preloader *preloader);

// Takes on the modules that have been hit, unless it is still busy. While `is_reading`, threads and
// memory have better uses, so it takes only those that would keep the user waiting.
TSYM_CHECK struct tsym_error *tsym_preloader_catch_up(struct tsym_preloader *preloader,
						      bool is_reading);
// Call this before naming, which may then run beside the module in hand.
void tsym_preloader_give_way(struct tsym_preloader *preloader);
