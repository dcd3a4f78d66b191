// Errors are objects. NULL means success, and the caller owns anything else.
#pragma once

#include <stdarg.h>
#include <tracesym/tracesym.h> // TSYM_CHECK, and the public functions on errors

#include "base/cleanup.h"
#include "base/remedy.h"

#define TSYM_PRINTF(format_index) __attribute__((format(printf, format_index, format_index + 1)))
#define TSYM_NEW_ERROR __attribute__((warn_unused_result, returns_nonnull, cold))

struct tsym_error {
	enum tsym_error_code code;
	char *message; // lower case, no final full stop: "a.data: offset 0x40: record is too short"
	enum tsym_remedy remedy;
};

TSYM_DEFINE_AUTO(tsym_error);

// Returns from the calling function if `call` gives an error.
#define TSYM_TRY(call)                                                                             \
	do {                                                                                       \
		struct tsym_error *try_error = (call);                                             \
		if (__builtin_expect(try_error != 0, 0))                                           \
			return try_error;                                                          \
	} while (0)

// Returns "out of memory" from the calling function if `succeeded` is false or NULL.
#define TSYM_TRY_ALLOC(succeeded)                                                                  \
	do {                                                                                       \
		if (__builtin_expect(!(succeeded), 0))                                             \
			return tsym_error_no_memory();                                             \
	} while (0)

TSYM_NEW_ERROR struct tsym_error *tsym_error_no_memory(void);
TSYM_NEW_ERROR TSYM_PRINTF(1) struct tsym_error *tsym_error_input(const char *format, ...);
TSYM_NEW_ERROR TSYM_PRINTF(1) struct tsym_error *tsym_error_usage(const char *format, ...);
// Appends the description of the errno value `number`.
TSYM_NEW_ERROR TSYM_PRINTF(2) struct tsym_error *tsym_error_system(int number, const char *format,
								   ...);
// For a library that reports a failed allocation as any other failure: clear errno before calling
// it, and pass the outcome through here. Accepts NULL.
TSYM_CHECK struct tsym_error *tsym_error_unless_no_memory(struct tsym_error *err);
// Puts "CONTEXT: " in front of the message, and returns `err`.
TSYM_NEW_ERROR TSYM_PRINTF(2) struct tsym_error *tsym_error_wrap(struct tsym_error *err,
								 const char *format, ...);
// Attaches the remedy, and returns `err`.
TSYM_NEW_ERROR struct tsym_error *tsym_error_advise(enum tsym_remedy remedy,
						    struct tsym_error *err);

// clang's analyzer does not read returns_nonnull, and would take each failure for a success too.
#if defined(__clang_analyzer__) && !defined(TSYM_DEFINES_ERRORS)
#define TSYM_NOT_NULL(call) ((call) ?: (__builtin_unreachable(), (struct tsym_error *)0))
#define tsym_error_no_memory() TSYM_NOT_NULL(tsym_error_no_memory())
#define tsym_error_input(...) TSYM_NOT_NULL(tsym_error_input(__VA_ARGS__))
#define tsym_error_usage(...) TSYM_NOT_NULL(tsym_error_usage(__VA_ARGS__))
#define tsym_error_system(...) TSYM_NOT_NULL(tsym_error_system(__VA_ARGS__))
#define tsym_error_wrap(...) TSYM_NOT_NULL(tsym_error_wrap(__VA_ARGS__))
#define tsym_error_advise(...) TSYM_NOT_NULL(tsym_error_advise(__VA_ARGS__))
#endif
