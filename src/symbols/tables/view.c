// A lookup is three searches in sorted ranges, and a walk up the inline parents. Indexes are
// checked as they are used, since the arrays may come from a file.
#include "symbols/tables/view.h"

#define LOOK_AHEAD 16
#define MOST_FRAMES ((size_t)1 << 31)

static const struct tsym_source_place nowhere = { .file = TSYM_NO_ID };

static const struct tsym_symbol no_symbol = { .source = TSYM_NO_ID };

const char *tsym_string_view_get(const struct tsym_string_view *view, uint32_t id)
{
	if (id >= view->count)
		return NULL;
	if (!view->file)
		return view->texts[id].data;
	uint32_t start = view->offsets[id];
	if (view->checked_text)
		return start < view->text.size ? view->checked_text + start : NULL;

	struct tsym_extent extent = { view->text.offset + start, view->offsets[id + 1] - start };
	const char *text = tsym_checked_file_read(view->file, extent);
	return text && extent.size && text[extent.size - 1] == '\0' ? text : NULL;
}

static bool check_all(struct tsym_string_view *view)
{
	const char *text = tsym_checked_file_read(view->file, view->text);
	if (text && (view->text.size == 0 || text[view->text.size - 1] == '\0'))
		view->checked_text = text;
	return view->checked_text != NULL;
}

bool tsym_view_check_strings(struct tsym_tables_view *view)
{
	return check_all(&view->strings) && check_all(&view->functions.names);
}

struct tsym_symbol_view tsym_symbol_view_of(const struct tsym_symbol_table *table)
{
	return (struct tsym_symbol_view){ tsym_range_store_map(&table->ranges),
					  table->symbols.items,
					  { table->names.count, table->names.items } };
}

