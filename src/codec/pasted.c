#include "codec/pasted.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#define MOST_PREFIXES 8
#define MOST_VOTERS 64
#define LONGEST_PREFIX 400
#define SHORTEST_SENTENCE 3
#define NO_BREAK_SPACE "\xc2\xa0"

#define MONTH "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
#define DATE "(?:\\d{1,4}[-/.]\\d\\d?[-/.]\\d{1,4}[T _]|(?:[A-Z][a-z]{2},? )?" MONTH " +\\d\\d? )"
#define CLOCK                                                                                      \
	"\\d\\d?:\\d\\d:\\d\\d(?:[.,:]\\d+)?(?:Z| ?[-+]\\d\\d:?\\d\\d|(?: [AP]M)? [A-Z]{3,4} "     \
	"20\\d\\d| UTC| GMT| [AP]M)?"
#define LEVEL "(?:TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR)"
#define END "(?:[ \\t]|$)"

// The parts of a prefix. Each takes one blank after it, since the tool's own indentation follows.
static const char *const prefix_patterns[] = {
	// A quotation
	"[ \\t]*> ?",
	// The journal and syslog: a time, the host and the program
	"[ \\t]*(?:" MONTH " +\\d\\d? " CLOCK " \\S+ [^\\s:;]+|"
	"(?:" DATE CLOCK "|\\[ *\\d+\\.\\d+\\]|\\d+\\.\\d+) \\S+ [^\\s:;]+\\[\\d+\\]):" END,
	// A time, perhaps after the job and the step, or before the stream. One in brackets with
	// nine decimals is Babeltrace's own.
	"(?:[^\\t]+\\t[^\\t]+\\t(?=\\d{4}-))?[ \\t]*"
	"(?:" DATE "?" CLOCK "(?: std(?:out|err) F| \\d\\d[OE](?=[ +])| -(?= [A-Za-z]))?|"
	"\\[(?![-\\d: ]+\\.\\d{9}\\])(?:" DATE "?" CLOCK "(?: " LEVEL ")?| *\\d+\\.\\d+)\\]|"
	"\\d{10}\\.\\d+(?= ))(?::| \\|)?" END,
	// glog's level, date, time, thread and source line
	("[ \\t]*[IWEF]\\d{4,8} " CLOCK " +\\d+ \\S+:\\d+\\]" END),
	// A level, a tag such as "[pod/web]", or a program and its PID
	"[ \\t]*(?:" LEVEL
	"(?::| -)?|\\[[-\\w/.:@]*[A-Za-z][-\\w/.:@]* *\\]:?|[-\\w.]+\\[\\d+\\]:)" END,
	// A container of Compose, or a step of BuildKit and its seconds
	("[ \\t]*(?:[A-Za-z][-\\w.]* +\\||#\\d+ \\d+\\.\\d+)" END),
	// The line numbers of `cat -n`
	" *\\d+\\t",
};

#define FIRST_LIKE_A_NAME 4 // this and later patterns could be the start of a thread's name
#define PATTERN_COUNT TSYM_COUNT_OF(prefix_patterns)

struct tsym_pasted {
	pcre2_code *patterns[PATTERN_COUNT];
	pcre2_match_data *match;
	size_t prefixes[MOST_PREFIXES]; // indexes of patterns, from left to right
	size_t prefix_count;
	size_t indent;
	bool has_decoration;
	struct tsym_buffer plain, restored;
};

