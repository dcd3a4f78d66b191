#include "symbols/search/places.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>

#include "base/format.h"
#include "symbols/search/host.h"
#include "symbols/search/root.h"
#include "symbols/tables/tables.h"
#include "symbols/trust/dates.h"

#define SYSTEM_DEBUG_DIR "/usr/lib/debug"
#define PERF_BUILD_ID_SIZE 20

// What a file is called in the folders that are indexed by build ID.
struct entry_names {
	const char *suffix;	// after .build-id/xx/yyyy, as gdb has it
	const char *perf[2];	// in a folder of perf's cache
	const char *debuginfod; // in a folder of its cache
};

static const struct entry_names binary_entries = { "", { "elf", "vdso" }, "executable" };
static const struct entry_names debug_entries = { ".debug", { "debug", "elf" }, "debuginfo" };
static const struct entry_names kallsyms_entries = { NULL, { "kallsyms" }, NULL };

static const struct tsym_registry_config *config_of(const struct tsym_places *places)
{
	return &places->search->finder->config;
}

static struct tsym_span directory_of(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? tsym_span_between(path, slash) : TSYM_SPAN(".");
}

static const char *base_of(const char *path)
{
	return tsym_span_basename(tsym_span_of(path)).data;
}

// Takes `path`, which is NULL if there was no memory for it.
static void add_owned(struct tsym_places *places, enum tsym_origin origin, char *path)
{
	TSYM_FOR_EACH (place, &places->list) {
		if (path && strcmp(place->path, path) == 0) {
			free(path);
			return;
		}
	}
	if (!path || !TSYM_VECTOR_PUSH(&places->list, (struct tsym_place){ path, origin })) {
		places->out_of_memory = true;
		free(path);
	}
}

TSYM_PRINTF(3)
static void add(struct tsym_places *places, enum tsym_origin origin, const char *format, ...)
{
	add_owned(places, origin, TSYM_FORMAT_VARARGS(format));
}

// Whether the processes of the recording may still be running here.
static bool may_be_running(const struct tsym_module_spec *spec)
{
	return spec->provenance && spec->provenance->clock != TSYM_CLOCK_NONE &&
	       !tsym_is_from_other_machine(spec->provenance);
}

// A file there is checked like any other, so it does no harm if a PID has been used again.
static void add_in_recorded_roots(struct tsym_places *places, const char *path)
{
	const struct tsym_search *search = places->search;
	for (size_t i = 0; may_be_running(search->spec); i++) {
		int32_t pid = 0;
		struct tsym_error *err =
			tsym_roots_at(&search->finder->roots, search->spec->provenance, i, &pid);
		TSYM_AUTO_FREE char *root = tsym_format("/proc/%d/root", pid);
		places->out_of_memory |= err || !root;
		tsym_error_destroy(err);
		if (!pid || !root)
			return;
		add_owned(places, TSYM_ORIGIN_GUESS, tsym_path_in_root(root, path));
	}
}

// Adds a path of the traced system. Under a sysroot, this machine's file at that path is a
// candidate only if `is_checked`: something will tell whether it is the right one.
TSYM_PRINTF(4)
static void add_traced(struct tsym_places *places, enum tsym_origin origin, bool is_checked,
		       const char *format, ...)
{
	const struct tsym_module_spec *spec = places->search->spec;
	const char *sysroot = config_of(places)->sysroot;
	TSYM_AUTO_FREE char *path = TSYM_FORMAT_VARARGS(format);
	TSYM_AUTO_FREE char *process_root = tsym_format("/proc/%d/root", spec->pid);
	if (!path || !process_root) {
		places->out_of_memory = true;
		return;
	}
	if (spec->live && spec->pid > 0)
		add_owned(places, origin, tsym_path_in_root(process_root, path));
	if (sysroot)
		add_owned(places, origin == TSYM_ORIGIN_PATH ? TSYM_ORIGIN_VOUCHED : origin,
			  tsym_path_in_root(sysroot, path));
	if (!sysroot || is_checked)
		add(places, sysroot ? TSYM_ORIGIN_GUESS : origin, "%s", path);
	if (is_checked)
		add_in_recorded_roots(places, path);
}

