#include "analyze/expectation.h"

#include "analyze/stable_name.h"
#include "codec/text.h"

#define MOST_FRAMES_SHOWN 200

static bool is_in_part(const struct tsym_expectation *expectation,
		       const struct tsym_location *location)
{
	const struct tsym_module_spec *module =
		&expectation->profile->modules.items[location->module].spec;
	bool is_kernel =
		location->flags & TSYM_LOCATION_KERNEL || tsym_module_kind_is_kernel(module->kind);
	return expectation->part == TSYM_WHOLE_STACK ||
	       is_kernel == (expectation->part == TSYM_KERNEL_FRAMES);
}

static struct tsym_error *list_frames(struct tsym_expectation *expectation, struct tsym_stack stack)
{
	const struct tsym_profile *profile = expectation->profile;
	expectation->frames.count = 0;
	for (size_t i = stack.count; i-- > 0;) {
		const struct tsym_location *location =
			&profile->locations.items[stack.locations[i]];
		for (size_t j = is_in_part(expectation, location) ? location->line_count : 0;
		     j-- > 0;)
			TSYM_TRY_ALLOC(
				TSYM_VECTOR_PUSH(&expectation->frames,
						 &profile->lines.items[location->first_line + j]));
	}
	return NULL;
}

// A clone such as "parse.isra.0" is still the function "parse".
static struct tsym_error *is_called(struct tsym_expectation *expectation, uint32_t name,
				    size_t function, bool *ret)
{
	uint64_t key = (uint64_t)name << 32 | function;
	uint32_t answer = tsym_map_get(&expectation->answers, key);
	if (answer == TSYM_NO_ID) {
		struct tsym_span text = tsym_profile_string(expectation->profile, name);
		const char *wanted = expectation->functions[function];
		expectation->scratch.size = 0;
		tsym_put_stable_name(&expectation->scratch, text, false);
		TSYM_TRY(tsym_buffer_check(&expectation->scratch));
		answer = tsym_span_is(text, wanted) ||
			 tsym_span_is(tsym_buffer_span(&expectation->scratch), wanted);
		TSYM_TRY_ALLOC(tsym_map_put(&expectation->answers, key, answer));
	}
	*ret = answer;
	return NULL;
}

static struct tsym_error *matches(struct tsym_expectation *expectation, size_t frame,
				  size_t function, bool *ret)
{
	const struct tsym_line *line = expectation->frames.items[frame];
	*ret = false;
	TSYM_TRY(is_called(expectation, line->name, function, ret));
	if (*ret || line->raw_name == line->name)
		return NULL;
	return is_called(expectation, line->raw_name, function, ret);
}

static struct tsym_error *holds(struct tsym_expectation *expectation, size_t function, bool *ret)
{
	*ret = false;
	for (size_t frame = 0; !*ret && frame < expectation->frames.count; frame++)
		TSYM_TRY(matches(expectation, frame, function, ret));
	return NULL;
}

// Marks the longest common subsequence, so that one missing function does not hide the others.
static struct tsym_error *find_in_order(struct tsym_expectation *expectation)
{
	size_t functions = expectation->function_count, width = expectation->frames.count + 1;
	expectation->lengths.count = 0;
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&expectation->lengths, (functions + 1) * width));
	// A cell has the length for the functions from its row on and the frames from its column
	// on.
	for (size_t function = functions; function-- > 0;) {
		uint32_t *row = expectation->lengths.items + function * width, *below = row + width;
		for (size_t frame = width - 1; frame-- > 0;) {
			bool is_match;
			TSYM_TRY(matches(expectation, frame, function, &is_match));
			row[frame] = is_match ? below[frame + 1] + 1
					      : TSYM_MAX(below[frame], row[frame + 1]);
		}
	}
	for (size_t function = 0, frame = 0; function < functions && frame < width - 1;) {
		const uint32_t *cell = expectation->lengths.items + function * width + frame;
		if (cell[0] == cell[1]) {
			frame++;
		} else {
			bool is_match = cell[0] != cell[width];
			expectation->is_found.items[function++] = is_match;
			frame += is_match;
		}
	}
	return NULL;
}

struct tsym_error *tsym_expectation_compare(struct tsym_expectation *expectation,
					    const struct tsym_profile *profile,
					    struct tsym_stack stack)
{
	expectation->profile = profile;
	TSYM_TRY(list_frames(expectation, stack));
	expectation->is_found.count = 0;
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&expectation->is_found, expectation->function_count));
	if (expectation->ordered)
		TSYM_TRY(find_in_order(expectation));

	expectation->found_count = 0;
	for (size_t function = 0; function < expectation->function_count; function++) {
		bool *is_found = &expectation->is_found.items[function];
		if (!expectation->ordered)
			TSYM_TRY(holds(expectation, function, is_found));
		expectation->found_count += *is_found;
	}
	return NULL;
}

static void put_frames(const struct tsym_expectation *expectation, struct tsym_buffer *out)
{
	size_t shown = TSYM_MIN(expectation->frames.count, MOST_FRAMES_SHOWN);
	for (size_t i = 0; i < shown; i++) {
		const struct tsym_line *line = expectation->frames.items[i];
		tsym_put_text(out, "    ");
		tsym_put_printable(out, tsym_profile_string(expectation->profile, line->name));
		tsym_put_text(out, line->inlined ? " (inlined)\n" : "\n");
	}
	if (shown < expectation->frames.count)
		tsym_put_format(out, "    and %zu more\n", expectation->frames.count - shown);
}

struct tsym_error *tsym_expectation_explain(struct tsym_expectation *expectation,
					    struct tsym_buffer *out)
{
	const char *separator = "missing: ";
	for (size_t function = 0; function < expectation->function_count; function++) {
		if (expectation->is_found.items[function])
			continue;
		bool is_elsewhere;
		TSYM_TRY(holds(expectation, function, &is_elsewhere));
		tsym_put_text(out, separator);
		tsym_put_printable(out, tsym_span_of(expectation->functions[function]));
		tsym_put_text(out, is_elsewhere ? " (at that place in the order)" : "");
		separator = ", ";
	}
	tsym_put_text(out, expectation->frames.count ? "\nthe nearest stack, outermost first:\n"
						     : "\nthe nearest stack has no frames\n");
	put_frames(expectation, out);
	return tsym_buffer_check(out);
}

void tsym_expectation_deinit(struct tsym_expectation *expectation)
{
	TSYM_VECTOR_DEINIT(&expectation->frames);
	TSYM_VECTOR_DEINIT(&expectation->is_found);
	tsym_map_deinit(&expectation->answers);
	TSYM_VECTOR_DEINIT(&expectation->lengths);
	tsym_buffer_deinit(&expectation->scratch);
}
