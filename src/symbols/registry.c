#include "symbols/binary/index.h"
#include "symbols/internal.h"
#include "symbols/kernel/kallsyms.h"

static struct tsym_error *check_file(const struct tsym_registry_config *config,
				     enum tsym_choice choice, const char *path)
{
	struct stat status;
	TSYM_AUTO_CLOSE int fd = -1;
	struct tsym_error *err = path ? tsym_file_open(path, &status, &fd) : NULL;
	return err ? tsym_error_wrap(err, "%s", tsym_choice_name(config->reporter, choice)) : NULL;
}

static void check_directory(struct tsym_finder *finder, enum tsym_choice choice, const char *path)
{
	const char *option = tsym_choice_name(finder->config.reporter, choice);
	struct stat status;
	if (path && finder->config.store)
		tsym_warn(&finder->warnings, TSYM_TOPIC_OPTIONS, "%s has no effect with a snapshot",
			  option);
	else if (path && (stat(path, &status) < 0 || !S_ISDIR(status.st_mode)))
		tsym_warn(&finder->warnings, TSYM_TOPIC_OPTIONS, "%s: %s is not a directory",
			  option, path);
}

struct tsym_error *tsym_registry_create(const struct tsym_registry_config *config,
					struct tsym_registry **ret)
{
	TSYM_TRY(check_file(config, TSYM_CHOICE_KALLSYMS, config->kallsyms));
	TSYM_TRY(check_file(config, TSYM_CHOICE_VMLINUX, config->vmlinux));
	for (size_t i = 0; i < config->jit_map_count; i++) {
		const char *path = config->jit_maps[i];
		tsym_take_pid_prefix(&path);
		TSYM_TRY(check_file(config, TSYM_CHOICE_JIT_MAP, path));
	}
	struct tsym_registry *registry = malloc(sizeof(*registry));
	TSYM_TRY_ALLOC(registry);
	*registry = (struct tsym_registry){ .lock = PTHREAD_MUTEX_INITIALIZER,
					    .kallsyms_lock = PTHREAD_MUTEX_INITIALIZER };
	tsym_finder_init(&registry->finder, config);

	check_directory(&registry->finder, TSYM_CHOICE_SYSROOT, config->sysroot);
	for (size_t i = 0; i < config->debug_dir_count; i++)
		check_directory(&registry->finder, TSYM_CHOICE_DEBUG_DIR, config->debug_dirs[i]);
	if (config->debuginfod && config->store)
		tsym_warn(&registry->finder.warnings, TSYM_TOPIC_OPTIONS,
			  "%s has no effect with a snapshot",
			  tsym_choice_name(config->reporter, TSYM_CHOICE_DEBUGINFOD));
	*ret = registry;
	return NULL;
}

void tsym_registry_destroy(struct tsym_registry *registry)
{
	if (!registry)
		return;
	TSYM_FOR_EACH (index, &registry->indexes)
		tsym_index_destroy(*index);
	TSYM_FOR_EACH (kallsyms, &registry->kallsyms)
		tsym_kallsyms_destroy(*kallsyms);
	TSYM_VECTOR_DEINIT(&registry->indexes);
	TSYM_VECTOR_DEINIT(&registry->kallsyms);
	tsym_intern_deinit(&registry->strings);
	tsym_finder_deinit(&registry->finder);
	pthread_mutex_destroy(&registry->lock);
	pthread_mutex_destroy(&registry->kallsyms_lock);
	free(registry);
}

static struct tsym_error *attach_index(struct tsym_module *module,
				       const struct tsym_objfile *binary,
				       const struct tsym_objfile *debug)
{
	struct tsym_registry *registry = module->registry;
	TSYM_FOR_EACH (index, &registry->indexes) {
		if (tsym_index_is_of(*index, binary, debug)) {
			module->index = *index;
			return NULL;
		}
	}
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESERVE(&registry->indexes, 1));
	TSYM_TRY(
		tsym_index_create(&registry->finder, &module->spec, binary, debug, &module->index));
	if (module->index)
		registry->indexes.items[registry->indexes.count++] = module->index;
	return NULL;
}

struct tsym_error *tsym_module_attach_index(struct tsym_module *module,
					    const struct tsym_objfile *binary,
					    const struct tsym_objfile *debug)
{
	pthread_mutex_lock(&module->registry->lock);
	struct tsym_error *err = attach_index(module, binary, debug);
	pthread_mutex_unlock(&module->registry->lock);
	if (!err && !module->spec.is_speculative)
		tsym_index_claim(module->index, &module->spec);
	return err;
}

struct tsym_error *tsym_registry_used_files(struct tsym_registry *registry,
					    struct tsym_used_files *ret)
{
	TSYM_FOR_EACH (index, &registry->indexes)
		TSYM_TRY(tsym_index_check_files(*index));
	TSYM_FOR_EACH (kallsyms, &registry->kallsyms)
		TSYM_TRY(tsym_mapped_file_check(&(*kallsyms)->list.mapped));
	*ret = tsym_finder_used_files(&registry->finder);
	return NULL;
}

void tsym_registry_report(struct tsym_registry *registry, const struct tsym_reporter *reporter)
{
	tsym_warnings_report(&registry->finder.warnings, TSYM_TOPIC_COUNT, reporter);
}

bool tsym_registry_report_all_but_missing(struct tsym_registry *registry,
					  const struct tsym_reporter *reporter)
{
	tsym_warnings_report(&registry->finder.warnings, TSYM_TOPIC_NOT_FOUND, reporter);
	return tsym_warnings_has_new(&registry->finder.warnings, TSYM_TOPIC_NOT_FOUND);
}
