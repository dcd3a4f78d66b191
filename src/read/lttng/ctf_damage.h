// Damaged CTF traces. libbabeltrace2 2.0 hangs on cut-off metadata, aborts on a bad index, and
// refuses a whole trace if the last packet of one stream is cut off, as a full disk leaves it.
#pragma once

#include "base/cleanup.h"
#include "base/reporter.h"

#define TSYM_CTF_METADATA_MAGIC 0x75d11d57

struct tsym_ctf_summary {
	uint64_t size, file_count;
	bool is_ctf_2;
};

// Fails for a trace that must not reach the library.
TSYM_CHECK struct tsym_error *tsym_ctf_inspect(const char *trace, struct tsym_ctf_summary *ret);

// A temporary trace: links to the files of another, and copies of the whole packets of those
// streams that are cut off.
struct tsym_ctf_remains {
	char *path;
	uint64_t lost_bytes;
	bool has_unpacked_metadata; // libbabeltrace2 2.1.1 reads that of CTF 2 only without its
				    // packets
};

// LTTng's index files tell where packets end, so a stream without one is linked as it is.
TSYM_CHECK struct tsym_error *tsym_ctf_remains_create(const char *trace,
						      struct tsym_ctf_remains **ret);
// Removes the directory. Accepts NULL.
void tsym_ctf_remains_destroy(struct tsym_ctf_remains *remains);
TSYM_DEFINE_AUTO(tsym_ctf_remains);
