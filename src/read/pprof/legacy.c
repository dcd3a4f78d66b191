#include "read/pprof/legacy.h"

#include "base/cursor.h"
#include "base/macros.h"
#include "base/number.h"

#define CONVERT "; convert it with 'go tool pprof -proto PROGRAM FILE > profile.pb.gz'"
#define CPU_HEADER_WORDS 5
#define REPORT_HEAD 1024

// The words are 0, 3, whether it is Java's, the period and 0.
static bool has_cpu_header(struct tsym_span start, size_t word_size, bool big_endian)
{
	struct tsym_cursor cur = tsym_cursor_over(start, big_endian);
	uint64_t words[CPU_HEADER_WORDS];
	for (size_t i = 0; i < CPU_HEADER_WORDS; i++)
		words[i] = word_size == 8 ? tsym_cursor_u64(&cur) : tsym_cursor_u32(&cur);
	return !cur.failed && words[0] == 0 && words[1] == 3 && words[2] <= 1 && words[3] &&
	       !words[4];
}

static bool is_text_profile(struct tsym_span line)
{
	static const char *const starts[] = { "heap profile: ", "--- contention", "--- mutex:",
					      "--- threadz ",	"--- heapz ",	  "--- Thread " };
	for (size_t i = 0; i < TSYM_COUNT_OF(starts); i++) {
		if (tsym_span_starts_with(line, starts[i]))
			return true;
	}
	uint64_t total;
	tsym_span_take_word(&line); // such as "goroutine"
	return tsym_span_take_prefix(&line, " profile: total ") && tsym_parse_decimal(line, &total);
}

// Of -raw, or of -top, -traces and -tree.
static bool is_report(struct tsym_span line, struct tsym_span head)
{
	if (tsym_span_starts_with(line, "PeriodType: "))
		return true;
	bool has_legend =
		tsym_span_starts_with(line, "File: ") || tsym_span_starts_with(line, "Type: ");
	return has_legend && (tsym_span_find(head, "\n-----------+---") ||
			      tsym_span_find(head, "\nShowing nodes "));
}

const char *tsym_pprof_legacy_advice(struct tsym_span start)
{
	for (int big_endian = 0; big_endian <= 1; big_endian++) {
		if (has_cpu_header(start, 8, big_endian) || has_cpu_header(start, 4, big_endian))
			return "this is a CPU profile of gperftools" CONVERT;
	}
	struct tsym_span head = tsym_span_head(start, REPORT_HEAD), rest = head, line;
	tsym_span_take_prefix(&rest, "\xef\xbb\xbf");
	do
		line = tsym_span_trim(tsym_span_take_until(&rest, '\n'));
	while (rest.size && (line.size == 0 || line.data[0] == '#'));
	tsym_span_take_suffix(&line, "\r");

	if (is_text_profile(line))
		return "this is a profile in the text format of pprof and gperftools" CONVERT;
	if (is_report(line, head))
		return "this is a report by pprof, and not the profile; 'go tool pprof -proto' "
		       "writes that";
	if (tsym_span_starts_with(line, "heap_v2/"))
		return "this is a heap profile of jemalloc; convert it with 'jeprof --collapsed "
		       "PROGRAM FILE'";
	return NULL;
}
