#include "symbols/binary/index.h"

#include "base/ranges.h"
#include "dwarf/cfi_file.h"
#include "objfile/symbols.h"
#include "symbols/binary/go_table.h"
#include "symbols/search/objfiles.h"
#include "symbols/source.h"
#include "symbols/tables/check_files.h"

struct tsym_index {
	struct tsym_finder *finder;
	const struct tsym_objfile *binary, *debug;
	struct tsym_reporter reporter;

	pthread_mutex_t lock; // guards the rest
	size_t claims;
	bool has_held_back; // a warning, while it had no claim
	struct tsym_module_spec spec;
	struct tsym_name_sources sources;
	struct tsym_tables *tables;
	struct tsym_stubs stubs;
	bool sought_stubs;
	struct tsym_go_table go;
	struct tsym_cfi unwind_table;
	bool sought_unwind_table;
};

static void hold_message(void *context, enum tsym_severity severity, const char *text)
{
	struct tsym_index *index = context;
	if (index->spec.is_speculative)
		index->has_held_back = true;
	else
		tsym_warn(&index->finder->warnings,
			  severity == TSYM_DAMAGE ? TSYM_TOPIC_DAMAGE : TSYM_TOPIC_UNREADABLE, "%s",
			  text);
}

// Takes `err`. A damaged source costs only its own names.
static struct tsym_error *tolerate(struct tsym_index *index, struct tsym_error *err)
{
	if (!err || err->code == TSYM_ERROR_NO_MEMORY)
		return err;
	hold_message(index, TSYM_WARNING, err->message);
	tsym_error_destroy(err);
	return NULL;
}

static struct tsym_error *find_referred_file(void *context, const struct tsym_file_key *key,
					     const struct tsym_objfile *referrer,
					     const struct tsym_objfile **ret)
{
	struct tsym_index *index = context;
	if (index->spec.is_speculative &&
	    key->role == TSYM_FILE_SPLIT) { // only a path leads to those
		index->has_held_back = true;
		*ret = NULL;
		return NULL;
	}
	TSYM_SCOPED(tsym_search) search = { .finder = index->finder, .spec = &index->spec };
	struct tsym_objfile *file;
	TSYM_TRY(tsym_find_referred_file(&search, key, referrer, &file));
	if (!file)
		tsym_search_warn(&search);
	// The real module may have more places to look.
	index->has_held_back |= index->spec.is_speculative && !file;
	*ret = file;
	return NULL;
}

static struct tsym_error *create_tables(struct tsym_index *index, struct tsym_tables **ret)
{
	struct tsym_tables_config config = {
		.binary = index->binary,
		.debug = index->debug,
		.find_file = find_referred_file,
		.context = index,
		.reporter = &index->reporter,
		.pool = index->finder->config.pool,
		.cache_dir = index->finder->config.cache_dir,
	};
	return tsym_tables_create(&config, ret);
}

static struct tsym_error *name_from_tables(void *state, const struct tsym_name_request *request,
					   struct tsym_names *names)
{
	const struct tsym_index *index = state;
	return tsym_tables_name(index->tables, request, names);
}

static struct tsym_error *name_stubs(void *state, const struct tsym_name_request *request,
				     struct tsym_names *names)
{
	struct tsym_index *index = state;
	TSYM_FOR_EACH (section, &index->binary->sections) {
		if (!section->holds_stubs)
			continue;
		size_t i = TSYM_PARTITION_POINT(at, request->count,
						request->addresses[at] < section->address);
		for (; i < request->count && tsym_section_holds(section, request->addresses[i]);
		     i++) {
			if (!index->sought_stubs) {
				index->sought_stubs = true;
				TSYM_TRY(tolerate(index, tsym_objfile_list_stubs(index->binary,
										 index->debug,
										 &index->stubs)));
			}
			const struct tsym_stub *stub =
				TSYM_LAST_STARTING_BY(&index->stubs.list, request->addresses[i]);
			if (stub && request->addresses[i] < stub->end)
				TSYM_TRY(tsym_answer_set(&names->answers.items[i], names,
							 stub->name, stub->start,
							 stub->end - stub->start));
		}
	}
	return NULL;
}

static struct tsym_error *name_go_functions(void *table, const struct tsym_name_request *request,
					    struct tsym_names *names)
{
	return tsym_go_table_name(table, request, names);
}