static bool is_letter(char c)
{
	return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

// Some of these are in the names that demanglers make of several words.
static bool has_marks_of_code(struct tsym_span text)
{
	static const char *const marks[] = { "::",	   "`",		  "+0x",
					     " thunk to ", " clone for ", " function for ",
					     "operator " };
	for (size_t i = 0; i < TSYM_COUNT_OF(marks); i++) {
		if (tsym_span_find(text, marks[i]))
			return true;
	}
	for (size_t i = 1; i < text.size; i++) {
		char before = text.data[i - 1], here = text.data[i];
		if (((here == '(' || here == '<') && !tsym_is_blank(before)) ||
		    ((before == ';' || before == ':') && !tsym_is_blank(here) &&
		     !(i > 1 && tsym_is_digit(text.data[i - 2]))))
			return true;
	}
	return false;
}

// V8 names code as in "Builtin: A builtin from the snapshot".
static bool is_kind_of_jit_code(struct tsym_span word)
{
	static const char *const endings[] = { "Builtin:", "Stub:",    "RegExp:", "Handler:",
					       "IC:",	   "Compile:", "Script:", "Function:" };
	for (size_t i = 0; i < TSYM_COUNT_OF(endings); i++) {
		if (tsym_span_ends_with(word, endings[i]))
			return true;
	}
	return false;
}

static bool is_plain_word(struct tsym_span word)
{
	if (word.size && strchr(".,:;!?", word.data[word.size - 1]))
		word.size--;
	for (size_t i = 0; i < word.size; i++) {
		if (!is_letter(word.data[i]))
			return false;
	}
	return word.size > 0;
}

bool tsym_is_sentence(struct tsym_span text)
{
	if (!tsym_span_find(text, " "))
		return false;
	size_t words = 0, plain_words = 0;
	struct tsym_span rest = text;
	for (struct tsym_span word; (word = tsym_span_take_word(&rest)).size; words++) {
		if (words == 0 && is_kind_of_jit_code(word))
			return false;
		plain_words += is_plain_word(word);
	}
	return words >= SHORTEST_SENTENCE && 2 * plain_words > words && !has_marks_of_code(text);
}

bool tsym_has_time_of_day(struct tsym_span text)
{
	static const char shape[] = "0:00:00";
	for (size_t start = 0; start + strlen(shape) <= text.size; start++) {
		const char *here = text.data + start;
		size_t i = 0;
		while (shape[i] && (shape[i] == ':' ? here[i] == ':' : tsym_is_digit(here[i])))
			i++;
		if (!shape[i])
			return true;
	}
	return false;
}

static bool is_fence(struct tsym_span line)
{
	line = tsym_span_trim(line);
	if (line.size == 0 || !strchr("`~{<", line.data[0]))
		return false;
	if (tsym_span_take_prefix(&line, "```") || tsym_span_take_prefix(&line, "~~~"))
		return !tsym_span_find(tsym_span_trim(line), " ");
	return tsym_span_is(line, "{code}") || tsym_span_is(line, "{noformat}") ||
	       (tsym_span_starts_with(line, "{code:") && tsym_span_ends_with(line, "}")) ||
	       tsym_span_is(line, "<pre>") || tsym_span_is(line, "</pre>");
}

// Removes a code that sets colours or erases the rest of the line.
static bool take_colour_code(struct tsym_span *text)
{
	struct tsym_span rest = *text;
	if (!tsym_span_take_prefix(&rest, "\x1b["))
		return tsym_span_take_prefix(text, "\x1b(B"); // ends `tput sgr0`
	while (rest.size &&
	       (tsym_is_digit(rest.data[0]) || rest.data[0] == ';' || rest.data[0] == ':'))
		rest = tsym_span_skip(rest, 1);
	if (!tsym_span_take_prefix(&rest, "m") && !tsym_span_take_prefix(&rest, "K"))
		return false;
	*text = rest;
	return true;
}

static bool may_have_decoration(struct tsym_span text)
{
	if (text.size == 0)
		return false;
	return memchr(text.data, '\x1b', text.size) ||
	       (memchr(text.data, NO_BREAK_SPACE[0], text.size) &&
		tsym_span_find(text, NO_BREAK_SPACE));
}

static struct tsym_error *remove_decoration(struct tsym_pasted *pasted, struct tsym_span *text)
{
	if (!may_have_decoration(*text))
		return NULL;
	pasted->plain.size = 0;
	for (struct tsym_span rest = *text; rest.size;) {
		size_t size = 0;
		while (size < rest.size && rest.data[size] != '\x1b' &&
		       rest.data[size] != NO_BREAK_SPACE[0])
			size++;
		if (size == 0 && tsym_span_take_prefix(&rest, NO_BREAK_SPACE)) {
			tsym_put_char(&pasted->plain, ' ');
		} else if (size || !take_colour_code(&rest)) {
			tsym_put_span(&pasted->plain, tsym_span_head(rest, TSYM_MAX(size, 1)));
			rest = tsym_span_skip(rest, TSYM_MAX(size, 1));
		}
	}
	pasted->has_decoration = true;
	*text = tsym_buffer_span(&pasted->plain);
	return tsym_buffer_check(&pasted->plain);
}

static struct tsym_span take_line(struct tsym_span *text)
{
	struct tsym_span line = tsym_span_take_until(text, '\n');
	while (tsym_span_take_suffix(&line, "\r"))
		continue;
	return line;
}

// Leaves a line that lacks the prefix as it is.
static struct tsym_error *take_prefix(struct tsym_pasted *pasted, size_t pattern,
				      struct tsym_span *line)
{
	if (line->size == 0)
		return NULL;
	int result =
		pcre2_match(pasted->patterns[pattern], (PCRE2_SPTR)line->data,
			    TSYM_MIN(line->size, LONGEST_PREFIX), 0,
			    line->size > LONGEST_PREFIX ? PCRE2_NOTEOL : 0, pasted->match, NULL);
	TSYM_TRY_ALLOC(result != PCRE2_ERROR_NOMEMORY);
	if (result >= 0)
		*line = tsym_span_skip(*line, pcre2_get_ovector_pointer(pasted->match)[1]);
	return NULL;
}

static struct tsym_error *take_prefixes(struct tsym_pasted *pasted, struct tsym_span *line)
{
	for (size_t i = 0; i < pasted->prefix_count; i++)
		TSYM_TRY(take_prefix(pasted, pasted->prefixes[i], line));
	return NULL;
}

// Lines from all over the head, less the prefixes that were found so far.
struct voters {
	struct tsym_span lines[MOST_VOTERS + 1];
	size_t count;
};

static void choose_voters(struct voters *voters, struct tsym_span head)
{
	size_t step = head.size / MOST_VOTERS;
	while (head.size && voters->count < TSYM_COUNT_OF(voters->lines)) {
		struct tsym_span rest = head, line = take_line(&rest);
		if (tsym_span_trim(line).size && !is_fence(line) &&
		    !tsym_is_sentence(tsym_span_head(line, LONGEST_PREFIX))) {
			voters->lines[voters->count++] = tsym_span_head(line, LONGEST_PREFIX);
			rest = tsym_span_skip(head, TSYM_MAX(line.size, step));
			tsym_span_take_until(&rest, '\n');
		}
		head = rest;
	}
}

// Sentences have no say: a ticket has its own around the quoted lines, and in clean text only the
// messages of some other program have a time. Nor has a lone number, which may be the value of a
// frame that looks like a prefix.
static struct tsym_error *vote(struct tsym_pasted *pasted, const struct voters *voters,
			       size_t pattern, bool *ret)
{
	struct tsym_span rests[TSYM_COUNT_OF(voters->lines)];
	bool is_seen = false;
	for (size_t i = 0; i < voters->count; i++) {
		rests[i] = voters->lines[i];
		TSYM_TRY(take_prefix(pasted, pattern, &rests[i]));
		is_seen |= rests[i].size < voters->lines[i].size;
	}
	size_t with = 0, without = 0, seen_with = 0;
	for (size_t i = 0; is_seen && i < voters->count; i++) {
		uint64_t number;
		struct tsym_span rest = tsym_span_trim(rests[i]);
		seen_with += rests[i].size < voters->lines[i].size;
		if (rest.size == 0 || tsym_parse_decimal(rest, &number) || tsym_is_sentence(rest))
			continue;
		with += rests[i].size < voters->lines[i].size;
		without += rests[i].size == voters->lines[i].size;
	}
	if (with + without == 0 && seen_with == voters->count && pattern < FIRST_LIKE_A_NAME)
		with = seen_with;
	bool may_be_name = pattern >= FIRST_LIKE_A_NAME && pasted->prefix_count == 0;
	*ret = may_be_name ? with > 1 && with > 2 * without : with > 0 && with >= without;
	return NULL;
}

static struct tsym_error *compile_patterns(struct tsym_pasted *pasted)
{
	for (size_t i = 0; i < PATTERN_COUNT; i++) {
		int failure;
		PCRE2_SIZE position;
		pasted->patterns[i] =
			pcre2_compile((PCRE2_SPTR)prefix_patterns[i], PCRE2_ZERO_TERMINATED,
				      PCRE2_ANCHORED, &failure, &position, NULL);
		TSYM_TRY_ALLOC(pasted->patterns[i]);
	}
	TSYM_TRY_ALLOC(pasted->match = pcre2_match_data_create(1, NULL));
	return NULL;
}

static struct tsym_error *find_prefixes(struct tsym_pasted *pasted, struct tsym_span head)
{
	struct voters voters = { 0 };
	choose_voters(&voters, head);
	TSYM_TRY(compile_patterns(pasted));
	for (size_t pattern = 0; pattern < PATTERN_COUNT && pasted->prefix_count < MOST_PREFIXES;) {
		bool is_prefix;
		TSYM_TRY(vote(pasted, &voters, pattern, &is_prefix));
		if (!is_prefix) {
			pattern++;
			continue;
		}
		for (size_t i = 0; i < voters.count; i++)
			TSYM_TRY(take_prefix(pasted, pattern, &voters.lines[i]));
		pasted->prefixes[pasted->prefix_count++] = pattern;
		pattern = 0;
	}
	return NULL;
}

static struct tsym_error *examine_lines(struct tsym_pasted *pasted, struct tsym_span head,
					tsym_indent_finder *find_indent)
{
	// A fence comes before the first line of the tool.
	for (bool is_found = false; head.size && !is_found;) {
		struct tsym_span line = take_line(&head);
		TSYM_TRY(take_prefixes(pasted, &line));
		pasted->has_decoration |= is_fence(line);
		is_found = find_indent && find_indent(line, &pasted->indent);
	}
	return NULL;
}

struct tsym_error *tsym_pasted_create(struct tsym_span head, tsym_indent_finder *find_indent,
				      struct tsym_pasted **ret)
{
	TSYM_AUTO(tsym_pasted) pasted = calloc(1, sizeof(*pasted));
	TSYM_TRY_ALLOC(pasted);
	head = tsym_span_head(head, TSYM_PASTED_HEAD);
	TSYM_TRY(remove_decoration(pasted, &head));
	TSYM_TRY(find_prefixes(pasted, head));
	TSYM_TRY(examine_lines(pasted, head, find_indent));
	bool is_clean = !pasted->has_decoration && !pasted->prefix_count && !pasted->indent;
	*ret = is_clean ? NULL : TSYM_MOVE(pasted);
	return NULL;
}

void tsym_pasted_destroy(struct tsym_pasted *pasted)
{
	if (!pasted)
		return;
	for (size_t i = 0; i < PATTERN_COUNT; i++)
		pcre2_code_free(pasted->patterns[i]);
	pcre2_match_data_free(pasted->match);
	tsym_buffer_deinit(&pasted->plain);
	tsym_buffer_deinit(&pasted->restored);
	free(pasted);
}

static void put_line(struct tsym_pasted *pasted, struct tsym_span line)
{
	// What is indented less is not the tool's, and goes to the left edge as messages do.
	struct tsym_span edge = tsym_span_head(line, pasted->indent);
	line = tsym_span_skip(line, edge.size - tsym_span_trim_start(edge).size);
	if (pasted->prefix_count && tsym_span_take_prefix(&line, "#011")) // a tab, in syslog
		tsym_put_char(&pasted->restored, '\t');
	if (!is_fence(line))
		tsym_put_span(&pasted->restored, line);
}

struct tsym_error *tsym_pasted_restore(struct tsym_pasted *pasted, struct tsym_span lines,
				       struct tsym_span *ret)
{
	pasted->restored.size = 0;
	TSYM_TRY(remove_decoration(pasted, &lines));
	bool last_is_whole = tsym_span_ends_with(lines, "\n");
	while (lines.size) {
		struct tsym_span line = take_line(&lines);
		TSYM_TRY(take_prefixes(pasted, &line));
		put_line(pasted, line);
		if (lines.size || last_is_whole)
			tsym_put_char(&pasted->restored, '\n');
	}
	TSYM_TRY_ALLOC(tsym_buffer_text(&pasted->restored));
	*ret = tsym_buffer_span(&pasted->restored);
	return NULL;
}
