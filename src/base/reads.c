#include "base/reads.h"

#include <sys/xattr.h>

#define ACCESS_LIST "system.posix_acl_access"

// The library keeps no list. The program's definitions take the place of these four.

__attribute__((weak)) struct tsym_error *tsym_reads_note(const char *path,
							 const struct stat *status)
{
	return NULL;
}

__attribute__((weak)) void tsym_reads_forget(const struct stat *status)
{
}

__attribute__((weak)) bool tsym_reads_include(const struct stat *status)
{
	return false;
}

__attribute__((weak)) struct tsym_audience tsym_reads_audience(void)
{
	return (struct tsym_audience){ TSYM_AUDIENCE_NOBODY };
}

bool tsym_has_access_list(const char *path)
{
	return getxattr(path, ACCESS_LIST, NULL, 0) > 0;
}

// Under an access control list, the group's bits are also the rights of all that it names.
static bool group_is_in(struct tsym_audience audience, int fd)
{
	struct stat status;
	return audience.kind == TSYM_AUDIENCE_GROUP && fstat(fd, &status) == 0 &&
	       status.st_gid == audience.group && fgetxattr(fd, ACCESS_LIST, NULL, 0) <= 0;
}

void tsym_set_mode(int fd, mode_t mode, struct tsym_audience audience)
{
	if (audience.kind != TSYM_AUDIENCE_EVERYONE)
		mode &= ~(mode_t)(group_is_in(audience, fd) ? S_IRWXO : S_IRWXG | S_IRWXO);
	fchmod(fd, mode & ALLPERMS); // it fails where files have no modes, as on FAT
}
