#include "pipeline/trace/preloader.h"

#include "pipeline/trace/naming.h"
#include "symbols/preload.h"

#define NOTICEABLE_COST ((uint64_t)64 << 20)
#define MOST_MODULES 256 // each is opened on the thread that reads the trace

struct hit_module {
	struct tsym_module *module; // NULL if it is of no use
	uint64_t cost;
	bool is_known, is_chosen, is_kernel;
	TSYM_VECTOR(uint64_t) addresses; // that it has not been preloaded for
};

// While the task runs, nothing changes here but the two atomics and the addresses of its jobs.
struct tsym_preloader {
	const struct tsym_profile *profile;
	struct tsym_pool *pool;
	struct tsym_name_request request;
	struct tsym_modules modules;
	size_t seen_locations, met_count, chosen_count;
	TSYM_VECTOR(struct hit_module) hits; // by the profile's ID

	struct tsym_task task;
	TSYM_VECTOR(struct hit_module *) jobs;
	atomic_size_t next_job;
	atomic_bool is_busy;
};

struct tsym_error *tsym_preloader_create(struct tsym_loader *loader, struct tsym_preloader **ret)
{
	*ret = NULL;
	if (loader->context->pool.jobs == 1)
		return NULL;
	TSYM_TRY_ALLOC(*ret = malloc(sizeof(**ret)));
	**ret = (struct tsym_preloader){ loader->profile, &loader->context->pool,
					 tsym_loader_name_request(loader) };
	tsym_modules_init(&(*ret)->modules, loader->context->registry);
	return NULL;
}

void tsym_preloader_destroy(struct tsym_preloader *preloader)
{
	if (!preloader)
		return;
	preloader->next_job = preloader->jobs.count;
	tsym_task_join(&preloader->task);
	TSYM_FOR_EACH (hit, &preloader->hits)
		TSYM_VECTOR_DEINIT(&hit->addresses);
	TSYM_VECTOR_DEINIT(&preloader->hits);
	TSYM_VECTOR_DEINIT(&preloader->jobs);
	tsym_modules_deinit(&preloader->modules);
	free(preloader);
}

static void preload(const struct tsym_preloader *preloader, struct hit_module *hit)
{
	struct tsym_name_request request = preloader->request;
	request.kind = tsym_module_spec(hit->module)->address_kind;
	request.addresses = hit->addresses.items;
	request.count = hit->addresses.count;
	tsym_error_destroy(tsym_module_preload(hit->module, &request)); // naming will meet it again
	TSYM_VECTOR_DEINIT(&hit->addresses);
}

static void run(void *context)
{
	struct tsym_preloader *preloader = context;
	for (size_t i; (i = preloader->next_job++) < preloader->jobs.count;)
		preload(preloader, preloader->jobs.items[i]);
	preloader->is_busy = false;
}

// Naming frees the kernel's symbols, so it must not run beside their preloading.
void tsym_preloader_give_way(struct tsym_preloader *preloader)
{
	size_t begun = preloader ? atomic_exchange(&preloader->next_job, preloader->jobs.count) : 0;
	for (size_t i = 0; begun && i < TSYM_MIN(begun, preloader->jobs.count); i++) {
		if (preloader->jobs.items[i]->is_kernel)
			tsym_task_join(&preloader->task);
	}
}

static struct tsym_error *meet_module(struct tsym_preloader *preloader, uint32_t id)
{
	struct hit_module *hit = &preloader->hits.items[id];
	hit->is_known = true;
	hit->is_kernel = preloader->profile->modules.items[id].spec.kind == TSYM_MODULE_KERNEL;
	if (!hit->is_kernel && preloader->met_count++ >= MOST_MODULES)
		return NULL;
	TSYM_TRY(tsym_modules_add_speculative(
		&preloader->modules, &preloader->profile->modules.items[id].spec, &hit->module));
	if (hit->module)
		TSYM_TRY(tsym_module_dwarf_cost(hit->module, &hit->cost));
	if (!hit->cost && !hit->is_kernel)
		hit->module = NULL;
	return NULL;
}

static struct tsym_error *note_new_locations(struct tsym_preloader *preloader)
{
	const struct tsym_profile *profile = preloader->profile;
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&preloader->hits, profile->modules.count));
	while (preloader->seen_locations < profile->locations.count) {
		const struct tsym_location *location =
			&profile->locations.items[preloader->seen_locations++];
		struct hit_module *hit = &preloader->hits.items[location->module];
		if (location->line_count)
			continue;
		if (!hit->is_known)
			TSYM_TRY(meet_module(preloader, location->module));
		if (hit->module)
			TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&hit->addresses, location->address));
	}
	return NULL;
}

static int costlier_first(const void *left, const void *right)
{
	const struct hit_module *a = *(struct hit_module *const *)left,
				*b = *(struct hit_module *const *)right;
	return TSYM_COMPARE(b->cost, a->cost);
}

// One module for each spare thread, as naming would have in memory at once, and the kernel.
static struct tsym_error *choose_jobs(struct tsym_preloader *preloader, uint64_t least_cost)
{
	__auto_type jobs = &preloader->jobs;
	jobs->count = 0;
	TSYM_FOR_EACH (hit, &preloader->hits) {
		if (hit->addresses.count && hit->cost >= least_cost)
			TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(jobs, hit));
	}
	TSYM_VECTOR_SORT(jobs, costlier_first);
	size_t kept = 0;
	TSYM_FOR_EACH (job, jobs) {
		struct hit_module *hit = *job;
		if (!hit->is_chosen && !hit->is_kernel &&
		    preloader->chosen_count + 1 < preloader->pool->jobs) {
			hit->is_chosen = true;
			preloader->chosen_count++;
		}
		if (hit->is_chosen || hit->is_kernel)
			jobs->items[kept++] = hit;
	}
	jobs->count = kept;
	return NULL;
}

struct tsym_error *tsym_preloader_catch_up(struct tsym_preloader *preloader, bool is_reading)
{
	if (!preloader || preloader->is_busy)
		return NULL;
	tsym_task_join(&preloader->task);
	TSYM_TRY(note_new_locations(preloader));
	TSYM_TRY(choose_jobs(preloader, is_reading ? NOTICEABLE_COST : 0));
	preloader->next_job = 0;
	preloader->is_busy = preloader->jobs.count;
	if (preloader->is_busy &&
	    !tsym_task_start(&preloader->task, preloader->pool, run, preloader))
		preloader->is_busy = false;
	return NULL;
}
