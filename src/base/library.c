#include "base/library.h"

#include <dlfcn.h>
#include <string.h>

const char *tsym_library_load(const char *file, const struct tsym_library_function *functions,
			      size_t count, void *table, void **handle_ret)
{
	*handle_ret = dlopen(file, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
	for (size_t i = 0; i < count; i++) {
		void *function = *handle_ret ? dlsym(*handle_ret, functions[i].name) : NULL;
		if (!function)
			return dlerror() ?: "a function is missing";
		memcpy((char *)table + functions[i].offset, &function, sizeof(function));
	}
	return NULL;
}
