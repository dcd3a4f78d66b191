#include "cli/source_options.h"

static struct {
	struct tsym_strings maps, dirs;
	bool unchanged;
} given;

static const struct tsym_option options[] = {
	{ "source-map", 0, "OLD=NEW",
	  "sources that were built under OLD are under NEW (repeatable)", .list = &given.maps },
	{ "source-dir", 0, "DIR",
	  "sources may be read from DIR, and relative paths start there (repeatable)",
	  .list = &given.dirs },
	{ "source-unchanged", 0, NULL,
	  "sources without a checksum are as built, whatever their times",
	  .flag = &given.unchanged },
	{ 0 },
};

const struct tsym_option_group tsym_source_options = { "Finding sources", options };

static struct tsym_error *check_folder(const char *option, const char *path)
{
	struct stat status;
	if (stat(path, &status) < 0 || !S_ISDIR(status.st_mode))
		return tsym_error_usage("%s: %s is not a directory", option, path);
	return NULL;
}

struct tsym_error *tsym_cli_source_config(struct tsym_source_config *ret)
{
	TSYM_FOR_EACH (map, &given.maps) {
		const char *sign = strchr(*map, '=');
		if (!sign || !sign[1])
			return tsym_error_usage("--source-map takes OLD=NEW, not '%s'", *map);
		TSYM_TRY(check_folder("--source-map", sign + 1));
	}
	TSYM_FOR_EACH (dir, &given.dirs)
		TSYM_TRY(check_folder("--source-dir", *dir));
	*ret = (struct tsym_source_config){ given.maps.items, given.maps.count, given.dirs.items,
					    given.dirs.count, given.unchanged };
	return NULL;
}

struct tsym_error *tsym_cli_warn_of_sources(struct tsym_cli *cli,
					    const struct tsym_source_files *files)
{
	if (files->list.count == 0)
		tsym_report(&cli->reporter, TSYM_WARNING,
			    "no frame has a line: build with -g, or supply the debug files");
	TSYM_SCOPED(tsym_map) counts = { 0 };
	TSYM_FOR_EACH (file, &files->list) {
		uint32_t count = tsym_map_get(&counts, file->remedy);
		if (file->problem)
			TSYM_TRY_ALLOC(tsym_map_put(&counts, file->remedy,
						    count == TSYM_NO_ID ? 1 : count + 1));
	}
	TSYM_FOR_EACH (file, &files->list) {
		uint32_t count = file->problem ? tsym_map_get(&counts, file->remedy) : TSYM_NO_ID;
		if (count == TSYM_NO_ID)
			continue;
		tsym_map_remove(&counts, file->remedy);
		tsym_report_advice(&cli->reporter, TSYM_WARNING, file->remedy,
				   "%u source file%s not shown%s %s", count,
				   count == 1 ? " is" : "s are", count == 1 ? ":" : "; for one,",
				   file->problem);
	}
	return NULL;
}
