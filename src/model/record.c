#include "model/record.h"

const char *tsym_record_type_key(enum tsym_record_type type)
{
	static const char *const keys[] = {
		[TSYM_RECORD_SAMPLE] = "sample",     [TSYM_RECORD_MAP] = "map",
		[TSYM_RECORD_UNMAP] = "unmap",	     [TSYM_RECORD_BUILD_ID] = "build-id",
		[TSYM_RECORD_FORK] = "fork",	     [TSYM_RECORD_NAME] = "name",
		[TSYM_RECORD_EXIT] = "exit",	     [TSYM_RECORD_LOSS] = "loss",
		[TSYM_RECORD_INTERVAL] = "interval", [TSYM_RECORD_OTHER] = "other",
		[TSYM_RECORD_MESSAGE] = "other",     [TSYM_RECORD_SWITCH] = "other",
	};
	return keys[type];
}