// The entry is a folder, or in the layout of old perf and of Fedora the file itself.
static void add_perf_entries(struct tsym_places *places, const char *folder, const char *id,
			     const struct entry_names *names)
{
	TSYM_AUTO_FREE char *entry = tsym_format("%s/.build-id/%.2s/%s", folder, id, id + 2);
	struct stat status;
	if (!entry || stat(entry, &status) < 0 || !S_ISDIR(status.st_mode)) {
		add_owned(places, TSYM_ORIGIN_BUILD_ID, TSYM_MOVE(entry));
		return;
	}
	for (size_t i = 0; i < TSYM_COUNT_OF(names->perf) && names->perf[i]; i++)
		add(places, TSYM_ORIGIN_BUILD_ID, "%s/%s", entry, names->perf[i]);
}

static const char *environment(const char *name)
{
	const char *value = getenv(name);
	return value && *value ? value : NULL;
}

static void add_perf_cache(struct tsym_places *places, const char *id,
			   const struct entry_names *names)
{
	errno = 0;
	TSYM_AUTO_FREE char *cache = tsym_host_perf_cache();
	places->out_of_memory |= !cache && errno == ENOMEM;
	if (cache)
		add_perf_entries(places, cache, id, names);
}

static void add_debuginfod_cache(struct tsym_places *places, const char *id, const char *entry)
{
	const char *chosen = environment("DEBUGINFOD_CACHE_PATH");
	const char *caches = environment("XDG_CACHE_HOME"), *home = environment("HOME");
	// A guess, because an empty file there records that no server had it.
	if (chosen)
		add(places, TSYM_ORIGIN_GUESS, "%s/%s/%s", chosen, id, entry);
	else if (caches)
		add(places, TSYM_ORIGIN_GUESS, "%s/debuginfod_client/%s/%s", caches, id, entry);
	else if (home)
		add(places, TSYM_ORIGIN_GUESS, "%s/.cache/debuginfod_client/%s/%s", home, id,
		    entry);
}

static void add_indexed_by(struct tsym_places *places, const struct tsym_build_id *build_id,
			   const struct entry_names *names)
{
	const struct tsym_registry_config *config = config_of(places);
	struct tsym_build_id_text hex = tsym_build_id_hex(build_id);
	const char *id = hex.text;

	for (size_t i = 0; i < config->debug_dir_count; i++) {
		if (names->suffix && *names->suffix)
			add(places, TSYM_ORIGIN_BUILD_ID, "%s/.build-id/%.2s/%s%s",
			    config->debug_dirs[i], id, id + 2, names->suffix);
		add_perf_entries(places, config->debug_dirs[i], id, names);
	}
	if (names->suffix)
		add_traced(places, TSYM_ORIGIN_BUILD_ID, true,
			   SYSTEM_DEBUG_DIR "/.build-id/%.2s/%s%s", id, id + 2, names->suffix);
	add_perf_cache(places, id, names);
	if (names->debuginfod)
		add_debuginfod_cache(places, id, names->debuginfod);
}

static void add_indexed(struct tsym_places *places, const struct entry_names *names)
{
	static const uint8_t padded_sizes[] = { 8, 16 }; // lld's default, and MD5 or a UUID
	const struct tsym_build_id *id = &places->search->build_id;
	if (id->size)
		add_indexed_by(places, id, names);

	// Old perf pads a short ID with zeros.
	for (size_t i = 0; i < TSYM_COUNT_OF(padded_sizes) && id->size == PERF_BUILD_ID_SIZE; i++) {
		struct tsym_span head = { (const char *)id->bytes, padded_sizes[i] };
		struct tsym_build_id shorter = tsym_build_id_from_bytes(head);
		if (tsym_build_id_matches(&shorter, id)) {
			add_indexed_by(places, &shorter, names);
			break;
		}
	}
}

