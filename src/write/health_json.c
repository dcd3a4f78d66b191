#include "analyze/advice.h"
#include "codec/json.h"
#include "write/health_report.h"

static void put_remedy(struct tsym_json *json, const struct tsym_health_report *report,
		       enum tsym_remedy remedy, const char *subject)
{
	TSYM_SCOPED(tsym_buffer) text = { 0 };
	report->put_remedy(&text, remedy, subject);
	tsym_json_span(json, "remedy", tsym_buffer_span(&text));
	json->out->failure = json->out->failure ?: text.failure;
}

static void put_figure(struct tsym_json *json, const char *key, uint64_t count, double share)
{
	tsym_json_begin_object(json, key);
	tsym_json_uint(json, "count", count);
	tsym_json_double(json, "percent", 100 * share);
	tsym_json_end_object(json);
}

static void put_loss(struct tsym_json *json, const struct tsym_health_report *report,
		     const struct tsym_name_loss *loss)
{
	const struct tsym_profile *profile = report->profile;
	const struct tsym_profile_module *module = &profile->modules.items[loss->module];
	const struct tsym_build_id *id = &module->spec.build_id;
	tsym_json_begin_object(json, NULL);
	tsym_json_string(json, "module", module->spec.path);
	tsym_json_string(json, "build_id", id->size ? tsym_build_id_hex(id).text : NULL);
	tsym_json_uint(json, "samples", loss->samples);
	tsym_json_uint(json, "leaves", loss->leaves);
	tsym_json_string(json, "reason", tsym_miss_key(loss->miss));
	tsym_json_string(json, "cause",
			 module->diagnosis.detail ? module->diagnosis.detail
						  : tsym_miss_text(loss->miss));
	tsym_json_begin_array(json, "tried");
	for (struct tsym_span rest = tsym_span_of(module->diagnosis.tried); rest.size;)
		tsym_json_span(json, NULL, tsym_span_take_until(&rest, '\n'));
	tsym_json_end_array(json);
	put_remedy(json, report, tsym_name_loss_remedy(loss, profile),
		   module->diagnosis.remedy_subject);
	tsym_json_end_object(json);
}

static void put_faults(struct tsym_json *json, const struct tsym_health_report *report)
{
	struct tsym_faults faults = tsym_health_faults(report->health);
	tsym_json_begin_array(json, "findings");
	for (size_t i = 0; i < faults.count; i++) {
		const struct tsym_fault *fault = &faults.items[i];
		tsym_json_begin_object(json, NULL);
		tsym_json_string(json, "reason", fault->advice.key);
		tsym_json_uint(json, "count", fault->count);
		tsym_json_string(json, "cause", fault->advice.cause);
		put_remedy(json, report, fault->advice.remedy, NULL);
		tsym_json_end_object(json);
	}
	tsym_json_end_array(json);
}

void tsym_put_health_json(struct tsym_buffer *out, const struct tsym_health_report *report)
{
	const struct tsym_health *health = report->health;
	struct tsym_json json = { .out = out };
	tsym_json_begin_object(&json, NULL);
	tsym_json_string(&json, "verdict", tsym_verdict_name(tsym_health_verdict(health)));
	tsym_json_uint(&json, "samples", health->samples);
	tsym_json_uint(&json, "frames", health->frames);
	put_figure(&json, "named_leaves", health->named_leaves,
		   tsym_share(health->named_leaves, health->samples));
	put_figure(&json, "named_frames", health->named_frames,
		   tsym_health_named_frame_share(health));
	put_figure(&json, "truncated", health->truncated,
		   tsym_share(health->truncated, health->samples));
	put_figure(&json, "lost", health->lost, tsym_health_lost_share(health));
	if (health->time > 0) {
		tsym_json_begin_object(&json, "time");
		tsym_json_double(&json, "truncated_percent",
				 100 * tsym_health_time_share(health, health->truncated_time));
		tsym_json_double(&json, "no_stack_percent",
				 100 * tsym_health_time_share(health, health->unseen_time));
		tsym_json_end_object(&json);
	}
	tsym_json_bool(&json, "damaged", report->input_is_damaged);

	tsym_json_begin_array(&json, "unnamed");
	TSYM_FOR_EACH (loss, &health->losses)
		put_loss(&json, report, loss);
	tsym_json_end_array(&json);
	put_faults(&json, report);

	tsym_json_begin_array(&json, "unverified");
	TSYM_FOR_EACH (module, &report->profile->modules) {
		if (module->diagnosis.unverified)
			tsym_json_string(&json, NULL, module->spec.path);
	}
	tsym_json_end_array(&json);
	tsym_json_end_object(&json);
	tsym_json_end_line(&json);
}
