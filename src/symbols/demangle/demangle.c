#include "symbols/demangle/demangle.h"

#include <errno.h>
#include <libiberty/demangle.h>
#include <setjmp.h>

#include "base/cleanup.h"
#include "objfile/symbols.h"
#include "symbols/demangle/isolated.h"
#include "symbols/demangle/ocaml.h"
#include "symbols/demangle/rust_escapes.h"
#include "symbols/demangle/shorten.h"

// libiberty's own guard refuses real names above 1,024 bytes. Without it, the stack that the
// library uses grows with the name, by up to 300 bytes for each byte.
#define LONGEST_MANGLED_NAME 16384
// The bytes that may be parsed in search of where one function's parameters begin.
#define MOST_BYTES_SEARCHED ((size_t)1 << 20)

typedef int demangler(const char *mangled, int options, demangle_callbackref emit, void *context);

struct bounded_text {
	struct tsym_buffer *text;
	jmp_buf too_long;
};

static void append_bounded(const char *piece, size_t size, void *context)
{
	struct bounded_text *bounded = context;
	tsym_put_span(bounded->text, (struct tsym_span){ piece, size });
	if (bounded->text->size > TSYM_LONGEST_DEMANGLED_NAME || bounded->text->failure)
		longjmp(bounded->too_long, 1); // the library has no other way to stop
}

// Replaces the contents of `text`.
static bool run(demangler *demangle, const char *mangled, int options, struct tsym_buffer *text)
{
	struct bounded_text bounded = { .text = text };
	text->size = 0;
	if (setjmp(bounded.too_long))
		return false;
	return demangle(mangled, options, append_bounded, &bounded);
}

// GCC's spelling of the ".cold" and ".isra.0" in ".cold.isra.0".
static void put_clone_suffixes(struct tsym_buffer *out, struct tsym_span suffixes)
{
	while (suffixes.size) {
		size_t size = 1;
		while (size < suffixes.size &&
		       (suffixes.data[size] != '.' ||
			(size + 1 < suffixes.size && tsym_is_digit(suffixes.data[size + 1]))))
			size++;
		tsym_put_text(out, " [clone ");
		tsym_put_span(out, tsym_span_head(suffixes, size));
		tsym_put_char(out, ']');
		suffixes = tsym_span_skip(suffixes, size);
	}
}

// Legacy Rust names have dots of their own, so there the suffixes begin after the closing "E".
static struct tsym_span rust_clone_suffixes(const char *mangled)
{
	const char *first = mangled[1] == 'R' ? strchr(mangled, '.') : NULL;
	if (mangled[1] == 'Z') {
		const char *end = strrchr(mangled, 'E');
		first = end && end[1] == '.' ? end + 1 : NULL;
	}
	if (!first)
		return (struct tsym_span){ 0 };
	const char *hash = strstr(first, ".llvm.");
	return hash ? tsym_span_between(first, hash) : tsym_span_of(first);
}

static bool put_rust(struct tsym_buffer *out, const char *mangled, struct tsym_buffer *text)
{
	if (!run(rust_demangle_callback, mangled, DMGL_NO_OPTS, text))
		return false;
	tsym_put_span(out, tsym_buffer_span(text));
	put_clone_suffixes(out, rust_clone_suffixes(mangled));
	return true;
}

// libc++abi cannot be asked to leave out the signature. But a function's name, cut off before its
// signature, is that of a variable: it is the shortest start of `mangled` that can be read.
static bool demangle_name_alone(char *mangled, struct tsym_buffer *text)
{
	bool ends_in_e = mangled[2] == 'N' || mangled[2] == 'Z'; // nested or local
	for (size_t size = 3, searched = 0; mangled[size] && searched < MOST_BYTES_SEARCHED;
	     size++) {
		char next = mangled[size];
		// Template arguments and ABI tags belong to the name.
		if (next == 'I' || next == 'B' || (ends_in_e && mangled[size - 1] != 'E'))
			continue;
		mangled[size] = '\0';
		bool found = tsym_demangle_isolated(TSYM_DEMANGLER_LLVM, mangled, text);
		mangled[size] = next;
		if (found)
			return true;
		searched += size;
	}
	return false;
}