static int compare_indexes(const void *left, const void *right)
{
	return TSYM_COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

struct tsym_error *tsym_view_missing_units(const struct tsym_tables_view *view,
					   const struct tsym_name_request *request, unsigned detail,
					   struct tsym_unit_list *list)
{
	TSYM_SCOPED(tsym_map) listed = { 0 };
	size_t hint = 0;
	uint32_t previous = TSYM_NO_ID;
	for (size_t i = 0; i < request->count; i++) {
		uint32_t unit = tsym_range_map_find(view->unit_index, request->addresses[i], &hint);
		if (unit != previous && unit < view->unit_count &&
		    !tsym_unit_table_has(&view->units[unit], detail) &&
		    tsym_map_get(&listed, unit) == TSYM_NO_ID)
			TSYM_TRY_ALLOC(tsym_map_put(&listed, unit, 0) &&
				       TSYM_VECTOR_PUSH(list, unit));
		previous = unit;
	}
	TSYM_VECTOR_SORT(list, compare_indexes);
	return NULL;
}

struct lookup {
	const struct tsym_tables_view *view;
	const struct tsym_name_request *request;
	struct tsym_named_frames frames;
	size_t function_hint, unit_hint, scope_hint, row_hint;
};

static inline struct tsym_named_frame frame_at(const struct lookup *lookup, const char *function,
					       struct tsym_source_place place)
{
	struct tsym_named_frame frame = { function };
	if (lookup->request->lines) {
		frame.file = tsym_string_view_get(&lookup->view->strings, place.file);
		frame.line = frame.file ? place.line : 0;
		frame.column = frame.file && lookup->request->columns ? place.column : 0;
		frame.discriminator = frame.file ? place.discriminator : 0;
	}
	return frame;
}

// Whether the scope's own name is mangled in a way that no demangler reads. A plain one is the end
// of the qualified one.
static bool is_unreadable(const struct lookup *lookup, const struct tsym_scope *scope)
{
	const char *name = tsym_string_view_get(&lookup->view->strings, scope->name);
	const char *qualified = tsym_string_view_get(&lookup->view->strings, scope->qualified_name);
	return name && qualified && !tsym_span_ends_with(tsym_span_of(qualified), name);
}

static const char *name_of(const struct lookup *lookup, const struct tsym_scope *scope)
{
	bool qualify = !lookup->request->plain_names && scope->qualified_name != TSYM_NO_ID &&
		       !(lookup->request->keeps_mangled && is_unreadable(lookup, scope));
	return tsym_string_view_get(&lookup->view->strings,
				    qualify ? scope->qualified_name : scope->name);
}

// Where an address is in the tables of its unit.
struct spot {
	const struct tsym_unit_table *unit; // may be NULL
	const struct tsym_source_place *row;
	uint32_t scope;
};

// Only searches, and starts fetching what it finds: in large tables each is a cache miss.
static struct spot locate(struct lookup *lookup, uint64_t address)
{
	const struct tsym_tables_view *view = lookup->view;
	uint32_t index = tsym_range_map_find(view->unit_index, address, &lookup->unit_hint);
	if (index >= view->unit_count)
		return (struct spot){ NULL, &nowhere };

	const struct tsym_unit_table *unit = &view->units[index];
	struct spot spot = { unit, &nowhere };
	if (lookup->request->lines) {
		lookup->row_hint = tsym_count_starts(unit->row_starts, unit->row_count, address,
						     lookup->row_hint);
		spot.row = lookup->row_hint ? &unit->rows[lookup->row_hint - 1] : &nowhere;
		__builtin_prefetch(spot.row);
	}
	spot.scope = tsym_range_map_find(unit->innermost_scopes, address, &lookup->scope_hint);
	if (spot.scope < unit->scope_count)
		__builtin_prefetch(&unit->scopes[spot.scope].parent);
	return spot;
}

// What DWARF says of an address, once its inlined calls are dealt with.
struct outermost {
	const struct tsym_scope *function; // may be NULL
	struct tsym_source_place place;
};

static bool add_inlined_frames(struct lookup *lookup, const struct tsym_unit_table *unit,
			       uint32_t index, struct outermost *outer)
{
	for (size_t limit = unit->scope_count; index < limit;) {
		const struct tsym_scope *scope = &unit->scopes[index];
		if (scope->parent == TSYM_NO_ID) {
			outer->function = scope;
			break;
		}
		// A call whose name is lost counts as part of its caller.
		const char *name = lookup->request->inlines ? name_of(lookup, scope) : NULL;
		if (name &&
		    !TSYM_VECTOR_PUSH(&lookup->frames, frame_at(lookup, name, outer->place)))
			return false;
		outer->place = scope->call;
		limit = index;
		index = scope->parent;
	}
	return true;
}

static const char *find_symbol(const struct tsym_symbol_view *table, uint64_t address, size_t *hint,
			       struct tsym_symbol *ret)
{
	uint32_t index = tsym_range_map_find(table->ranges, address, hint);
	const char *name = tsym_string_view_get(&table->names, index);
	if (name)
		*ret = table->symbols[index];
	return name;
}

// The symbol is what the program was linked with, and what other tools show: "malloc", where DWARF
// says "__libc_malloc". DWARF is better than a symbol of no size, whose end is a guess.
static const char *find_outer_name(struct lookup *lookup, const struct tsym_scope *function,
				   uint64_t address, struct tsym_symbol *symbol)
{
	const struct tsym_tables_view *view = lookup->view;
	const char *name = find_symbol(&view->functions, address, &lookup->function_hint, symbol);
	if (symbol->is_variable && !lookup->request->data) {
		name = NULL;
		*symbol = no_symbol;
	}
	if (function && function->name != TSYM_NO_ID) {
		bool is_whole = function->qualified_name == TSYM_NO_ID;
		if (!name || (is_whole && (!symbol->has_size || lookup->request->dwarf_names))) {
			name = name_of(lookup, function);
			symbol->start = symbol->has_size ? symbol->start : function->start;
		} else if (!is_whole && name[1] != 'Z' && is_unreadable(lookup, function)) {
			name = name_of(lookup, function);
		}
	}
	return name;
}

static bool name_address(struct lookup *lookup, struct spot spot, struct tsym_answer *answer)
{
	const struct tsym_tables_view *view = lookup->view;
	const struct tsym_name_request *request = lookup->request;
	struct outermost outer = { NULL, *spot.row };
	if (spot.unit && !add_inlined_frames(lookup, spot.unit, spot.scope, &outer))
		return false;

	struct tsym_symbol symbol = no_symbol;
	const char *name = find_outer_name(lookup, outer.function, answer->address, &symbol);
	struct tsym_named_frame frame = frame_at(lookup, name, outer.place);
	if (!frame.file && request->lines && request->plain_names)
		frame.file = tsym_string_view_get(&view->functions.names, symbol.source);
	if (name) {
		answer->miss = TSYM_MISS_NONE;
		answer->has_start = true;
		answer->start = symbol.start;
		answer->size = symbol.size;
		answer->is_merged = request->tells_merged && symbol.sharing;
	} else {
		lookup->frames.count = answer->first_frame;
	}
	return (!name && !frame.file) || TSYM_VECTOR_PUSH(&lookup->frames, frame);
}

// A part of a batch. It writes its own answers in place, and keeps its frames apart.
struct slice {
	struct lookup lookup;
	enum tsym_miss miss;
	struct tsym_answer *answers; // of the whole batch
	size_t first, end;
};

static struct tsym_error *name_slice(void *slices, size_t index)
{
	struct slice *shared = (struct slice *)slices + index;
	struct slice slice = *shared; // a copy shares no cache line with another thread's
	struct lookup *lookup = &slice.lookup;
	bool named = TSYM_VECTOR_RESERVE(&lookup->frames, slice.end - slice.first);
	const uint64_t *addresses = lookup->request->addresses;
	struct spot ahead[LOOK_AHEAD];
	for (size_t i = slice.first, located = i; named && i < slice.end; i++) {
		for (; located < TSYM_MIN(i + LOOK_AHEAD, slice.end); located++)
			ahead[located % LOOK_AHEAD] = locate(lookup, addresses[located]);
		struct tsym_answer *answer = &slice.answers[i];
		*answer = (struct tsym_answer){ .first_frame = (uint32_t)lookup->frames.count,
						.miss = slice.miss,
						.address = addresses[i] };
		named = name_address(lookup, ahead[i % LOOK_AHEAD], answer) &&
			lookup->frames.count < MOST_FRAMES;
		answer->frame_count = (uint32_t)lookup->frames.count - answer->first_frame;
	}
	*shared = slice;
	return named ? NULL : tsym_error_no_memory();
}

static bool append_frames(struct tsym_named_frames *all, const struct slice *slice)
{
	const struct tsym_named_frames *own = &slice->lookup.frames;
	if (own->count > MOST_FRAMES - all->count || !TSYM_VECTOR_RESERVE(all, own->count))
		return false;
	memcpy(all->items + all->count, own->items, own->count * sizeof(*own->items));
	for (size_t i = slice->first; i < slice->end; i++)
		slice->answers[i].first_frame += (uint32_t)all->count;
	all->count += own->count;
	return true;
}

struct tsym_error *tsym_view_name(const struct tsym_tables_view *view,
				  const struct tsym_name_request *request, enum tsym_miss miss,
				  struct tsym_pool *pool, struct tsym_names *names)
{
	names->answers.count = names->frames.count = 0;
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESERVE(&names->answers, request->count));
	size_t count = TSYM_MIN(1 + request->count / TSYM_LARGE_BATCH, pool ? pool->jobs : 1);
	struct slice slices[TSYM_MOST_JOBS];
	for (size_t i = 0; i < count; i++)
		slices[i] = (struct slice){ { view, request },
					    miss,
					    names->answers.items,
					    request->count * i / count,
					    request->count * (i + 1) / count };
	slices[0].lookup.frames = names->frames;

	struct tsym_error *err = tsym_pool_for(pool, count, name_slice, slices);
	names->frames = slices[0].lookup.frames;
	for (size_t i = 1; i < count; i++) {
		if (!err && !append_frames(&names->frames, &slices[i]))
			err = tsym_error_no_memory();
		TSYM_VECTOR_DEINIT(&slices[i].lookup.frames);
	}
	names->answers.count = err ? 0 : request->count;
	return err;
}
