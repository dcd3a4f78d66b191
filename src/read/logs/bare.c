// Runtime addresses at the end of a line, and the listings of /proc/PID/maps around them. Nothing
// says whether they are return addresses.
//     #3 0x55943ab8b291
//     backtrace: 0x55943ab8b1fe 0x55943ab8b291
//     @ 0x55943ab8b291 (unknown)
#include "codec/maps_line.h"
#include "read/logs/fields.h"
#include "read/logs/layout.h"

#define MOST_MAPPINGS 65536
#define MOST_ON_A_LINE 256
#define MOST_PREFIX_WORDS 12
#define SHORTEST_UNPREFIXED 12 // digits, unless the number is alone
#define LOWEST_CODE 0x400

struct code {
	struct tsym_maps_line mapping;
	const char *path;
};

struct listing {
	TSYM_VECTOR(struct code) code; // ascending
	uint64_t end;		       // of its last mapping
	uint64_t first_line, last_line, previous_last_line;
};

static void deinit(void *state)
{
	TSYM_VECTOR_DEINIT(&((struct listing *)state)->code);
}

static bool holds(const struct code *code, uint64_t address)
{
	return address >= code->mapping.start && address < code->mapping.end;
}

static void place(struct tsym_log_frame *frame, const struct code *code)
{
	const struct tsym_maps_line *mapping = &code->mapping;
	frame->path = code->path;
	frame->address_kind = TSYM_ADDRESS_FILE_OFFSET;
	frame->address.value = frame->address.runtime - mapping->start + mapping->offset;
	frame->inode = (struct tsym_inode){ mapping->device, mapping->inode };
	frame->is_deleted = mapping->path.size > strlen(code->path);
}

// Of two listings that both have an address, the nearer counts.
static void place_earlier_frames(struct tsym_log *log, const struct listing *listing,
				 const struct code *code)
{
	TSYM_FOR_EACH (frame, &log->frames) {
		if (!frame->is_tentative || frame->line_number < listing->previous_last_line ||
		    !holds(code, frame->address.runtime))
			continue;
		if (!frame->path || listing->first_line - frame->line_number <
					    frame->line_number - listing->previous_last_line)
			place(frame, code);
	}
}

static struct tsym_error *add_mapping(struct tsym_log *log, struct listing *listing,
				      struct tsym_maps_line mapping)
{
	if (mapping.start < listing->end || !listing->last_line) {
		listing->code.count = 0;
		listing->previous_last_line = listing->last_line;
		listing->first_line = log->line_number;
	}
	listing->end = mapping.end;
	listing->last_line = log->line_number;
	if (log->frames.count)
		tsym_log_keep_open(log);
	if (!mapping.executable || !tsym_span_starts_with(mapping.path, "/") ||
	    listing->code.count == MOST_MAPPINGS)
		return NULL;
	struct code code = { mapping };
	tsym_span_take_suffix(&mapping.path, " (deleted)");
	TSYM_TRY(tsym_log_keep(log, mapping.path, &code.path));
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&listing->code, code));
	place_earlier_frames(log, listing, &code);
	return NULL;
}

static bool find_mapping(struct tsym_span line, struct tsym_maps_line *ret)
{
	for (int i = 0; line.size && i < MOST_PREFIX_WORDS; i++, tsym_span_take_word(&line)) {
		if (tsym_maps_line_parse(line, ret))
			return true;
	}
	return false;
}

static const struct code *find_code(const struct listing *listing, uint64_t address)
{
	size_t low = 0, high = listing->code.count;
	while (low < high) {
		size_t middle = (low + high) / 2;
		if (holds(&listing->code.items[middle], address))
			return &listing->code.items[middle];
		if (address < listing->code.items[middle].mapping.start)
			high = middle;
		else
			low = middle + 1;
	}
	return NULL;
}

static bool parse_address(const struct tsym_log *log, struct tsym_span word, bool is_alone,
			  uint64_t *ret)
{
	tsym_span_take_suffix(&word, ",");
	tsym_span_take_suffix(&word, "]");
	tsym_span_take_prefix(&word, "[");
	bool may_lack_prefix =
		log->scan->has_address_space && (is_alone || word.size >= SHORTEST_UNPREFIXED);
	return (may_lack_prefix || tsym_span_starts_with(word, "0x")) &&
	       tsym_parse_hex(word, ret) && *ret >= LOWEST_CODE;
}

static struct tsym_error *parse(struct tsym_log *log, void *state, struct tsym_span line)
{
	struct tsym_maps_line mapping;
	if (tsym_span_find(line, "xp ") && find_mapping(line, &mapping))
		return add_mapping(log, state, mapping);

	struct tsym_span rest = line, words[MOST_ON_A_LINE];
	uint64_t addresses[MOST_ON_A_LINE], number;
	size_t count = 0;
	if (tsym_span_take_suffix(&rest, " (unknown)") || tsym_span_take_suffix(&rest, " in ?? ()"))
		rest = tsym_span_trim_end(rest);
	for (; count < MOST_ON_A_LINE && rest.size; count++) {
		words[count] = tsym_take_last_word(&rest);
		if (!parse_address(log, words[count], !rest.size && !count, &addresses[count]))
			break;
	}
	bool starts_stack = count > 1 || !tsym_log_follows_frame(log) ||
			    (tsym_find_frame_number(line, &number, &rest) && number == 0);
	for (size_t i = count; i-- > 0; starts_stack = false) {
		struct tsym_log_frame frame = {
			.address = { .value = addresses[i],
				     .runtime = addresses[i],
				     .kind = TSYM_LOGGED_EITHER,
				     .may_follow_no_call = starts_stack },
			.address_kind = TSYM_ADDRESS_RUNTIME,
			.has_address = true,
			.is_tentative = true,
			.starts_stack = starts_stack,
		};
		const struct code *code = find_code(state, addresses[i]);
		if (code)
			place(&frame, code);
		tsym_span_take_suffix(&words[i], ",");
		TSYM_TRY(
			tsym_log_add_frame(log, frame, tsym_span_end(count > 1 ? words[i] : line)));
	}
	return NULL;
}

const struct tsym_log_layout tsym_layout_bare = {
	.name = "bare",
	.marks = { "0x", "xp " },
	.state_size = sizeof(struct listing),
	.deinit = deinit,
	.parse = parse,
};
