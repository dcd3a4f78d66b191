// Writes a snapshot in our own layout.
#include <inttypes.h>

#include "base/intern.h"
#include "base/reads.h"
#include "codec/tar.h"
#include "codec/text.h"
#include "symbols/snapshot/format.h"
#include "symbols/snapshot/pack.h"
#include "symbols/snapshot/write.h"

struct writer {
	struct tsym_folder *folder;
	struct tsym_tar_writer *archive; // in its place
	json_t *maps, *files, *refused;	 // the lists of the manifest
	struct tsym_intern places;
	TSYM_VECTOR(struct tsym_span) contents; // of each place
	struct tsym_buffer place;		// of the file at hand
};

static void writer_deinit(struct writer *writer)
{
	tsym_folder_destroy(writer->folder);
	tsym_tar_writer_destroy(writer->archive);
	json_decref(writer->maps);
	json_decref(writer->files);
	json_decref(writer->refused);
	tsym_intern_deinit(&writer->places);
	TSYM_VECTOR_DEINIT(&writer->contents);
	tsym_buffer_deinit(&writer->place);
}

static struct tsym_error *put_file(struct writer *writer, const char *name,
				   struct tsym_span contents)
{
	return writer->archive ? tsym_tar_add(writer->archive, name, contents, 0)
			       : tsym_folder_add(writer->folder, name, contents);
}

// Stores `contents` at the writer's place. If other bytes are there, the place gets a number.
static struct tsym_error *store(struct writer *writer, struct tsym_span contents)
{
	struct tsym_buffer *place = &writer->place;
	size_t plain_size = place->size;
	for (unsigned number = 2;; number++) {
		uint32_t id;
		TSYM_TRY_ALLOC(tsym_buffer_text(place) &&
			       tsym_intern_add(&writer->places, tsym_buffer_span(place), &id));
		if (id == writer->contents.count) {
			TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&writer->contents, contents));
			return put_file(writer, place->data, contents);
		}
		if (tsym_span_equal(writer->contents.items[id], contents))
			return NULL;
		place->size = plain_size;
		tsym_put_format(place, "~%u", number);
	}
}

static void put_place(struct tsym_buffer *place, const struct tsym_used_file *file)
{
	enum tsym_file_role role = file->key.role;
	if (tsym_role_goes_by_build_id(role) && file->build_id.size > 1) {
		struct tsym_build_id_text id = tsym_build_id_hex(&file->build_id);
		tsym_put_format(place, ".build-id/%.2s/%s%s", id.text, id.text + 2,
				role == TSYM_FILE_DEBUG ? ".debug" : "");
	} else if (role == TSYM_FILE_KALLSYMS) {
		tsym_put_text(place, "kallsyms");
	} else {
		tsym_put_format(place, "%s/", tsym_role_names[role]);
		size_t start = place->size;
		tsym_put_safe_file_name(place, file->key.name);
		if (place->size == start || place->data[place->size - 1] == '.')
			tsym_put_char(place, '_'); // "", "." and ".." are not the names of files
	}
}

// Paths are bytes and JSON strings are text, so "%" and what is not UTF-8 become %XX.
static const char *encode_name(struct tsym_buffer *out, struct tsym_span name)
{
	while (name.size) {
		const char *start = name.data;
		uint32_t character = tsym_take_utf8(&name);
		if (character != '%' && character != TSYM_REPLACEMENT_CHARACTER) {
			tsym_put_span(out, tsym_span_between(start, name.data));
			continue;
		}
		for (; start < name.data; start++)
			tsym_put_format(out, "%%%02X", (unsigned char)*start);
	}
	return tsym_buffer_text(out);
}

// Leaves out a text that is NULL or empty.
static struct tsym_error *set_text(json_t *entry, const char *key, const char *text)
{
	TSYM_SCOPED(tsym_buffer) encoded = { 0 };
	if (text && *text)
		TSYM_TRY_ALLOC(encode_name(&encoded, tsym_span_of(text)) &&
			       json_object_set_new(entry, key, json_string(encoded.data)) == 0);
	return NULL;
}

