#include "symbols/kernel/kallsyms.h"

#include "base/cursor.h"
#include "base/ranges.h"

// The list has no sizes, so a symbol reaches to the next. If that is implausibly far, belongs to
// another module or does not exist, the symbol gets one page.
#define LARGEST_FUNCTION 0x40000
#define LARGEST_VARIABLE 0x4000000
#define UNBOUNDED_SIZE 0x1000

#define ADDRESS_DIGITS 16
#define EACH_BYTE(value) (UINT64_C(0x0101010101010101) * (value))

// Sets the top bit of each ASCII byte that lies in the range.
static uint64_t bytes_between(uint64_t bytes, char low, char high)
{
	return (bytes + EACH_BYTE(0x80 - low)) & ~(bytes + EACH_BYTE(0x7f - high));
}

// Reads eight lower-case hex digits at once, and shifts them into `*value`.
static bool append_eight_digits(const char *digits, uint64_t *value)
{
	uint64_t bytes = tsym_load_u64(digits, true);
	uint64_t valid = (bytes_between(bytes, '0', '9') | bytes_between(bytes, 'a', 'f')) & ~bytes;
	uint64_t packed = (bytes & EACH_BYTE(0x0f)) + (bytes >> 6 & EACH_BYTE(1)) * 9;
	packed = (packed | packed >> 4) & UINT64_C(0x00ff00ff00ff00ff);
	packed = (packed | packed >> 8) & UINT64_C(0x0000ffff0000ffff);
	*value = *value << 32 | (uint32_t)(packed | packed >> 16);
	return (valid & EACH_BYTE(0x80)) == EACH_BYTE(0x80);
}

static bool take_address(struct tsym_span *line, uint64_t *ret)
{
	if (line->size > ADDRESS_DIGITS && line->data[ADDRESS_DIGITS] == ' ' &&
	    append_eight_digits(line->data, ret) && append_eight_digits(line->data + 8, ret)) {
		*line = tsym_span_skip(*line, ADDRESS_DIGITS);
		return true;
	}
	*ret = 0;
	return tsym_take_hex(line, ret) || tsym_span_take_prefix(line, "(null)");
}

static struct tsym_error *index_line(void *context, struct tsym_span line, bool *understood)
{
	struct tsym_kallsyms *kallsyms = context;
	struct tsym_span rest = line;
	uint64_t start = 0;
	if (!take_address(&rest, &start) || rest.size == 0 || !tsym_is_blank(rest.data[0]))
		return NULL;
	rest = tsym_span_trim_start(rest);
	if (rest.size < 3 || rest.size > UINT16_MAX || !tsym_is_blank(rest.data[1]))
		return NULL;

	*understood = true;
	kallsyms->hidden += start == 0;
	bool is_label = rest.data[2] == '$' || tsym_span_starts_with(tsym_span_skip(rest, 2), ".L");
	bool is_absolute = (rest.data[0] | 0x20) == 'a';
	if (start == 0 || is_label || is_absolute)
		return NULL;
	struct tsym_kallsyms_line entry = { start, (uint32_t)(rest.data - kallsyms->list.text.data),
					    (uint16_t)rest.size, tsym_span_ends_with(rest, "]") };
	if (entry.has_owner && !kallsyms->first_owned_line)
		kallsyms->first_owned_line = line.data;
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&kallsyms->lines, entry));
	return NULL;
}

static int compare_lines(const void *left, const void *right)
{
	const struct tsym_kallsyms_line *a = left, *b = right;
	int order = TSYM_COMPARE(a->start, b->start);
	return order ? order : TSYM_COMPARE(a->offset, b->offset);
}

// The kernel's own symbols come sorted, and are most of the list.
static void sort_lines(struct tsym_kallsyms_line *lines, size_t count)
{
	size_t sorted = 0;
	while (sorted + 1 < count && lines[sorted].start <= lines[sorted + 1].start)
		sorted++;
	uint64_t lowest_of_rest = UINT64_MAX;
	for (size_t i = sorted; i < count; i++)
		lowest_of_rest = TSYM_MIN(lowest_of_rest, lines[i].start);
	while (sorted > 0 && lines[sorted - 1].start > lowest_of_rest)
		sorted--;
	if (count - sorted > 1)
		qsort(lines + sorted, count - sorted, sizeof(*lines), compare_lines);
}

