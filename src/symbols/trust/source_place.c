// Debug information can name any path. Without a checksum, a file counts as source only if it is
// named like one, and lies where the user keeps this program's sources or where all are public.
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/macros.h"
#include "symbols/trust/rules.h"

// Each word stands between blanks.
static const char compiled_endings[] =
	" c h i ii cc cp cpp cxx c++ C hh hp hpp hxx h++ H tcc tpp ipp inl inc def cppm ixx cu cuh "
	"m mm s S sx asm rs go zig d di swift f F for f90 F90 f95 F95 f03 f08 adb ads pas ml mli "
	"hs nim cr odin vala y yy l ll rl pyx pxd pxi ispc ";
// Settings and their secrets are often written in these.
static const char other_endings[] = " java kt scala cs py js mjs cjs ts rb lua jl php erl ex dart ";
static const char build_folders[] =
	" bin build builddir out obj target debug release Debug Release ";

static const char *const project_marks[] = { ".git",	       ".hg",	     "meson.build",
					     "CMakeLists.txt", "Cargo.toml", "go.mod",
					     "configure",      "Makefile" };
static const char *const public_folders[] = { "/usr/include", "/usr/lib",	    "/usr/share",
					      "/usr/src",     "/usr/local/include", "/usr/local/go",
					      "/nix/store" };
// Downloaded packages, in the home folder.
static const char *const package_folders[] = { ".cargo/registry", ".rustup/toolchains",
					       "go/pkg/mod" };

static bool is_among(struct tsym_span word, const char *words)
{
	for (struct tsym_span rest = tsym_span_of(words); word.size && rest.size;) {
		if (tsym_span_equal(tsym_span_take_word(&rest), word))
			return true;
	}
	return false;
}

static bool has_ending(const char *path, const char *endings)
{
	const char *dot = strrchr(strrchr(path, '/') ?: path, '.');
	return dot && is_among(tsym_span_of(dot + 1), endings);
}

static bool is_named_as_source(const char *path)
{
	bool is_bare = !tsym_span_find(tsym_span_basename(tsym_span_of(path)), ".");
	return has_ending(path, compiled_endings) || (is_bare && strstr(path, "/include/c++/"));
}

// The rest of a real path after `folder` and its slash. NULL if it lies elsewhere, or is hidden.
static const char *path_below(const char *folder, const char *path)
{
	char real[PATH_MAX];
	if (!folder || !realpath(folder, real))
		return NULL;
	size_t size = strcmp(real, "/") == 0 ? 0 : strlen(real);
	bool is_below = strncmp(path, real, size) == 0 && path[size] == '/';
	return is_below && !strstr(path + size, "/.") ? path + size + 1 : NULL;
}

// The root, /tmp and home folders hold things that have nothing to do with each other.
static bool is_shared(const char *folder)
{
	char real[PATH_MAX], home[PATH_MAX];
	struct stat status;
	if (!realpath(folder, real) || stat(real, &status) < 0 || status.st_mode & S_ISVTX)
		return true;
	struct tsym_span rest = tsym_span_of(real);
	bool is_a_home = tsym_span_take_prefix(&rest, "/home/") && !tsym_span_find(rest, "/");
	if (is_a_home || is_among(rest, "/ /home /root /usr /usr/local /etc /var /opt /srv /mnt"))
		return true;
	return realpath(getenv("HOME") ?: "/", home) &&
	       (strcmp(real, home) == 0 || path_below(real, home));
}

static bool holds(const char *folder, const char *path)
{
	const char *rest = path_below(folder, path);
	return rest && (!strchr(rest, '/') || !is_shared(folder));
}

static bool is_project(const char *folder)
{
	char mark[PATH_MAX];
	for (size_t i = 0; i < TSYM_COUNT_OF(project_marks); i++) {
		int size = snprintf(mark, sizeof(mark), "%s/%s", folder, project_marks[i]);
		if (size < PATH_MAX && access(mark, F_OK) == 0)
			return true;
	}
	return false;
}

// In the binary's own folder, or in the project that this lies in.
static bool is_with_binary(const char *binary, const char *path)
{
	char folder[PATH_MAX];
	if (!binary || snprintf(folder, sizeof(folder), "%s", binary) >= PATH_MAX)
		return false;
	bool is_near = true;
	for (char *slash; (slash = strrchr(folder, '/')) && slash != folder;) {
		*slash = '\0';
		if ((is_near || is_project(folder)) && holds(folder, path))
			return true;
		is_near &= is_among(tsym_span_basename(tsym_span_of(folder)), build_folders);
	}
	return false;
}

static bool is_public(const char *path)
{
	struct stat status;
	bool all_may_read = stat(path, &status) == 0 && status.st_mode & S_IROTH;
	for (size_t i = 0; all_may_read && i < TSYM_COUNT_OF(public_folders); i++) {
		if (path_below(public_folders[i], path))
			return true;
	}
	char folder[PATH_MAX];
	const char *home = getenv("HOME");
	for (size_t i = 0; home && i < TSYM_COUNT_OF(package_folders); i++) {
		int size = snprintf(folder, sizeof(folder), "%s/%s", home, package_folders[i]);
		if (size < PATH_MAX && path_below(folder, path))
			return true;
	}
	return false;
}

struct tsym_verdict tsym_judge_source_place(const struct tsym_claim *claim)
{
	const struct tsym_source_facts *source = claim->source;
	// A download has a name of the cache's own.
	bool is_download = claim->origin == TSYM_ORIGIN_BUILD_ID;
	const char *path = is_download ? claim->path : source->real_path;
	bool is_compiled = is_named_as_source(path);
	if (!is_compiled && !has_ending(path, other_endings))
		return TSYM_OBJECT(
			TSYM_AGAINST_CODE,
			"there is no checksum of %s, and it is not named like a source file",
			claim->path);

	for (size_t i = 0; i < source->folder_count; i++) {
		if (path_below(source->folders[i], path))
			return TSYM_ADMIT(TSYM_FOR_WORD);
	}
	// Any project has a "./main.c", so the current folder's counts only for a binary below it.
	bool is_namesake = claim->origin == TSYM_ORIGIN_GUESS &&
			   !(source->binary && holds(".", source->binary));
	if (is_compiled && !is_namesake &&
	    (is_download || holds(source->sysroot, path) || holds(".", path) ||
	     is_with_binary(source->binary, path) || is_public(path)))
		return TSYM_ADMIT(TSYM_FOR_WORD);
	return TSYM_OBJECT(TSYM_LACKS_IDENTITY,
			   "there is no checksum of %s, and nothing else ties it to the program",
			   claim->path);
}
