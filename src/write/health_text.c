#include <inttypes.h>

#include "analyze/advice.h"
#include "codec/text.h"
#include "write/health_report.h"

#define MOST_MODULES 10
#define MOST_PLACES 6

static void put_figure(struct tsym_buffer *out, const char *title, double share, uint64_t part,
		       uint64_t whole)
{
	TSYM_SCOPED(tsym_buffer) percent = { 0 };
	tsym_put_share(&percent, share);
	out->failure = out->failure ?: percent.failure;
	tsym_put_format(out, "  %-18s %6.*s  (%" PRIu64 " of %" PRIu64 ")\n", title,
			TSYM_SPAN_ARGS(tsym_buffer_span(&percent)), part, whole);
}

static void put_figures(struct tsym_buffer *out, const struct tsym_health *health)
{
	put_figure(out, "Leaves named", tsym_share(health->named_leaves, health->samples),
		   health->named_leaves, health->samples);
	put_figure(out, "Frames named", tsym_health_named_frame_share(health), health->named_frames,
		   health->frames);
	put_figure(out, "Stacks cut short", tsym_share(health->truncated, health->samples),
		   health->truncated, health->samples);
	put_figure(out, "Samples lost", tsym_health_lost_share(health), health->lost,
		   health->lost + health->recorded);
	if (!(health->time > 0))
		return;
	tsym_put_text(out, "\n  Of the time, ");
	tsym_put_share(out, tsym_health_time_share(health, health->truncated_time));
	tsym_put_text(out, " has a stack that is cut short, and ");
	tsym_put_share(out, tsym_health_time_share(health, health->unseen_time));
	tsym_put_text(out, " has none.\n");
	if (health->unseen_time > 0)
		tsym_put_text(out, "  Only a recording by root has the stacks of short waits and "
				   "of preemption.\n");
}

static void put_item(struct tsym_buffer *out, const char *title, struct tsym_span text)
{
	if (text.size == 0)
		return;
	tsym_put_format(out, "    %-10s", title);
	tsym_put_printable(out, text);
	tsym_put_char(out, '\n');
}

static void put_remedy(struct tsym_buffer *out, const struct tsym_health_report *report,
		       enum tsym_remedy remedy, const char *subject)
{
	TSYM_SCOPED(tsym_buffer) text = { 0 };
	report->put_remedy(&text, remedy, subject);
	put_item(out, "remedy:", tsym_buffer_span(&text));
	out->failure = out->failure ?: text.failure;
}

static void put_places(struct tsym_buffer *out, const struct tsym_health_report *report,
		       const char *tried)
{
	size_t most = report->lists_all ? SIZE_MAX : MOST_PLACES;
	size_t count = 0;
	for (struct tsym_span rest = tsym_span_of(tried); rest.size; count++) {
		struct tsym_span place = tsym_span_take_until(&rest, '\n');
		if (count < most)
			put_item(out, count == 0 ? "tried:" : "", place);
	}
	if (count > most)
		tsym_put_format(out, "%14s%zu more (%s lists them)\n", "", count - most,
				report->how_to_list_all);
}

static void put_loss(struct tsym_buffer *out, const struct tsym_health_report *report,
		     const struct tsym_name_loss *loss)
{
	const struct tsym_profile_module *module = &report->profile->modules.items[loss->module];
	tsym_put_text(out, "\n  ");
	tsym_put_printable(out, tsym_span_of(module->label[0] ? module->label : "[unknown]"));
	tsym_put_text(out, ": in ");
	tsym_put_share(out, tsym_share(loss->samples, report->health->samples));
	tsym_put_text(out, " of samples, the leaf in ");
	tsym_put_share(out, tsym_share(loss->leaves, report->health->samples));
	tsym_put_char(out, '\n');

	if (module->spec.path && module->spec.path[0] == '/' && module->spec.path[1] != '/')
		put_item(out, "path:", tsym_span_of(module->spec.path));
	bool has_uuid = module->spec.has_uuid;
	put_item(out, has_uuid ? "UUID:" : "build ID:",
		 tsym_span_of(tsym_build_id_shown(&module->spec.build_id, has_uuid).text));
	put_item(out, "cause:", tsym_span_of(tsym_miss_text(loss->miss)));
	if (!tsym_span_is(tsym_span_of(module->diagnosis.detail), tsym_miss_text(loss->miss)))
		put_item(out, "", tsym_span_of(module->diagnosis.detail));
	put_places(out, report, module->diagnosis.tried);
	put_remedy(out, report, tsym_name_loss_remedy(loss, report->profile),
		   module->diagnosis.remedy_subject);
}

static void put_losses(struct tsym_buffer *out, const struct tsym_health_report *report)
{
	size_t count = report->health->losses.count;
	size_t shown = report->lists_all ? count : TSYM_MIN(count, MOST_MODULES);
	if (count)
		tsym_put_text(out, "\nMissing names, the costliest first\n");
	for (size_t i = 0; i < shown; i++)
		put_loss(out, report, &report->health->losses.items[i]);
	if (shown < count)
		tsym_put_format(out, "\n  %zu more (%s lists them)\n", count - shown,
				report->how_to_list_all);
}

static void put_faults(struct tsym_buffer *out, const struct tsym_health_report *report)
{
	struct tsym_faults faults = tsym_health_faults(report->health);
	if (faults.count)
		tsym_put_text(out, "\nStacks and samples\n");
	for (size_t i = 0; i < faults.count; i++) {
		const struct tsym_fault *fault = &faults.items[i];
		tsym_put_text(out, "\n  ");
		if (fault->share > 0) {
			tsym_put_share(out, fault->share);
			tsym_put_text(out, " of samples");
		} else {
			tsym_put_format(out, "%" PRIu64 " times", fault->count);
		}
		tsym_put_format(out, ": %s\n", fault->advice.cause);
		put_remedy(out, report, fault->advice.remedy, NULL);
	}
}

static void put_unverified(struct tsym_buffer *out, const struct tsym_profile *profile)
{
	const char *heading = "\nNamed from files that no build ID ties to the recording "
			      "(perf record --buildid-mmap saves them)\n\n";
	TSYM_FOR_EACH (module, &profile->modules) {
		if (!module->diagnosis.unverified || module->spec.kind == TSYM_MODULE_ANONYMOUS)
			continue;
		tsym_put_format(out, "%s  ", heading);
		tsym_put_printable(out, tsym_span_of(module->spec.path));
		tsym_put_char(out, '\n');
		heading = "";
	}
}

static void put_unverified_maps(struct tsym_buffer *out, const struct tsym_profile *profile)
{
	const char *heading =
		"\nNamed from JIT maps that were written in one go, so that code which "
		"was freed earlier\nmay have its successor's name (a jitdump has times)\n\n";
	TSYM_FOR_EACH (module, &profile->modules) {
		if (!module->diagnosis.unverified || module->spec.kind != TSYM_MODULE_ANONYMOUS)
			continue;
		tsym_put_format(out, "%s  process %d\n", heading, module->spec.pid);
		heading = "";
	}
}

void tsym_put_health_text(struct tsym_buffer *out, const struct tsym_health_report *report)
{
	tsym_put_format(out, "Verdict: %s\n\n",
			tsym_verdict_name(tsym_health_verdict(report->health)));
	put_figures(out, report->health);
	if (report->input_is_damaged)
		tsym_put_text(out, "\nPart of the input was damaged, and is not counted above.\n");
	put_losses(out, report);
	put_faults(out, report);
	put_unverified(out, report->profile);
	put_unverified_maps(out, report->profile);
}
