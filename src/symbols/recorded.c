#include "symbols/recorded.h"

#include "model/recorded_names.h"

static bool describes(const struct tsym_module_spec *spec)
{
	bool was_replaced = spec->history && spec->history->previous.number &&
			    !tsym_inode_matches(spec->inode, spec->history->last);
	return spec->recorded && !(spec->recorded->is_late && was_replaced);
}

// An answer with a source line has come from debug information, which is as good as any.
static bool says_more(const struct tsym_recorded_frame *frames, uint32_t count,
		      const struct tsym_names *names, const struct tsym_answer *answer,
		      const struct tsym_name_request *request)
{
	if (answer->miss || answer->frame_count == 0)
		return true;
	if (answer->frame_count > 1 || names->frames.items[answer->first_frame].line)
		return false;
	return count > 1 || (request->lines && frames[0].line);
}

// Apple's tools demangle Swift, and their name also keeps a function whole where only some of its
// frames can be looked up. In stripped code they may give the name of an earlier function.
// Returns whether the answer is final.
static bool weigh_report(const struct tsym_recorded_frame *frame, uint64_t start,
			 struct tsym_names *names, const struct tsym_answer *answer)
{
	if (answer->miss)
		return answer->has_start && start < answer->start && !frame->line;
	bool is_stand_in = frame->function[0] == '<'; // "<deduplicated_symbol>"
	if (answer->frame_count == 0 || answer->is_merged || is_stand_in)
		return true;
	if (answer->start != start)
		return start < answer->start;
	names->frames.items[answer->first_frame + answer->frame_count - 1].function =
		frame->function;
	return false;
}

// A file that is at hand but has no name either knows as much.
static void take_miss(struct tsym_answer *answer, const struct tsym_recorded_range *range,
		      uint64_t address)
{
	if (!answer->miss || answer->has_start)
		return;
	answer->miss = (uint8_t)range->miss;
	answer->address = address + range->shift;
	answer->has_start = !range->lacks_start;
	answer->start = range->function_start + range->shift;
}

static struct tsym_error *name(void *state, const struct tsym_name_request *request,
			       struct tsym_names *names)
{
	const struct tsym_module_spec *spec = state;
	if (!describes(spec) || request->kind != spec->address_kind)
		return NULL;
	for (size_t i = 0; i < request->count; i++) {
		uint64_t address = request->addresses[i] + spec->recorded_shift;
		const struct tsym_recorded_range *range =
			tsym_recorded_names_find(spec->recorded, address);
		struct tsym_answer *answer = &names->answers.items[i];
		if (range && range->miss)
			take_miss(answer, range, address);
		if (!range || range->miss)
			continue;
		uint32_t count = request->inlines ? range->frame_count : 1;
		const struct tsym_recorded_frame *frames =
			spec->recorded->frames + range->first_frame + range->frame_count - count;
		if (spec->recorded->is_complete && answer->miss)
			answer->address = address + range->shift;
		uint64_t start = answer->address - (address - range->function_start);
		if ((spec->has_uuid && weigh_report(frames, start, names, answer)) ||
		    !says_more(frames, count, names, answer, request))
			continue;

		tsym_answer_begin(answer, names, start, 0);
		for (uint32_t depth = 0; depth < count; depth++) {
			struct tsym_named_frame frame = { .function = frames[depth].function };
			if (request->lines) {
				frame.file = frames[depth].file;
				frame.line = frames[depth].line;
			}
			TSYM_TRY(tsym_answer_add(answer, names, frame));
		}
	}
	return NULL;
}

const struct tsym_source_methods tsym_recorded_source = { name };
