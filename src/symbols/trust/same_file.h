// What a file on this machine shows about a mapping that was recorded here.
#pragma once

#include "base/stamp.h"
#include "symbols/trust/trust.h"

// Whether the open file is this inode, as the kernel describes a mapping of it.
bool tsym_file_is_inode(const struct tsym_objfile *file, struct tsym_inode inode);

// The last time at which the contents can have changed.
int64_t tsym_last_write(const char *path, const struct tsym_stamp *stamp);
// Whether the file is newer than the input's own. False for a pipe, and for a NULL `input`.
bool tsym_is_written_after(const struct tsym_objfile *file, const struct tsym_provenance *input);
