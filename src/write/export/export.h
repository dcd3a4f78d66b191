// Formats for other tools. Each is one file here and one row in the table of export.c.
#pragma once

#include "analyze/view.h"
#include "base/buffer.h"
#include "base/pool.h"
#include "base/reporter.h"

struct tsym_label {
	struct tsym_span key, value;
};

struct tsym_export {
	const struct tsym_profile *profile;
	struct tsym_view_options view_options;
	const char *title; // says what the profile is of
	const struct tsym_label *labels;
	size_t label_count;
	const struct tsym_reporter *reporter;
	struct tsym_pool *pool; // may be NULL
};

struct tsym_export_format {
	const char *name;	// the value of --to
	const char *endings[5]; // of the file names that choose it; NULL ends them
	bool is_binary;
	bool needs_lines, needs_timeline; // in the profile
	bool has_labels, has_addresses;
	struct tsym_error *(*write)(struct tsym_buffer *out, const struct tsym_export *export);
};

extern const struct tsym_export_format tsym_export_pprof, tsym_export_speedscope,
	tsym_export_trace_event, tsym_export_ndjson;

// Whether one of the export's own labels takes the place of a row's tag.
static inline bool tsym_export_replaces(const struct tsym_export *export,
					const struct tsym_kept_tag *tag)
{
	for (size_t i = 0; i < export->label_count; i++) {
		if (tsym_span_equal(export->labels[i].key,
				    tsym_profile_string(export->profile, tag->key)))
			return true;
	}
	return false;
}

// NULL past the last.
const struct tsym_export_format *tsym_export_format_at(size_t index);

// Whether these first bytes of an unpacked pprof file are laid out as we write them.
bool tsym_pprof_is_exported(struct tsym_span head);
