// Which of the programs in a trace --pid and --exec mean.
#pragma once

#include "pipeline/trace/images.h"

// Picks the image of `pid`, or of any process for TSYM_NO_PID. `number` counts the images of one
// process from 1, and may be 0. If several fit, it reports them as notes and fails.
TSYM_CHECK struct tsym_error *tsym_images_choose(const struct tsym_images *images, int32_t pid,
						 uint64_t number,
						 const struct tsym_reporter *reporter,
						 const struct tsym_process_image **ret);