// Stripping leaves the unwind table or a list, which still tell where each function begins.
static struct tsym_error *find_function(struct tsym_index *index, uint64_t address,
					struct tsym_function_range *ret)
{
	if (!index->sought_unwind_table) {
		index->sought_unwind_table = true;
		TSYM_TRY(tolerate(index,
				  tsym_cfi_open_eh_frame(&index->unwind_table, index->binary)));
	}
	struct tsym_cfi_function function;
	if (!tsym_cfi_find(&index->unwind_table, address, &function))
		return tsym_objfile_function_at(index->binary, address, ret);
	*ret = (struct tsym_function_range){ function.start, function.end };
	return NULL;
}

static struct tsym_error *group_unnamed(void *state, const struct tsym_name_request *request,
					struct tsym_names *names)
{
	struct tsym_index *index = state;
	TSYM_FOR_EACH (answer, &names->answers) {
		if (!answer->miss || answer->has_start)
			continue;
		struct tsym_function_range function = { 0 };
		TSYM_TRY(find_function(index, answer->address, &function));
		answer->has_start = function.end != 0;
		if (answer->has_start) {
			answer->start = function.start;
			answer->size = tsym_function_size(function.end - function.start);
		}
	}
	return NULL;
}

static struct tsym_error *add_sources(struct tsym_index *index)
{
	static const struct tsym_source_methods tables = { name_from_tables },
						stubs = { name_stubs }, go = { name_go_functions },
						unwind_table = { group_unnamed };
	TSYM_TRY(create_tables(index, &index->tables));
	tsym_sources_add(&index->sources, &tables, index);
	if (!index->binary || index->binary->is_relocatable)
		return NULL;
	tsym_sources_add(&index->sources, &stubs, index);
	if (!tsym_objfile_has_dwarf(index->debug ?: index->binary)) {
		TSYM_TRY(tolerate(index, tsym_go_table_open(index->binary, &index->go)));
		tsym_sources_add(&index->sources, &go, &index->go);
	}
	tsym_sources_add(&index->sources, &unwind_table, index);
	return NULL;
}

// What the search for dwz and split files needs.
static struct tsym_module_spec guide_for(const struct tsym_module_spec *spec)
{
	return (struct tsym_module_spec){ .kind = spec->kind,
					  .path = spec->path,
					  .is_speculative = spec->is_speculative,
					  .provenance = spec->provenance,
					  .pid = spec->pid,
					  .live = spec->live };
}

struct tsym_error *tsym_index_create(struct tsym_finder *finder,
				     const struct tsym_module_spec *spec,
				     const struct tsym_objfile *binary,
				     const struct tsym_objfile *debug, struct tsym_index **ret)
{
	TSYM_AUTO(tsym_index) index = malloc(sizeof(*index));
	TSYM_TRY_ALLOC(index);
	*index = (struct tsym_index){ finder,
				      binary,
				      debug,
				      .reporter = { .message = hold_message, .context = index },
				      .lock = PTHREAD_MUTEX_INITIALIZER,
				      .spec = guide_for(spec) };
	TSYM_TRY(add_sources(index));
	if (index->has_held_back)
		return NULL;
	*ret = TSYM_MOVE(index);
	return NULL;
}

void tsym_index_forget_input(struct tsym_index *index, const struct tsym_provenance *provenance)
{
	pthread_mutex_lock(&index->lock);
	if (index->spec.provenance == provenance)
		index->spec.provenance = NULL;
	pthread_mutex_unlock(&index->lock);
}

void tsym_index_destroy(struct tsym_index *index)
{
	if (!index)
		return;
	tsym_cfi_deinit(&index->unwind_table);
	tsym_stubs_deinit(&index->stubs);
	tsym_tables_destroy(index->tables);
	pthread_mutex_destroy(&index->lock);
	free(index);
}

bool tsym_index_is_of(const struct tsym_index *index, const struct tsym_objfile *binary,
		      const struct tsym_objfile *debug)
{
	return index->binary == binary && index->debug == debug;
}

void tsym_index_claim(struct tsym_index *index, const struct tsym_module_spec *spec)
{
	pthread_mutex_lock(&index->lock);
	if (index->claims++ == 0)
		index->spec = guide_for(spec);
	pthread_mutex_unlock(&index->lock);
}

const struct tsym_objfile *tsym_index_described_file(const struct tsym_index *index)
{
	return index->debug ?: index->binary;
}

// `*last` is the string before, which neighbouring addresses mostly share, and its copy.
static bool keep_string(struct tsym_names *names, const char **text, const char *last[2])
{
	if (*text && *text != last[0]) {
		last[0] = last[1] = *text;
		if (!tsym_intern_keep_text(&names->strings, &last[1]))
			return false;
	}
	*text = *text ? last[1] : NULL;
	return true;
}

