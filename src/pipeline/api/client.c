#include "pipeline/api/client.h"

#define KNOWN_FLAGS                                                                                \
	(TSYM_NO_INLINE | TSYM_NO_LINES | TSYM_NO_DEMANGLE | TSYM_FULL_NAMES | TSYM_STRICT)

const char *tsym_version(void)
{
	return TSYM_VERSION;
}

// A caller that was built against another version has a struct of another size.
static struct tsym_error *read_opts(const struct tsym_opts *given, struct tsym_opts *ret)
{
	if (given->size < sizeof(given->size))
		return tsym_error_usage("tsym_opts.size is not set");
	for (size_t i = sizeof(*ret); i < given->size; i++) {
		if (((const char *)given)[i] != 0)
			return tsym_error_usage(
				"tsym_opts has a field that libtracesym " TSYM_VERSION
				" does not know");
	}
	memcpy(ret, given, TSYM_MIN(given->size, sizeof(*ret)));
	if (ret->flags & ~(uint32_t)KNOWN_FLAGS)
		return tsym_error_usage("tsym_opts has a flag that libtracesym " TSYM_VERSION
					" does not know");
	return NULL;
}

static size_t count_of_list(const char *const *list)
{
	size_t count = 0;
	while (list && list[count])
		count++;
	return count;
}

static bool keep_list(struct tsym_intern *strings, const char *const **list)
{
	size_t count = count_of_list(*list);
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

static enum tsym_name_style name_style_of(uint32_t flags)
{
	if (flags & TSYM_NO_DEMANGLE)
		return TSYM_NAME_RAW;
	return flags & TSYM_FULL_NAMES ? TSYM_NAME_FULL : TSYM_NAME_SHORT;
}

struct tsym_error *tsym_client_init(struct tsym_client *client, const struct tsym_opts *opts,
				    const char *snapshot)
{
	struct tsym_opts *own = &client->opts;
	if (opts)
		TSYM_TRY(read_opts(opts, own));
	own->snapshot = snapshot ? snapshot : own->snapshot;
	TSYM_TRY_ALLOC(keep_strings(&client->strings, own));
	client->reporter = (struct tsym_reporter){ .message = pass_on_message, .context = client };

	struct tsym_session_config config = {
		.symbols = { .sysroot = own->sysroot,
			     .debug_dirs = own->debug_dirs,
			     .debug_dir_count = count_of_list(own->debug_dirs),
			     .kallsyms = own->kallsyms,
			     .vmlinux = own->vmlinux,
			     .cache_dir =
				     own->cache_dir && *own->cache_dir ? own->cache_dir : NULL },
		.snapshot = own->snapshot,
		.maps = own->maps,
		.maps_count = count_of_list(own->maps),
		.selection.event = "all",
		.filter.no_inline = own->flags & TSYM_NO_INLINE,
		.no_inline = own->flags & TSYM_NO_INLINE,
		.lines = !(own->flags & TSYM_NO_LINES),
		.name_style = name_style_of(own->flags),
		.jobs = own->jobs,
		.reporter = &client->reporter,
	};
	return tsym_session_create(&config, &client->session);
}

void tsym_client_deinit(struct tsym_client *client)
{
	tsym_session_destroy(client->session);
	tsym_error_destroy(client->damage);
	tsym_intern_deinit(&client->strings);
}

struct tsym_error *tsym_client_take_damage(struct tsym_client *client)
{
	return TSYM_MOVE(client->damage);
}
