// tracesym addr: names addresses in a file, in a process or in the kernel.
#include "api/target.h"
#include "cli/engine.h"
#include "cli/live.h"
#include "cli/questions.h"
#include "cli/symbol_text.h"
#include "codec/json.h"
#include "codec/text.h"

#define INLINED_INTO " <- "
#define UNKNOWN "??"

static struct {
	bool kernel, json;
	const char *exe, *arch;
	struct tsym_strings pid;
} given;

struct addr {
	struct tsym_target *target;
	const struct tsym_address_space *default_space; // for the batch at hand
	struct tsym_symbol_names symbols;
};

static void addr_deinit(struct addr *addr)
{
	tsym_symbol_names_deinit(&addr->symbols);
}

static struct tsym_error *parse_symbol(struct addr *addr, struct tsym_span text,
				       struct tsym_question *question)
{
	struct tsym_module *module = addr->target->batch.groups.items[addr->target->file].module;
	struct tsym_symbol_match match;
	TSYM_TRY(tsym_find_symbol_text(&addr->symbols, module, text, true, &match));
	question->address = match.address;
	if (match.count > 1)
		question->fault = "several symbols have this name";
	else if (!match.count && match.namesakes)
		question->fault = "the symbol of this name has another size, or ends before that";
	else if (!match.count)
		question->fault = "not a hex address, and no symbol has this name";
	return NULL;
}

// "ADDRESS" or "PID:ADDRESS".
static bool parse_question(struct tsym_span text, struct tsym_question *question)
{
	if (tsym_parse_hex(text, &question->address))
		return true;
	uint64_t pid;
	if (!tsym_take_decimal(&text, &pid) || pid > INT32_MAX ||
	    !tsym_span_take_prefix(&text, ":"))
		return false;
	question->pid = (int32_t)pid;
	return tsym_parse_hex(text, &question->address);
}

static struct tsym_error *ask(void *context, struct tsym_span text, struct tsym_question *question)
{
	struct addr *addr = context;
	struct tsym_target *target = addr->target;
	if (target->batch.slots.count == 0) { // libraries come and go while we wait for input
		TSYM_TRY(tsym_processes_refresh(&target->processes));
		addr->default_space = tsym_processes_space(&target->processes, TSYM_NO_PID);
	}
	const struct tsym_address_space *space = addr->default_space;
	if (given.exe && !tsym_parse_hex(text, &question->address))
		TSYM_TRY(parse_symbol(addr, text, question));
	else if (!given.exe && !parse_question(text, question))
		question->fault = "not a hex address";
	else if (question->pid != TSYM_NO_PID &&
		 !(space = tsym_processes_space(&target->processes, question->pid)))
		question->fault = "no --pid or --maps names this process";
	else if (!given.exe && !space && !target->runtime.kernel)
		question->fault = "there are several processes: write PID:ADDRESS";
	if (question->fault)
		return tsym_batch_ask(&target->batch, TSYM_NO_ID, 0);
	return tsym_target_ask(target, space, question->address);
}

static void put_functions(struct tsym_buffer *out, struct tsym_batch_result result)
{
	const struct tsym_answer *answer = result.answer;
	if (answer->miss) {
		tsym_put_text(out, UNKNOWN " (");
		tsym_put_text(out, tsym_miss_key(answer->miss));
		tsym_put_char(out, ')');
		return;
	}
	for (uint32_t i = 0; i < answer->frame_count; i++) {
		const char *function = result.frames[i].function;
		if (i > 0)
			tsym_put_text(out, INLINED_INTO);
		tsym_put_shown(out, function, UNKNOWN);
	}
	if (answer->has_start && answer->address >= answer->start) {
		tsym_put_text(out, "+0x");
		tsym_put_hex(out, answer->address - answer->start, 0);
	}
}

