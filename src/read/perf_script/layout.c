#include "read/perf_script/layout.h"

#include <inttypes.h>

#define MOST_EARLY_BYTES ((size_t)16 << 20)
#define GUESSABLE ((unsigned)(TSYM_SCRIPT_TASK | TSYM_SCRIPT_EVENT))

size_t tsym_script_first_word_end(struct tsym_span line)
{
	struct tsym_span rest = line;
	tsym_span_take_word(&rest);
	return line.size - rest.size;
}

static bool ends_in_blank(struct tsym_span line)
{
	return line.size && line.data[line.size - 1] == ' ';
}

static bool may_be_name_alone(const struct tsym_script_layout *layout, struct tsym_span line,
			      const struct tsym_script_header *header)
{
	return header->name.size <= TSYM_SCRIPT_LONGEST_NAME && !tsym_is_blank(line.data[0]) &&
	       (ends_in_blank(line) || !layout->headers_end_in_blank);
}

// Such as "took 1.500000: too long".
static bool is_sentence_with_time(const struct tsym_script_layout *layout,
				  const struct tsym_script_header *header)
{
	return (header->columns & ~(unsigned)TSYM_SCRIPT_NAME) == TSYM_SCRIPT_TIME &&
	       header->columns != layout->columns && (layout->columns || header->details.size);
}

bool tsym_script_is_header(const struct tsym_script_layout *layout, struct tsym_span line,
			   const struct tsym_script_header *header, bool starts_chain)
{
	if (tsym_script_header_is_certain(header))
		return starts_chain || !is_sentence_with_time(layout, header);
	if (starts_chain && layout->guessed && header->columns &&
	    (header->columns | TSYM_SCRIPT_NAME) ==
		    ((layout->columns & ~layout->guessed) | TSYM_SCRIPT_NAME))
		return true; // it shows that the guess was wrong
	if (header->columns == TSYM_SCRIPT_NAME)
		return layout->columns == TSYM_SCRIPT_NAME &&
		       may_be_name_alone(layout, line, header);
	if (layout->columns != 0)
		return header->columns == layout->columns;
	if (header->columns != TSYM_SCRIPT_FRAME)
		return header->columns & TSYM_SCRIPT_FRAME;
	// A blank and a padded address make a whole sample. A chain is indented further.
	return tsym_script_first_word_end(line) == 1 + TSYM_SCRIPT_ADDRESS_DIGITS;
}

struct tsym_error *tsym_script_layout_learn(struct tsym_script_layout *layout,
					    const struct tsym_text_reader *text,
					    const struct tsym_script_header *header)
{
	layout->certain |= header->columns & ~header->guessed;
	layout->guessed = (layout->guessed | header->guessed) & ~layout->certain;
	unsigned lacking = layout->guessed & ~header->columns;
	if (TSYM_UNLIKELY(lacking) && (header->columns & TSYM_SCRIPT_NAME) &&
	    header->columns == ((layout->columns & ~lacking) | TSYM_SCRIPT_NAME))
		return tsym_text_refuse(
			text,
			lacking & TSYM_SCRIPT_TASK
				? "this sample has no thread ID, so the numbers above may be IDs "
				  "or the "
				  "ends of thread names; list it with perf script -F +tid"
				: "this sample has no event, so the words above that end in a "
				  "colon may "
				  "be events or thread names; list it with perf script -F +tid");
	if (layout->columns == 0 && (header->columns & TSYM_SCRIPT_NAME))
		layout->absent = GUESSABLE & ~header->columns;
	layout->absent &= ~layout->certain;
	layout->columns = header->columns;
	return NULL;
}

void tsym_script_keep_early_line(struct tsym_script_layout *layout, struct tsym_span line)
{
	if (layout->early_lines.size > MOST_EARLY_BYTES)
		layout->early_lines.size = 0;
	if (layout->early_lines.size)
		tsym_put_char(&layout->early_lines, '\n');
	tsym_put_span(&layout->early_lines, line);
}

