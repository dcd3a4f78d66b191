#include "pipeline/trace/survey.h"

static struct tsym_error *note(void *context, const struct tsym_record *record)
{
	const struct tsym_reading *reading = context;
	tsym_provenance_note_time(reading->provenance, record->time);
	if (record->type != TSYM_RECORD_MAP)
		return NULL;
	struct tsym_module_spec spec = record->mapping.module;
	return tsym_profile_note_mapping(reading->profile, reading->provenance, &spec);
}

struct tsym_error *tsym_survey(const struct tsym_reader_format *format,
			       const struct tsym_reading *reading)
{
	TSYM_AUTO(tsym_input) input = NULL;
	TSYM_AUTO(tsym_profile) scratch = NULL;
	TSYM_TRY(tsym_input_reopen(reading->inputs[0], &input));
	if (!input || reading->input_count > 1)
		return NULL;
	TSYM_TRY(tsym_profile_create(&scratch));

	struct tsym_input *inputs[] = { input };
	struct tsym_provenance repeated = { 0 };
	struct tsym_reading again = { .inputs = inputs,
				      .input_count = 1,
				      .options.skip_samples = true,
				      .profile = scratch,
				      .provenance = &repeated,
				      .sink = { note, (void *)reading },
				      .pool = reading->pool };
	struct tsym_error *err = format->read(&again);
	reading->provenance->is_complete = true;
	if (err && err->code == TSYM_ERROR_NO_MEMORY)
		return err;
	tsym_error_destroy(err); // the first reading will come to the same fault
	return NULL;
}
