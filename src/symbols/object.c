#include "symbols/object.h"

#include "dwarf/cfi_file.h"
#include "symbols/search/elf_files.h"
#include "symbols/sources/go_table.h"
#include "symbols/sources/plt.h"
#include "symbols/tables/check_files.h"

struct tsym_object {
	struct tsym_finder *finder;
	const struct tsym_module_spec *spec;
	const struct tsym_elf *binary, *debug;
	struct tsym_reporter reporter;
	atomic_bool is_shared;

	pthread_mutex_t lock; // guards the rest
	struct tsym_tables *tables;
	struct tsym_plt plt;
	struct tsym_go_table go;
	struct tsym_cfi unwind_table;
	bool sought_unwind_table;
};

static void hold_message(void *context, enum tsym_severity severity, const char *text)
{
	struct tsym_object *object = context;
	tsym_warn(&object->finder->warnings,
		  severity == TSYM_DAMAGE ? TSYM_TOPIC_DAMAGE : TSYM_TOPIC_UNREADABLE, "%s", text);
}

// Takes `err`. A damaged source costs only its own names.
static struct tsym_error *tolerate(struct tsym_object *object, struct tsym_error *err)
{
	if (!err || err->code == TSYM_ERROR_NO_MEMORY)
		return err;
	hold_message(object, TSYM_WARNING, err->message);
	tsym_error_destroy(err);
	return NULL;
}

static struct tsym_error *find_referred_file(void *context, const struct tsym_file_key *key,
					     const struct tsym_elf *referrer,
					     const struct tsym_elf **ret)
{
	struct tsym_object *object = context;
	TSYM_SCOPED(tsym_search) search = { .finder = object->finder, .spec = object->spec };
	struct tsym_elf *file;
	TSYM_TRY(tsym_find_referred_file(&search, key, referrer, &file));
	if (!file)
		tsym_search_warn(&search);
	*ret = file;
	return NULL;
}

static struct tsym_error *create_tables(struct tsym_object *object, struct tsym_tables **ret)
{
	struct tsym_tables_config config = {
		.binary = object->binary,
		.debug = object->debug,
		.find_file = find_referred_file,
		.context = object,
		.reporter = &object->reporter,
		.pool = object->finder->config.pool,
		.cache_dir = object->finder->config.cache_dir,
	};
	return tsym_tables_create(&config, ret);
}

struct tsym_error *tsym_object_create(struct tsym_finder *finder,
				      const struct tsym_module_spec *spec,
				      const struct tsym_elf *binary, const struct tsym_elf *debug,
				      struct tsym_object **ret)
{
	TSYM_AUTO(tsym_object) object = malloc(sizeof(*object));
	TSYM_TRY_ALLOC(object);
	*object = (struct tsym_object){ finder,
					spec,
					binary,
					debug,
					.reporter = { .message = hold_message, .context = object },
					.lock = PTHREAD_MUTEX_INITIALIZER };
	TSYM_TRY(create_tables(object, &object->tables));
	if (binary) {
		tsym_plt_init(&object->plt, binary, debug);
		if (!tsym_elf_has_dwarf(debug ? debug : binary))
			TSYM_TRY(tolerate(object, tsym_go_table_open(binary, &object->go)));
	}
	*ret = TSYM_MOVE(object);
	return NULL;
}

void tsym_object_destroy(struct tsym_object *object)
{
	if (!object)
		return;
	tsym_cfi_deinit(&object->unwind_table);
	tsym_plt_deinit(&object->plt);
	tsym_tables_destroy(object->tables);
	pthread_mutex_destroy(&object->lock);
	free(object);
}

bool tsym_object_share(struct tsym_object *object, const struct tsym_elf *binary,
		       const struct tsym_elf *debug)
{
	if (object->binary != binary || object->debug != debug)
		return false;
	object->is_shared = true;
	return true;
}

