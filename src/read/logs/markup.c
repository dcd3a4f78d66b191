// LLVM's symbolizer markup. Each address says whether it is a return address.
//     {{{module:0:app:elf:83238ab56ba10497}}}
//     {{{mmap:0x7acba69d5000:0x5a000:load:0:rx:0x1000}}}
//     {{{bt:1:0x7acba69d5123:ra}}}
#include "model/address_space.h"
#include "read/logs/fields.h"
#include "read/logs/layout.h"

#define MOST_MODULES 65536

struct declared_module {
	const char *path;
	struct tsym_build_id build_id;
};

struct process {
	TSYM_VECTOR(struct declared_module) modules;
	struct tsym_map by_id;
	struct tsym_address_space space; // of linked addresses
};

static void reset(void *state)
{
	struct process *process = state;
	TSYM_VECTOR_DEINIT(&process->modules);
	tsym_map_deinit(&process->by_id);
	tsym_address_space_deinit(&process->space);
	*process = (struct process){ 0 };
}

static struct tsym_span take_field(struct tsym_span *fields)
{
	return tsym_span_take_until(fields, ':');
}

static bool take_number(struct tsym_span *fields, uint64_t *ret)
{
	struct tsym_span field = take_field(fields);
	return tsym_span_starts_with(field, "0x") ? tsym_parse_hex(field, ret)
						  : tsym_parse_decimal(field, ret);
}

static struct tsym_error *declare(struct tsym_log *log, struct process *process,
				  struct tsym_span fields)
{
	uint64_t id;
	struct declared_module module = { 0 };
	if (!take_number(&fields, &id) || process->modules.count == MOST_MODULES)
		return NULL;
	struct tsym_span name = take_field(&fields);
	if (!tsym_span_is(take_field(&fields), "elf"))
		return NULL;
	if (!tsym_build_id_parse(take_field(&fields), &module.build_id))
		module.build_id = (struct tsym_build_id){ 0 };
	TSYM_TRY(tsym_log_keep(log, name.size ? name : TSYM_SPAN("[unnamed]"), &module.path));
	TSYM_TRY_ALLOC(tsym_map_put(&process->by_id, id, (uint32_t)process->modules.count) &&
		       TSYM_VECTOR_PUSH(&process->modules, module));
	return NULL;
}

static struct tsym_error *map(struct process *process, struct tsym_span fields)
{
	struct tsym_region region = { 0 };
	uint64_t size, id;
	if (!take_number(&fields, &region.start) || !take_number(&fields, &size) ||
	    !tsym_span_is(take_field(&fields), "load") || !take_number(&fields, &id))
		return NULL;
	take_field(&fields); // permissions
	region.end = region.start + size;
	region.module = tsym_map_get(&process->by_id, id);
	if (take_number(&fields, &region.offset) && region.end > region.start &&
	    region.module != TSYM_NO_ID)
		TSYM_TRY_ALLOC(tsym_address_space_map(&process->space, region));
	return NULL;
}

static struct tsym_error *add_address(struct tsym_log *log, const struct process *process,
				      struct tsym_log_frame frame, struct tsym_span fields,
				      struct tsym_span element)
{
	struct tsym_logged_address *address = &frame.address;
	if (!take_number(&fields, &address->runtime))
		return NULL;
	if (fields.size)
		address->kind = tsym_span_is(fields, "ra") ? TSYM_LOGGED_RETURN : TSYM_LOGGED_EXACT;
	struct tsym_region region;
	frame.has_address = tsym_address_space_find(
		&process->space, address->runtime - (address->kind == TSYM_LOGGED_RETURN), &region);
	if (frame.has_address) {
		frame.path = process->modules.items[region.module].path;
		frame.build_id = process->modules.items[region.module].build_id;
		address->value = tsym_region_translate(&region, address->runtime);
	}
	address->may_follow_no_call = frame.number == 0;
	return tsym_log_add_frame(log, frame, element);
}

static struct tsym_error *parse_element(struct tsym_log *log, struct process *process,
					struct tsym_span fields, struct tsym_span element)
{
	struct tsym_span tag = take_field(&fields);
	struct tsym_log_frame frame = { .address_kind = TSYM_ADDRESS_LINKED, .is_aside = true };
	if (tsym_span_is(tag, "reset")) {
		tsym_log_end_report(log);
		reset(process);
	} else if (tsym_span_is(tag, "module")) {
		return declare(log, process, fields);
	} else if (tsym_span_is(tag, "mmap")) {
		return map(process, fields);
	} else if (tsym_span_is(tag, "symbol") && fields.size) {
		TSYM_TRY(tsym_log_keep(log, fields, &frame.function));
		return tsym_log_add_frame(log, frame, element);
	} else if (tsym_span_is(tag, "pc") || tsym_span_is(tag, "data")) {
		frame.address.kind = tag.data[0] == 'd' ? TSYM_LOGGED_DATA : TSYM_LOGGED_EXACT;
		return add_address(log, process, frame, fields, element);
	} else if (tsym_span_is(tag, "bt") && take_number(&fields, &frame.number)) {
		frame.address.kind = TSYM_LOGGED_RETURN;
		frame.is_aside = false;
		frame.starts_stack = frame.number == 0;
		return add_address(log, process, frame, fields, element);
	}
	return NULL;
}

static struct tsym_error *parse(struct tsym_log *log, void *state, struct tsym_span line)
{
	struct tsym_span inside;
	while (tsym_find_after(line, "{{{", &inside) && tsym_find_after(inside, "}}}", &line)) {
		struct tsym_span element =
			tsym_span_between(inside.data - strlen("{{{"), line.data);
		inside.size -= line.size + strlen("}}}");
		TSYM_TRY(parse_element(log, state, inside, element));
	}
	return NULL;
}

static void put_name(struct tsym_buffer *out, const struct tsym_log_frame *frame,
		     struct tsym_span name)
{
	if (!frame->is_aside) {
		tsym_put_char(out, '#');
		tsym_put_decimal(out, frame->number);
		tsym_put_text(out, " 0x");
		tsym_put_hex(out, frame->address.runtime, 0);
		tsym_put_text(out, " in ");
	}
	tsym_put_span(out, name);
}

const struct tsym_log_layout tsym_layout_markup = {
	.name = "markup",
	.marks = { "{{{" },
	.state_size = sizeof(struct process),
	.deinit = reset,
	.parse = parse,
	.put_name = put_name,
	.joins_stacks = true,
};
