#include "model/module_spec.h"

#include "base/macros.h"
#include "base/number.h"

static const struct {
	const char *key, *text;
} misses[TSYM_MISS_COUNT] = {
	[TSYM_MISS_NONE] = { "none", "named" },
	[TSYM_MISS_NO_MAPPING] = { "no-mapping", "the address is in no mapping" },
	[TSYM_MISS_FILE_NOT_FOUND] = { "file-not-found", "the file was not found" },
	[TSYM_MISS_WRONG_FILE] = { "wrong-file",
				   "the file at hand is not known to be the one that ran" },
	[TSYM_MISS_BAD_FILE] = { "bad-file", "the file cannot be read" },
	[TSYM_MISS_OUTSIDE_FILE] = { "outside-file", "the address is in no segment of the file" },
	[TSYM_MISS_STRIPPED] = { "stripped", "the file is stripped" },
	[TSYM_MISS_NO_SYMBOL] = { "no-symbol", "no symbol covers the address" },
	[TSYM_MISS_NO_JIT_MAP] = { "no-jit-map", "no JIT map covers this anonymous memory" },
	[TSYM_MISS_AMBIGUOUS] = { "ambiguous", "several functions have had this address" },
	[TSYM_MISS_KERNEL_RESTRICTED] = { "kernel-restricted",
					  "kernel addresses are hidden by kptr_restrict" },
	[TSYM_MISS_OTHER_KERNEL] = { "other-kernel",
				     "no symbols of the recorded kernel are at hand" },
	[TSYM_MISS_FOREIGN] = { "foreign", "the code ran in a guest or a hypervisor" },
	[TSYM_MISS_UNNAMED_IN_INPUT] = { "unnamed-in-input", "the input has no name for it" },
	[TSYM_MISS_HIDDEN_CALLER] = { "hidden-caller",
				      "a function without a frame hides its caller" },
};

const char *tsym_miss_key(enum tsym_miss miss)
{
	return misses[miss].key;
}

const char *tsym_miss_text(enum tsym_miss miss)
{
	return misses[miss].text;
}

int32_t tsym_take_pid_prefix(const char **argument)
{
	struct tsym_span rest = tsym_span_of(*argument);
	uint64_t pid;
	if (!tsym_take_decimal(&rest, &pid) || pid > INT32_MAX ||
	    !tsym_span_take_prefix(&rest, "="))
		return TSYM_NO_PID;
	*argument = rest.data;
	return (int32_t)pid;
}

static bool is_anonymous(struct tsym_span path)
{
	static const char *const prefixes[] = {
		"//anon", "/dev/zero", "/anon_hugepage", "/SYSV", "/memfd:", "anon_inode:", "[",
	};
	for (size_t i = 0; i < TSYM_COUNT_OF(prefixes); i++) {
		if (tsym_span_starts_with(path, prefixes[i]))
			return true;
	}
	return path.size == 0;
}

struct tsym_module_spec tsym_module_spec_from_path(char *path)
{
	struct tsym_module_spec spec = { .kind = TSYM_MODULE_FILE, .path = path };
	struct tsym_span name = tsym_span_of(path);
	spec.deleted = tsym_span_take_suffix(&name, " (deleted)");
	if (spec.deleted)
		path[name.size] = '\0';

	if (tsym_span_starts_with(name, "[vdso")) {
		spec.kind = TSYM_MODULE_VDSO;
	} else if (is_anonymous(name)) {
		spec.kind = TSYM_MODULE_ANONYMOUS;
		spec.address_kind = TSYM_ADDRESS_RUNTIME;
	}
	return spec;
}
