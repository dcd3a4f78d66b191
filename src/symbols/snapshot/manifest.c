// Reads manifest.json, and answers the registry's keys from it.
#include "base/number.h"
#include "symbols/snapshot/contents.h"

static bool is_exact(const struct tsym_saved_file *file, const struct tsym_file_key *key)
{
	return memcmp(&file->key.build_id, &key->build_id, sizeof(key->build_id)) == 0 &&
	       file->key.inode == key->inode && file->key.mapping_start == key->mapping_start &&
	       file->key.mapping_time == key->mapping_time;
}

// Keys that are not exact come from a trace other than the one that the snapshot was made for.
static enum tsym_fit fit_of(const struct tsym_saved_file *file, const struct tsym_file_key *key,
			    const struct tsym_build_id *build_id)
{
	const char *release = file->key.kernel_release;
	if (file->key.role != key->role ||
	    (release && key->kernel_release && strcmp(release, key->kernel_release) != 0))
		return TSYM_FIT_NONE;
	bool same_name = strcmp(file->key.name, key->name) == 0;
	if (same_name && is_exact(file, key))
		return TSYM_FIT_EXACT;
	if (file->refusal)
		return TSYM_FIT_NONE;
	if (build_id->size && tsym_role_goes_by_build_id(key->role)) {
		if (tsym_build_id_matches(&file->build_id, build_id))
			return TSYM_FIT_BUILD_ID;
		return same_name ? TSYM_FIT_OTHER_BUILD : TSYM_FIT_NONE;
	}
	bool ids_agree =
		!key->build_id.size || tsym_build_id_matches(&file->key.build_id, &key->build_id);
	bool inodes_agree = !key->inode || !file->key.inode || key->inode == file->key.inode;
	if (!same_name || !ids_agree || !inodes_agree)
		return TSYM_FIT_NONE;
	return file->names_its_input ? TSYM_FIT_STRANGER : TSYM_FIT_NAMESAKE;
}

static void look_in(const struct tsym_snapshot *snapshot, const struct tsym_file_key *key,
		    const struct tsym_build_id *build_id, struct tsym_stored_file *best)
{
	TSYM_FOR_EACH (file, &snapshot->files) {
		enum tsym_fit fit = fit_of(file, key, build_id);
		bool is_by_name = fit == TSYM_FIT_NAMESAKE || fit == TSYM_FIT_STRANGER;
		if (fit > best->fit || (fit == best->fit && best->refusal && file->path))
			*best = (struct tsym_stored_file){ fit, file->path, file->refusal,
							   file->build_id };
		else if (is_by_name && fit == best->fit && best->path && file->path &&
			 strcmp(best->path, file->path) != 0)
			best->path =
				NULL; // two files had this name, and nothing tells which is meant
		if (best->fit == TSYM_FIT_EXACT && best->path)
			return;
	}
}

// A trace that lies in one of the snapshots takes its files from there first.
static struct tsym_stored_file find(void *first, const struct tsym_file_key *key,
				    const struct tsym_build_id *build_id)
{
	struct tsym_stored_file best = { TSYM_FIT_NONE };
	for (int is_own = 1; is_own >= 0; is_own--) {
		for (const struct tsym_snapshot *snapshot = first; snapshot;
		     snapshot = snapshot->next) {
			if (tsym_snapshot_holds(snapshot, key->input) == is_own)
				look_in(snapshot, key, build_id, &best);
		}
	}
	return best;
}

// Undoes the %XX that stands for a byte which JSON cannot hold.
static char *decode_name(struct tsym_arena *arena, const char *text)
{
	char *name = tsym_arena_copy(arena, tsym_span_of(text));
	if (!name)
		return NULL;
	char *end = name;
	while (*text) {
		int high = text[0] == '%' ? tsym_hex_digit(text[1]) : -1;
		int low = high >= 0 ? tsym_hex_digit(text[2]) : -1;
		*end++ = low >= 0 ? (char)(high << 4 | low) : text[0];
		text += low >= 0 ? 3 : 1;
	}
	*end = '\0';
	return name;
}

static bool parse_role(const char *name, enum tsym_file_role *ret)
{
	for (size_t role = 0; role < TSYM_COUNT_OF(tsym_role_names); role++) {
		if (strcmp(name, tsym_role_names[role]) == 0) {
			*ret = role;
			return true;
		}
	}
	return false;
}

static struct tsym_error *parse_build_id(const char *text, struct tsym_build_id *ret)
{
	if (text && !tsym_build_id_parse(tsym_span_of(text), ret))
		return tsym_error_input("\"%s\" is not a build ID", text);
	return NULL;
}

static struct tsym_error *parse_mapping(const char *text, struct tsym_file_key *key)
{
	struct tsym_span time = tsym_span_of(text), start = tsym_span_take_until(&time, '@');
	if (text && !(tsym_parse_hex(start, &key->mapping_start) &&
		      tsym_parse_decimal(time, &key->mapping_time)))
		return tsym_error_input("\"%s\" is not a mapping", text);
	return NULL;
}

