// The rule of trust: a file gives names only if something shows that it is the one that ran, and
// nothing shows otherwise. docs/reference/trust.md has the evidence that counts.
#pragma once

#include "symbols/file_store.h"

struct tsym_objfile;
struct tsym_kallsyms;

// Why a place is looked at, which is evidence of a kind.
enum tsym_origin {
	TSYM_ORIGIN_GIVEN,    // named outright: by the user, the recording or its own snapshot
	TSYM_ORIGIN_VOUCHED,  // under a sysroot or in a debug folder
	TSYM_ORIGIN_NAMESAKE, // saved under this name, perhaps for another input
	TSYM_ORIGIN_STRANGER, // saved under this name, certainly for another input
	TSYM_ORIGIN_PATH,     // the path that the trace or a referring file gives
	TSYM_ORIGIN_BUILD_ID, // a folder or a cache that is indexed by build ID
	TSYM_ORIGIN_HOST,     // the running kernel
	TSYM_ORIGIN_GUESS,    // another file here is no surprise, and is not worth a warning
};

enum tsym_ground {
	// For the file.
	TSYM_FOR_ID, // a build ID or a checksum
	TSYM_FOR_SAME_FILE,
	TSYM_FOR_OWN_VIEW,
	TSYM_FOR_RUNNING_KERNEL,
	TSYM_FOR_SNAPSHOT,
	TSYM_FOR_DATE, // a source file is older than its build
	TSYM_FOR_CODE, // the frames of a log fit it
	TSYM_FOR_WORD, // only the user's

	// Evidence that is missing. The user's word stands in for it.
	TSYM_LACKS_IDENTITY,
	TSYM_LACKS_MACHINE,
	TSYM_LACKS_DATE,

	// Against the file.
	TSYM_AGAINST_ID,
	TSYM_AGAINST_INODE,
	TSYM_AGAINST_DATE,
	TSYM_AGAINST_CODE,
	TSYM_AGAINST_KERNEL,
};

// What is known of a source file and of the build that names it. All is borrowed.
struct tsym_source_facts {
	const char *real_path;
	struct tsym_span text;
	const uint8_t *md5;	    // from the debug information, or NULL
	uint32_t last_line;	    // that has code
	const char *binary;	    // the real path of the build's oldest copy, or NULL
	const char *sysroot;	    // or NULL
	const char *const *folders; // that the user named as holding sources
	size_t folder_count;
};

// That the file at `path` is what a module needs in this role. All is borrowed.
struct tsym_claim {
	enum tsym_file_role role;
	const struct tsym_module_spec *spec;
	const char *path;
	enum tsym_origin origin;
	bool has_word; // the user vouches for whatever lies at a traced path

	// For binaries and debug files.
	const struct tsym_objfile *file;
	const struct tsym_build_id *build_id; // that it must have; may be unknown
	const uint32_t *checksum;	      // of a debug link, or NULL

	const struct tsym_kallsyms
		*kallsyms; // NULL to judge the running kernel's before reading it
	const struct tsym_source_facts *source; // there, `has_word` vouches only for its date
};

struct tsym_verdict {
	enum tsym_ground ground;
	struct tsym_error *objection; // NULL if the file may be used; the caller owns it
};

// The one place that decides.
TSYM_CHECK struct tsym_verdict tsym_judge(const struct tsym_claim *claim);

#define TSYM_ADMIT(ground) ((struct tsym_verdict){ (ground), NULL })
#define TSYM_OBJECT(ground, ...) ((struct tsym_verdict){ (ground), tsym_error_usage(__VA_ARGS__) })

static inline bool tsym_ground_is_missing_evidence(enum tsym_ground ground)
{
	return ground >= TSYM_LACKS_IDENTITY && ground < TSYM_AGAINST_ID;
}
