#include "cli/ptxed.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "base/file.h"
#include "codec/json.h"
#include "codec/text.h"
#include "pipeline/images.h"

#define MOST_COMPARED_OBJECTS 4096

static void put_json(struct tsym_buffer *out, const struct tsym_process_image *image,
		     const struct tsym_image_object *object, const char *path)
{
	struct tsym_json json = { out };
	tsym_json_begin_object(&json, NULL);
	if (image->pid == TSYM_NO_PID)
		tsym_json_string(&json, "pid", NULL);
	else
		tsym_json_int(&json, "pid", image->pid);
	tsym_json_string(&json, "path", path);
	if (object->has_base)
		tsym_json_hex(&json, "base", object->base);
	else
		tsym_json_string(&json, "base", NULL);
	tsym_json_hex(&json, "start", object->mapping.start);
	tsym_json_hex(&json, "size", object->mapping.end - object->mapping.start);
	tsym_json_hex(&json, "offset", object->mapping.offset);
	const struct tsym_build_id *id = &object->spec->build_id;
	struct tsym_build_id_text hex = tsym_build_id_hex(id);
	tsym_json_string(&json, "build_id", id->size ? hex.text : NULL);
	tsym_json_end_object(&json);
	tsym_json_end_line(&json);
}

static void put_option(struct tsym_buffer *out, const struct tsym_image_object *object,
		       const char *path, enum tsym_ptxed_form form)
{
	const struct tsym_region *mapping = &object->mapping;
	TSYM_SCOPED(tsym_buffer) value = { 0 };
	if (object->has_base)
		tsym_put_format(&value, "%s:0x%" PRIx64, path, object->base);
	else
		tsym_put_format(&value, "%s:0x%" PRIx64 "-0x%" PRIx64 ":0x%" PRIx64, path,
				mapping->offset, mapping->offset + (mapping->end - mapping->start),
				mapping->start);
	out->failure = out->failure ? out->failure : value.failure;

	tsym_put_text(out, form == TSYM_PTXED_ONE_LINE ? " " : "");
	tsym_put_text(out, object->has_base ? "--elf" : "--raw");
	if (form == TSYM_PTXED_NULL) {
		tsym_put_char(out, '\0');
		tsym_put_span(out, tsym_buffer_span(&value));
		tsym_put_char(out, '\0');
	} else {
		tsym_put_char(out, ' ');
		tsym_put_shell_word(out, tsym_buffer_span(&value));
		tsym_put_text(out, form == TSYM_PTXED_LINES ? "\n" : "");
	}
}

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
		if (request.form == TSYM_PTXED_JSON)
			put_json(&output->buffer, image, object, path);
		else
			put_option(&output->buffer, object, path, request.form);
	}
	warn_of_paths(cli, objects, request.local);
	warn_of_overlap(cli, objects);
	return tsym_cli_commit_output(cli, output);
}

struct tsym_error *tsym_cli_print_image(struct tsym_cli *cli, struct tsym_paths inputs,
					struct tsym_ptxed_request request)
{
	struct tsym_session_config config;
	TSYM_TRY(tsym_cli_session_config(cli, &config));
	config.read.skip_samples = true;
	TSYM_AUTO(tsym_output) output = NULL;
	TSYM_TRY(tsym_cli_open_output(cli, NULL, &output));
	TSYM_AUTO(tsym_session) session = NULL;
	TSYM_TRY(tsym_session_create(&config, &session));

	TSYM_SCOPED(tsym_images) images = { 0 };
	const struct tsym_process_image *image;
	TSYM_AUTO_FREE tsym_image_objects objects = { 0 };
	TSYM_TRY(tsym_images_read(&images, session, inputs));
	TSYM_TRY(tsym_images_choose(&images, request.pid, request.number, &cli->reporter, &image));
	TSYM_TRY(tsym_image_list_objects(image, session, request.raw, &objects));
	return print_objects(cli, output, image, &objects, request);
}
