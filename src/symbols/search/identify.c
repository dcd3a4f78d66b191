#include "symbols/search/identify.h"

#include "symbols/trust/late_id.h"

struct inquiry {
	const struct tsym_objfile *mapped; // the very file, untouched
	bool is_confirmed, is_void;	   // the late ID
};

static struct tsym_error *examine(struct tsym_search *search, const struct tsym_place *place)
{
	struct inquiry *inquiry = search->context;
	struct tsym_objfile *file;
	TSYM_TRY(tsym_finder_open(search->finder, place->path, &file));
	struct tsym_claim claim = {
		.spec = search->spec, .path = place->path, .origin = place->origin, .file = file
	};
	// If it agrees with the recorded ID, there is no need to date the file exactly.
	enum tsym_testimony testimony = tsym_testify_to_late_id(&claim);
	inquiry->is_confirmed |= testimony == TSYM_CONFIRMS_ID;
	inquiry->is_void |= testimony == TSYM_VOIDS_ID;
	search->done = inquiry->is_confirmed;
	if (testimony != TSYM_SAYS_NOTHING)
		return NULL;

	TSYM_TRY(tsym_search_judge(search, place, claim));
	search->done = search->ground != TSYM_FOR_WORD;
	inquiry->mapped = search->done ? file : NULL;
	return NULL;
}

static struct tsym_error *doubt_late_id(const struct tsym_module_spec *spec, bool is_void)
{
	if (is_void)
		return tsym_error_usage("perf read its build ID from %s, which by then was not the "
					"file that had been mapped: that one was replaced, or lay "
					"in a container",
					spec->path);
	if (tsym_path_was_reused(spec))
		return tsym_error_usage("%s was another file later in the recording, and perf kept "
					"one build ID for the path",
					spec->path);
	return NULL;
}

struct tsym_error *tsym_identify(const struct tsym_search *search, struct tsym_build_id *ret,
				 struct tsym_error **doubt_ret)
{
	const struct tsym_module_spec *spec = search->spec;
	*ret = spec->build_id;
	if (tsym_module_has_firm_id(spec) || spec->live || spec->logged || spec->head_size)
		return NULL;

	struct inquiry inquiry = { 0 };
	TSYM_SCOPED(tsym_search)
	own = { .finder = search->finder,
		.spec = spec,
		.wanted = TSYM_WANT_MAPPED_FILE,
		.key = { TSYM_FILE_BINARY, spec->path },
		.examine = examine,
		.context = &inquiry };
	TSYM_TRY(tsym_search_run(&own));
	if (inquiry.mapped)
		*ret = inquiry.mapped->build_id;
	else if (spec->build_id.size && !inquiry.is_confirmed)
		*doubt_ret = doubt_late_id(spec, inquiry.is_void);
	if (*doubt_ret)
		*ret = (struct tsym_build_id){ 0 };
	return NULL;
}
