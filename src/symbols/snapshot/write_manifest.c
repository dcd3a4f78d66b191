// Writes a snapshot in our own layout.
#include <inttypes.h>

#include "base/intern.h"
#include "codec/text.h"
#include "symbols/snapshot/format.h"
#include "symbols/snapshot/write.h"

struct writer {
	struct tsym_folder *folder;
	json_t *maps, *files, *refused; // the lists of the manifest
	struct tsym_intern places;
	TSYM_VECTOR(struct tsym_span) contents; // of each place
	struct tsym_buffer place;		// of the file at hand
};

static void writer_deinit(struct writer *writer)
{
	tsym_folder_destroy(writer->folder);
	json_decref(writer->maps);
	json_decref(writer->files);
	json_decref(writer->refused);
	tsym_intern_deinit(&writer->places);
	TSYM_VECTOR_DEINIT(&writer->contents);
	tsym_buffer_deinit(&writer->place);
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
			return tsym_folder_add(writer->folder, place->data, contents);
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

struct tsym_error *tsym_snapshot_write(const char *path, struct tsym_used_files files,
				       const struct tsym_maps_text *maps, size_t maps_count)
{
	TSYM_SCOPED(writer)
	writer = { .maps = json_array(), .files = json_array(), .refused = json_array() };
	json_auto_t *manifest = json_pack("{s:s s:i s:O s:O s:O}", "format", TSYM_MANIFEST_FORMAT,
					  "version", TSYM_MANIFEST_VERSION, "maps", writer.maps,
					  "files", writer.files, "refused", writer.refused);
	TSYM_TRY_ALLOC(manifest);
	TSYM_TRY(tsym_folder_create(path, &writer.folder));
	for (size_t i = 0; i < maps_count; i++)
		TSYM_TRY(add_maps(&writer, &maps[i]));
	for (size_t i = 0; i < files.count; i++)
		TSYM_TRY(add_file(&writer, &files.items[i]));
	TSYM_TRY(tsym_folder_add_index(writer.folder, TSYM_MANIFEST_NAME, manifest));
	return tsym_folder_commit(writer.folder);
}