// `path` under each --debug-dir, with its folders and without.
static void add_in_debug_dirs(struct tsym_places *places, enum tsym_origin origin, const char *path,
			      const char *suffix)
{
	const struct tsym_registry_config *config = config_of(places);
	for (size_t i = 0; i < config->debug_dir_count; i++) {
		const char *folder = config->debug_dirs[i];
		add(places, origin, "%s/%s%s", folder, path + (*path == '/'), suffix);
		add(places, origin, "%s/%s%s", folder, base_of(path), suffix);
	}
}

static void add_beside(struct tsym_places *places, enum tsym_origin origin, const char *neighbour,
		       const char *name)
{
	add(places, origin, "%.*s/%s", TSYM_SPAN_ARGS(directory_of(neighbour)), name);
}

// These reach a file that has been deleted. Only map_files needs a privilege.
static void add_process_files(struct tsym_places *places)
{
	const struct tsym_module_spec *spec = places->search->spec;
	if (spec->pid <= 0 || !(spec->live || may_be_running(spec)))
		return;
	TSYM_AUTO_FREE char *mapped = tsym_format("/proc/%d/map_files/%" PRIx64 "-%" PRIx64,
						  spec->pid, spec->start, spec->start + spec->size);
	TSYM_AUTO_FREE char *program = tsym_format("/proc/%d/exe", spec->pid);
	places->out_of_memory |= !mapped || !program;
	if (mapped && (spec->live || access(mapped, F_OK) == 0))
		add(places, TSYM_ORIGIN_GUESS, "%s", mapped);
	if (program && (spec->live || access(program, F_OK) == 0))
		add(places, TSYM_ORIGIN_GUESS, "%s", program);
}

static void list_mapped_file(struct tsym_places *places)
{
	const struct tsym_module_spec *spec = places->search->spec;
	if (spec->kind == TSYM_MODULE_VDSO) {
		add(places, TSYM_ORIGIN_GUESS, TSYM_OWN_VDSO);
		return;
	}
	add(places, TSYM_ORIGIN_PATH, "%s", spec->path);
	add_in_recorded_roots(places, spec->path);
	add_process_files(places);
	if (spec->build_id.size)
		add_perf_cache(places, tsym_build_id_hex(&spec->build_id).text, &binary_entries);
}

// Some logs give only the name of a file. Its build ID or the frames tell which one it is.
static void add_namesakes(struct tsym_places *places, const char *name)
{
	static const char *const folders[] = {
		"/usr/lib/x86_64-linux-gnu",
		"/usr/lib/aarch64-linux-gnu",
		"/usr/lib64",
		"/usr/lib",
		"/usr/local/lib",
		"/usr/bin",
		"/usr/sbin",
		"/usr/local/bin",
	};
	for (size_t i = 0; i < TSYM_COUNT_OF(folders); i++)
		add_traced(places, TSYM_ORIGIN_GUESS, true, "%s/%s", folders[i], name);

	// The kernel shows the dashes in a module's name as underscores.
	TSYM_AUTO_FREE char *dashed = strdup(name);
	places->out_of_memory |= !dashed;
	if (!dashed || !tsym_span_ends_with(tsym_span_of(name), ".ko"))
		return;
	for (char *c = dashed; (c = strchr(c, '_'));)
		*c = '-';
	add_in_debug_dirs(places, TSYM_ORIGIN_GUESS, dashed, "");
}