static void put_lines(struct tsym_buffer *out, struct tsym_batch_result result)
{
	if (result.answer->frame_count == 0)
		tsym_put_text(out, UNKNOWN);
	for (uint32_t i = 0; i < result.answer->frame_count; i++) {
		const struct tsym_named_frame *frame = &result.frames[i];
		if (i > 0)
			tsym_put_text(out, INLINED_INTO);
		tsym_put_shown(out, frame->file, UNKNOWN);
		if (frame->line) {
			tsym_put_char(out, ':');
			tsym_put_decimal(out, frame->line);
		}
	}
}

static void print_text(const void *context, struct tsym_buffer *out,
		       const struct tsym_question *question, struct tsym_batch_result result)
{
	if (question->fault) {
		tsym_put_text(out, UNKNOWN "\t" UNKNOWN " (bad-input)\t" UNKNOWN "\t" UNKNOWN "\n");
		return;
	}
	if (question->pid != TSYM_NO_PID) {
		tsym_put_decimal(out, (uint64_t)question->pid);
		tsym_put_char(out, ':');
	}
	tsym_put_text(out, "0x");
	tsym_put_hex(out, question->address, 0);
	tsym_put_char(out, '\t');
	put_functions(out, result);
	tsym_put_char(out, '\t');
	put_lines(out, result);
	tsym_put_char(out, '\t');
	tsym_put_shown(out, result.module, UNKNOWN);
	tsym_put_char(out, '\n');
}

static void put_json_member(struct tsym_json *json, const char *key, const char *shown)
{
	tsym_json_begin_value(json, key);
	tsym_put_shown(json->out, shown, "null");
}

static void put_json_symbol(struct tsym_json *json, struct tsym_batch_result result)
{
	const struct tsym_answer *answer = result.answer;
	tsym_json_hex(json, "address", answer->address);
	tsym_json_hex(json, "symbol_start", answer->start);
	tsym_json_count(json, "symbol_size", answer->size);
	tsym_json_string(json, "build_id",
			 result.build_id->size ? tsym_build_id_hex(result.build_id).text : NULL);
}

static void put_json_frames(struct tsym_json *json, struct tsym_batch_result result)
{
	uint32_t count = result.answer->miss ? 0 : result.answer->frame_count;
	tsym_json_begin_array(json, "frames");
	for (uint32_t i = 0; i < count; i++) {
		const struct tsym_named_frame *frame = &result.frames[i];
		tsym_json_begin_object(json, NULL);
		put_json_member(json, "function", frame->function);
		put_json_member(json, "file", frame->file);
		tsym_json_count(json, "line", frame->line);
		tsym_json_bool(json, "inlined", i + 1 < count);
		tsym_json_count(json, "column", frame->column);
		tsym_json_string(json, "raw_function", tsym_shown_raw(frame->function));
		put_json_symbol(json, result);
		tsym_json_end_object(json);
	}
	tsym_json_end_array(json);
}

static void print_json(const void *context, struct tsym_buffer *out,
		       const struct tsym_question *question, struct tsym_batch_result result)
{
	struct tsym_json json = { out };
	tsym_json_begin_object(&json, NULL);
	if (question->fault)
		tsym_json_string(&json, "address", NULL);
	else
		tsym_json_hex(&json, "address", question->address);
	if (question->pid != TSYM_NO_PID)
		tsym_json_int(&json, "pid", question->pid);
	put_json_member(&json, "module", result.module);
	put_json_frames(&json, result);
	if (result.answer->miss)
		tsym_json_string(&json, "reason",
				 question->fault ? "bad-input"
						 : tsym_miss_key(result.answer->miss));
	tsym_json_end_object(&json);
	tsym_json_end_line(&json);
}

