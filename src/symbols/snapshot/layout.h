// The forms that a snapshot can have, and the maps in it.
#pragma once

#include <stdint.h>

enum tsym_snapshot_layout {
	TSYM_SNAPSHOT_MANIFEST,
	TSYM_SNAPSHOT_NM_JSON,	  // Chromium's of 2012
	TSYM_SNAPSHOT_FILES_JSON, // Chromium's later one
};

struct tsym_snapshot_maps {
	int32_t pid; // or TSYM_NO_PID
	const char *path;
};
