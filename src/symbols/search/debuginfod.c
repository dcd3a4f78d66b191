#include "symbols/search/debuginfod.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <errno.h>
#include <sys/stat.h>
#include <time.h>

#include "base/format.h"

#define LIBRARY_NAME "libdebuginfod.so.1"
#define DEFAULT_PATIENCE_SECONDS 10
// Until a server answers, the library reports its count of polls in place of bytes.
#define LEAST_PROGRESS 1024

struct tsym_debuginfod_session {
	debuginfod_client *client;
	__typeof__(debuginfod_end) *end;
	__typeof__(debuginfod_find_executable) *find_executable, *find_debuginfo;
	__typeof__(debuginfod_find_source) *find_source;
	__typeof__(debuginfod_set_user_data) *set_user_data;
};

struct download {
	const struct tsym_reporter *reporter;
	const char *activity;
	uint64_t patience; // seconds; 0 is endless
	double last_progress_time;
	long last_progress;
	bool was_cancelled;
};

static double seconds_now(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static bool has_stalled(const struct download *download)
{
	return download->patience &&
	       seconds_now() - download->last_progress_time >= (double)download->patience;
}

// Returns non-zero to cancel.
static int on_progress(debuginfod_client *client, long done, long total)
{
	// Looked up here, since a callback has no other way to reach the session.
	__typeof__(debuginfod_get_user_data) *get_user_data =
		dlsym(dlopen(LIBRARY_NAME, RTLD_NOW | RTLD_NOLOAD), "debuginfod_get_user_data");
	struct download *download = get_user_data(client);
	if (done >= download->last_progress + LEAST_PROGRESS) {
		download->last_progress = done;
		download->last_progress_time = seconds_now();
	}
	tsym_report_progress(download->reporter, download->activity,
			     (uint64_t)download->last_progress, total > 0 ? (uint64_t)total : 0);
	download->was_cancelled = has_stalled(download);
	return download->was_cancelled;
}

static struct tsym_error *start_session(struct tsym_debuginfod_session **ret)
{
	const char *urls = getenv(DEBUGINFOD_URLS_ENV_VAR);
	if (tsym_span_trim(tsym_span_of(urls)).size == 0)
		return tsym_error_usage(DEBUGINFOD_URLS_ENV_VAR " names no server");
	// Never closed: curl and TLS libraries do not unload safely.
	void *library = dlopen(LIBRARY_NAME, RTLD_NOW | RTLD_LOCAL);
	if (!library)
		return tsym_error_usage("%s; install the package libdebuginfod1", dlerror());

	TSYM_AUTO_FREE struct tsym_debuginfod_session *session = calloc(1, sizeof(*session));
	TSYM_TRY_ALLOC(session);
	__typeof__(debuginfod_begin) *begin = dlsym(library, "debuginfod_begin");
	__typeof__(debuginfod_set_progressfn) *watch = dlsym(library, "debuginfod_set_progressfn");
	session->end = dlsym(library, "debuginfod_end");
	session->find_executable = dlsym(library, "debuginfod_find_executable");
	session->find_debuginfo = dlsym(library, "debuginfod_find_debuginfo");
	session->find_source = dlsym(library, "debuginfod_find_source");
	session->set_user_data = dlsym(library, "debuginfod_set_user_data");
	if (!begin || !session->set_user_data || !watch || !session->end ||
	    !session->find_executable || !session->find_debuginfo || !session->find_source)
		return tsym_error_usage(LIBRARY_NAME " is too old");

	errno = 0;
	session->client = begin();
	TSYM_TRY_ALLOC(session->client || errno != ENOMEM);
	if (!session->client)
		return tsym_error_usage(
			LIBRARY_NAME
			" is a dummy that cannot download; install a full build of it");
	watch(session->client, on_progress);
	*ret = TSYM_MOVE(session);
	return NULL;
}

// As in the library, zero or less is endless.
static uint64_t patience_in_seconds(void)
{
	const char *text = getenv(DEBUGINFOD_TIMEOUT_ENV_VAR);
	char *end = NULL;
	long seconds = text ? strtol(text, &end, 10) : 0;
	return end == text ? DEFAULT_PATIENCE_SECONDS : (uint64_t)TSYM_MAX(seconds, 0);
}

char *tsym_debuginfod_cache_folder(void)
{
	const char *chosen = getenv(DEBUGINFOD_CACHE_PATH_ENV_VAR);
	if (chosen && *chosen)
		return strdup(chosen);
	const char *home = getenv("HOME") ?: "", *caches = getenv("XDG_CACHE_HOME");
	TSYM_AUTO_FREE char *former = tsym_format("%s/.debuginfod_client_cache", home);
	if (!former || access(former, F_OK) == 0)
		return TSYM_MOVE(former);
	return caches && *caches ? tsym_format("%s/debuginfod_client", caches)
				 : tsym_format("%s/.cache/debuginfod_client", home);
}

// Some versions of the library, such as 0.188, record a cancelled download as an empty file. That
// says "no server has it" to every client, and for ten minutes they would not ask.
static struct tsym_error *forget_miss(const struct tsym_file_key *key)
{
	TSYM_AUTO_FREE char *folder = tsym_debuginfod_cache_folder();
	TSYM_TRY_ALLOC(folder);
	TSYM_AUTO_FREE char *path =
		tsym_format("%s/%s/%s", folder, tsym_build_id_hex(&key->build_id).text,
			    key->role == TSYM_FILE_BINARY ? "executable" : "debuginfo");
	TSYM_TRY_ALLOC(path);
	struct stat status;
	if (lstat(path, &status) == 0 && status.st_size == 0)
		unlink(path);
	return NULL;
}

static struct tsym_error *explain_failure(struct tsym_debuginfod *debuginfod,
					  const struct tsym_file_key *key,
					  const struct download *download, int number)
{
	const char *urls = getenv(DEBUGINFOD_URLS_ENV_VAR);
	if (download->was_cancelled) {
		if (key->role != TSYM_FILE_SOURCE)
			TSYM_TRY(forget_miss(key));
		return tsym_error_input("%s: timed out after %ju s (set %s to wait longer)", urls,
					(uintmax_t)download->patience, DEBUGINFOD_TIMEOUT_ENV_VAR);
	}
	if (number == ETIME) // by the library's own limits
		return tsym_error_input(
			"%s: timed out (set %s or DEBUGINFOD_MAXTIME to wait longer)", urls,
			DEBUGINFOD_TIMEOUT_ENV_VAR);
	if (number != EFBIG)
		return tsym_error_system(number, "%s", urls);
	tsym_warn(debuginfod->warnings, TSYM_TOPIC_OPTIONS,
		  "not %s, which is larger than DEBUGINFOD_MAXSIZE", download->activity);
	return tsym_error_system(ENOENT, "%s: within DEBUGINFOD_MAXSIZE", urls);
}

// Returns a descriptor, or a negated errno value.
static int ask(const struct tsym_debuginfod_session *session, const struct tsym_file_key *key,
	       char **ret)
{
	const struct tsym_build_id *id = &key->build_id;
	if (key->role == TSYM_FILE_SOURCE)
		return session->find_source(session->client, id->bytes, id->size, key->name, ret);
	if (key->role == TSYM_FILE_BINARY)
		return session->find_executable(session->client, id->bytes, id->size, ret);
	return session->find_debuginfo(session->client, id->bytes, id->size, ret);
}

static struct tsym_error *download_file(struct tsym_debuginfod *debuginfod,
					const struct tsym_file_key *key, char **ret)
{
	struct tsym_debuginfod_session *session = debuginfod->session;
	TSYM_AUTO_FREE char *activity = tsym_format(
		"downloading %s%.*s", key->role == TSYM_FILE_DEBUG ? "the debug file of " : "",
		TSYM_SPAN_ARGS(tsym_span_basename(tsym_span_of(key->name))));
	TSYM_TRY_ALLOC(activity);
	struct download download = { .reporter = debuginfod->reporter,
				     .activity = activity,
				     .patience = patience_in_seconds(),
				     .last_progress_time = seconds_now() };

	session->set_user_data(session->client, &download);
	int result = ask(session, key, ret);
	tsym_report_progress(debuginfod->reporter, NULL, 0, 0);
	if (result >= 0) {
		close(result);
		return NULL;
	}
	return explain_failure(debuginfod, key, &download, -result);
}

static struct tsym_error *fetch(struct tsym_debuginfod *debuginfod, const struct tsym_file_key *key,
				char **ret)
{
	if (debuginfod->given_up)
		return tsym_error_usage("not asked, after an earlier failure");
	struct tsym_error *err = debuginfod->session ? NULL : start_session(&debuginfod->session);
	if (debuginfod->session)
		err = download_file(debuginfod, key, ret);
	if (err && err->code != TSYM_ERROR_MISSING) {
		debuginfod->given_up = true;
		tsym_warn(debuginfod->warnings, TSYM_TOPIC_OPTIONS, "gave up on debuginfod: %s",
			  err->message);
	}
	return err;
}

struct tsym_error *tsym_debuginfod_fetch(struct tsym_debuginfod *debuginfod,
					 const struct tsym_file_key *key, char **ret)
{
	pthread_mutex_lock(&debuginfod->lock);
	struct tsym_error *err = fetch(debuginfod, key, ret);
	pthread_mutex_unlock(&debuginfod->lock);
	return err ? tsym_error_wrap(err, "debuginfod") : NULL;
}

void tsym_debuginfod_init(struct tsym_debuginfod *debuginfod, struct tsym_warnings *warnings,
			  const struct tsym_reporter *reporter)
{
	*debuginfod = (struct tsym_debuginfod){ warnings, reporter, PTHREAD_MUTEX_INITIALIZER };
}

void tsym_debuginfod_deinit(struct tsym_debuginfod *debuginfod)
{
	if (debuginfod->session)
		debuginfod->session->end(debuginfod->session->client);
	free(debuginfod->session);
	pthread_mutex_destroy(&debuginfod->lock);
}
