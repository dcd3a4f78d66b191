// tracesym image: the code that a process had mapped, as options of ptxed.
#include "cli/commands/image.h"

#include "base/file.h"
#include "cli/image_choice.h"
#include "pipeline/trace/images.h"

#define MOST_COMPARED_OBJECTS 4096

static struct {
	bool raw, local, nuls, json;
	struct tsym_setting exec;
	struct tsym_strings pid;
} given;

static bool is_same_file(const char *a, const char *b)
{
	struct stat first, second;
	return stat(a, &first) == 0 && stat(b, &second) == 0 && tsym_is_same_file(&first, &second);
}

static void warn_of_paths(struct tsym_cli *cli, const tsym_image_objects *objects, bool local)
{
	size_t missing = 0, elsewhere = 0;
	TSYM_FOR_EACH (object, objects) {
		missing += !object->local_path;
		elsewhere +=
			object->local_path && !is_same_file(object->local_path, object->spec->path);
	}
	if (missing)
		tsym_report(&cli->reporter, TSYM_WARNING,
			    "the file is not at hand for %zu of %zu mappings; try --sysroot or "
			    "--snapshot",
			    missing, objects->count);
	if (elsewhere && !local)
		tsym_report(&cli->reporter, TSYM_WARNING,
			    "%zu of %zu files were found away from their recorded paths; "
			    "`tracesym image --local` prints the paths that ptxed can open here",
			    elsewhere, objects->count);
}

// A loader first maps the whole span of a file from offset 0, and others may later fill its holes.
static bool replaces(const struct tsym_region *later, const struct tsym_region *earlier)
{
	bool fills_hole =
		earlier->offset == 0 && later->start > earlier->start && later->end < earlier->end;
	return later->module != earlier->module && later->start < earlier->end &&
	       earlier->start < later->end && !fills_hole;
}

// A library that was unloaded leaves its addresses to the next, and ptxed keeps only the later one.
static void warn_of_overlap(struct tsym_cli *cli, const tsym_image_objects *objects)
{
	for (size_t i = 0; i < TSYM_MIN(objects->count, MOST_COMPARED_OBJECTS); i++) {
		const struct tsym_image_object *later = &objects->items[i];
		for (const struct tsym_image_object *earlier = objects->items; earlier < later;
		     earlier++) {
			if (!replaces(&later->mapping, &earlier->mapping))
				continue;
			tsym_report(&cli->reporter, TSYM_WARNING,
				    "%s was mapped over %s, and ptxed will see only the later one",
				    later->spec->path, earlier->spec->path);
			return;
		}
	}
}

static struct tsym_error *print_objects(struct tsym_cli *cli, struct tsym_output *output,
					const struct tsym_process_image *image,
					const tsym_image_objects *objects,
					struct tsym_ptxed_request request)
{
	if (request.form == TSYM_PTXED_NULL && isatty(output->fd))
		request.form = TSYM_PTXED_LINES; // raw paths could hold control codes
	TSYM_FOR_EACH (object, objects) {
		const char *path = request.local && object->local_path ? object->local_path
								       : object->spec->path;
		struct tsym_loaded_code code = { .pid = image->pid,
						 .path = path,
						 .build_id = object->spec->build_id,
						 .mapping = object->mapping,
						 .has_base = object->has_base,
						 .base = object->base };
		tsym_write_ptxed(&output->buffer, &code, request.form);
	}
	warn_of_paths(cli, objects, request.local);
	warn_of_overlap(cli, objects);
	return tsym_cli_commit_output(cli, output);
}

struct tsym_error *tsym_cli_print_image(struct tsym_cli *cli, struct tsym_paths inputs,
					struct tsym_ptxed_request request)
{
	struct tsym_loader_config config;
	TSYM_TRY(tsym_cli_config(cli, &config));
	config.read.skip_samples = true;
	TSYM_AUTO(tsym_output) output = NULL;
	TSYM_TRY(tsym_cli_open_output(cli, NULL, &output));
	TSYM_AUTO(tsym_loader) loader = NULL;
	TSYM_TRY(tsym_loader_create(&config, &loader));

