#include "symbols/internal.h"
#include "symbols/jit/source.h"
#include "symbols/object.h"
#include "symbols/sources/kallsyms.h"

static struct tsym_error *check_file(const char *option, const char *path)
{
	struct stat status;
	TSYM_AUTO_CLOSE int fd = -1;
	struct tsym_error *err = path ? tsym_file_open(path, &status, &fd) : NULL;
	return err ? tsym_error_wrap(err, "%s", option) : NULL;
}

static void check_directory(struct tsym_finder *finder, const char *option, const char *path)
{
	struct stat status;
	if (path && finder->config.store)
		tsym_warn(&finder->warnings, TSYM_TOPIC_OPTIONS, "%s has no effect with a snapshot",
			  option);
	else if (path && (stat(path, &status) < 0 || !S_ISDIR(status.st_mode)))
		tsym_warn(&finder->warnings, TSYM_TOPIC_OPTIONS, "%s: %s is not a directory",
			  option, path);
}

struct tsym_error *tsym_symbolizer_create(const struct tsym_symbolizer_config *config,
					  struct tsym_symbolizer **ret)
{
	TSYM_TRY(check_file("--kallsyms", config->kallsyms));
	TSYM_TRY(check_file("--vmlinux", config->vmlinux));
	for (size_t i = 0; i < config->jit_map_count; i++) {
		const char *path = config->jit_maps[i];
		tsym_take_pid_prefix(&path);
		TSYM_TRY(check_file("--jit-map", path));
	}
	struct tsym_symbolizer *symbolizer = malloc(sizeof(*symbolizer));
	TSYM_TRY_ALLOC(symbolizer);
	*symbolizer = (struct tsym_symbolizer){ .lock = PTHREAD_MUTEX_INITIALIZER };
	tsym_finder_init(&symbolizer->finder, config);

	check_directory(&symbolizer->finder, "--sysroot", config->sysroot);
	for (size_t i = 0; i < config->debug_dir_count; i++)
		check_directory(&symbolizer->finder, "--debug-dir", config->debug_dirs[i]);
	if (config->debuginfod && config->store)
		tsym_warn(&symbolizer->finder.warnings, TSYM_TOPIC_OPTIONS,
			  "--debuginfod has no effect with a snapshot");
	*ret = symbolizer;
	return NULL;
}

static void destroy_module(struct tsym_module *module)
{
	if (!module)
		return;
	tsym_intern_deinit(&module->kernel_names);
	tsym_jit_source_destroy(module->jit);
	tsym_buffer_deinit(&module->binary_places);
	tsym_findings_deinit(&module->findings);
	free(module);
}

void tsym_symbolizer_destroy(struct tsym_symbolizer *symbolizer)
{
	if (!symbolizer)
		return;
	TSYM_FOR_EACH (object, &symbolizer->objects)
		tsym_object_destroy(*object);
	TSYM_FOR_EACH (kallsyms, &symbolizer->kallsyms)
		tsym_kallsyms_destroy(*kallsyms);
	TSYM_FOR_EACH (module, &symbolizer->modules)
		destroy_module(*module);
	TSYM_VECTOR_DEINIT(&symbolizer->objects);
	TSYM_VECTOR_DEINIT(&symbolizer->kallsyms);
	TSYM_VECTOR_DEINIT(&symbolizer->modules);
	tsym_intern_deinit(&symbolizer->strings);
	tsym_finder_deinit(&symbolizer->finder);
	pthread_mutex_destroy(&symbolizer->lock);
	free(symbolizer);
}

static bool keep_strings(struct tsym_symbolizer *symbolizer, struct tsym_module_spec *spec)
{
	if (!spec->path)
		spec->path = "";
	return tsym_intern_keep_text(&symbolizer->strings, &spec->path) &&
	       tsym_intern_keep_text(&symbolizer->strings, &spec->debug_link) &&
	       tsym_intern_keep_text(&symbolizer->strings, &spec->kallsyms) &&
	       tsym_intern_keep_text(&symbolizer->strings, &spec->reference_symbol) &&
	       tsym_intern_keep_text(&symbolizer->strings, &spec->kernel_release);
}

