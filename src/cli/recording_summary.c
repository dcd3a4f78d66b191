#include "cli/recording_summary.h"

#include "analyze/health.h"
#include "base/file.h"
#include "base/sort.h"
#include "cli/engine.h"
#include "codec/text.h"
#include "write/quantity.h"

#define MOST_FUNCTIONS 5
#define LONGEST_NAME 100

static struct tsym_stored_file find_nothing(void *context, const struct tsym_file_key *key,
					    const struct tsym_build_id *build_id)
{
	return (struct tsym_stored_file){ 0 };
}

static struct tsym_error *put_verdict(struct tsym_buffer *out, const struct tsym_profile *profile,
				      const char *path)
{
	TSYM_SCOPED(tsym_health) health = { 0 };
	TSYM_TRY(tsym_health_measure(profile, &health));
	tsym_put_text(out, "tracesym: wrote ");
	tsym_put_printable(out, tsym_span_of(path));
	tsym_put_text(out, " (");
	tsym_put_quantity(out, (double)tsym_stamp_of(path).size, "bytes");
	tsym_put_text(out, ", ");
	tsym_put_quantity_and_unit(out, (double)profile->recorded_samples,
				   profile->recorded_samples == 1 ? "sample" : "samples");
	tsym_put_format(out, "); verdict: %s", tsym_verdict_name(tsym_health_verdict(&health)));
	if (!tsym_health_is_perfect(&health)) {
		TSYM_SCOPED(tsym_buffer) gaps = { 0 };
		tsym_put_health_summary(&gaps, &health, profile);
		tsym_put_text(out, ", ");
		tsym_put_printable(out, tsym_buffer_span(&gaps));
	}
	tsym_put_char(out, '\n');
	return NULL;
}

// Every wait ends in the kernel and the C library, which says nothing about its reason.
static bool is_system_code(const struct tsym_profile *profile, const struct tsym_location *location)
{
	const struct tsym_profile_module *module = &profile->modules.items[location->module];
	struct tsym_span label = tsym_span_of(module->label);
	return tsym_module_kind_is_kernel(module->spec.kind) ||
	       tsym_span_starts_with(label, "libc.") || tsym_span_starts_with(label, "libc-") ||
	       tsym_span_starts_with(label, "libpthread");
}

static uint32_t name_at(const struct tsym_profile *profile, uint32_t location)
{
	return profile->lines.items[profile->locations.items[location].first_line].name;
}

// The names of the innermost function and, for a wait, of its cause.
static uint64_t place_of(const struct tsym_profile *profile, struct tsym_stack stack)
{
	const struct tsym_location *locations = profile->locations.items;
	if (stack.count < 2 || !(locations[stack.locations[0]].flags & TSYM_LOCATION_WAITING))
		return stack.count ? name_at(profile, stack.locations[0]) : TSYM_EMPTY_STRING;
	size_t depth = 1;
	while (depth + 1 < stack.count &&
	       is_system_code(profile, &locations[stack.locations[depth]]))
		depth++;
	return (uint64_t)name_at(profile, stack.locations[0]) << 32 |
	       name_at(profile, stack.locations[depth]);
}

static void put_place(struct tsym_buffer *out, const struct tsym_profile *profile, uint64_t place)
{
	struct tsym_span name = tsym_profile_string(profile, (uint32_t)place);
	tsym_put_printable(out, tsym_span_head(name, LONGEST_NAME));
	tsym_put_text(out, name.size > LONGEST_NAME ? "..." : "");
	tsym_put_text(out, place >> 32 ? " " : "");
	tsym_put_span(out, tsym_profile_string(profile, (uint32_t)(place >> 32)));
	tsym_put_char(out, '\n');
}

static struct tsym_error *put_hottest(struct tsym_buffer *out, const struct tsym_profile *profile)
{
	TSYM_SCOPED(tsym_map) by_place = { 0 };
	TSYM_SCOPED_VECTOR(struct tsym_keyed) costs = { 0 }; // a weight and a place
	uint64_t whole = 0;
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESERVE(&costs, profile->rows.count + 1));
	TSYM_FOR_EACH (row, &profile->rows) {
		uint64_t place = place_of(profile, tsym_profile_stack(profile, row->key.stack));
		uint32_t index = tsym_map_get(&by_place, place);
		if (index == TSYM_NO_ID) {
			index = (uint32_t)costs.count++;
			costs.items[index] = (struct tsym_keyed){ 0, place };
			TSYM_TRY_ALLOC(tsym_map_put(&by_place, place, index));
		}
		costs.items[index].key += row->weight;
		whole += row->weight;
	}
	TSYM_TRY_ALLOC(tsym_sort_keyed(costs.items, costs.count));
	for (size_t i = 1; i <= TSYM_MIN(costs.count, MOST_FUNCTIONS); i++) {
		tsym_put_format(out, "  %5.1f%%  ",
				100 * tsym_share(costs.items[costs.count - i].key, whole));
		put_place(out, profile, costs.items[costs.count - i].value);
	}
	return NULL;
}

static void put_next_steps(struct tsym_buffer *out, const char *path)
{
	tsym_put_text(out, "Next: tracesym top, tracesym flame or tracesym doctor");
	if (strcmp(path, "perf.data") != 0) {
		tsym_put_text(out, ", each with ");
		tsym_put_printable(out, tsym_span_of(path));
	}
	tsym_put_char(out, '\n');
}

struct tsym_error *tsym_cli_summarize_recording(struct tsym_cli *cli, const char *path,
						bool *is_empty_ret)
{
	// Only the names in the file itself are used, as on a colleague's machine.
	static const struct tsym_file_store no_files = { find_nothing, .name = "the recording" };
	struct tsym_loader_config config = { .context.files.store = &no_files,
					     .name_style = TSYM_NAME_SHORT,
					     .merges_clones = true };
	TSYM_AUTO(tsym_loader) loader = NULL;
	TSYM_TRY(tsym_loader_create(&config, &loader));
	struct tsym_error *err = tsym_loader_load(loader, (struct tsym_paths){ &path, 1 });
	*is_empty_ret = err && err->code == TSYM_ERROR_INPUT && !loader->profile->recorded_samples;
	if (*is_empty_ret) {
		tsym_report(&cli->reporter, TSYM_WARNING,
			    "wrote %s, which has no samples: the program hardly ran; --wall shows "
			    "where it waits, and -F samples more often",
			    path);
		tsym_error_destroy(err);
		return NULL;
	}
	TSYM_TRY(err);

	TSYM_SCOPED(tsym_buffer) text = { 0 };
	TSYM_TRY(put_verdict(&text, loader->profile, path));
	TSYM_TRY(put_hottest(&text, loader->profile));
	put_next_steps(&text, path);
	TSYM_TRY(tsym_buffer_check(&text));
	// A closed standard error is no reason to change the command's status.
	if (!tsym_general.quiet && tsym_write_all(STDERR_FILENO, tsym_buffer_span(&text)))
		tsym_general.quiet = true;
	return NULL;
}
