#include "symbols/tables/aliases.h"

#include "base/cleanup.h"
#include "base/number.h"
#include "symbols/demangle/demangle.h"

bool tsym_is_mangled(const char *name)
{
	return (name[0] == '_' && (name[1] == 'Z' || name[1] == 'R')) || name[0] == '$';
}

// Compilers and C libraries put these before a function's other names.
static const char *without_prefixes(const char *name)
{
	static const char *const prefixes[] = { "__GI_", "__libc_", "_IO_", "__" };
	for (size_t i = 0; name[0] == '_' && i < TSYM_COUNT_OF(prefixes); i++) {
		size_t size = strlen(prefixes[i]);
		name += strncmp(name, prefixes[i], size) == 0 ? size : 0;
	}
	return name;
}

// A class's own name may end in "C1" too, so only demangling can tell.
static bool demangle_alike(const char *a, const char *b)
{
	TSYM_SCOPED(tsym_buffer) first = { 0 };
	TSYM_SCOPED(tsym_buffer) second = { 0 };
	tsym_put_function_name(&first, a, TSYM_NAME_FULL);
	tsym_put_function_name(&second, b, TSYM_NAME_FULL);
	struct tsym_span x = tsym_buffer_span(&first), y = tsym_buffer_span(&second);
	if (tsym_span_is(x, a)) // cannot be demangled
		return true;
	size_t common = TSYM_MIN(x.size, y.size); // one may have a clone's suffix
	return tsym_span_equal(tsym_span_head(x, common), tsym_span_head(y, common));
}

static size_t common_size(const char *a, const char *b)
{
	size_t size = 0;
	while (a[size] && a[size] == b[size])
		size++;
	return size;
}

bool tsym_differ_in_suffix_only(const char *a, const char *b)
{
	size_t at = common_size(a, b);
	return a[at] == b[at] || (!a[at] && b[at] == '.') || (!b[at] && a[at] == '.');
}

bool tsym_are_aliases(const char *a, const char *b)
{
	if (!tsym_is_mangled(a) || !tsym_is_mangled(b))
		return tsym_differ_in_suffix_only(without_prefixes(a), without_prefixes(b));
	size_t at = common_size(a, b);
	if (at > 0 && tsym_is_digit(a[at]) && tsym_is_digit(b[at]) && strchr("CDI", a[at - 1]))
		return tsym_differ_in_suffix_only(a + at + 1, b + at + 1) && demangle_alike(a, b);
	return tsym_differ_in_suffix_only(a + at, b + at);
}

// Takes an integer type from both, if the demangler and gcc each spell it there in their way.
static bool take_integer_type(struct tsym_span *demangled, struct tsym_span *described)
{
	static const char *const spellings[][2] = {
		{ "unsigned long long", "long long unsigned int" },
		{ "long long", "long long int" },
		{ "unsigned long", "long unsigned int" },
		{ "long", "long int" },
		{ "unsigned short", "short unsigned int" },
		{ "short", "short int" },
	};
	for (size_t i = 0; i < TSYM_COUNT_OF(spellings); i++) {
		if (tsym_span_starts_with(*described, spellings[i][1]) &&
		    tsym_span_take_prefix(demangled, spellings[i][0]))
			return tsym_span_take_prefix(described, spellings[i][1]);
	}
	return false;
}

static bool reads_as(struct tsym_span demangled, struct tsym_span described)
{
	while (demangled.size && described.size) {
		if (take_integer_type(&demangled, &described))
			continue;
		if (demangled.data[0] != described.data[0])
			return false;
		demangled = tsym_span_skip(demangled, 1);
		described = tsym_span_skip(described, 1);
	}
	return demangled.size == described.size;
}

bool tsym_symbol_name_is(struct tsym_symbol_name *symbol, const char *name,
			 const char *qualified_name)
{
	if (!name)
		return false;
	if (tsym_are_aliases(symbol->text, name))
		return true;
	if (!qualified_name)
		return false;
	// gcc gives no linkage name to a C++ function that is local to its file.
	if (symbol->scoped.size == 0) {
		TSYM_AUTO_FREE char *plain = strndup(symbol->text, strcspn(symbol->text, "."));
		tsym_put_function_name(&symbol->scoped, plain ? plain : symbol->text,
				       TSYM_NAME_SHORT);
	}
	return reads_as(tsym_buffer_span(&symbol->scoped), tsym_span_of(qualified_name));
}
