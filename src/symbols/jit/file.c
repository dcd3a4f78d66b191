#include "symbols/jit/file.h"

#include <stdio.h>

#include "base/format.h"
#include "base/number.h"

struct opening {
	struct tsym_jit_file *source;
	struct tsym_finder *finder;
	const struct tsym_module_spec *spec;
	struct tsym_findings *findings;
};

static void warn_of_damage(const struct tsym_jit_file *source, struct tsym_warnings *warnings)
{
	tsym_text_list_warn(&source->code->list, source->path, warnings);
	if (source->code->cut_at)
		tsym_warn(warnings, TSYM_TOPIC_DAMAGE,
			  "%s: offset %#zx: the record is incomplete; the rest is left out",
			  source->path, source->code->cut_at);
}

static struct tsym_error *examine(struct tsym_search *search, const struct tsym_place *place)
{
	const struct opening *opening = search->context;
	struct tsym_jit_file *source = opening->source;
	bool must_be_dump =
		search->key.role == TSYM_FILE_JIT_DUMP && place->origin != TSYM_ORIGIN_GIVEN;
	struct stat status;
	TSYM_AUTO_CLOSE int fd = -1; // a missing file is not one to be refused
	TSYM_TRY(tsym_file_open(place->path, &status, &fd));
	TSYM_TRY(tsym_search_judge(search, place, (struct tsym_claim){ 0 }));
	TSYM_TRY(tsym_jit_code_load(place->path, must_be_dump, &source->code));
	source->has_own_dates =
		search->ground == TSYM_FOR_SAME_FILE || search->ground == TSYM_FOR_OWN_VIEW;
	TSYM_TRY_ALLOC(source->path = strdup(place->path));
	source->clock = tsym_jit_clock_of(search->spec, source->code);
	search->done = true;
	if (!opening->findings)
		return NULL;
	tsym_search_accept(search, tsym_jit_code_contents(source->code), NULL);
	return NULL;
}

// Tells apart the processes that have had one ID, as an inode does the files at one path.
static uint64_t start_of(const struct tsym_module_spec *spec)
{
	if (spec->life && spec->life->began_at)
		return spec->life->began_at;
	return spec->provenance ? spec->provenance->first_time : 0;
}

static struct tsym_error *seek(struct opening *opening, enum tsym_file_role role, const char *name,
			       const char *given)
{
	if (opening->source->code)
		return NULL;
	TSYM_SCOPED(tsym_search) search = { opening->finder, opening->findings, opening->spec };
	search.wanted = TSYM_WANT_JIT_FILE;
	search.key = (struct tsym_file_key){ role, name, .inode = start_of(opening->spec) };
	search.given = given;
	search.examine = examine;
	search.context = opening;
	TSYM_TRY(tsym_search_run(&search));
	if (opening->source->code || !opening->findings || !search.problem)
		return NULL;
	tsym_search_warn(&search);
	tsym_findings_conclude(opening->findings, search.problem_kind, "%s",
			       search.problem->message);
	return NULL;
}

// .NET 10 writes both files, and may give up its dump after the first few records.
static struct tsym_error *prefer_fuller_map(struct opening opening, const char *map)
{
	struct tsym_jit_file *dump = opening.source;
	TSYM_SCOPED(tsym_jit_file) other = { 0 };
	opening.source = &other;
	TSYM_TRY(seek(&opening, TSYM_FILE_JIT_MAP, map, NULL));
	if (other.code && other.code->functions.count > 2 * dump->code->functions.count) {
		struct tsym_jit_file fuller = other;
		other = *dump;
		*dump = fuller;
	}
	dump->passed_over = TSYM_MOVE(other.code);
	return NULL;
}

// The ID in "perf-ID.map" or "jit-ID.dump", or TSYM_NO_PID.
static int32_t pid_in_name(const char *path)
{
	struct tsym_span name = tsym_span_basename(tsym_span_of(path));
	uint64_t pid;
	bool has_id =
		(tsym_span_take_prefix(&name, "perf-") || tsym_span_take_prefix(&name, "jit-")) &&
		tsym_take_decimal(&name, &pid) && pid <= INT32_MAX;
	return has_id ? (int32_t)pid : TSYM_NO_PID;
}