static struct tsym_error *open_processes(struct tsym_target *target,
					 const struct tsym_loader_config *config)
{
	TSYM_TRY(tsym_cli_add_live_processes(&given.pid, &target->processes));
	if (target->processes.maps.count == 0 || config->maps.count)
		TSYM_TRY(tsym_processes_add_given(&target->processes, config->maps));
	if (given.kernel || config->context.files.kallsyms)
		TSYM_TRY(tsym_target_add_kernel(target));

	if (target->processes.maps.count || target->runtime.kernel)
		return NULL;
	if (config->context.snapshot)
		return tsym_error_usage("snapshot %s holds no maps: add --maps, --kernel or -e",
					config->context.snapshot);
	return tsym_error_usage("say where the addresses are: -e FILE, --pid PID, --maps FILE, "
				"--snapshot DIR or --kernel");
}

static struct tsym_error *run(struct tsym_cli *cli)
{
	const char *file = given.exe;
	if (file && (given.pid.count || tsym_shared.maps.count || given.kernel))
		return tsym_error_usage("-e takes addresses as they were linked, so it cannot go "
					"with --pid, --maps or --kernel");
	if (given.arch && !file)
		return tsym_error_usage("--arch chooses a part of the file that -e names");
	struct tsym_loader_config config;
	TSYM_TRY(tsym_cli_config(cli, &config));
	config.context.files.arch = given.arch;
	struct tsym_batch_config batch =
		tsym_target_defaults(config.name_style, !config.no_inline,
				     given.json ? tsym_put_json_string : tsym_put_printable);
	batch.wanted.columns = given.json;
	TSYM_AUTO(tsym_target) target = NULL;
	TSYM_TRY(tsym_target_create(&config.context, &batch, &target));
	TSYM_TRY(file ? tsym_target_set_file(target, file) : open_processes(target, &config));
	TSYM_SCOPED(addr) addr = { target, .symbols.demangles = true };
	struct tsym_dialogue dialogue = { ask, given.json ? print_json : print_text, &addr,
					  &target->batch };
	return tsym_cli_answer(cli, &dialogue, cli->operands.items, cli->operands.count);
}

static const struct tsym_option options[] = {
	{ "exe", 'e', "FILE", "the addresses are in this binary or dSYM, as it was linked",
	  .text = &given.exe },
	{ "arch", 0, "ARCH", "the part of a universal file, such as arm64 or x86_64",
	  .text = &given.arch },
	{ "pid", 'p', "PID", "they are in this running process; may be repeated",
	  .list = &given.pid },
	{ "kernel", 'k', NULL, "those that no process maps are in the kernel",
	  .flag = &given.kernel },
	{ "json", 0, NULL, "print one JSON object for each address", .flag = &given.json },
	{ "output", 'o', "FILE", "write to FILE", .text = &tsym_general.output },
	{ 0 },
};

static const struct tsym_option_group group = { "Options", options };

const struct tsym_command tsym_command_addr = {
	.name = "addr",
	.operands = "[ADDRESS...]",
	.summary = "name addresses in a binary, a process, a snapshot or the kernel",
	.description =
		"Names hex addresses of code or data, from the arguments or one from each line\n"
		"of standard input. Say where they are with -e, --pid, --maps, --snapshot or\n"
		"--kernel. With several processes, write each address as PID:ADDRESS.\n"
		"With -e, SYMBOL, SYMBOL+OFFSET and SYMBOL+OFFSET/SIZE stand for addresses too.\n"
		"\n"
		"Each gets one line, with tabs between the address, the function, the source\n"
		"line and the module. Inlined calls come innermost first, joined by \"<-\".\n"
		"Addresses are taken as they are: subtract 1 from a return address.\n",
	.examples = "tracesym addr -e ./app 0x1516\n"
		    "tracesym addr --pid 4242 < addresses.txt | cut -f2\n"
		    "tracesym addr --maps 1=a.maps --maps 2=b.maps 1:55f24ac9c516 2:560c01b2a516\n"
		    "tracesym addr --snapshot app.snapshot --json < addresses.txt\n"
		    "tracesym addr --kernel ffffffff81000100\n",
	.groups = { &group, &tsym_naming_options, &tsym_finding_options },
	.unused = { &tsym_shared.lines, &tsym_shared.modules },
	.run = run,
};
