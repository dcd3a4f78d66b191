#include "write/export/export.h"

static const struct tsym_export_format *const formats[] = {
	&tsym_export_pprof,
	&tsym_export_speedscope,
	&tsym_export_trace_event,
	&tsym_export_ndjson,
};

const struct tsym_export_format *tsym_export_format_at(size_t index)
{
	return index < TSYM_COUNT_OF(formats) ? formats[index] : NULL;
}