static struct tsym_error *renew_tables(struct tsym_index *index)
{
	struct tsym_tables *old = index->tables;
	TSYM_TRY(create_tables(index, &index->tables));
	tsym_tables_destroy(old);
	return NULL;
}

// A profile's peak of memory is then that of the modules in hand, not of them all.
static struct tsym_error *free_tables(struct tsym_index *index, struct tsym_names *names)
{
	const char *function[2] = { 0 }, *file[2] = { 0 };
	TSYM_FOR_EACH (frame, &names->frames)
		TSYM_TRY_ALLOC(keep_string(names, &frame->function, function) &&
			       keep_string(names, &frame->file, file));
	TSYM_TRY(tsym_tables_check_files(index->tables));

	TSYM_TRY(renew_tables(index));
	tsym_cfi_deinit(&index->unwind_table);
	index->sought_unwind_table = false;
	if (index->binary)
		tsym_mapped_file_release(&index->binary->file, index->binary->bytes);
	if (index->debug)
		tsym_mapped_file_release(&index->debug->file, index->debug->bytes);
	return NULL;
}

// Those addresses are likely to be asked for again, with their callers.
static bool has_merged(const struct tsym_names *names)
{
	TSYM_FOR_EACH (answer, &names->answers) {
		if (answer->is_merged)
			return true;
	}
	return false;
}

static struct tsym_error *name(struct tsym_index *index, const struct tsym_name_request *request,
			       struct tsym_names *names)
{
	TSYM_TRY(tsym_sources_name(&index->sources, request, TSYM_MISS_NO_SYMBOL, names));
	return request->is_last && index->claims == 1 && !has_merged(names)
		       ? free_tables(index, names)
		       : NULL;
}

struct tsym_error *tsym_index_name(struct tsym_index *index,
				   const struct tsym_name_request *request,
				   struct tsym_names *names)
{
	pthread_mutex_lock(&index->lock);
	struct tsym_error *err = name(index, request, names);
	pthread_mutex_unlock(&index->lock);
	return err;
}

static struct tsym_error *preload(struct tsym_index *index, const struct tsym_name_request *request)
{
	if (index->claims || index->has_held_back)
		return NULL;
	TSYM_TRY(tsym_tables_preload(index->tables, request));
	return index->has_held_back ? renew_tables(index) : NULL;
}

struct tsym_error *tsym_index_preload(struct tsym_index *index,
				      const struct tsym_name_request *request)
{
	pthread_mutex_lock(&index->lock);
	struct tsym_error *err = preload(index, request);
	pthread_mutex_unlock(&index->lock);
	return err;
}

struct tsym_error *tsym_index_name_some(struct tsym_index *index,
					const struct tsym_name_request *request,
					struct tsym_keyed *places, size_t count,
					struct tsym_names *names)
{
	if (count == 0)
		return NULL;
	TSYM_AUTO_FREE uint64_t *addresses = reallocarray(NULL, count, sizeof(*addresses));
	TSYM_TRY_ALLOC(addresses && tsym_sort_keyed(places, count));
	for (size_t i = 0; i < count; i++)
		addresses[i] = places[i].key;

	struct tsym_name_request converted = *request;
	converted.kind = TSYM_ADDRESS_LINKED;
	converted.addresses = addresses;
	converted.count = count;
	TSYM_SCOPED(tsym_names) found = { 0 };
	TSYM_TRY(tsym_index_name(index, &converted, &found));

	for (size_t i = 0; i < count; i++)
		names->answers.items[places[i].value] = found.answers.items[i];
	TSYM_SWAP(names->answers, found.answers);
	TSYM_SWAP(*names, found);
	return NULL;
}

struct tsym_error *tsym_index_find_callees(struct tsym_index *index,
					   const struct tsym_call_request *request,
					   struct tsym_callees *callees)
{
	pthread_mutex_lock(&index->lock);
	struct tsym_error *err = tsym_tables_find_callees(index->tables, request, callees);
	pthread_mutex_unlock(&index->lock);
	return err;
}

static struct tsym_error *with_tables(struct tsym_index *index,
				      struct tsym_error *(*work)(struct tsym_tables *tables))
{
	pthread_mutex_lock(&index->lock);
	struct tsym_error *err = work(index->tables);
	pthread_mutex_unlock(&index->lock);
	return err;
}

struct tsym_error *tsym_index_check_files(struct tsym_index *index)
{
	return with_tables(index, tsym_tables_check_files);
}

struct tsym_error *tsym_index_open_all(struct tsym_index *index)
{
	return with_tables(index, tsym_tables_open_all);
}

struct tsym_error *tsym_index_save_cache(struct tsym_index *index)
{
	return with_tables(index, tsym_tables_save);
}
