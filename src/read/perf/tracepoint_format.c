#include "read/perf/tracepoint_format.h"

#include <dlfcn.h>
#include <errno.h>
#include <event-parse.h>

#include "base/library.h"

#define LONGEST_FORMAT ((size_t)64 << 10) // without the expression that prints it
#define IS_RELATIVE 256			  // TEP_FIELD_IS_RELATIVE, which older headers lack

#define FUNCTIONS(X) X(tep_alloc) X(tep_free) X(tep_parse_format)
#define DECLARE_FUNCTION(name) __typeof__(name) *name;
#define DESCRIBE_FUNCTION(name) { #name, offsetof(struct parser, name) },

struct parser {
	void *library;
	struct tep_handle *handle;
	FUNCTIONS(DECLARE_FUNCTION)
};

static void parser_deinit(struct parser *parser)
{
	if (parser->handle)
		parser->tep_free(parser->handle);
	if (parser->library)
		dlclose(parser->library);
}

static struct tsym_error *parser_init(struct parser *parser)
{
	static const struct tsym_library_function functions[] = { FUNCTIONS(DESCRIBE_FUNCTION) };
	errno = 0;
	const char *cause = tsym_library_load("libtraceevent.so.1", functions,
					      TSYM_COUNT_OF(functions), parser, &parser->library);
	if (cause)
		return tsym_error_unless_no_memory(tsym_error_usage(
			"they need libtraceevent (%s); install the package "
			"libtraceevent1 (Debian, Ubuntu) or libtraceevent (Fedora)",
			cause));
	TSYM_TRY_ALLOC(parser->handle = parser->tep_alloc());
	return NULL;
}

static bool is_made_of(struct tsym_span text, const char *punctuation)
{
	for (size_t i = 0; i < text.size; i++) {
		char c = text.data[i], lower = (char)(c | 0x20);
		if (!tsym_is_digit(c) && !(lower >= 'a' && lower <= 'z') &&
		    !(c && strchr(punctuation, c)))
			return false;
	}
	return text.size > 0;
}

static bool take_number(struct tsym_span *line, const char *label)
{
	uint64_t number;
	return tsym_span_take_prefix(line, label) && tsym_take_decimal(line, &number) &&
	       number <= UINT16_MAX && tsym_span_take_prefix(line, ";");
}

// "TYPE NAME", where either may end in brackets.
static bool is_declaration(struct tsym_span text)
{
	size_t words = 0;
	for (; text.size; words++) {
		struct tsym_span word = tsym_span_take_until(&text, '[');
		if (!is_made_of(word, "_* ") ||
		    (words == 0 && !tsym_span_find(tsym_span_trim(word), " ")))
			return false;
		if (word.data + word.size == text.data)
			break;
		if (!tsym_span_find(text, "]"))
			return false;
		struct tsym_span length = tsym_span_take_until(&text, ']');
		if (length.size && !is_made_of(length, "_ ()+-*/<"))
			return false;
	}
	return true;
}

static bool is_field(struct tsym_span line)
{
	if (!tsym_span_take_prefix(&line, "\tfield:") ||
	    !is_declaration(tsym_span_take_until(&line, ';')))
		return false;
	return take_number(&line, "\toffset:") && take_number(&line, "\tsize:") &&
	       (!line.size || take_number(&line, "\tsigned:")) && !line.size;
}

// The library trusts its input. So it gets only lines that look as the kernel's do, and not the C
// expression that prints the event.
static struct tsym_error *put_fields(struct tsym_buffer *out, struct tsym_span format)
{
	tsym_put_text(out, "name: event\nID: 1\nformat:\n");
	for (int header = 0; header < 3; header++)
		tsym_span_take_until(&format, '\n');
	while (format.size && !tsym_span_starts_with(format, "print fmt:")) {
		struct tsym_span line = tsym_span_take_until(&format, '\n');
		if ((line.size && !is_field(line)) || out->size + line.size > LONGEST_FORMAT)
			return tsym_error_input("its format is damaged, or too long");
		tsym_put_span(out, line);
		tsym_put_char(out, '\n');
	}
	tsym_put_text(out, "print fmt: \"\"\n");
	return tsym_buffer_check(out);
}

static enum tsym_tag_kind kind_of(const struct tep_format_field *field)
{
	if (field->flags & TEP_FIELD_IS_STRING &&
	    !strstr(field->type, "8")) // it takes u8[] for text
		return TSYM_TAG_TEXT;
	if (field->flags & (TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_DYNAMIC) || field->size < 1 ||
	    field->size > 8)
		return TSYM_TAG_BYTES;
	if (field->flags & TEP_FIELD_IS_POINTER)
		return TSYM_TAG_ADDRESS;
	return field->flags & TEP_FIELD_IS_SIGNED ? TSYM_TAG_SIGNED : TSYM_TAG_UNSIGNED;
}

struct tsym_error *tsym_tracepoint_parse(struct tsym_span format, tsym_field_visitor *visit,
					 void *context)
{
	TSYM_SCOPED(tsym_buffer) text = { 0 };
	TSYM_SCOPED(parser) parser = { 0 };
	TSYM_TRY(put_fields(&text, format));
	TSYM_TRY(parser_init(&parser));

	struct tep_event *event = NULL;
	errno = 0;
	bool is_parsed = parser.tep_parse_format(parser.handle, &event, text.data, text.size,
						 "tracepoint") == 0 &&
			 event;
	if (!is_parsed)
		return tsym_error_unless_no_memory(
			tsym_error_input("libtraceevent cannot read its format"));

	for (const struct tep_format_field *field = event->format.fields; field;
	     field = field->next)
		TSYM_TRY(visit(context, (struct tsym_tracepoint_field){
						tsym_span_of(field->name), kind_of(field),
						(uint32_t)field->offset, (uint32_t)field->size,
						field->flags & TEP_FIELD_IS_DYNAMIC,
						field->flags & IS_RELATIVE }));
	return NULL;
}