// If no file has the UUID, one with the name is listed so that the user hears why it is of no use.
static void add_by_uuid(struct tsym_places *places, bool wants_debug_file)
{
	const struct tsym_search *search = places->search;
	struct tsym_finder *finder = search->finder;
	struct tsym_error *err =
		tsym_uuid_index_build(&finder->uuids, &finder->config, &finder->warnings);
	places->out_of_memory |= err != NULL;
	tsym_error_destroy(err);
	if (places->out_of_memory)
		return;

	const char *name = base_of(search->spec->path), *namesake = NULL;
	bool has_match = false;
	TSYM_FOR_EACH (slice, &finder->uuids.slices) {
		bool matches = tsym_build_id_matches(&slice->uuid, &search->build_id);
		has_match |= matches;
		// A copy that was not stripped will do for a debug file.
		if (matches && (wants_debug_file || !slice->is_debug_file))
			add(places, TSYM_ORIGIN_BUILD_ID, "%s", slice->path);
		if (slice->is_debug_file == wants_debug_file &&
		    strcmp(base_of(slice->path), name) == 0)
			namesake = slice->path;
	}
	if (namesake && !has_match)
		add(places, TSYM_ORIGIN_PATH, "%s", namesake);
}

// Beside the binary, or beside a bundle that holds it: App.app.dSYM for App.app/Contents/MacOS/App.
static void add_neighbouring_dsyms(struct tsym_places *places)
{
	const char *path = places->search->spec->path, *name = base_of(path);
	add_traced(places, TSYM_ORIGIN_PATH, true, "%s.dSYM/" TSYM_DSYM_FOLDER "/%s", path, name);
	for (struct tsym_span folder = directory_of(path); tsym_span_find(folder, "/");) {
		struct tsym_span last = tsym_span_basename(folder);
		if (tsym_span_find(last, "."))
			add_traced(places, TSYM_ORIGIN_PATH, true,
				   "%.*s.dSYM/" TSYM_DSYM_FOLDER "/%s", TSYM_SPAN_ARGS(folder),
				   name);
		folder.size -= last.size + 1;
	}
}

static void list_apple_file(struct tsym_places *places, bool wants_debug_file)
{
	const char *path = places->search->spec->path;
	add_by_uuid(places, wants_debug_file);
	if (*path != '/' || strlen(path) >= PATH_MAX)
		return;
	if (wants_debug_file)
		add_neighbouring_dsyms(places);
	if (!wants_debug_file || places->search->spec->is_vouched) // the user may name a dSYM
		add_traced(places, TSYM_ORIGIN_GUESS, true, "%s", path);
}

static void list_binary(struct tsym_places *places)
{
	const struct tsym_module_spec *spec = places->search->spec;
	bool has_id = places->search->build_id.size > 0;
	if (spec->kind == TSYM_MODULE_VDSO) {
		add(places, TSYM_ORIGIN_GUESS, TSYM_OWN_VDSO);
		add_indexed(places, &binary_entries);
		return;
	}
	if (spec->held)
		add(places, TSYM_ORIGIN_GIVEN, "%s", spec->held);
	add_traced(places, TSYM_ORIGIN_PATH, has_id || spec->inode.number || spec->logged, "%s",
		   spec->path);
	add_process_files(places);
	add_indexed(places, &binary_entries);
	add_in_debug_dirs(places, has_id ? TSYM_ORIGIN_GUESS : TSYM_ORIGIN_VOUCHED, spec->path, "");
	if (spec->logged && !strchr(spec->path, '/'))
		add_namesakes(places, spec->path);
}

static void add_debug_link(struct tsym_places *places, const char *link)
{
	const struct tsym_search *search = places->search;
	struct tsym_span folder = directory_of(search->spec->path);
	add_traced(places, TSYM_ORIGIN_PATH, true, "%.*s/%s", TSYM_SPAN_ARGS(folder), link);
	add_traced(places, TSYM_ORIGIN_PATH, true, "%.*s/.debug/%s", TSYM_SPAN_ARGS(folder), link);

	TSYM_AUTO_FREE char *path = tsym_format("%.*s/%s", TSYM_SPAN_ARGS(folder), link);
	if (!path) {
		places->out_of_memory = true;
		return;
	}
	add_in_debug_dirs(places, TSYM_ORIGIN_PATH, path, "");
	add_traced(places, TSYM_ORIGIN_PATH, true, SYSTEM_DEBUG_DIR "%s", path);
}

