// What a trace says about a piece of code, and why that code may have no names.
#pragma once

#include "base/build_id.h"
#include "base/remedy.h"
#include "model/process_life.h"
#include "model/provenance.h"

#define TSYM_NO_PID (-1)

enum tsym_module_kind {
	TSYM_MODULE_NONE,      // the address is in no mapping
	TSYM_MODULE_FILE,      // a program or a library
	TSYM_MODULE_VDSO,      // has no file; `path` is "[vdso]"
	TSYM_MODULE_ANONYMOUS, // memory with no file, which may hold JIT code
	TSYM_MODULE_KERNEL,
	TSYM_MODULE_KERNEL_MODULE,
	TSYM_MODULE_KERNEL_CODE, // a BPF program or a trampoline; `path` is its function's name
	TSYM_MODULE_FOREIGN,	 // a guest or a hypervisor
	TSYM_MODULE_LABEL,	 // only a name, from an input whose frames are named already
};

enum tsym_address_kind {
	TSYM_ADDRESS_FILE_OFFSET,
	TSYM_ADDRESS_LINKED,	   // as linked: what symbols and DWARF use
	TSYM_ADDRESS_IMAGE_OFFSET, // from the lowest load segment's address
	TSYM_ADDRESS_RUNTIME,	   // for anonymous memory and all kinds of kernel code
};

// Strings are borrowed, and NULL when unknown. Numbers are 0 when unknown.
struct tsym_module_spec {
	enum tsym_module_kind kind;
	enum tsym_address_kind address_kind; // of the addresses that are looked up in it
	const char *path;		     // as the traced process saw it
	struct tsym_build_id build_id;
	bool build_id_is_late; // read from the path after the recording, so it may be another
			       // file's
	bool has_uuid;	       // it ran on one of Apple's systems, where that is the build ID
	struct tsym_inode inode;
	// What a core has of the start of the file: its hash, and how many bytes that covers.
	uint64_t head_hash;
	uint32_t head_size;
	bool deleted;	 // the path had been unlinked, so the file there now is another
	bool is_vouched; // whoever gave the mapping says that the file at its path is the right one
	bool is_speculative; // it gives no names and no warnings: see symbols/preload.h
	const struct tsym_provenance *provenance; // of the input that mapped it
	struct tsym_witnesses *witnesses;	  // NULL if its build ID is firm
	const struct tsym_logged_frames *logged;  // set if it is of a log: see model/logged.h
	const struct tsym_path_history *history;  // of its path, if the inode is known

	// The first mapping seen. Anonymous memory is one module for each process.
	int32_t pid;
	uint64_t start, size, offset;
	uint64_t mapped_at; // by the input's clock; 0 if it was there before the first record
	bool live; // `pid` is running here now: open files through its own root and map_files
	// A path to the very file that was mapped, which the recorder has checked and keeps open.
	// For anonymous memory, the place of the process's perf map. It outlives the profile.
	const char *held;

	// The names that the input carries for it, and what to add to an address to look it up
	// there.
	const struct tsym_recorded_names *recorded;
	uint64_t recorded_shift;

	const char *debug_link;
	uint32_t debug_link_crc;
	const struct tsym_process_life *life; // of the process that anonymous memory belongs to

	// Where a kernel symbol such as _text was in the recorded boot. 0 if it was hidden.
	const char *reference_symbol;
	uint64_t reference_address;
	const char *kernel_release; // of the recording machine, for kernel code and the vDSO
	const char *kallsyms;	    // a copy that came with the recording
};

// Why an address has no name.
enum tsym_miss {
	TSYM_MISS_NONE,
	TSYM_MISS_NO_MAPPING,
	TSYM_MISS_FILE_NOT_FOUND,
	TSYM_MISS_WRONG_FILE, // nothing shows that the file at hand is the one that ran
	TSYM_MISS_BAD_FILE,
	TSYM_MISS_OUTSIDE_FILE, // in no load segment
	TSYM_MISS_STRIPPED,
	TSYM_MISS_NO_SYMBOL, // the file has symbols, and none covers the address
	TSYM_MISS_NO_JIT_MAP,
	TSYM_MISS_AMBIGUOUS, // JIT code that was replaced by other code
	TSYM_MISS_KERNEL_RESTRICTED,
	TSYM_MISS_OTHER_KERNEL, // no symbols of the recorded kernel are at hand
	TSYM_MISS_FOREIGN,
	TSYM_MISS_UNNAMED_IN_INPUT,
	TSYM_MISS_HIDDEN_CALLER,
	TSYM_MISS_COUNT,
};

// A fixed word for JSON, such as "file-not-found".
const char *tsym_miss_key(enum tsym_miss miss);
// A phrase for people, such as "the file was not found".
const char *tsym_miss_text(enum tsym_miss miss);

// What the search for a module's names found. Strings are NULL when there is nothing to say.
struct tsym_diagnosis {
	const char *detail; // one line: "build ID 12ab was recorded, but /bin/x has 34cd"
	const char *tried;  // a line for each place: "/usr/lib/debug/...: no such file"
	enum tsym_remedy remedy;
	const char *remedy_subject;
	bool unverified;  // names came from a file that only the user's word ties to the input
	bool has_void_id; // the recorded build ID is not known to be that of the file that ran
};

// Whether the build ID alone says which file was mapped.
static inline bool tsym_module_has_firm_id(const struct tsym_module_spec *spec)
{
	return spec->build_id.size && !spec->build_id_is_late;
}

// Apple ships no dSYMs for its own libraries, and mostly names their frames in the report.
static inline bool tsym_module_is_part_of_macos(const struct tsym_module_spec *spec)
{
	struct tsym_span path = tsym_span_of(spec->path);
	return spec->has_uuid && (tsym_span_starts_with(path, "/usr/lib/") ||
				  tsym_span_starts_with(path, "/System/"));
}

static inline bool tsym_module_kind_is_kernel(enum tsym_module_kind kind)
{
	return kind == TSYM_MODULE_KERNEL || kind == TSYM_MODULE_KERNEL_MODULE ||
	       kind == TSYM_MODULE_KERNEL_CODE;
}

// Steps over the "PID=" of an argument "[PID=]FILE", and returns the PID or TSYM_NO_PID.
int32_t tsym_take_pid_prefix(const char **argument);

// The spec of a user mapping with this path, as /proc/PID/maps and perf spell it: it knows
// "[vdso]",
// "//anon", " (deleted)" and the like. `path` is cut short in place at " (deleted)".
struct tsym_module_spec tsym_module_spec_from_path(char *path);
