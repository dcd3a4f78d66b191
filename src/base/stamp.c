#include "base/stamp.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

static int64_t time_of(struct statx_timestamp time)
{
	return tsym_nanoseconds((struct timespec){ time.tv_sec, time.tv_nsec });
}

struct tsym_stamp tsym_stamp_of(const char *path)
{
	struct statx status;
	if (statx(AT_FDCWD, path, 0, STATX_BASIC_STATS | STATX_BTIME, &status) < 0 ||
	    !(S_ISREG(status.stx_mode) || S_ISDIR(status.stx_mode)))
		return (struct tsym_stamp){ 0 };
	return (struct tsym_stamp){
		.inode = { makedev(status.stx_dev_major, status.stx_dev_minor), status.stx_ino },
		.size = status.stx_size,
		.links = status.stx_nlink,
		.owner = status.stx_uid,
		.born = status.stx_mask & STATX_BTIME ? time_of(status.stx_btime) : 0,
		.written = time_of(status.stx_mtime),
		.changed = time_of(status.stx_ctime),
	};
}

int64_t tsym_now(clockid_t clock)
{
	struct timespec now;
	return clock_gettime(clock, &now) == 0 ? tsym_nanoseconds(now) : 0;
}