static struct tsym_error *settle_line(const struct tsym_script_layout *layout,
				      struct tsym_script_sample *sample, struct tsym_span line)
{
	struct tsym_script_header header;
	tsym_script_header_parse(line, layout->absent, &header);
	if (header.columns != layout->columns ||
	    !tsym_script_is_header(layout, line, &header, false))
		return NULL;
	if (header.columns == TSYM_SCRIPT_NAME && !layout->headers_end_in_blank)
		return tsym_text_skip_line(sample->text,
					   "a line above may be a title or a sample with no frames",
					   line);
	TSYM_TRY(tsym_script_sample_begin(sample, &header));
	return tsym_script_sample_emit(sample);
}

struct tsym_error *tsym_script_settle_early_lines(struct tsym_script_layout *layout,
						  struct tsym_script_sample *sample)
{
	TSYM_TRY(tsym_buffer_check(&layout->early_lines));
	struct tsym_span lines = tsym_buffer_span(&layout->early_lines);
	const char *newline = memrchr(lines.data, '\n', lines.size);
	struct tsym_span last =
		tsym_span_between(newline ? newline + 1 : lines.data, lines.data + lines.size);
	struct tsym_script_header header;
	tsym_script_header_parse(last, 0, &header);
	TSYM_TRY(tsym_script_layout_learn(layout, sample->text, &header));
	layout->headers_end_in_blank = ends_in_blank(last);

	for (lines.size -= last.size; lines.size;)
		TSYM_TRY(settle_line(layout, sample, tsym_span_take_until(&lines, '\n')));
	layout->early_lines.size = 0;
	return tsym_script_sample_begin(sample, &header);
}

struct tsym_error *tsym_script_begin_bare_sample(struct tsym_script_sample *sample)
{
	struct tsym_script_header nothing;
	tsym_script_header_parse(TSYM_SPAN(""), 0, &nothing);
	return tsym_script_sample_begin(sample, &nothing);
}

static struct tsym_error *emit_empty_samples(struct tsym_script_sample *sample, uint64_t count)
{
	for (; count; count--) {
		TSYM_TRY(tsym_script_begin_bare_sample(sample));
		TSYM_TRY(tsym_script_sample_emit(sample));
	}
	return NULL;
}

struct tsym_error *tsym_script_take_gap(struct tsym_script_layout *layout,
					struct tsym_script_sample *sample, size_t blank_lines,
					bool is_edge)
{
	size_t own = is_edge ? 1 : 2; // those of the chains around the gap
	if (!is_edge) {
		// Single blank lines throughout are what `cat -s` leaves.
		size_t gap = blank_lines % 2 ? blank_lines : own;
		layout->usual_gap = layout->usual_gap ?: gap;
		if (gap != layout->usual_gap || gap > own)
			return tsym_text_refuse(
				sample->text,
				"only blank lines part these samples, and some were added or "
				"removed; list it with perf script -F +tid");
	}
	if (blank_lines <= own || blank_lines % 2 != own % 2 || layout->usual_gap == 1)
		return NULL;
	size_t count = (blank_lines - own) / 2;
	*(is_edge ? &layout->edge_samples : &layout->unseen_samples) += count;
	return is_edge ? NULL : emit_empty_samples(sample, count);
}

struct tsym_error *tsym_script_settle_gaps(const struct tsym_script_layout *layout,
					   struct tsym_script_sample *sample)
{
	uint64_t count = layout->unseen_samples + layout->edge_samples;
	if (count)
		tsym_report(sample->text->reading->reporter, TSYM_WARNING,
			    "%s: %" PRIu64 " pairs of blank lines may be stray or "
			    "samples with no frames, and were %s; "
			    "list it with perf script -F +tid",
			    sample->text->bad.input_name, count,
			    layout->unseen_samples ? "counted" : "left out");
	return emit_empty_samples(sample, layout->unseen_samples ? layout->edge_samples : 0);
}
