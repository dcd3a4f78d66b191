#include "write/ptxed.h"

#include <inttypes.h>

#include "codec/json.h"
#include "codec/text.h"
#include "model/record.h"

static void put_json(struct tsym_buffer *out, const struct tsym_loaded_code *code)
{
	struct tsym_json json = { out };
	tsym_json_begin_object(&json, NULL);
	if (code->pid == TSYM_NO_PID)
		tsym_json_string(&json, "pid", NULL);
	else
		tsym_json_int(&json, "pid", code->pid);
	tsym_json_string(&json, "path", code->path);
	if (code->has_base)
		tsym_json_hex(&json, "base", code->base);
	else
		tsym_json_string(&json, "base", NULL);
	tsym_json_hex(&json, "start", code->mapping.start);
	tsym_json_hex(&json, "size", code->mapping.end - code->mapping.start);
	tsym_json_hex(&json, "offset", code->mapping.offset);
	const struct tsym_build_id *id = &code->build_id;
	struct tsym_build_id_text hex = tsym_build_id_hex(id);
	tsym_json_string(&json, "build_id", id->size ? hex.text : NULL);
	tsym_json_end_object(&json);
	tsym_json_end_line(&json);
}

static void put_option(struct tsym_buffer *out, const struct tsym_loaded_code *code,
		       enum tsym_ptxed_form form)
{
	const struct tsym_region *mapping = &code->mapping;
	TSYM_SCOPED(tsym_buffer) value = { 0 };
	if (code->has_base)
		tsym_put_format(&value, "%s:0x%" PRIx64, code->path, code->base);
	else
		tsym_put_format(&value, "%s:0x%" PRIx64 "-0x%" PRIx64 ":0x%" PRIx64, code->path,
				mapping->offset, mapping->offset + (mapping->end - mapping->start),
				mapping->start);
	out->failure = out->failure ? out->failure : value.failure;

	tsym_put_text(out, form == TSYM_PTXED_ONE_LINE ? " " : "");
	tsym_put_text(out, code->has_base ? "--elf" : "--raw");
	if (form == TSYM_PTXED_NULL) {
		tsym_put_char(out, '\0');
		tsym_put_span(out, tsym_buffer_span(&value));
		tsym_put_char(out, '\0');
	} else {
		tsym_put_char(out, ' ');
		tsym_put_shell_word(out, tsym_buffer_span(&value));
		tsym_put_text(out, form == TSYM_PTXED_LINES ? "\n" : "");
	}
}

void tsym_write_ptxed(struct tsym_buffer *out, const struct tsym_loaded_code *code,
		      enum tsym_ptxed_form form)
{
	if (form == TSYM_PTXED_JSON)
		put_json(out, code);
	else
		put_option(out, code, form);
}
