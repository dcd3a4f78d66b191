// The functions of libarchive, which brings libxml2 and ICU, and so is loaded on first use.
#pragma once

#include <archive.h>
#include <archive_entry.h>

#include "base/error.h"

// clang-format off
#define TSYM_TAR_FUNCTIONS(X) \
	X(entry_clear) X(entry_filetype) X(entry_free) X(entry_hardlink) X(entry_mtime) \
	X(entry_new) X(entry_pathname) X(entry_set_filetype) X(entry_set_mtime) \
	X(entry_set_pathname) X(entry_set_perm) X(entry_set_size) X(entry_sparse_count) \
	X(error_string) X(read_data_block) X(read_free) X(read_new) X(read_next_header) \
	X(read_open) X(read_support_format_tar) X(write_add_filter_by_name) X(write_close) \
	X(write_data) X(write_free) X(write_header) X(write_new) X(write_open) \
	X(write_set_bytes_in_last_block) X(write_set_format_gnutar)
// clang-format on

// A zeroed one is not loaded.
struct tsym_tar_library {
	void *handle;
#define TSYM_DECLARE_TAR_FUNCTION(name) __typeof__(archive_##name) *name;
	TSYM_TAR_FUNCTIONS(TSYM_DECLARE_TAR_FUNCTION)
};

TSYM_CHECK struct tsym_error *tsym_tar_library_load(struct tsym_tar_library *library);
void tsym_tar_library_deinit(struct tsym_tar_library *library);
