// Replaces the strings of frames with their shown names.
#pragma once

#include "pipeline/name_cache.h"
#include "symbols/names.h"

TSYM_CHECK struct tsym_error *tsym_show_frames(struct tsym_named_frames *frames,
					       struct tsym_name_cache *functions,
					       struct tsym_name_cache *paths,
					       struct tsym_pool *pool);