static const struct tsym_module_methods *methods_for(enum tsym_module_kind kind)
{
	if (kind == TSYM_MODULE_FILE || kind == TSYM_MODULE_VDSO)
		return &tsym_program_methods;
	if (tsym_module_kind_is_kernel(kind))
		return &tsym_kernel_methods;
	return kind == TSYM_MODULE_ANONYMOUS ? &tsym_jit_methods : NULL;
}

static enum tsym_miss miss_without_methods(enum tsym_module_kind kind)
{
	if (kind == TSYM_MODULE_FOREIGN)
		return TSYM_MISS_FOREIGN;
	return kind == TSYM_MODULE_LABEL ? TSYM_MISS_UNNAMED_IN_INPUT : TSYM_MISS_NO_MAPPING;
}

// NULL means out of memory.
static struct tsym_module *add_module(struct tsym_symbolizer *symbolizer,
				      const struct tsym_module_spec *spec)
{
	struct tsym_module *module = malloc(sizeof(*module));
	if (!module)
		return NULL;
	*module = (struct tsym_module){ .symbolizer = symbolizer,
					.spec = *spec,
					.methods = methods_for(spec->kind) };
	if (!module->methods)
		module->findings.miss = miss_without_methods(spec->kind);
	if (!keep_strings(symbolizer, &module->spec) ||
	    !TSYM_VECTOR_PUSH(&symbolizer->modules, module)) {
		destroy_module(module);
		return NULL;
	}
	return module;
}

struct tsym_error *tsym_symbolizer_module(struct tsym_symbolizer *symbolizer,
					  const struct tsym_module_spec *spec,
					  struct tsym_module **ret)
{
	struct tsym_module *module = add_module(symbolizer, spec);
	TSYM_TRY_ALLOC(module);
	*ret = module;
	return NULL;
}

struct tsym_error *tsym_symbolizer_open_file(struct tsym_symbolizer *symbolizer, const char *path,
					     struct tsym_module **ret)
{
	struct tsym_elf *file;
	TSYM_TRY(tsym_finder_open(&symbolizer->finder, path, &file));
	TSYM_AUTO_FREE char *real_path = NULL; // debug links start from there
	TSYM_TRY(tsym_real_path(path, &real_path));
	struct tsym_module_spec spec = { .kind = TSYM_MODULE_FILE,
					 .address_kind = TSYM_ADDRESS_ELF,
					 .path = real_path ? real_path : path,
					 .build_id = file->build_id,
					 .pid = TSYM_NO_PID };
	struct tsym_module *module = add_module(symbolizer, &spec);
	TSYM_TRY_ALLOC(module);
	module->binary = file;
	module->sought_binary = module->is_users_file = true;
	module->layout = tsym_layout_of(file, NULL, &spec);
	*ret = module;
	return NULL;
}

static struct tsym_error *attach_object(struct tsym_module *module)
{
	struct tsym_symbolizer *symbolizer = module->symbolizer;
	TSYM_FOR_EACH (object, &symbolizer->objects) {
		if (tsym_object_share(*object, module->binary, module->debug)) {
			module->object = *object;
			return NULL;
		}
	}
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESERVE(&symbolizer->objects, 1));
	TSYM_TRY(tsym_object_create(&symbolizer->finder, &module->spec, module->binary,
				    module->debug, &module->object));
	symbolizer->objects.items[symbolizer->objects.count++] = module->object;
	return NULL;
}

struct tsym_error *tsym_module_attach_object(struct tsym_module *module)
{
	pthread_mutex_lock(&module->symbolizer->lock);
	struct tsym_error *err = attach_object(module);
	pthread_mutex_unlock(&module->symbolizer->lock);
	return err;
}

struct tsym_error *tsym_symbolizer_used_files(struct tsym_symbolizer *symbolizer,
					      struct tsym_used_files *ret)
{
	TSYM_FOR_EACH (module, &symbolizer->modules)
		TSYM_TRY(tsym_module_check_files(*module));
	*ret = tsym_finder_used_files(&symbolizer->finder);
	return NULL;
}

void tsym_symbolizer_report(struct tsym_symbolizer *symbolizer)
{
	tsym_warnings_report(&symbolizer->finder.warnings, symbolizer->finder.config.reporter);
}
