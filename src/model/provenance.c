#include "model/profile_index.h"

struct tsym_error *tsym_profile_add_provenance(struct tsym_profile *profile, const char *path,
					       struct tsym_provenance **ret)
{
	struct tsym_profile_index *index = profile->index;
	struct tsym_provenance *provenance = tsym_arena_alloc(&index->arena, sizeof(*provenance));
	TSYM_TRY_ALLOC(provenance);
	*provenance = (struct tsym_provenance){ 0 };
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&index->provenances, provenance));
	if (path)
		provenance->file = tsym_stamp_of(strcmp(path, "-") == 0 ? "/dev/stdin" : path);
	provenance->path = path;
	TSYM_TRY(tsym_profile_keep_text(profile, &provenance->path));
	*ret = provenance;
	return NULL;
}

static struct tsym_error *find_history(struct tsym_profile *profile,
				       const struct tsym_module_spec *spec,
				       struct tsym_path_history **ret)
{
	struct tsym_profile_index *index = profile->index;
	const char *path = spec->path;
	TSYM_TRY(tsym_profile_keep_text(profile, &path));
	const void *key[] = { spec->provenance, path };
	uint32_t id;
	TSYM_TRY_ALLOC(tsym_intern_add(&index->paths, TSYM_BYTES_OF(key), &id) &&
		       TSYM_VECTOR_RESIZE(&index->histories, tsym_intern_count(&index->paths)));

	struct tsym_path_history **history = &index->histories.items[id];
	if (!*history) {
		TSYM_TRY_ALLOC(*history = tsym_arena_alloc(&index->arena, sizeof(**history)));
		**history = (struct tsym_path_history){ .last = spec->inode };
	}
	*ret = *history;
	return NULL;
}

struct tsym_error *tsym_profile_note_mapping(struct tsym_profile *profile,
					     struct tsym_provenance *provenance,
					     struct tsym_module_spec *spec)
{
	spec->provenance = provenance;
	if (!provenance || spec->kind != TSYM_MODULE_FILE || !spec->inode.number)
		return NULL;
	struct tsym_path_history *history = NULL;
	TSYM_TRY(find_history(profile, spec, &history));
	TSYM_TRY_ALLOC(history);
	spec->history = history;
	if (provenance->is_complete)
		return NULL;

	if (!tsym_inode_matches(history->last, spec->inode))
		history->previous = history->last;
	history->last = spec->inode;
	size_t known = provenance->pids.count;
	if (spec->pid > 0 && (!known || provenance->pids.items[known - 1] != spec->pid))
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&provenance->pids, spec->pid));
	return NULL;
}

void tsym_witnesses_add(struct tsym_witnesses *witnesses, uint64_t address)
{
	if (!witnesses || witnesses->count == TSYM_MOST_WITNESSES)
		return;
	for (size_t i = 0; i < witnesses->count; i++) {
		if (witnesses->addresses[i] == address)
			return;
	}
	witnesses->addresses[witnesses->count++] = address;
}
