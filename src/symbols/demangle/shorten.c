#include "symbols/demangle/shorten.h"

#define MOST_DECLARATOR_DEPTH 8

// Longest first, where one begins another.
static const char *const operator_symbols[] = {
	"()", "[]", "<=>", "<<=", ">>=", "->*", "<<", ">>", "<=", ">=", "->", "==", "!=",
	"&&", "||", "++",  "--",  "+=",	 "-=",	"*=", "/=", "%=", "&=", "|=", "^=", "<",
	">",  "=",  "!",   "&",	  "|",	 "+",	"-",  "*",  "/",  "%",	"^",  "~",  ",",
};
static const char *const qualifiers[] = {
	" const", " volatile", " restrict", " &&", " &", " noexcept",
};
// These stay in front of the shortened name.
static const char *const roles[] = {
	"non-virtual thunk to ",  "virtual thunk to ",		"covariant return thunk to ",
	"transaction clone for ", "non-transaction clone for ", "invocation function for block in ",
};
// What stands in Swift names where C++ has a return type.
static const char *const swift_words[] = { " in ", " for ", "specialized ", "static " };

struct signature {
	struct tsym_span return_type, name, parameters;
};

static bool is_identifier_character(char c)
{
	return (unsigned)((c | 0x20) - 'a') < 26 || tsym_is_digit(c) || c == '_' || c == '$' ||
	       (unsigned char)c >= 0x80;
}

static struct tsym_span take_identifier(struct tsym_span *text)
{
	size_t size = 0;
	while (size < text->size && is_identifier_character(text->data[size]))
		size++;
	struct tsym_span identifier = tsym_span_head(*text, size);
	*text = tsym_span_skip(*text, size);
	return identifier;
}

static bool take_any(struct tsym_span *text, const char *const *words, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (tsym_span_take_prefix(text, words[i]))
			return true;
	}
	return false;
}

static bool take_operator_symbol(struct tsym_span *text)
{
	return take_any(text, operator_symbols, TSYM_COUNT_OF(operator_symbols));
}

// Removes the group that the first character opens. Angle brackets count only outside all others:
// inside, they may be comparisons.
static bool take_group(struct tsym_span *text)
{
	size_t angles = 0, others = 0;
	char last = '\0';
	do {
		struct tsym_span word = take_identifier(text);
		if (tsym_span_is(word, "operator"))
			take_operator_symbol(text);
		if (text->size == 0)
			return false;
		char c = text->data[0];
		bool is_comparison = word.size == 0 && last == ')' && c == '<';
		if (c == '(' || c == '[' || c == '{')
			others++;
		else if ((c == ')' || c == ']' || c == '}') && others-- == 0)
			return false;
		else if (others == 0 && !is_comparison)
			angles += (size_t)((c == '<') - (c == '>'));
		last = c;
		*text = tsym_span_skip(*text, 1);
	} while (angles || others);
	return true;
}

// Removes what follows the word "operator", up to the parameter list.
static bool take_operator_name(struct tsym_span *text)
{
	take_operator_symbol(text);
	while (text->size && text->data[0] != '(') {
		if (text->data[0] != '<')
			*text = tsym_span_skip(*text, 1);
		else if (!take_group(text))
			return false;
	}
	return true;
}

// Labels, as in "(_:to:)", and the dots and slashes of packages and paths mark other languages.
static bool are_cxx_parameters(struct tsym_span parameters)
{
	struct tsym_span text = tsym_span_skip(parameters, 1);
	while (text.size) {
		char c = text.data[0];
		if (tsym_span_take_prefix(&text, "::") || tsym_span_take_prefix(&text, "..."))
			continue;
		if (c == ':' || c == '.' || c == '/' || c == ';')
			return false;
		if (!strchr("<([{", c))
			text = tsym_span_skip(text, 1);
		else if (!take_group(&text))
			return false;
	}
	return true;
}

