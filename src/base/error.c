#define TSYM_DEFINES_ERRORS
#include "base/error.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/format.h"

// Static, because there is no memory left to build it in. It is never written to.
static const struct tsym_error no_memory = { TSYM_ERROR_NO_MEMORY, (char *)"out of memory" };

struct tsym_error *tsym_error_no_memory(void)
{
	return (struct tsym_error *)&no_memory;
}

// Takes `message`, which is NULL if formatting it failed.
static struct tsym_error *create(enum tsym_error_code code, char *message)
{
	struct tsym_error *err = message ? malloc(sizeof(*err)) : NULL;
	if (!err) {
		free(message);
		return tsym_error_no_memory();
	}
	*err = (struct tsym_error){ code, message };
	return err;
}

struct tsym_error *tsym_error_input(const char *format, ...)
{
	return create(TSYM_ERROR_INPUT, TSYM_FORMAT_VARARGS(format));
}

struct tsym_error *tsym_error_usage(const char *format, ...)
{
	return create(TSYM_ERROR_USAGE, TSYM_FORMAT_VARARGS(format));
}

struct tsym_error *tsym_error_system(int number, const char *format, ...)
{
	TSYM_AUTO_FREE char *context = TSYM_FORMAT_VARARGS(format);
	if (!context || number == ENOMEM)
		return tsym_error_no_memory();

	char space[128];
	const char *cause = strerror_r(number, space, sizeof(space));
	bool missing = number == ENOENT || number == ENOTDIR;
	return create(missing ? TSYM_ERROR_MISSING : TSYM_ERROR_SYSTEM,
		      tsym_format("%s: %s", context, cause));
}

struct tsym_error *tsym_error_unless_no_memory(struct tsym_error *err)
{
	if (!err || errno != ENOMEM)
		return err;
	tsym_error_destroy(err);
	return tsym_error_no_memory();
}

struct tsym_error *tsym_error_wrap(struct tsym_error *err, const char *format, ...)
{
	if (err == &no_memory)
		return err;

	TSYM_AUTO_FREE char *context = TSYM_FORMAT_VARARGS(format);
	char *message = context ? tsym_format("%s: %s", context, err->message) : NULL;
	if (message) { // the cause alone is still worth reporting
		free(err->message);
		err->message = message;
	}
	return err;
}

struct tsym_error *tsym_error_advise(enum tsym_remedy remedy, struct tsym_error *err)
{
	if (err != &no_memory)
		err->remedy = remedy;
	return err;
}

enum tsym_error_code tsym_error_code(const struct tsym_error *err)
{
	return err ? err->code : TSYM_OK;
}

const char *tsym_error_message(const struct tsym_error *err)
{
	return err->message;
}

void tsym_error_destroy(struct tsym_error *err)
{
	if (!err || err == &no_memory)
		return;
	free(err->message);
	free(err);
}
