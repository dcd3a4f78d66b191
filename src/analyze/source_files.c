#include "analyze/source_files.h"

#include <assert.h>

#include "base/buffer.h"

#define LONGEST_GAP_SHOWN 3

struct lister {
	struct tsym_source_files *files;
	struct tsym_intern binaries; // one file can be several modules
	TSYM_VECTOR(uint32_t) binary_of_module;
	struct tsym_map file_of_key;
};

static void lister_deinit(struct lister *lister)
{
	tsym_intern_deinit(&lister->binaries);
	TSYM_VECTOR_DEINIT(&lister->binary_of_module);
	tsym_map_deinit(&lister->file_of_key);
}

static struct tsym_error *list_binaries(struct lister *lister)
{
	TSYM_SCOPED(tsym_buffer) key = { 0 };
	TSYM_FOR_EACH (module, &lister->files->view->profile->modules) {
		const struct tsym_module_spec *spec = &module->spec;
		key.size = 0;
		tsym_put_format(&key, "%s %s", tsym_build_id_hex(&spec->build_id).text,
				spec->path ?: "");
		if (!tsym_module_has_firm_id(spec))
			tsym_put_span(&key, TSYM_BYTES_OF(spec->inode));
		TSYM_TRY(tsym_buffer_check(&key));
		uint32_t id;
		TSYM_TRY_ALLOC(tsym_intern_add(&lister->binaries, tsym_buffer_span(&key), &id) &&
			       TSYM_VECTOR_PUSH(&lister->binary_of_module, id));
	}
	return NULL;
}

static uint64_t key_of(const struct lister *lister, uint32_t module, uint32_t path)
{
	assert(lister->binary_of_module.items);
	return (uint64_t)lister->binary_of_module.items[module] << 32 | path;
}

static struct tsym_error *add_frame(struct lister *lister, const struct tsym_view_frame *frame,
				    uint32_t *ret)
{
	struct tsym_source_files *files = lister->files;
	uint64_t key = key_of(lister, frame->module, frame->file);
	*ret = tsym_map_get(&lister->file_of_key, key);
	if (*ret == TSYM_NO_ID) {
		*ret = (uint32_t)files->list.count;
		struct tsym_source_file file = { frame->file, TSYM_NO_ID };
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&files->list, file) &&
			       tsym_map_put(&lister->file_of_key, key, *ret));
	}
	struct tsym_source_file *file = &files->list.items[*ret];
	file->last_line = TSYM_MAX(file->last_line, frame->line);
	return NULL;
}

static void find_locations(const struct lister *lister)
{
	const struct tsym_profile *profile = lister->files->view->profile;
	for (uint32_t id = (uint32_t)profile->locations.count; id-- > 0;) {
		const struct tsym_location *location = &profile->locations.items[id];
		for (uint32_t i = 0; i < location->line_count; i++) {
			uint32_t path = profile->lines.items[location->first_line + i].file;
			uint32_t file = tsym_map_get(&lister->file_of_key,
						     key_of(lister, location->module, path));
			if (file != TSYM_NO_ID)
				lister->files->list.items[file].location = id;
		}
	}
}

struct tsym_error *tsym_source_files_init(struct tsym_source_files *files,
					  const struct tsym_view *view)
{
	files->view = view;
	TSYM_SCOPED(lister) lister = { files };
	TSYM_TRY(list_binaries(&lister));
	TSYM_FOR_EACH (frame, &view->frames) {
		uint32_t file = TSYM_NO_ID;
		if (frame->file != TSYM_EMPTY_STRING)
			TSYM_TRY(add_frame(&lister, frame, &file));
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&files->file_of_frame, file));
	}
	find_locations(&lister);
	return NULL;
}

void tsym_source_files_deinit(struct tsym_source_files *files)
{
	TSYM_FOR_EACH (file, &files->list)
		TSYM_VECTOR_DEINIT(&file->lines);
	TSYM_VECTOR_DEINIT(&files->list);
	TSYM_VECTOR_DEINIT(&files->file_of_frame);
	tsym_arena_deinit(&files->arena);
}

struct tsym_error *tsym_source_file_keep(struct tsym_source_files *files,
					 struct tsym_source_file *file, struct tsym_span text)
{
	text.data = tsym_arena_copy(&files->arena, text);
	TSYM_TRY_ALLOC(text.data);
	tsym_span_take_prefix(&text, "\xef\xbb\xbf");
	while (text.size)
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&file->lines, tsym_span_take_line(&text)));
	return NULL;
}

struct tsym_line_range tsym_excerpt_around(const struct tsym_source_file *file, uint32_t line,
					   uint32_t shown, uint32_t context)
{
	if (line == 0 || line > file->lines.count)
		return (struct tsym_line_range){ 1, 0 };
	uint32_t first = line > context ? line - context : 1;
	if (shown && first <= shown + 1 + (context ? LONGEST_GAP_SHOWN : 0))
		first = shown + 1;
	return (struct tsym_line_range){ first, (uint32_t)TSYM_MIN((size_t)line + context,
								   file->lines.count) };
}