// A container's first process is 1 there, which says nothing about the recording's process 1.
static bool is_recorded(const struct tsym_provenance *provenance, int32_t pid)
{
	for (size_t i = 0; provenance && pid > 1 && i < provenance->pids.count; i++) {
		if (provenance->pids.items[i] == pid)
			return true;
	}
	return false;
}

struct given_files {
	const char *own;    // for this process, by its ID or the file's name
	const char *shared; // for no process in particular
};

static struct given_files given_for(const struct tsym_registry_config *config,
				    const struct tsym_module_spec *spec)
{
	struct given_files given = { 0 };
	const char *dump = spec->life ? spec->life->dump : NULL;
	size_t shared_count = 0;
	for (size_t i = 0; i < config->jit_map_count; i++) {
		const char *path = config->jit_maps[i];
		int32_t pid = tsym_take_pid_prefix(&path), named = pid_in_name(path);
		if (pid != TSYM_NO_PID) {
			if (pid == spec->pid)
				return (struct given_files){ path };
		} else if (named != TSYM_NO_PID &&
			   (named == spec->pid || (dump && named == pid_in_name(dump)))) {
			given.own = path;
		} else if (!is_recorded(spec->provenance, named)) {
			given.shared = shared_count++ ? NULL : path;
		}
	}
	return given;
}

static void explain_absence(const struct opening *opening, const char *map)
{
	struct tsym_findings *findings = opening->findings;
	int32_t pid = opening->spec->pid;
	if (findings->miss == TSYM_MISS_WRONG_FILE) {
		char number[sizeof("-2147483648")];
		snprintf(number, sizeof(number), "%d", pid);
		tsym_findings_advise(findings, TSYM_REMEDY_SUPPLY_OWN_JIT_MAP, number);
		return;
	}
	if (!findings->miss)
		tsym_findings_conclude(findings, TSYM_MISS_NO_JIT_MAP, "%s was not found",
				       pid > 0 ? map : "the ID of the process");
	tsym_findings_advise(findings, TSYM_REMEDY_SUPPLY_JIT_MAP, NULL);
}

struct tsym_error *tsym_jit_file_open(struct tsym_jit_file *source, struct tsym_finder *finder,
				      const struct tsym_module_spec *spec,
				      struct tsym_findings *findings)
{
	struct opening opening = { source, finder, spec, findings };
	TSYM_AUTO_FREE char *map = tsym_format("/tmp/perf-%d.map", spec->pid);
	TSYM_TRY_ALLOC(map);
	const char *dump = spec->life ? spec->life->dump : NULL;
	// A forked child's own map comes before one that is probably its parent's.
	struct given_files given = given_for(&finder->config, spec);
	bool is_child = spec->life && spec->life->parent;
	const char *first = given.own ?: is_child ? NULL : given.shared;

	// A snapshot keeps a given file in the place of the perf map, whichever it is.
	if (first)
		TSYM_TRY(seek(&opening, TSYM_FILE_JIT_MAP, map, first));
	if (!first && dump)
		TSYM_TRY(seek(&opening, TSYM_FILE_JIT_DUMP, dump, NULL));
	if (!first && source->code && source->code->cut_at)
		TSYM_TRY(prefer_fuller_map(opening, map));
	if (!first && (spec->pid > 0 || finder->config.store))
		TSYM_TRY(seek(&opening, TSYM_FILE_JIT_MAP, map, NULL));
	if (!first && given.shared)
		TSYM_TRY(seek(&opening, TSYM_FILE_JIT_MAP, map, given.shared));

	if (findings && source->code) {
		findings->miss = TSYM_MISS_NONE;
		warn_of_damage(source, &finder->warnings);
	} else if (findings) {
		explain_absence(&opening, map);
	}
	return NULL;
}

void tsym_jit_file_deinit(struct tsym_jit_file *file)
{
	tsym_jit_code_destroy(file->code);
	tsym_jit_code_destroy(file->passed_over);
	tsym_intern_deinit(&file->files);
	free(file->path);
}
