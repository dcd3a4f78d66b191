#include "codec/tar_library.h"

#include <dlfcn.h>
#include <errno.h>

#include "base/library.h"
#include "base/macros.h"

#define DESCRIBE_FUNCTION(name) { "archive_" #name, offsetof(struct tsym_tar_library, name) },

struct tsym_error *tsym_tar_library_load(struct tsym_tar_library *library)
{
	static const struct tsym_library_function functions[] = { TSYM_TAR_FUNCTIONS(
		DESCRIBE_FUNCTION) };
	errno = 0;
	const char *cause = tsym_library_load("libarchive.so.13", functions,
					      TSYM_COUNT_OF(functions), library, &library->handle);
	TSYM_TRY_ALLOC(!cause || errno != ENOMEM);
	return cause ? tsym_error_usage(
			       "a packed snapshot needs libarchive (%s); install the package "
			       "libarchive13 (Debian, Ubuntu) or libarchive (Fedora)",
			       cause)
		     : NULL;
}

void tsym_tar_library_deinit(struct tsym_tar_library *library)
{
	if (library->handle)
		dlclose(library->handle);
}
