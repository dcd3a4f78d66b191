#include "read/lttng/ids.h"

#define ID_STEP 10000000 // Linux's IDs stay below 2^22
#define ANONYMOUS_ID (ID_STEP - 1)
#define FIRST_SPARE_ID 5000000	     // for when the multiples run out
#define INITIAL_NAMESPACE 0xEFFFFFFC // PROC_PID_INIT_INO
#define SEVERAL_PIDS (TSYM_NO_ID - 1)

// One boot of one machine, or a container with a session daemon and a name of its own.
struct tsym_lttng_host {
	uint32_t name;
	struct tsym_lttng_boot boot;
	uint32_t kernel; // the first host of this boot
	uint32_t space;	 // of its own IDs
};

struct space {
	uint64_t host;
	uint64_t namespace; // its inode, or 0
	uint64_t outer_pid; // of the one process in it, if the namespace is not recorded
	uint64_t trace;	    // likewise, the number of that process's own trace
};

static uint64_t pair(uint32_t high, uint32_t low)
{
	return (uint64_t)high << 32 | low;
}

static bool find_space(struct tsym_lttng_ids *ids, struct space space, uint32_t *ret)
{
	return tsym_intern_add(&ids->spaces, TSYM_BYTES_OF(space), ret);
}

static bool is_known(const struct tsym_lttng_boot *boot)
{
	return memcmp(boot, &(struct tsym_lttng_boot){ 0 }, sizeof(*boot)) != 0;
}

static bool is_same_boot(const struct tsym_lttng_boot *a, const struct tsym_lttng_boot *b)
{
	return memcmp(a, b, sizeof(*a)) == 0;
}

// Text has no boot ID, and may lack the name. What is not known does not set a host apart.
static bool match_host(struct tsym_lttng_host *host, uint32_t name,
		       const struct tsym_lttng_boot *boot)
{
	if ((name && host->name && name != host->name) ||
	    (is_known(boot) && is_known(&host->boot) && !is_same_boot(boot, &host->boot)))
		return false;
	host->name = host->name ?: name;
	if (is_known(boot))
		host->boot = *boot;
	return true;
}

static bool add_host(struct tsym_lttng_ids *ids, uint32_t name, const struct tsym_lttng_boot *boot)
{
	uint32_t index = (uint32_t)ids->hosts.count;
	struct tsym_lttng_host added = { name, *boot, .kernel = index };
	TSYM_FOR_EACH (host, &ids->hosts) {
		if (is_known(boot) && is_same_boot(boot, &host->boot))
			added.kernel = host->kernel;
	}
	return find_space(ids, (struct space){ index }, &added.space) &&
	       TSYM_VECTOR_PUSH(&ids->hosts, added);
}

bool tsym_lttng_ids_find_host(struct tsym_lttng_ids *ids, struct tsym_lttng_source *source)
{
	if (source->known_host_name.data &&
	    tsym_span_equal(source->event.host_name, source->known_host_name))
		return true;
	uint32_t name, index = 0;
	if (!tsym_intern_add(&ids->host_names, TSYM_SPAN(""), &name) || // so that it is 0
	    (source->event.host_name.size &&
	     !tsym_intern_add(&ids->host_names, source->event.host_name, &name)))
		return false;
	while (index < ids->hosts.count &&
	       !match_host(&ids->hosts.items[index], name, &source->boot))
		index++;
	source->known_host_name = tsym_intern_get(&ids->host_names, name);
	source->host = index;
	return index < ids->hosts.count || add_host(ids, name, &source->boot);
}

// The kernel's events may have both of a process's IDs. Once two live processes show the same inner
// one, nothing says which of them the events of LTTng-UST belong to, and each stands alone.
static bool is_shared_inner_pid(struct tsym_lttng_ids *ids, uint64_t key, uint32_t outer, bool *ret)
{
	uint32_t holder = tsym_map_get(&ids->outer_pids, key);
	*ret = holder != TSYM_NO_ID && holder != outer;
	return holder == outer || tsym_map_put(&ids->outer_pids, key, *ret ? SEVERAL_PIDS : outer);
}

static uint64_t inner_pid_key(const struct tsym_lttng_source *source)
{
	return pair(source->host,
		    (uint32_t)tsym_lttng_get(&source->event.context, TSYM_LTTNG_VPID).number);
}

