// A stack copy that was unwound before its sample's turn, on any thread, with the mappings that its
// process had then. If it still has them when the turn comes, the result is the one that unwinding
// would give. If not, the sample is unwound again. So a forecast changes nothing but the time
// taken.
#pragma once

#include "model/machine.h"

struct tsym_forecast {
	uint64_t code_version; // of the image
	const struct tsym_frame *frames;
	size_t count;
	enum tsym_truncation truncation;
};

struct tsym_forecaster {
	const struct tsym_machine *machine;
	// Appends the user frames. Returns false if the sample must wait for its turn. `thread` is
	// that of base/ahead.h.
	bool (*unwind)(void *context, size_t thread, const struct tsym_image *image,
		       const struct tsym_user_state *user, struct tsym_frames *frames,
		       enum tsym_truncation *truncation);
	void *context;
};
