// One search for one file. Every file that naming reads is found this way.
#pragma once

#include "symbols/findings.h"
#include "symbols/search/finder.h"
#include "symbols/trust/trust.h"

// Finer than the role in a key: each has its own list of places.
enum tsym_wanted {
	TSYM_WANT_MAPPED_FILE, // the very inode, to learn its build ID; never in a store
	TSYM_WANT_BINARY,
	TSYM_WANT_DEBUG_FILE,
	TSYM_WANT_VMLINUX,
	TSYM_WANT_DWZ_FILE,
	TSYM_WANT_PACKAGE,
	TSYM_WANT_SPLIT_UNIT,
	TSYM_WANT_KALLSYMS,
	TSYM_WANT_JIT_FILE,
};

struct tsym_place {
	char *path;
	enum tsym_origin origin;
};

struct tsym_search {
	struct tsym_finder *finder;
	struct tsym_findings *findings;	     // gets the places tried; may be NULL
	const struct tsym_module_spec *spec; // of the module that needs the file
	enum tsym_wanted wanted;
	struct tsym_file_key key;
	struct tsym_build_id build_id; // that a binary or a debug file must have; may be unknown
	const char *given;	       // if set, the only place to look
	const struct tsym_objfile *referrer; // the file that links to this one, or NULL
	const char *link;		     // the name in a .gnu_debuglink, or NULL

	// Looks at one place. An error says why its file is of no use, and the search goes on.
	// TSYM_ERROR_INPUT means that the file is damaged.
	struct tsym_error *(*examine)(struct tsym_search *search, const struct tsym_place *place);
	void *context;

	// Set by tsym_search_judge(), tsym_search_accept() and tsym_search_refuse().
	enum tsym_ground ground;
	struct tsym_used_file found;
	bool has_found, done;
	enum tsym_miss refusal;

	// The first file that should have been right and was refused or damaged.
	struct tsym_error *problem;
	enum tsym_miss problem_kind;
	enum tsym_ground problem_ground;
	struct tsym_buffer paths; // all that were tried, on one line
};

// Finding nothing is no error.
TSYM_CHECK struct tsym_error *tsym_search_run(struct tsym_search *search);
void tsym_search_deinit(struct tsym_search *search);

// For `examine`: completes `claim` with what the search knows, and puts it to the rule of trust.
// Returns the objection, as a refusal.
TSYM_CHECK struct tsym_error *tsym_search_judge(struct tsym_search *search,
						const struct tsym_place *place,
						struct tsym_claim claim);
// For `examine`. Clear `done` afterwards to keep looking for a better file.
void tsym_search_accept(struct tsym_search *search, struct tsym_span contents,
			const struct tsym_build_id *build_id);
// For `examine`: marks `reason` as that of a sound file that is not the one wanted, and returns it.
TSYM_NEW_ERROR struct tsym_error *tsym_search_refuse(struct tsym_search *search,
						     enum tsym_miss kind,
						     struct tsym_error *reason);

// Warns of the problem, if there was one.
void tsym_search_warn(const struct tsym_search *search);

// A snapshot keeps the reason, which another machine could not find again. A run does this itself,
// except for a binary, whose seeker may know a better reason.
TSYM_CHECK struct tsym_error *tsym_search_note_refusal(const struct tsym_search *search);