bool tsym_lttng_ids_find_scope(struct tsym_lttng_ids *ids, const struct tsym_lttng_source *source,
			       struct tsym_lttng_scope *ret)
{
	const struct tsym_lttng_fields *context = &source->event.context;
	const struct tsym_lttng_host *host = &ids->hosts.items[source->host];
	*ret = (struct tsym_lttng_scope){ host->space, host->space };
	bool has_inner_pid = tsym_lttng_has(context, TSYM_LTTNG_VPID);
	if (!has_inner_pid && !tsym_lttng_has(context, TSYM_LTTNG_VTID) &&
	    (tsym_lttng_has(context, TSYM_LTTNG_PID) || tsym_lttng_has(context, TSYM_LTTNG_TID)))
		return true;

	uint64_t namespace = tsym_lttng_get(context, TSYM_LTTNG_PID_NS).number;
	if (namespace == INITIAL_NAMESPACE)
		return true;
	if (namespace) {
		ids->has_namespaces = true;
		return find_space(ids, (struct space){ host->kernel, namespace }, &ret->inner);
	}
	ids->lacks_namespaces |= has_inner_pid;
	if (source->namesake)
		return find_space(ids, (struct space){ .trace = source->namesake }, &ret->inner);

	uint32_t outer = tsym_lttng_get(context, TSYM_LTTNG_PID).number & INT32_MAX;
	bool is_shared = false;
	if (outer && has_inner_pid &&
	    !is_shared_inner_pid(ids, inner_pid_key(source), outer, &is_shared))
		return false;
	return !is_shared ||
	       find_space(ids, (struct space){ source->host, .outer_pid = outer }, &ret->inner);
}

uint32_t tsym_lttng_ids_kernel(const struct tsym_lttng_ids *ids,
			       const struct tsym_lttng_source *source)
{
	return ids->hosts.items[source->host].kernel;
}

void tsym_lttng_ids_release(struct tsym_lttng_ids *ids, const struct tsym_lttng_source *source)
{
	const struct tsym_lttng_fields *context = &source->event.context;
	uint64_t pid = tsym_lttng_get(context, TSYM_LTTNG_PID).number;
	if (pid == tsym_lttng_get(&source->event.payload, TSYM_LTTNG_TID).number &&
	    pid == tsym_map_get(&ids->outer_pids, inner_pid_key(source)))
		tsym_map_remove(&ids->outer_pids, inner_pid_key(source));
}

static bool give_id(struct tsym_lttng_ids *ids, uint32_t id, uint32_t *ret)
{
	uint32_t users = tsym_map_get(&ids->user_counts, id);
	users = users == TSYM_NO_ID ? 0 : users;
	uint64_t given = (uint64_t)users * ID_STEP + id;
	if (given > INT32_MAX)
		given = FIRST_SPARE_ID + ids->spare_count++;
	ids->renumbered += users > 0 && id != ANONYMOUS_ID;
	*ret = (uint32_t)given;
	return tsym_map_put(&ids->user_counts, id, users + 1);
}

bool tsym_lttng_ids_translate(struct tsym_lttng_ids *ids, uint32_t space, int32_t *id)
{
	uint64_t key = pair(space, (uint32_t)*id);
	uint32_t given = tsym_map_get(&ids->given, key);
	if (given == TSYM_NO_ID &&
	    (!give_id(ids, (uint32_t)*id, &given) || !tsym_map_put(&ids->given, key, given)))
		return false;
	*id = (int32_t)given;
	return true;
}

// The mappings of TSYM_NO_PID stand in for those of any process, so they must not be of one host
// among several.
bool tsym_lttng_ids_anonymous(struct tsym_lttng_ids *ids, uint32_t space, int32_t *ret)
{
	uint64_t key = pair(space, (uint32_t)TSYM_NO_PID);
	bool is_first = tsym_map_get(&ids->given, key) != TSYM_NO_ID;
	if (!is_first && ids->hosts.count == 1 && space == ids->hosts.items[0].space) {
		if (!tsym_map_put(&ids->given, key, 0))
			return false;
		is_first = true;
	}
	*ret = is_first ? TSYM_NO_PID : ANONYMOUS_ID;
	return is_first || tsym_lttng_ids_translate(ids, space, ret);
}

bool tsym_lttng_is_anonymous(int32_t pid)
{
	return pid == TSYM_NO_PID || pid % ID_STEP == ANONYMOUS_ID;
}

void tsym_lttng_ids_deinit(struct tsym_lttng_ids *ids)
{
	tsym_intern_deinit(&ids->host_names);
	TSYM_VECTOR_DEINIT(&ids->hosts);
	tsym_intern_deinit(&ids->spaces);
	tsym_map_deinit(&ids->given);
	tsym_map_deinit(&ids->user_counts);
	tsym_map_deinit(&ids->outer_pids);
}