static void list_debug_file(struct tsym_places *places)
{
	const struct tsym_search *search = places->search;
	const char *path = search->spec->path;
	add_indexed(places, &debug_entries);
	if (search->link)
		add_debug_link(places, search->link);
	if (search->build_id.size && *path == '/') {
		add_in_debug_dirs(places, TSYM_ORIGIN_GUESS, path, ".debug");
		add_in_debug_dirs(places, TSYM_ORIGIN_GUESS, path, "");
		add_traced(places, TSYM_ORIGIN_GUESS, true, "%s.debug", path);
	}
}

static void list_vmlinux(struct tsym_places *places)
{
	const char *release = places->search->spec->kernel_release;
	add_indexed(places, &debug_entries);
	add_in_debug_dirs(places, TSYM_ORIGIN_GUESS, "vmlinux", "");
	if (release) {
		add_traced(places, TSYM_ORIGIN_GUESS, true, SYSTEM_DEBUG_DIR "/boot/vmlinux-%s",
			   release);
		add_traced(places, TSYM_ORIGIN_GUESS, true,
			   SYSTEM_DEBUG_DIR "/lib/modules/%s/vmlinux", release);
	}
}

static void list_dwz_file(struct tsym_places *places)
{
	const struct tsym_search *search = places->search;
	const char *link = search->key.name;
	// The referrer is often a link in .build-id, and the name is relative to the file itself.
	TSYM_AUTO_FREE char *referrer = realpath(search->referrer->path, NULL);
	places->out_of_memory |= !referrer && errno == ENOMEM;
	const char *neighbour = referrer ? referrer : search->referrer->path;

	if (*link == '/')
		add_traced(places, TSYM_ORIGIN_PATH, true, "%s", link);
	else
		add_beside(places, TSYM_ORIGIN_PATH, neighbour, link);
	add_indexed(places, &debug_entries);
	struct tsym_span below = tsym_span_of(link);
	tsym_span_take_prefix(&below, SYSTEM_DEBUG_DIR);
	add_in_debug_dirs(places, TSYM_ORIGIN_GUESS, below.data, "");
	add_beside(places, TSYM_ORIGIN_GUESS, neighbour, base_of(link));
}

static void list_package(struct tsym_places *places)
{
	const struct tsym_search *search = places->search;
	const char *path = search->spec->path;
	add(places, TSYM_ORIGIN_PATH, "%s" TSYM_PACKAGE_NAME, search->referrer->path);
	add_traced(places, TSYM_ORIGIN_PATH, true, "%s" TSYM_PACKAGE_NAME, path);
	add_in_debug_dirs(places, TSYM_ORIGIN_PATH, path, TSYM_PACKAGE_NAME);
	add_traced(places, TSYM_ORIGIN_PATH, true, SYSTEM_DEBUG_DIR "%s" TSYM_PACKAGE_NAME, path);
}

static void list_split_unit(struct tsym_places *places)
{
	const struct tsym_search *search = places->search;
	const char *name = search->key.name;
	struct tsym_span folder = directory_of(search->spec->path);
	if (*name == '/')
		add_traced(places, TSYM_ORIGIN_PATH, true, "%s", name);
	else
		add_traced(places, TSYM_ORIGIN_PATH, true, "%.*s/%s", TSYM_SPAN_ARGS(folder), name);
	add_in_debug_dirs(places, TSYM_ORIGIN_PATH, name, "");
	add_beside(places, TSYM_ORIGIN_PATH, search->referrer->path, base_of(name));
	add_traced(places, TSYM_ORIGIN_PATH, true, "%.*s/%s", TSYM_SPAN_ARGS(folder),
		   base_of(name));
	if (*name != '/')
		add(places, TSYM_ORIGIN_GUESS, "%s", name);
}

static void list_kallsyms(struct tsym_places *places)
{
	const struct tsym_module_spec *spec = places->search->spec;
	if (spec->kallsyms)
		add(places, TSYM_ORIGIN_GIVEN, "%s", spec->kallsyms);
	if (spec->kind == TSYM_MODULE_KERNEL && !spec->live)
		add_indexed(places, &kallsyms_entries); // much cheaper to read than the kernel's
	add(places, TSYM_ORIGIN_HOST, TSYM_OWN_KALLSYMS);
}