	if (request.local && tsym_snapshot_is_temporary(loader->context->snapshot))
		return tsym_error_usage("the files of a packed snapshot have no lasting paths; for "
					"--local, unpack it with tar");
	TSYM_SCOPED(tsym_images) images = { 0 };
	const struct tsym_process_image *image;
	TSYM_AUTO_FREE tsym_image_objects objects = { 0 };
	TSYM_TRY(tsym_images_read(&images, loader, inputs));
	TSYM_TRY(tsym_images_choose(&images, request.pid, request.number, &cli->reporter, &image));
	TSYM_TRY(tsym_image_list_objects(image, loader, request.raw, &objects));
	return print_objects(cli, output, image, &objects, request);
}

static struct tsym_error *run(struct tsym_cli *cli)
{
	bool as_json = given.json, with_nuls = given.nuls;
	if (as_json && with_nuls)
		return tsym_error_usage("--json and --null cannot go together");
	if (given.exec.text && !given.pid.count)
		return tsym_error_usage(
			"--exec counts the programs of one process, so it needs --pid");
	if (given.pid.count > 1)
		return tsym_error_usage("an image is that of one process: give one --pid");

	struct tsym_ptxed_request request = {
		.raw = given.raw,
		.local = given.local,
		.form = as_json	    ? TSYM_PTXED_JSON
			: with_nuls ? TSYM_PTXED_NULL
				    : TSYM_PTXED_LINES,
	};
	struct tsym_setting process = { "pid", given.pid.count ? given.pid.items[0] : NULL };
	uint64_t pid = 0;
	TSYM_TRY(tsym_setting_number(process, 0, INT32_MAX, &pid));
	TSYM_TRY(tsym_setting_number(given.exec, 1, UINT32_MAX, &request.number));
	request.pid = given.pid.count ? (int32_t)pid : TSYM_NO_PID;
	return tsym_cli_print_image(cli, tsym_cli_inputs(cli), request);
}

static const struct tsym_option options[] = {
	{ "pid", 'p', "PID", "the process, if the trace has several", .list = &given.pid },
	{ "exec", 0, "N", "the Nth program of that process, if it ran several",
	  .setting = &given.exec },
	{ "raw", 0, NULL, "print --raw for each mapping, even if its file is at hand",
	  .flag = &given.raw },
	{ "local", 0, NULL, "print the paths at which the files were found here",
	  .flag = &given.local },
	{ "null", '0', NULL, "end each word with NUL, for xargs -0", .flag = &given.nuls },
	{ "json", 0, NULL, "print one JSON object for each file", .flag = &given.json },
	{ "output", 'o', "FILE", "write to FILE", .text = &tsym_general.output },
	{ 0 },
};

static const struct tsym_option_group group = { "Options", options };

const struct tsym_command tsym_command_image = {
	.name = "image",
	.operands = "[INPUT]",
	.summary = "print the code that a process had mapped, as ptxed options",
	.description =
		"Prints --elf FILE:BASE for each program and library of one process, where BASE\n"
		"is the address of the file's lowest segment. Finding it takes the file; where\n"
		"that is not at hand, the mapping is printed as --raw FILE:FROM-TO:ADDRESS.\n",
	.examples = "tracesym image perf.data | xargs ptxed --pt trace.bin\n"
		    "tracesym image --pid 42 --sysroot target --local -0 | xargs -0 ptxed --pt x\n",
	.groups = { &group, &tsym_input_options, &tsym_finding_options },
	.unused = { &tsym_shared.no_idle, &tsym_shared.kallsyms, &tsym_shared.vmlinux,
		    &tsym_shared.jit_map, &tsym_shared.no_cache },
	.run = run,
};
