#include "symbols/search/search.h"

#include <errno.h>

#include "model/recorded_names.h"
#include "symbols/search/places.h"

void tsym_search_accept(struct tsym_search *search, struct tsym_span contents,
			const struct tsym_build_id *build_id)
{
	search->found = (struct tsym_used_file){ .key = search->key, .contents = contents };
	if (build_id)
		search->found.build_id = *build_id;
	search->has_found = search->done = true;
}

struct tsym_error *tsym_search_refuse(struct tsym_search *search, enum tsym_miss kind,
				      struct tsym_error *reason)
{
	search->refusal = kind;
	return reason;
}

struct tsym_error *tsym_search_judge(struct tsym_search *search, const struct tsym_place *place,
				     struct tsym_claim claim)
{
	claim.role = search->key.role;
	claim.spec = search->spec;
	claim.path = place->path;
	claim.origin = place->origin;
	claim.has_word = search->finder->config.trusts_paths || search->spec->is_vouched;
	claim.build_id = &search->build_id;
	struct tsym_verdict verdict = tsym_judge(&claim);
	search->ground = verdict.ground;
	if (!verdict.objection)
		return NULL;
	return tsym_search_refuse(search, TSYM_MISS_WRONG_FILE, verdict.objection);
}

// Takes `reason`, and gives it back only if it must end the search.
static struct tsym_error *note_failure(struct tsym_search *search, const char *place,
				       struct tsym_error *reason, bool is_problem)
{
	if (reason->code == TSYM_ERROR_NO_MEMORY)
		return reason;
	if (search->findings)
		tsym_findings_add_tried(search->findings, reason->message);
	tsym_put_format(&search->paths, "%s%s", search->paths.size ? ", " : "", place);

	if (is_problem && !search->problem) {
		search->problem = reason;
		search->problem_kind = search->refusal ? search->refusal : TSYM_MISS_BAD_FILE;
		search->problem_ground = search->ground;
	} else {
		tsym_error_destroy(reason);
	}
	return tsym_buffer_check(&search->paths);
}

static struct tsym_error *visit(struct tsym_search *search, const struct tsym_place *place)
{
	search->refusal = TSYM_MISS_NONE;
	struct tsym_error *reason = search->examine(search, place);
	if (!reason)
		return NULL;
	// Of the places that may not be read, only the binary's own says that it is there.
	bool is_denied = reason->code == TSYM_ERROR_SYSTEM && search->wanted == TSYM_WANT_BINARY &&
			 (place->origin == TSYM_ORIGIN_VOUCHED ||
			  strcmp(place->path, search->spec->path) == 0);
	bool is_problem = (search->refusal || reason->code == TSYM_ERROR_INPUT || is_denied) &&
			  place->origin != TSYM_ORIGIN_GUESS;
	return note_failure(search, place->path, reason, is_problem);
}

static enum tsym_origin origin_in_store(enum tsym_file_role role, enum tsym_fit fit)
{
	if (role != TSYM_FILE_BINARY || fit >= TSYM_FIT_BUILD_ID)
		return TSYM_ORIGIN_GIVEN;
	return fit == TSYM_FIT_STRANGER ? TSYM_ORIGIN_STRANGER : TSYM_ORIGIN_NAMESAKE;
}

static struct tsym_error *search_store(struct tsym_search *search,
				       const struct tsym_file_store *store)
{
	struct tsym_file_key key = search->key;
	key.input =
		search->spec && search->spec->provenance ? search->spec->provenance->path : NULL;
	struct tsym_stored_file file = store->find(store->context, &key, &search->build_id);
	// The run that filled the store knew better which build ran.
	if (file.fit == TSYM_FIT_EXACT && search->wanted == TSYM_WANT_BINARY &&
	    !tsym_module_has_firm_id(search->spec))
		search->build_id = file.build_id;
	if (file.path)
		return visit(search,
			     &(struct tsym_place){ (char *)file.path,
						   origin_in_store(search->key.role, file.fit) });
	enum tsym_miss miss =
		key.role == TSYM_FILE_KALLSYMS ? TSYM_MISS_OTHER_KERNEL : TSYM_MISS_WRONG_FILE;
	search->refusal = file.refusal ? miss : TSYM_MISS_NONE;
	struct tsym_error *reason =
		file.refusal ? tsym_error_usage("when the snapshot was taken: %s", file.refusal)
			     : tsym_error_system(ENOENT, "%s: %s", store->name, search->key.name);
	return note_failure(search, store->name, reason, file.refusal != NULL);
}

static struct tsym_error *search_servers(struct tsym_search *search)
{
	TSYM_AUTO_FREE char *path = NULL;
	struct tsym_file_key key = search->key;
	key.build_id = search->build_id;
	struct tsym_error *reason = tsym_debuginfod_fetch(&search->finder->debuginfod, &key, &path);
	if (reason)
		return note_failure(search, "debuginfod", reason, false);
	return visit(search, &(struct tsym_place){ path, TSYM_ORIGIN_BUILD_ID });
}

static struct tsym_error *search_machine(struct tsym_search *search)
{
	TSYM_SCOPED(tsym_places) places = { 0 };
	TSYM_TRY(tsym_places_list(search, &places));
	for (size_t i = 0; i < places.list.count && !search->done; i++)
		TSYM_TRY(visit(search, &places.list.items[i]));

	bool is_served =
		search->key.role == TSYM_FILE_BINARY || search->key.role == TSYM_FILE_DEBUG;
	if (!search->done && search->finder->config.debuginfod && is_served &&
	    search->build_id.size)
		return search_servers(search);
	return NULL;
}

struct tsym_error *tsym_search_note_refusal(const struct tsym_search *search)
{
	if (search->problem_kind != TSYM_MISS_WRONG_FILE &&
	    search->problem_kind != TSYM_MISS_OTHER_KERNEL)
		return NULL;
	if (search->spec->logged) // one report of a log does not speak for the next
		return NULL;
	struct tsym_used_file refused = { search->key, search->build_id,
					  .refusal = search->problem->message };
	return tsym_finder_note_use(search->finder, refused);
}

struct tsym_error *tsym_search_run(struct tsym_search *search)
{
	const struct tsym_file_store *store = search->finder->config.store;
	if (search->wanted == TSYM_WANT_MAPPED_FILE)
		return search_machine(search);
	if (search->wanted != TSYM_WANT_BINARY)
		search->build_id = search->build_id.size ? search->build_id : search->key.build_id;
	if (search->given)
		TSYM_TRY(visit(search,
			       &(struct tsym_place){ (char *)search->given, TSYM_ORIGIN_GIVEN }));
	else if (store)
		TSYM_TRY(search_store(search, store));
	else
		TSYM_TRY(search_machine(search));
	if (search->has_found)
		return tsym_finder_note_use(search->finder, search->found);
	return search->wanted == TSYM_WANT_BINARY ? NULL : tsym_search_note_refusal(search);
}

void tsym_search_warn(const struct tsym_search *search)
{
	const struct tsym_recorded_names *recorded = search->spec->recorded;
	if (!search->problem || search->spec->is_speculative || (recorded && recorded->is_complete))
		return;
	bool damaged = search->problem_kind == TSYM_MISS_BAD_FILE;
	tsym_warn(&search->finder->warnings, damaged ? TSYM_TOPIC_UNREADABLE : TSYM_TOPIC_REFUSED,
		  "%s a file for %s: %s", damaged ? "could not read" : "refused", search->key.name,
		  search->problem->message);
}

void tsym_search_deinit(struct tsym_search *search)
{
	tsym_error_destroy(search->problem);
	tsym_buffer_deinit(&search->paths);
}