// Stripping leaves the unwind table, which still tells where each function begins.
static struct tsym_error *group_unnamed(struct tsym_object *object, struct tsym_names *names)
{
	if (!object->binary || object->binary->type == ET_REL)
		return NULL;
	TSYM_FOR_EACH (answer, &names->answers) {
		if (!answer->miss || answer->has_start)
			continue;
		if (!object->sought_unwind_table) {
			object->sought_unwind_table = true;
			TSYM_TRY(tsym_cfi_open_eh_frame(&object->unwind_table, object->binary));
		}
		struct tsym_cfi_function function;
		answer->has_start =
			tsym_cfi_find(&object->unwind_table, answer->address, &function);
		answer->start = answer->has_start ? function.start : 0;
	}
	return NULL;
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

// A profile's peak of memory is then that of the modules in hand, not of them all.
static struct tsym_error *free_tables(struct tsym_object *object, struct tsym_names *names)
{
	const char *function[2] = { 0 }, *file[2] = { 0 };
	TSYM_FOR_EACH (frame, &names->frames)
		TSYM_TRY_ALLOC(keep_string(names, &frame->function, function) &&
			       keep_string(names, &frame->file, file));
	TSYM_TRY(tsym_tables_check_files(object->tables));

	struct tsym_tables *old = object->tables;
	TSYM_TRY(create_tables(object, &object->tables));
	tsym_tables_destroy(old);
	tsym_cfi_deinit(&object->unwind_table);
	object->sought_unwind_table = false;
	if (object->binary)
		tsym_mapped_file_release(&object->binary->file, object->binary->bytes);
	if (object->debug)
		tsym_mapped_file_release(&object->debug->file, object->debug->bytes);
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

static struct tsym_error *name(struct tsym_object *object, const struct tsym_name_request *request,
			       struct tsym_names *names)
{
	TSYM_TRY(tsym_tables_name(object->tables, request, names));
	TSYM_TRY(tolerate(object, tsym_plt_name(&object->plt, names)));
	TSYM_TRY(tsym_go_table_name(&object->go, request, names));
	TSYM_TRY(tolerate(object, group_unnamed(object, names)));
	return request->is_last && !object->is_shared && !has_merged(names)
		       ? free_tables(object, names)
		       : NULL;
}

struct tsym_error *tsym_object_name(struct tsym_object *object,
				    const struct tsym_name_request *request,
				    struct tsym_names *names)
{
	pthread_mutex_lock(&object->lock);
	struct tsym_error *err = name(object, request, names);
	pthread_mutex_unlock(&object->lock);
	return err;
}

struct tsym_error *tsym_object_name_some(struct tsym_object *object,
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
	converted.kind = TSYM_ADDRESS_ELF;
	converted.addresses = addresses;
	converted.count = count;
	TSYM_SCOPED(tsym_names) found = { 0 };
	TSYM_TRY(tsym_object_name(object, &converted, &found));

	for (size_t i = 0; i < count; i++)
		names->answers.items[places[i].value] = found.answers.items[i];
	TSYM_SWAP(names->answers, found.answers);
	TSYM_SWAP(*names, found);
	return NULL;
}

struct tsym_error *tsym_object_find_callees(struct tsym_object *object,
					    const struct tsym_call_request *request,
					    struct tsym_callees *callees)
{
	pthread_mutex_lock(&object->lock);
	struct tsym_error *err = tsym_tables_find_callees(object->tables, request, callees);
	pthread_mutex_unlock(&object->lock);
	return err;
}

static struct tsym_error *with_tables(struct tsym_object *object,
				      struct tsym_error *(*work)(struct tsym_tables *tables))
{
	pthread_mutex_lock(&object->lock);
	struct tsym_error *err = work(object->tables);
	pthread_mutex_unlock(&object->lock);
	return err;
}

struct tsym_error *tsym_object_check_files(struct tsym_object *object)
{
	return with_tables(object, tsym_tables_check_files);
}

struct tsym_error *tsym_object_open_all(struct tsym_object *object)
{
	return with_tables(object, tsym_tables_open_all);
}

struct tsym_error *tsym_object_save_cache(struct tsym_object *object)
{
	return with_tables(object, tsym_tables_save);
}
