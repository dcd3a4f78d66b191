// The file that a .dSYM folder stands for.
#include <dirent.h>
#include <errno.h>

#include "base/format.h"
#include "objfile/macho/macho.h"

struct tsym_error *tsym_macho_find_in_bundle(const char *folder, char **ret)
{
	TSYM_AUTO_FREE char *inner = tsym_format("%s/" TSYM_DSYM_FOLDER, folder);
	TSYM_TRY_ALLOC(inner);
	DIR *dir = opendir(inner);
	if (!dir)
		return errno == ENOENT || errno == ENOTDIR ? NULL
							   : tsym_error_system(errno, "%s", inner);
	TSYM_AUTO_FREE char *path = NULL;
	size_t count = 0;
	for (const struct dirent *entry; (entry = readdir(dir));) {
		// The Finder leaves ".DS_Store" and "._NAME".
		if (entry->d_name[0] != '.' && count++ == 0)
			path = tsym_format("%s/%s", inner, entry->d_name);
	}
	closedir(dir);
	if (count != 1)
		return tsym_error_usage("%s: holds %zu files, so name the one that you mean", inner,
					count);
	TSYM_TRY_ALLOC(path);
	*ret = TSYM_MOVE(path);
	return NULL;
}