// For what libiberty cannot read, such as the constraints of C++20.
static bool put_cxx_by_llvm(struct tsym_buffer *out, char *mangled, enum tsym_name_style style,
			    struct tsym_buffer *text)
{
	char *dot = strchr(mangled, '.');
	if (dot)
		*dot = '\0';
	bool demangled = tsym_demangle_isolated(TSYM_DEMANGLER_LLVM, mangled, text);
	TSYM_SCOPED(tsym_buffer) name = { 0 };
	if (demangled && style == TSYM_NAME_FULL)
		tsym_put_span(out, tsym_buffer_span(text));
	else if (demangled && demangle_name_alone(mangled, &name))
		tsym_put_span(out, tsym_buffer_span(&name));
	else if (demangled)
		tsym_put_without_signature(out, tsym_buffer_span(text));
	if (name.failure)
		out->failure = name.failure;
	if (dot)
		*dot = '.';
	if (demangled)
		put_clone_suffixes(out, tsym_span_of(dot));
	return demangled;
}

static bool put_d(struct tsym_buffer *out, char *mangled, enum tsym_name_style style,
		  struct tsym_buffer *text)
{
	char *dot = strchr(mangled, '.');
	if (dot)
		*dot = '\0';
	bool demangled = tsym_demangle_isolated(TSYM_DEMANGLER_D, mangled, text);
	if (dot)
		*dot = '.';
	if (!demangled)
		return false;
	if (style == TSYM_NAME_SHORT)
		tsym_put_without_d_parameters(out, tsym_buffer_span(text));
	else
		tsym_put_span(out, tsym_buffer_span(text));
	put_clone_suffixes(out, tsym_span_of(dot));
	return true;
}

static bool put_cxx(struct tsym_buffer *out, char *mangled, enum tsym_name_style style,
		    struct tsym_buffer *text)
{
	int options = DMGL_ANSI | DMGL_NO_RECURSE_LIMIT;
	if (style == TSYM_NAME_FULL)
		options |= DMGL_PARAMS;

	// The library knows only some suffixes, and drops them along with the parameters.
	char *dot = strchr(mangled, '.');
	if (dot)
		*dot = '\0';
	bool demangled = run(cplus_demangle_v3_callback, mangled, options, text);
	if (dot)
		*dot = '.';
	if (!demangled && dot) { // the dot is inside an identifier
		dot = NULL;
		demangled = run(cplus_demangle_v3_callback, mangled, options, text);
	}
	if (!demangled)
		return false;

	bool is_special = mangled[2] == 'T' || mangled[2] == 'G'; // thunks keep their parameters
	if (style == TSYM_NAME_SHORT && is_special)
		tsym_put_without_signature(out, tsym_buffer_span(text));
	else
		tsym_put_span(out, tsym_buffer_span(text));
	put_clone_suffixes(out, tsym_span_of(dot));
	return true;
}

// Where a name of C++, Rust or D begins, or NULL. Mach-O adds an underscore, and the function of a
// block has two more.
static const char *find_mangled(const char *name)
{
	size_t underscores = strspn(name, "_");
	const char *letter = name + underscores;
	if (underscores == 3 || underscores == 4)
		return *letter == 'Z' ? letter - 3 : NULL;
	bool is_d = *letter == 'D' && (tsym_is_digit(letter[1]) || strcmp(letter, "Dmain") == 0);
	bool is_known = *letter == 'Z' || *letter == 'R' || is_d;
	return is_known && (underscores == 1 || underscores == 2) ? letter - 1 : NULL;
}

static bool put_by_scheme(struct tsym_buffer *out, char *mangled, enum tsym_name_style style,
			  struct tsym_buffer *text)
{
	if (mangled[1] == 'D')
		return put_d(out, mangled, style, text);
	return put_rust(out, mangled, text) ||
	       (mangled[1] != 'R' &&
		(put_cxx(out, mangled, style, text) || put_cxx_by_llvm(out, mangled, style, text)));
}

