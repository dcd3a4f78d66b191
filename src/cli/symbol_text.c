#include "cli/symbol_text.h"

static struct tsym_error *find(struct tsym_symbol_names *symbols, struct tsym_module *module,
			       struct tsym_span name, const struct tsym_logged_address *place,
			       struct tsym_symbol_match *ret)
{
	struct tsym_objfile *file;
	*ret = (struct tsym_symbol_match){ 0 };
	TSYM_TRY(tsym_module_binary(module, &file));
	if (file)
		TSYM_TRY(tsym_symbol_names_find(symbols, file, name, place, ret));
	if (ret->count)
		return NULL;
	TSYM_TRY(tsym_module_debug_file(module, &file));
	return file ? tsym_symbol_names_find(symbols, file, name, place, ret) : NULL;
}

static bool parse_place(struct tsym_span text, struct tsym_logged_address *place)
{
	char digits[2 * sizeof(struct tsym_digits) + 2] = "", *end;
	if (!text.size || text.size >= sizeof(digits))
		return false;
	memcpy(digits, text.data, text.size);
	place->value = strtoull(digits, &end, 0);
	if (*end == '/')
		place->symbol_size = strtoull(end + 1, &end, 0);
	return !*end;
}

struct tsym_error *tsym_find_symbol_text(struct tsym_symbol_names *symbols,
					 struct tsym_module *module, struct tsym_span text,
					 bool is_strict, struct tsym_symbol_match *ret)
{
	TSYM_TRY(find(symbols, module, text, NULL, ret));
	const char *plus = text.size ? memrchr(text.data, '+', text.size) : NULL;
	if (ret->count || !plus)
		return NULL;
	struct tsym_span name = tsym_span_between(text.data, plus);
	struct tsym_logged_address place = { .kind = TSYM_LOGGED_EXACT };
	if (!parse_place(tsym_span_skip(text, name.size + 1), &place) && is_strict)
		return NULL;
	TSYM_TRY(find(symbols, module, tsym_span_trim(name), is_strict ? &place : NULL, ret));
	ret->address += ret->count ? place.value : 0;
	return NULL;
}