// Removes one piece of a qualified name or a type.
static bool take_piece(struct tsym_span *text)
{
	struct tsym_span word = take_identifier(text);
	if (tsym_span_is(word, "operator"))
		return take_operator_name(text);
	if (word.size || tsym_span_take_prefix(text, "::"))
		return true;
	if (strchr("<([{", text->data[0]))
		return take_group(text);
	if (!strchr(" *&~'", text->data[0]))
		return false;
	*text = tsym_span_skip(*text, 1);
	return true;
}

static bool split(struct tsym_span whole, struct signature *ret)
{
	struct signature signature = { 0 };
	const char *name = whole.data;
	for (struct tsym_span text = whole; text.size;) {
		const char *piece = text.data;
		if (!take_piece(&text))
			return false;
		if (strchr(" *&", *piece))
			name = text.data;
		if (*piece != '(')
			continue;
		signature.parameters = tsym_span_between(piece, text.data);
		while (take_any(&text, qualifiers, TSYM_COUNT_OF(qualifiers)))
			continue;
		if (text.size == 0 && piece > name) {
			signature.return_type = tsym_span_between(whole.data, name);
			signature.name = tsym_span_between(name, piece);
			*ret = signature;
			return are_cxx_parameters(signature.parameters);
		}
	}
	return false;
}

// Only a template's name has its return type in front.
static bool has_plausible_return_type(const struct signature *signature)
{
	if (signature->return_type.size == 0)
		return true;
	for (size_t i = 0; i < TSYM_COUNT_OF(swift_words); i++) {
		if (tsym_span_find(signature->return_type, swift_words[i]))
			return false;
	}
	return tsym_span_ends_with(signature->name, ">");
}

static bool find_name(struct tsym_span text, struct tsym_span *ret)
{
	for (int depth = 0; depth < MOST_DECLARATOR_DEPTH; depth++) {
		struct signature signature;
		if (!split(text, &signature))
			return false;
		// "void (*f<int>(int))(char)" returns a pointer to a function: look inside.
		text = signature.name;
		if (!tsym_span_take_prefix(&text, "(*") || !tsym_span_take_suffix(&text, ")")) {
			*ret = signature.name;
			return has_plausible_return_type(&signature);
		}
	}
	return false;
}

// Where " [clone .cold]", "@plt" or a version begins, or the end.
static const char *find_suffix(struct tsym_span name)
{
	const char *clone = tsym_span_find(name, " [clone ");
	const char *at = memchr(name.data, '@', name.size);
	return clone ? clone : at ? at : name.data + name.size;
}

void tsym_put_without_signature(struct tsym_buffer *out, struct tsym_span name)
{
	if (name.size == 0 || !memchr(name.data, ')', name.size)) {
		tsym_put_span(out, name);
		return;
	}
	const char *suffix = find_suffix(name);
	struct tsym_span function = tsym_span_between(name.data, suffix), short_name;
	take_any(&function, roles, TSYM_COUNT_OF(roles));
	if (!find_name(function, &short_name))
		short_name = function;
	tsym_put_span(out, tsym_span_between(name.data, function.data));
	tsym_put_span(out, short_name);
	tsym_put_span(out, tsym_span_between(suffix, name.data + name.size));
}

// "a.f!(int).f(char) const" has template arguments after "!", and attributes after its parameters.
void tsym_put_without_d_parameters(struct tsym_buffer *out, struct tsym_span name)
{
	const char *close = name.size ? memrchr(name.data, ')', name.size) : NULL;
	size_t end = close ? (size_t)(close - name.data) + 1 : 0, depth = 0;
	bool ends_name = close && (end == name.size || close[1] == ' ');
	while (ends_name && end > 0) {
		char c = name.data[--end];
		depth += (size_t)((c == ')') - (c == '('));
		if (depth == 0)
			break;
	}
	bool has_parameters = ends_name && end > 0 && name.data[end - 1] != '!';
	tsym_put_span(out, has_parameters ? tsym_span_head(name, end) : name);
}