// The file as the process sees it, if that is not the one at this machine's path.
static void add_own_jit_file(struct tsym_places *places)
{
	const struct tsym_search *search = places->search;
	int32_t pid = search->spec->pid;
	TSYM_AUTO_FREE char *root = tsym_format("/proc/%d/root", pid);
	TSYM_AUTO_FREE char *name =
		search->key.role == TSYM_FILE_JIT_MAP
			? tsym_format("/tmp/perf-%d.map", tsym_host_inner_pid(pid))
			: strdup(search->key.name);
	TSYM_AUTO_FREE char *path = root && name ? tsym_path_in_root(root, name) : NULL;
	struct tsym_inode own = path ? tsym_stamp_of(path).inode : (struct tsym_inode){ 0 };
	if (!path ||
	    (own.number && !tsym_inode_matches(own, tsym_stamp_of(search->key.name).inode)))
		add_owned(places, TSYM_ORIGIN_PATH, TSYM_MOVE(path));
}

static bool add_held_jit_file(struct tsym_places *places)
{
	const struct tsym_process_life *life = places->search->spec->life;
	if (places->search->key.role == TSYM_FILE_JIT_DUMP) {
		if (life->held_dump)
			add(places, TSYM_ORIGIN_GIVEN, "%s", life->held_dump);
		return life->held_dump;
	}
	if (!life->held_map)
		return false;
	TSYM_AUTO_FREE char *folder =
		tsym_format("%.*s", TSYM_SPAN_ARGS(directory_of(life->held_map)));
	add_owned(places, TSYM_ORIGIN_PATH,
		  folder ? tsym_path_in_root(folder, strrchr(life->held_map, '/')) : NULL);
	return true;
}

static void list_jit_file(struct tsym_places *places)
{
	const struct tsym_search *search = places->search;
	const struct tsym_module_spec *spec = search->spec;
	bool has_ended = spec->life && spec->life->ended_at;
	if (spec->life && add_held_jit_file(places))
		return;
	if (spec->pid > 0 && (spec->live || (may_be_running(spec) && !has_ended)))
		add_own_jit_file(places);
	bool has_inode = search->key.role == TSYM_FILE_JIT_DUMP && spec->life &&
			 spec->life->dump_inode.number;
	add_traced(places, TSYM_ORIGIN_PATH, has_inode, "%s", search->key.name);
	add_in_debug_dirs(places, TSYM_ORIGIN_VOUCHED, base_of(search->key.name), "");
}

struct tsym_error *tsym_places_list(const struct tsym_search *search, struct tsym_places *places)
{
	static void (*const listers[])(struct tsym_places *) = {
		[TSYM_WANT_MAPPED_FILE] = list_mapped_file, [TSYM_WANT_BINARY] = list_binary,
		[TSYM_WANT_DEBUG_FILE] = list_debug_file,   [TSYM_WANT_VMLINUX] = list_vmlinux,
		[TSYM_WANT_DWZ_FILE] = list_dwz_file,	    [TSYM_WANT_PACKAGE] = list_package,
		[TSYM_WANT_SPLIT_UNIT] = list_split_unit,   [TSYM_WANT_KALLSYMS] = list_kallsyms,
		[TSYM_WANT_JIT_FILE] = list_jit_file,
	};
	places->search = search;
	bool wants_debug_file = search->wanted == TSYM_WANT_DEBUG_FILE;
	if (search->spec->has_uuid && (wants_debug_file || search->wanted == TSYM_WANT_BINARY))
		list_apple_file(places, wants_debug_file);
	else
		listers[search->wanted](places);
	return places->out_of_memory ? tsym_error_no_memory() : NULL;
}

void tsym_places_deinit(struct tsym_places *places)
{
	TSYM_FOR_EACH (place, &places->list)
		free(place->path);
	TSYM_VECTOR_DEINIT(&places->list);
}