// Reads what files and refusals have in common. `file->key.name` stays NULL for a role that a
// later release has added.
static struct tsym_error *read_key(struct tsym_snapshot *snapshot, json_t *entry,
				   struct tsym_saved_file *file)
{
	const char *role, *name, *recorded_id = NULL, *inode = NULL, *own_id = NULL;
	const char *mapping = NULL, *release = NULL;
	json_error_t fault;
	if (json_unpack_ex(entry, &fault, 0, "{s:s s:s s?s s?s s?s s?s s?s}", "role", &role, "name",
			   &name, "recorded_build_id", &recorded_id, "inode", &inode, "build_id",
			   &own_id, "mapping", &mapping, "kernel_release", &release) < 0)
		return tsym_error_input("%s", fault.text);
	if (!parse_role(role, &file->key.role))
		return NULL;
	TSYM_TRY(parse_build_id(recorded_id, &file->key.build_id));
	TSYM_TRY(parse_build_id(own_id, &file->build_id));
	if (inode && !tsym_parse_decimal(tsym_span_of(inode), &file->key.inode))
		return tsym_error_input("\"%s\" is not an inode number", inode);
	TSYM_TRY(parse_mapping(mapping, &file->key));
	file->names_its_input = mapping != NULL;
	if (release)
		TSYM_TRY_ALLOC(file->key.kernel_release = decode_name(&snapshot->strings, release));
	TSYM_TRY_ALLOC(file->key.name = decode_name(&snapshot->strings, name));
	return NULL;
}

static struct tsym_error *read_file(struct tsym_snapshot *snapshot, json_t *entry,
				    const struct tsym_reporter *reporter)
{
	struct tsym_saved_file file = { 0 };
	TSYM_TRY(read_key(snapshot, entry, &file));
	const char *relative;
	json_int_t size = TSYM_ANY_SIZE;
	json_error_t fault;
	if (json_unpack_ex(entry, &fault, 0, "{s:s s?I}", "file", &relative, "size", &size) < 0)
		return tsym_error_input("%s", fault.text);
	if (!file.key.name)
		return NULL;
	TSYM_TRY(tsym_snapshot_locate(snapshot, relative, size, reporter, &file.path));
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&snapshot->files, file));
	return NULL;
}

static struct tsym_error *read_refusal(struct tsym_snapshot *snapshot, json_t *entry,
				       const struct tsym_reporter *reporter)
{
	struct tsym_saved_file file = { 0 };
	TSYM_TRY(read_key(snapshot, entry, &file));
	const char *reason = json_string_value(json_object_get(entry, "reason"));
	if (!reason)
		return tsym_error_input("there is no reason");
	TSYM_TRY_ALLOC(file.refusal = decode_name(&snapshot->strings, reason));
	if (file.key.name)
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&snapshot->files, file));
	return NULL;
}

static struct tsym_error *read_maps(struct tsym_snapshot *snapshot, json_t *entry,
				    const struct tsym_reporter *reporter)
{
	const char *relative;
	json_int_t pid = TSYM_NO_PID, size = TSYM_ANY_SIZE;
	json_error_t fault;
	if (json_unpack_ex(entry, &fault, 0, "{s:s s?I s?I}", "file", &relative, "size", &size,
			   "pid", &pid) < 0)
		return tsym_error_input("%s", fault.text);
	if (pid < TSYM_NO_PID || pid > INT32_MAX)
		return tsym_error_input("%lld is not a process ID", (long long)pid);
	return tsym_snapshot_add_maps(snapshot, (int32_t)pid, relative, size, reporter);
}

static struct tsym_error *read_trace(struct tsym_snapshot *snapshot, json_t *entry,
				     const struct tsym_reporter *reporter)
{
	const char *relative = json_string_value(json_object_get(entry, "file"));
	if (!relative)
		return tsym_error_input("there is no file");
	TSYM_AUTO_FREE char *path = NULL;
	TSYM_TRY(tsym_snapshot_resolve(snapshot, relative, &path));
	if (!path) {
		tsym_report(reporter, TSYM_DAMAGE, "%s/%s is missing from the snapshot",
			    snapshot->name, relative);
		return NULL;
	}
	const char *kept = tsym_arena_copy(&snapshot->strings, tsym_span_of(path));
	TSYM_TRY_ALLOC(kept && TSYM_VECTOR_PUSH(&snapshot->traces, kept));
	return NULL;
}

static struct tsym_error *read_list(struct tsym_snapshot *snapshot, json_t *index, const char *key,
				    __typeof__(read_file) *read_entry,
				    const struct tsym_reporter *reporter)
{
	json_t *list = json_object_get(index, key);
	if (!json_is_array(list))
		return tsym_error_input("\"%s\" is not a list", key);
	for (size_t i = 0; i < json_array_size(list); i++) {
		struct tsym_error *err = read_entry(snapshot, json_array_get(list, i), reporter);
		if (err)
			return tsym_error_wrap(err, "%s[%zu]", key, i);
	}
	return NULL;
}

struct tsym_error *tsym_manifest_read(struct tsym_snapshot *snapshot, json_t *index,
				      const struct tsym_reporter *reporter)
{
	const char *format;
	json_int_t version;
	if (json_unpack(index, "{s:s s:I}", "format", &format, "version", &version) < 0 ||
	    strcmp(format, TSYM_MANIFEST_FORMAT) != 0)
		return tsym_error_input("not the manifest of a tracesym snapshot");
	if (version != TSYM_MANIFEST_VERSION)
		return tsym_error_input("it has version %lld, and this tracesym reads version %d",
					(long long)version, TSYM_MANIFEST_VERSION);
	snapshot->store.find = find;
	TSYM_TRY(read_list(snapshot, index, "maps", read_maps, reporter));
	if (json_object_get(index, "traces"))
		TSYM_TRY(read_list(snapshot, index, "traces", read_trace, reporter));
	if (json_object_get(index, "refused"))
		TSYM_TRY(read_list(snapshot, index, "refused", read_refusal, reporter));
	return read_list(snapshot, index, "files", read_file, reporter);
}
