// tracesym addr: names addresses in a file, in a process or in the kernel.
#include "cli/engine.h"
#include "cli/live.h"
#include "cli/questions.h"
#include "codec/json.h"
#include "codec/text.h"
#include "pipeline/addresses/request.h"
#include "pipeline/addresses/runtime.h"

#define INLINED_INTO " <- "
#define UNKNOWN "??"

static struct {
	bool kernel, json;
	const char *exe;
	struct tsym_strings pid;
} given;

struct addr {
	struct tsym_batch batch;
	uint32_t file_target; // TSYM_NO_ID for runtime addresses
	struct tsym_processes processes;
	struct tsym_runtime runtime;
	const struct tsym_address_space *default_space; // for the batch at hand
};

static void addr_deinit(struct addr *addr)
{
	tsym_batch_deinit(&addr->batch);
	tsym_processes_deinit(&addr->processes);
	tsym_runtime_deinit(&addr->runtime);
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

static struct tsym_error *ask_file(void *context, struct tsym_span text,
				   struct tsym_question *question)
{
	struct addr *addr = context;
	if (!tsym_parse_hex(text, &question->address))
		question->fault = "not a hex address";
	return tsym_batch_ask(&addr->batch, question->fault ? TSYM_NO_ID : addr->file_target,
			      question->address);
}

static struct tsym_error *ask_runtime(void *context, struct tsym_span text,
				      struct tsym_question *question)
{
	struct addr *addr = context;
	if (addr->batch.slots.count == 0) { // libraries come and go while we wait for input
		TSYM_TRY(tsym_processes_refresh(&addr->processes));
		addr->default_space = tsym_processes_space(&addr->processes, TSYM_NO_PID);
	}
	const struct tsym_address_space *space = addr->default_space;
	if (!parse_question(text, question))
		question->fault = "not a hex address";
	else if (question->pid != TSYM_NO_PID &&
		 !(space = tsym_processes_space(&addr->processes, question->pid)))
		question->fault = "no --pid or --maps names this process";
	else if (!space && !addr->runtime.kernel)
		question->fault = "there are several processes: write PID:ADDRESS";
	if (question->fault)
		return tsym_batch_ask(&addr->batch, TSYM_NO_ID, 0);
	return tsym_runtime_ask(&addr->runtime, space, question->address);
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
		tsym_put_spelled(out, function, UNKNOWN);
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
		tsym_put_spelled(out, frame->file, UNKNOWN);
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
	tsym_put_spelled(out, result.module, UNKNOWN);
	tsym_put_char(out, '\n');
}

static void put_json_member(struct tsym_json *json, const char *key, const char *spelled)
{
	tsym_json_begin_value(json, key);
	tsym_put_spelled(json->out, spelled, "null");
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
		if (frame->line)
			tsym_json_uint(json, "line", frame->line);
		else
			tsym_json_string(json, "line", NULL);
		tsym_json_bool(json, "inlined", i + 1 < count);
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

static struct tsym_error *open_processes(struct addr *addr, struct tsym_session *session)
{
	const struct tsym_session_config *config = &session->config;
	TSYM_TRY(tsym_cli_add_live_processes(&given.pid, &addr->processes));
	if (addr->processes.maps.count == 0 || config->maps_count)
		TSYM_TRY(tsym_processes_add_configured(&addr->processes));
	if (given.kernel || config->symbols.kallsyms)
		TSYM_TRY(tsym_session_current_kernel(session, &addr->runtime.kernel));

	if (addr->processes.maps.count || addr->runtime.kernel)
		return NULL;
	if (config->snapshot)
		return tsym_error_usage("snapshot %s holds no maps: add --maps, --kernel or -e",
					config->snapshot);
	return tsym_error_usage("say where the addresses are: -e FILE, --pid PID, --maps FILE, "
				"--snapshot DIR or --kernel");
}

static struct tsym_error *run(struct tsym_cli *cli)
{
	const char *file = given.exe;
	if (file && (given.pid.count || tsym_shared.maps.count || given.kernel))
		return tsym_error_usage("-e takes addresses as they were linked, so it cannot go "
					"with --pid, --maps or --kernel");
	struct tsym_session_config config;
	TSYM_TRY(tsym_cli_session_config(cli, &config));
	TSYM_AUTO(tsym_session) session = NULL;
	TSYM_TRY(tsym_session_create(&config, &session));

	bool as_json = given.json;
	__auto_type escape = as_json ? tsym_put_json_string : tsym_put_printable;
	TSYM_SCOPED(addr) addr = { 0 };
	tsym_batch_init(&addr.batch, session, tsym_batch_wanted(&config), config.name_style, escape,
			escape);
	tsym_processes_init(&addr.processes, session);
	tsym_runtime_init(&addr.runtime, &addr.processes, &addr.batch);
	TSYM_TRY(file ? tsym_batch_file_target(&addr.batch, session, file, &addr.file_target)
		      : open_processes(&addr, session));
	struct tsym_answerer answerer = { file ? ask_file : ask_runtime,
					  as_json ? print_json : print_text, &addr, &addr.batch };
	return tsym_cli_answer(cli, &answerer, cli->operands.items, cli->operands.count);
}

static const struct tsym_option options[] = {
	{ "exe", 'e', "FILE", "the addresses are in this binary, as it was linked",
	  .text = &given.exe },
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
