// Reads the index of a .pre directory, and names addresses from its lists.
#include "symbols/snapshot/contents.h"
#include "symbols/snapshot/name_list.h"

static struct tsym_stored_file find_no_file(void *context, const struct tsym_file_key *key,
					    const struct tsym_build_id *build_id)
{
	return (struct tsym_stored_file){ TSYM_FIT_NONE };
}

static struct tsym_listed_binary *find_binary(struct tsym_snapshot *snapshot,
					      const struct tsym_module_spec *spec)
{
	TSYM_FOR_EACH (binary, &snapshot->binaries) {
		struct tsym_span name = tsym_span_of(binary->name);
		if (tsym_span_take_suffix(&name, TSYM_DELETED_SUFFIX) == spec->deleted &&
		    tsym_span_is(name, spec->path))
			return binary;
	}
	return NULL;
}

static struct tsym_error *read_once(struct tsym_snapshot *snapshot,
				    struct tsym_listed_binary *binary)
{
	struct tsym_name_list_files files = {
		.binary = binary->name,
		.symbols = binary->symbols,
		.headers = binary->headers,
		.maps = snapshot->maps.count ? snapshot->maps.items[0].path : NULL,
	};
	pthread_mutex_lock(&snapshot->lock);
	struct tsym_error *err = binary->list ? NULL : tsym_name_list_read(&files, &binary->list);
	pthread_mutex_unlock(&snapshot->lock);
	return err;
}

static struct tsym_error *name_from_list(void *list, const struct tsym_name_request *request,
					 struct tsym_names *names)
{
	TSYM_FOR_EACH (answer, &names->answers) {
		answer->first_frame = (uint32_t)names->frames.count;
		struct tsym_named_frame frame = { tsym_name_list_find(list, request, answer) };
		if (frame.function)
			TSYM_TRY(tsym_answer_add(answer, names, frame));
	}
	return NULL;
}

static struct tsym_error *add_list(void *snapshot, const struct tsym_module_spec *spec,
				   struct tsym_name_sources *sources)
{
	static const struct tsym_source_methods methods = { name_from_list };
	struct tsym_listed_binary *binary = find_binary(snapshot, spec);
	if (binary) {
		TSYM_TRY(read_once(snapshot, binary));
		tsym_sources_add(sources, &methods, binary->list);
	}
	return NULL;
}

static const char *file_of(json_t *object)
{
	return json_string_value(json_object_get(object, "file"));
}

static struct tsym_error *read_binary(struct tsym_snapshot *snapshot, const char *name,
				      json_t *entry, const struct tsym_reporter *reporter)
{
	bool is_2012 = snapshot->layout == TSYM_SNAPSHOT_NM_JSON;
	const char *symbols = file_of(is_2012 ? entry : json_object_get(entry, "nm"));
	const char *headers = file_of(json_object_get(entry, "readelf-e"));
	if (!symbols)
		return tsym_error_input("%s has no list of symbols", name);

	struct tsym_listed_binary binary = {
		.name = tsym_arena_copy(&snapshot->strings, tsym_span_of(name)),
	};
	TSYM_TRY_ALLOC(binary.name);
	TSYM_TRY(tsym_snapshot_locate(snapshot, symbols, TSYM_ANY_SIZE, reporter, &binary.symbols));
	if (headers)
		TSYM_TRY(tsym_snapshot_locate(snapshot, headers, TSYM_ANY_SIZE, reporter,
					      &binary.headers));
	if (binary.symbols)
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&snapshot->binaries, binary));
	return NULL;
}

struct tsym_error *tsym_pre_read(struct tsym_snapshot *snapshot, json_t *index,
				 const struct tsym_reporter *reporter)
{
	snapshot->store.find = find_no_file;
	snapshot->store.add_list = add_list;
	for (void *at = json_object_iter(index); at; at = json_object_iter_next(index, at))
		TSYM_TRY(read_binary(snapshot, json_object_iter_key(at), json_object_iter_value(at),
				     reporter));
	return tsym_snapshot_add_maps(snapshot, TSYM_NO_PID, TSYM_MAPS_NAME, TSYM_ANY_SIZE,
				      reporter);
}