static bool put_demangled(struct tsym_buffer *out, const char *name, enum tsym_name_style style)
{
	name = find_mangled(name);
	if (!name)
		return false;
	size_t size = strcspn(name, "@"); // before "@plt" or a version
	if (size > LONGEST_MANGLED_NAME)
		return false;

	TSYM_AUTO_FREE char *mangled = strndup(name, size);
	TSYM_SCOPED(tsym_buffer) text = { 0 };
	if (mangled && put_by_scheme(out, mangled, style, &text)) {
		tsym_put_text(out, name + size);
		return true;
	}
	if (!mangled || text.failure)
		out->failure = ENOMEM;
	return false;
}

static bool demangle_as_binutils(const char *mangled, enum tsym_name_style style,
				 struct tsym_buffer *text)
{
	const int options = DMGL_ANSI | DMGL_PARAMS;
	if (style == TSYM_NAME_BINUTILS_D)
		return strlen(mangled) <= LONGEST_MANGLED_NAME &&
		       tsym_demangle_isolated(TSYM_DEMANGLER_D, mangled, text);
	return (style != TSYM_NAME_BINUTILS_CXX &&
		run(rust_demangle_callback, mangled, options, text)) ||
	       (style != TSYM_NAME_BINUTILS_RUST &&
		run(cplus_demangle_v3_callback, mangled, options, text));
}

// It reads Rust's old scheme as C++, and so leaves its escapes and its hash.
static bool demangle_as_llvm(const char *mangled, struct tsym_buffer *text)
{
	if (mangled[0] != '_' || strlen(mangled) > LONGEST_MANGLED_NAME)
		return false;
	if (mangled[1] == 'R')
		return run(rust_demangle_callback, mangled, DMGL_ANSI | DMGL_PARAMS, text);
	return (mangled[1] == 'Z' || mangled[1] == 'D') &&
	       tsym_demangle_isolated(mangled[1] == 'Z' ? TSYM_DEMANGLER_LLVM : TSYM_DEMANGLER_D,
				      mangled, text);
}

static void put_as_other_tool(struct tsym_buffer *out, const char *name, enum tsym_name_style style)
{
	const char *start = name + strspn(name, ".$");
	size_t size = strcspn(start, "@");
	TSYM_AUTO_FREE char *mangled = strndup(start, size);
	TSYM_SCOPED(tsym_buffer) text = { 0 };

	if (mangled && (style == TSYM_NAME_LLVM ? demangle_as_llvm(mangled, &text)
						: demangle_as_binutils(mangled, style, &text))) {
		tsym_put_span(out, tsym_span_between(name, start));
		tsym_put_span(out, tsym_buffer_span(&text));
		tsym_put_text(out, start + size);
	} else if (mangled && !text.failure) {
		tsym_put_text(out, name);
	} else {
		out->failure = ENOMEM;
	}
}

void tsym_put_function_name(struct tsym_buffer *out, const char *name, enum tsym_name_style style)
{
	if (style >= TSYM_NAME_BINUTILS_AUTO) {
		put_as_other_tool(out, name, style);
		return;
	}
	struct tsym_span text = tsym_span_of(name);
	if (tsym_span_take_prefix(&text, TSYM_APPLE_STUB_PREFIX)) {
		tsym_put_text(out, TSYM_APPLE_STUB_PREFIX);
		name = text.data;
	}
	if (style != TSYM_NAME_RAW &&
	    (put_demangled(out, name, style) || tsym_put_ocaml_name(out, text) ||
	     tsym_put_unescaped_rust(out, text)))
		return;
	if (style == TSYM_NAME_SHORT)
		tsym_put_without_signature(out, text);
	else
		tsym_put_span(out, text);
}

bool tsym_name_stays_mangled(const char *name)
{
	// Swift, in its versions, and Microsoft's C++.
	static const char *const unread[] = { "$s", "$S", "$e", "_T0", "?" };
	struct tsym_span whole = tsym_span_of(name), bare = whole;
	tsym_span_take_prefix(&bare, "_");
	for (size_t i = 0; i < TSYM_COUNT_OF(unread); i++) {
		if (tsym_span_starts_with(whole, unread[i]) ||
		    tsym_span_starts_with(bare, unread[i]))
			return true;
	}
	TSYM_SCOPED(tsym_buffer) text = { 0 };
	return find_mangled(name) && !put_demangled(&text, name, TSYM_NAME_SHORT);
}
