// A core file, as its mappings and one sample for each thread.
#include "objfile/core.h"

#include <inttypes.h>

#include "read/reader.h"

static enum tsym_match probe(const struct tsym_probe *head)
{
	return tsym_is_core(head->bytes) ? TSYM_MATCH_CERTAIN : TSYM_MATCH_NONE;
}

static struct tsym_error *emit_mappings(const struct tsym_reading *reading,
					const struct tsym_core *core)
{
	bool has_files = false;
	TSYM_FOR_EACH (mapping, &core->mappings) {
		struct tsym_record record = tsym_record_of(TSYM_RECORD_MAP);
		record.pid = record.tid = core->process.pid;
		record.label = TSYM_SPAN("map");
		record.mapping = *mapping;
		has_files |= mapping->module.kind == TSYM_MODULE_FILE;
		TSYM_TRY(tsym_emit(&reading->sink, &record));
	}
	if (!has_files)
		tsym_report(reading->reporter, TSYM_WARNING, "%s: the core lists no mapped files",
			    reading->inputs[0]->name);
	return NULL;
}

static struct tsym_error *read_core(const struct tsym_reading *reading)
{
	struct tsym_input *input = reading->inputs[0];
	TSYM_TRY(tsym_input_fill(input, TSYM_CORE_MAGIC_SIZE));
	if (!tsym_is_core(input->window))
		return tsym_error_input("%s: not a core file", input->name);
	TSYM_AUTO(tsym_core) core = NULL;
	TSYM_TRY(tsym_input_make_sparse(input));
	TSYM_TRY(tsym_core_open(input, &core));
	if (core->missing_bytes)
		tsym_report(reading->reporter, TSYM_DAMAGE,
			    "%s: offset %#" PRIx64 ": the core is cut off, and lacks %" PRIu64
			    " bytes",
			    input->name, input->file_size, core->missing_bytes);
	TSYM_TRY(emit_mappings(reading, core));
	if (!reading->options.skip_samples)
		TSYM_TRY(tsym_stopped_process_emit(&core->process, reading->profile,
						   &reading->sink));
	return tsym_core_take_error(core);
}

const struct tsym_reader_format tsym_reader_core = {
	.name = "core",
	.summary = "a core file, with one sample for each thread",
	.probe = probe,
	.read = read_core,
};
