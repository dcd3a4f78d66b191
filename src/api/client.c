#include "api/client.h"

#define KNOWN_FLAGS                                                                                \
	(TSYM_NO_INLINE | TSYM_NO_LINES | TSYM_NO_DEMANGLE | TSYM_FULL_NAMES | TSYM_STRICT)

const char *tsym_version(void)
{
	return TSYM_VERSION;
}

struct tsym_error *tsym_copy_sized(const char *type, const void *given, void *own, size_t own_size)
{
	size_t size = *(const size_t *)given;
	if (size < sizeof(size))
		return tsym_error_usage("%s.size is not set", type);
	for (size_t i = own_size; i < size; i++) {
		if (((const char *)given)[i] != 0)
			return tsym_error_usage("%s has a field that libtracesym " TSYM_VERSION
						" does not know",
						type);
	}
	memcpy(own, given, TSYM_MIN(size, own_size));
	return NULL;
}

static struct tsym_error *check_opts(const struct tsym_opts *opts)
{
	if (opts->flags & ~(uint32_t)KNOWN_FLAGS)
		return tsym_error_usage("tsym_opts has a flag that libtracesym " TSYM_VERSION
					" does not know");
	if (opts->symbolizer &&
	    (opts->jobs || opts->sysroot || opts->debug_dirs || opts->snapshot || opts->kallsyms ||
	     opts->vmlinux || opts->cache_dir))
		return tsym_error_usage(
			"with tsym_opts.symbolizer, that alone says where files are "
			"and how many threads are used");
	return NULL;
}

size_t tsym_count_of_list(const char *const *list)
{
	size_t count = 0;
	while (list && list[count])
		count++;
	return count;
}

static bool keep_list(struct tsym_intern *strings, const char *const **list)
{
	size_t count = tsym_count_of_list(*list);
	const char **copy = tsym_arena_alloc(&strings->arena, (count + 1) * sizeof(*copy));
	if (!copy)
		return false;
	for (size_t i = 0; i < count; i++) {
		copy[i] = (*list)[i];
		if (!tsym_intern_keep_text(strings, &copy[i]))
			return false;
	}
	copy[count] = NULL;
	*list = copy;
	return true;
}

static bool keep_strings(struct tsym_intern *strings, struct tsym_opts *opts)
{
	return tsym_intern_keep_text(strings, &opts->sysroot) &&
	       tsym_intern_keep_text(strings, &opts->snapshot) &&
	       tsym_intern_keep_text(strings, &opts->kallsyms) &&
	       tsym_intern_keep_text(strings, &opts->vmlinux) &&
	       tsym_intern_keep_text(strings, &opts->cache_dir) &&
	       keep_list(strings, &opts->debug_dirs) && keep_list(strings, &opts->maps);
}

static void pass_on_message(void *context, enum tsym_severity severity, const char *text)
{
	struct tsym_client *client = context;
	if (severity == TSYM_DAMAGE && client->opts.flags & TSYM_STRICT && !client->damage)
		client->damage = tsym_error_input("%s", text);
	if (severity != TSYM_NOTE && client->opts.warn)
		client->opts.warn(client->opts.warn_context, text);
}

enum tsym_name_style tsym_client_name_style(const struct tsym_client *client)
{
	uint32_t flags = client->opts.flags;
	if (flags & TSYM_NO_DEMANGLE)
		return TSYM_NAME_RAW;
	return flags & TSYM_FULL_NAMES ? TSYM_NAME_FULL : TSYM_NAME_SHORT;
}

struct tsym_error *tsym_client_init(struct tsym_client *client, const struct tsym_opts *opts,
				    const char *snapshot)
{
	static const char *const field_names[TSYM_CHOICE_COUNT] = {
		[TSYM_CHOICE_SYSROOT] = "tsym_opts.sysroot",
		[TSYM_CHOICE_DEBUG_DIR] = "tsym_opts.debug_dirs",
		[TSYM_CHOICE_KALLSYMS] = "tsym_opts.kallsyms",
		[TSYM_CHOICE_VMLINUX] = "tsym_opts.vmlinux",
	};
	struct tsym_opts *own = &client->opts;
	if (opts)
		TSYM_TRY(tsym_copy_sized("tsym_opts", opts, own, sizeof(*own)));
	own->snapshot = snapshot ? snapshot : own->snapshot;
	TSYM_TRY(check_opts(own));
	TSYM_TRY_ALLOC(keep_strings(&client->strings, own));
	client->reporter = (struct tsym_reporter){ .message = pass_on_message,
						   .context = client,
						   .choice_names = field_names };
	return NULL;
}

void tsym_client_deinit(struct tsym_client *client)
{
	tsym_error_destroy(client->damage);
	tsym_intern_deinit(&client->strings);
}

struct tsym_context_config tsym_client_context_config(const struct tsym_client *client)
{
	const struct tsym_opts *opts = &client->opts;
	return (struct tsym_context_config){
		.files = { .sysroot = opts->sysroot,
			   .debug_dirs = opts->debug_dirs,
			   .debug_dir_count = tsym_count_of_list(opts->debug_dirs),
			   .kallsyms = opts->kallsyms,
			   .vmlinux = opts->vmlinux,
			   .cache_dir =
				   opts->cache_dir && *opts->cache_dir ? opts->cache_dir : NULL,
			   .reporter = &client->reporter },
		.snapshot = opts->snapshot,
		.jobs = opts->jobs,
	};
}

struct tsym_error *tsym_client_take_damage(struct tsym_client *client)
{
	return TSYM_MOVE(client->damage);
}
