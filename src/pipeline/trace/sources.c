#include "pipeline/trace/sources.h"

#include "base/sort.h"

static struct tsym_error *read_source(struct tsym_loader *loader, struct tsym_source_reader *reader,
				      struct tsym_source_files *files,
				      struct tsym_source_file *file)
{
	const struct tsym_location *location = &loader->profile->locations.items[file->location];
	struct tsym_source_request request = {
		.address = location->address,
		.path = tsym_profile_string(loader->profile, file->path).data,
		.last_line = file->last_line,
	};
	TSYM_TRY(tsym_module_table_get(&loader->modules, location->module, &request.module));

	TSYM_SCOPED(tsym_buffer) text = { 0 };
	TSYM_AUTO(tsym_error) problem = tsym_source_read(reader, &request, &text);
	if (!problem)
		return tsym_source_file_keep(files, file, tsym_buffer_span(&text));
	if (problem->code == TSYM_ERROR_NO_MEMORY)
		return TSYM_MOVE(problem);
	file->problem = problem->message;
	file->remedy = problem->remedy;
	return tsym_profile_keep_text(loader->profile, &file->problem);
}

struct tsym_error *tsym_loader_read_sources(struct tsym_loader *loader,
					    const struct tsym_source_config *config,
					    const bool *is_wanted, struct tsym_source_files *files)
{
	TSYM_SCOPED_VECTOR(struct tsym_keyed) by_module = { 0 };
	for (size_t i = 0; i < files->list.count; i++) {
		const struct tsym_source_file *file = &files->list.items[i];
		uint32_t module = loader->profile->locations.items[file->location].module;
		if (file->last_line && (!is_wanted || is_wanted[i]))
			TSYM_TRY_ALLOC(
				TSYM_VECTOR_PUSH(&by_module, (struct tsym_keyed){ module, i }));
	}
	TSYM_TRY_ALLOC(tsym_sort_keyed(by_module.items, by_module.count));

	TSYM_SCOPED(tsym_source_reader) reader = { config };
	TSYM_FOR_EACH (item, &by_module)
		TSYM_TRY(read_source(loader, &reader, files, &files->list.items[item->value]));
	tsym_module_table_report(&loader->modules);
	return NULL;
}
