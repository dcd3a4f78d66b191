// What the file system says about a file: which one it is, and when it was last touched.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#define TSYM_MILLISECOND INT64_C(1000000)
#define TSYM_SECOND (1000 * TSYM_MILLISECOND)

// Numbers are 0 when unknown.
struct tsym_inode {
	uint64_t device; // as makedev() gives it
	uint64_t number;
	uint64_t generation; // tells apart the files that have had this number
};

// Times are nanoseconds since 1970. All is 0 for a path that leads nowhere, or to a pipe.
struct tsym_stamp {
	struct tsym_inode inode; // without its generation
	uint64_t size;
	uint32_t links, owner;
	int64_t born;	 // 0 where the file system does not keep it
	int64_t written; // mtime, which `cp -p` and `touch` can set back
	int64_t changed; // ctime, which they cannot, but which a new link or mode sets too
};

// Of a regular file or a directory. Follows links.
struct tsym_stamp tsym_stamp_of(const char *path);

// False if either is unknown. An unknown generation agrees with any.
static inline bool tsym_inode_matches(struct tsym_inode a, struct tsym_inode b)
{
	return a.number && a.number == b.number && a.device == b.device &&
	       (!a.generation || !b.generation || a.generation == b.generation);
}

static inline int64_t tsym_nanoseconds(struct timespec time)
{
	return (int64_t)((uint64_t)time.tv_sec * TSYM_SECOND + (uint64_t)time.tv_nsec);
}

// 0 if there is no such clock.
int64_t tsym_now(clockid_t clock);