static struct tsym_error *describe(json_t *entry, const struct tsym_used_file *file)
{
	const struct tsym_file_key *key = &file->key;
	char inode[sizeof(struct tsym_digits) + 1], mapping[2 * sizeof(inode)];
	snprintf(inode, sizeof(inode), "%" PRIu64, key->inode);
	snprintf(mapping, sizeof(mapping), "%" PRIx64 "@%" PRIu64, key->mapping_start,
		 key->mapping_time);
	TSYM_TRY(set_text(entry, "name", key->name));
	TSYM_TRY(set_text(entry, "recorded_build_id", tsym_build_id_hex(&key->build_id).text));
	TSYM_TRY(set_text(entry, "inode", key->inode ? inode : NULL));
	TSYM_TRY(set_text(entry, "mapping", key->role == TSYM_FILE_BINARY ? mapping : NULL));
	TSYM_TRY(set_text(entry, "kernel_release", key->kernel_release));
	return set_text(entry, "build_id", tsym_build_id_hex(&file->build_id).text);
}

static struct tsym_error *add_file(struct writer *writer, const struct tsym_used_file *file)
{
	json_t *entry = json_pack("{s:s s:s}", "role", tsym_role_names[file->key.role], "name", "");
	TSYM_TRY_ALLOC(
		json_array_append_new(file->refusal ? writer->refused : writer->files, entry) == 0);
	TSYM_TRY(describe(entry, file));
	if (file->refusal)
		return set_text(entry, "reason", file->refusal);

	writer->place.size = 0;
	put_place(&writer->place, file);
	TSYM_TRY(store(writer, file->contents));
	TSYM_TRY(set_text(entry, "file", writer->place.data));
	TSYM_TRY_ALLOC(json_object_set_new(entry, "size",
					   json_integer((json_int_t)file->contents.size)) == 0);
	return NULL;
}

static struct tsym_error *add_maps(struct writer *writer, const struct tsym_maps_text *maps)
{
	writer->place.size = 0;
	tsym_put_text(&writer->place, TSYM_MAPS_NAME);
	TSYM_TRY(store(writer, maps->text));

	json_t *entry = json_pack("{s:s s:I}", "file", writer->place.data, "size",
				  (json_int_t)maps->text.size);
	TSYM_TRY_ALLOC(json_array_append_new(writer->maps, entry) == 0);
	if (maps->pid != TSYM_NO_PID)
		TSYM_TRY_ALLOC(json_object_set_new(entry, "pid", json_integer(maps->pid)) == 0);
	return NULL;
}

static struct tsym_error *add_traces(struct writer *writer, const struct tsym_snapshot_plan *plan,
				     json_t *manifest)
{
	json_auto_t *list = json_array();
	TSYM_TRY_ALLOC(json_object_set(manifest, "traces", list) == 0);
	for (size_t i = 0; i < plan->trace_count; i++) {
		writer->place.size = 0;
		tsym_put_trace_place(&writer->place, plan->traces[i].name, i);
		TSYM_TRY_ALLOC(tsym_buffer_text(&writer->place) &&
			       json_array_append_new(
				       list, json_pack("{s:s}", "file", writer->place.data)) == 0);
		TSYM_TRY(
			tsym_pack_trace(writer->archive, plan->traces[i].path, writer->place.data));
	}
	return NULL;
}

static struct tsym_error *begin(struct writer *writer, const struct tsym_snapshot_plan *plan)
{
	if (!plan->packed)
		return tsym_folder_create(plan->path, &writer->folder);
	bool is_public = tsym_reads_audience().kind == TSYM_AUDIENCE_EVERYONE;
	return tsym_tar_writer_create(plan->packed, plan->path, is_public ? 0644 : 0600,
				      &writer->archive);
}

struct tsym_error *tsym_snapshot_write(const struct tsym_snapshot_plan *plan)
{
	TSYM_SCOPED(writer)
	writer = { .maps = json_array(), .files = json_array(), .refused = json_array() };
	json_auto_t *manifest = json_pack("{s:s s:i s:O s:O s:O}", "format", TSYM_MANIFEST_FORMAT,
					  "version", TSYM_MANIFEST_VERSION, "maps", writer.maps,
					  "files", writer.files, "refused", writer.refused);
	TSYM_TRY_ALLOC(manifest);
	TSYM_TRY(begin(&writer, plan));
	for (size_t i = 0; i < plan->maps_count; i++)
		TSYM_TRY(add_maps(&writer, &plan->maps[i]));
	for (size_t i = 0; i < plan->files.count; i++)
		TSYM_TRY(add_file(&writer, &plan->files.items[i]));
	if (plan->packed)
		TSYM_TRY(add_traces(&writer, plan, manifest));

	TSYM_SCOPED(tsym_buffer) text = { 0 };
	TSYM_TRY(tsym_put_index(&text, manifest));
	TSYM_TRY(put_file(&writer, TSYM_MANIFEST_NAME, tsym_buffer_span(&text)));
	return plan->packed ? tsym_tar_finish(writer.archive) : tsym_folder_commit(writer.folder);
}