struct tsym_error *tsym_kallsyms_load(const char *path, struct tsym_kallsyms **ret)
{
	TSYM_AUTO(tsym_kallsyms) kallsyms = calloc(1, sizeof(*kallsyms));
	TSYM_TRY_ALLOC(kallsyms && (kallsyms->path = strdup(path)));
	TSYM_TRY(tsym_text_list_open(&kallsyms->list, path, false));
	TSYM_TRY(tsym_text_list_parse(&kallsyms->list, index_line, kallsyms));
	sort_lines(kallsyms->lines.items, kallsyms->lines.count);
	*ret = TSYM_MOVE(kallsyms);
	return NULL;
}

void tsym_kallsyms_empty(struct tsym_kallsyms *kallsyms)
{
	TSYM_VECTOR_DEINIT(&kallsyms->lines);
	tsym_text_list_deinit(&kallsyms->list);
	*kallsyms = (struct tsym_kallsyms){ kallsyms->path };
}

void tsym_kallsyms_destroy(struct tsym_kallsyms *kallsyms)
{
	if (!kallsyms)
		return;
	tsym_kallsyms_empty(kallsyms);
	free(kallsyms->path);
	free(kallsyms);
}

static struct tsym_kernel_symbol symbol_of(const struct tsym_kallsyms *kallsyms,
					   const struct tsym_kallsyms_line *line)
{
	struct tsym_span text = { kallsyms->list.text.data + line->offset, line->size };
	char type = (char)(tsym_span_take_word(&text).data[0] | 0x20);
	struct tsym_kernel_symbol symbol = { line->start, .name = tsym_span_take_word(&text),
					     .is_code = type == 't' || type == 'w' };
	text = tsym_span_trim_start(text);
	if (line->has_owner && tsym_span_take_prefix(&text, "["))
		symbol.owner = tsym_span_take_until(&text, ']');
	return symbol;
}

// The linker's marks, after which there is only padding.
static bool marks_an_end(const struct tsym_kernel_symbol *symbol)
{
	struct tsym_span name = symbol->name;
	return tsym_span_starts_with(name, "_") &&
	       (tsym_span_is(name, "_etext") || tsym_span_is(name, "_einittext") ||
		tsym_span_is(name, "_edata") || tsym_span_is(name, "_end") ||
		tsym_span_ends_with(name, "_text_end") ||
		(!symbol->is_code && tsym_span_starts_with(name, "__stop_")));
}

static uint64_t size_of(const struct tsym_kallsyms *kallsyms,
			const struct tsym_kernel_symbol *symbol, size_t next_index)
{
	if (next_index == kallsyms->lines.count)
		return UNBOUNDED_SIZE;
	struct tsym_kernel_symbol next = symbol_of(kallsyms, &kallsyms->lines.items[next_index]);
	uint64_t size = next.start - symbol->start;
	bool is_plausible = size <= (symbol->is_code ? LARGEST_FUNCTION : LARGEST_VARIABLE);
	return is_plausible && tsym_span_equal(symbol->owner, next.owner) ? size : UNBOUNDED_SIZE;
}

bool tsym_kallsyms_find(const struct tsym_kallsyms *kallsyms, uint64_t address,
			struct tsym_kernel_symbol *ret)
{
	const struct tsym_kallsyms_line *last = TSYM_LAST_STARTING_BY(&kallsyms->lines, address);
	size_t next = last ? (size_t)(last - kallsyms->lines.items) + 1 : 0;
	// Of several names for one address perf shows the last listed, and so do we.
	for (size_t i = next; i > 0 && kallsyms->lines.items[i - 1].start == last->start; i--) {
		*ret = symbol_of(kallsyms, &kallsyms->lines.items[i - 1]);
		if (marks_an_end(ret))
			continue;
		ret->size = size_of(kallsyms, ret, next);
		return address - ret->start < ret->size;
	}
	return false;
}

uint64_t tsym_kallsyms_address_of(const struct tsym_kallsyms *kallsyms, const char *name)
{
	TSYM_FOR_EACH (line, &kallsyms->lines) {
		if (!line->has_owner && tsym_span_is(symbol_of(kallsyms, line).name, name))
			return line->start;
	}
	return 0;
}

uint64_t tsym_kallsyms_module_start(const struct tsym_kallsyms *kallsyms, const char *module)
{
	TSYM_FOR_EACH (line, &kallsyms->lines) {
		if (!line->has_owner)
			continue;
		struct tsym_kernel_symbol symbol = symbol_of(kallsyms, line);
		if (symbol.is_code && tsym_span_is(symbol.owner, module))
			return line->start;
	}
	return 0;
}

struct tsym_span tsym_kallsyms_core_text(const struct tsym_kallsyms *kallsyms)
{
	struct tsym_span text = kallsyms->list.text;
	const char *end = kallsyms->first_owned_line;
	return end ? tsym_span_between(text.data, end) : text;
}
