// Only modules that are certain to be named are prepared, so the warnings are the same for any
// number of threads. No more are loaded than naming would have in hand at once.
#include "pipeline/trace/preparing.h"

#include "pipeline/trace/naming.h"

struct preparation {
	struct tsym_loader *loader;
	struct tsym_name_request request;
	struct tsym_module *kernel; // or NULL
	TSYM_VECTOR(struct tsym_module *) modules;
	atomic_size_t next;
	struct tsym_error *error; // of the other threads
};

static void preparation_deinit(struct preparation *preparation)
{
	TSYM_VECTOR_DEINIT(&preparation->modules);
	tsym_error_destroy(preparation->error);
}

static struct tsym_error *list_modules(struct preparation *preparation)
{
	struct tsym_loader *loader = preparation->loader;
	const struct tsym_profile *profile = loader->profile;
	TSYM_AUTO_FREE bool *has_row = tsym_profile_used_stacks(profile);
	TSYM_AUTO_FREE bool *has_leaf = calloc(profile->modules.count, sizeof(*has_leaf));
	TSYM_TRY_ALLOC(has_row && has_leaf);
	for (uint32_t id = 0; id < tsym_intern_count(&profile->stacks); id++) {
		struct tsym_stack stack = tsym_profile_stack(profile, id);
		if (!has_row[id] || stack.count == 0)
			continue;
		const struct tsym_location *leaf = &profile->locations.items[stack.locations[0]];
		has_leaf[leaf->module] |= leaf->line_count == 0;
	}

	for (uint32_t id = 0; id < profile->modules.count; id++) {
		enum tsym_module_kind kind = profile->modules.items[id].spec.kind;
		if (!has_leaf[id] || (kind != TSYM_MODULE_FILE && kind != TSYM_MODULE_KERNEL))
			continue;
		struct tsym_module *module;
		TSYM_TRY(tsym_loader_module(loader, id, &module));
		if (kind == TSYM_MODULE_KERNEL)
			preparation->kernel = module;
		else
			TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&preparation->modules, module));
	}
	return NULL;
}

static struct tsym_error *open_program(void *context, size_t index)
{
	const struct preparation *preparation = context;
	return tsym_module_open(preparation->modules.items[index]);
}

static int costlier_first(const void *left, const void *right)
{
	return TSYM_COMPARE(tsym_module_loading_cost(*(struct tsym_module *const *)right),
			    tsym_module_loading_cost(*(struct tsym_module *const *)left));
}

static struct tsym_error *choose_modules(struct preparation *preparation, struct tsym_pool *pool)
{
	TSYM_TRY(list_modules(preparation));
	// Once a program is open, the other work can share it.
	TSYM_TRY(tsym_pool_for(pool, preparation->modules.count, open_program, preparation));
	TSYM_VECTOR_SORT(&preparation->modules, costlier_first);
	preparation->modules.count = TSYM_MIN(preparation->modules.count, pool->jobs);
	TSYM_TRY_ALLOC(!preparation->kernel ||
		       TSYM_VECTOR_PUSH(&preparation->modules, preparation->kernel));
	return NULL;
}

static struct tsym_error *prepare_the_rest(void *context, size_t thread)
{
	struct preparation *preparation = context;
	for (size_t i; (i = preparation->next++) < preparation->modules.count;)
		TSYM_TRY(tsym_module_prepare(preparation->modules.items[i], &preparation->request));
	return NULL;
}

static void prepare_meanwhile(void *context)
{
	struct preparation *preparation = context;
	preparation->error =
		tsym_pool_for(&preparation->loader->context->pool, preparation->modules.count,
			      prepare_the_rest, preparation);
}

struct tsym_error *tsym_loader_prepare_names_during(
	struct tsym_loader *loader, struct tsym_error *(*work)(struct tsym_loader *loader))
{
	struct tsym_pool *pool = &loader->context->pool;
	TSYM_SCOPED(preparation) preparation = { loader, tsym_loader_name_request(loader) };
	if (pool->jobs > 1)
		TSYM_TRY(choose_modules(&preparation, pool));
	struct tsym_task task;
	if (!preparation.modules.count ||
	    !tsym_task_start(&task, pool, prepare_meanwhile, &preparation))
		return work(loader);
	struct tsym_error *err = work(loader) ?: prepare_the_rest(&preparation, 0);
	tsym_task_join(&task);
	return err ?: TSYM_MOVE(preparation.error);
}
