#include "symbols/tables/check_files.h"

#include "symbols/tables/state.h"

struct tsym_error *tsym_tables_check_files(struct tsym_tables *tables)
{
	const struct tsym_objfile *files[] = { tables->config.binary, tables->config.debug,
					       tables->alt };
	for (size_t i = 0; i < TSYM_COUNT_OF(files); i++) {
		if (files[i])
			TSYM_TRY(tsym_mapped_file_check(&files[i]->file));
	}
	// Every run that uses an entry touches it.
	return tsym_mapped_file_check_size(&tables->entry.file.mapping);
}
