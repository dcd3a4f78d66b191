// Stands in for llvm-symbolizer, which the sanitizers and pprof start and talk to.
#include <stdio.h>

#include "api/target.h"
#include "cli/compat/llvm_answers.h"
#include "cli/compat/status.h"
#include "cli/engine.h"
#include "cli/questions.h"
#include "cli/symbol_text.h"
#include "codec/json.h"
#include "codec/text.h"

#define BY_BUILD_ID "BUILDID:"

struct binary {
	struct tsym_module *module; // NULL if it cannot be used
	uint32_t group;
	const char *error;
};

struct symbolizer {
	struct tsym_cli *cli;
	struct tsym_llvm_options options;
	struct tsym_target *target;
	struct tsym_buffer only_binary; // as a request would name it
	struct tsym_intern names;
	TSYM_VECTOR(struct binary) binaries; // by name
	struct tsym_symbol_names symbols;
	TSYM_VECTOR(struct tsym_llvm_request) requests; // of the batch
	size_t asked;
};

static void symbolizer_deinit(struct symbolizer *tool)
{
	tsym_target_destroy(tool->target);
	tsym_llvm_options_deinit(&tool->options);
	tsym_buffer_deinit(&tool->only_binary);
	tsym_intern_deinit(&tool->names);
	TSYM_VECTOR_DEINIT(&tool->binaries);
	tsym_symbol_names_deinit(&tool->symbols);
	TSYM_VECTOR_DEINIT(&tool->requests);
}

static struct tsym_error *open_by_build_id(struct tsym_modules *modules, const char *name,
					   struct tsym_module **ret)
{
	struct tsym_module_spec spec = { TSYM_MODULE_FILE, TSYM_ADDRESS_LINKED,
					 .pid = TSYM_NO_PID };
	struct tsym_objfile *binary, *debug;
	if (!tsym_build_id_parse(tsym_span_of(name), &spec.build_id) || !spec.build_id.size)
		return tsym_error_usage("'%s' is no build ID", name);
	TSYM_TRY(tsym_modules_add(modules, &spec, ret));
	TSYM_TRY(tsym_module_binary(*ret, &binary));
	TSYM_TRY(tsym_module_debug_file(*ret, &debug));
	return binary || debug ? NULL : tsym_error_usage("no file has the build ID %s", name);
}

// A file that cannot be used is reported once, and its addresses are unknown.
static struct tsym_error *open_binary(struct symbolizer *tool, const char *name, struct binary *ret)
{
	struct tsym_module_table *table = &tool->target->modules;
	struct tsym_span rest = tsym_span_of(name);
	struct tsym_module *module = NULL;
	struct tsym_error *err = tsym_span_take_prefix(&rest, BY_BUILD_ID)
					 ? open_by_build_id(&table->modules, rest.data, &module)
					 : tsym_modules_add_file(&table->modules, name, &module);
	if (err && err->code == TSYM_ERROR_NO_MEMORY)
		return err;
	if (err) {
		TSYM_AUTO(tsym_error) reported = err;
		*ret = (struct binary){ .group = TSYM_NO_ID, .error = reported->message };
		tsym_cli_say(tool->cli, "%s", ret->error);
		return tsym_profile_keep_text(table->profile, &ret->error);
	}
	*ret = (struct binary){ module };
	return tsym_batch_group(&tool->target->batch, module,
				tool->options.relative ? TSYM_ADDRESS_IMAGE_OFFSET
						       : TSYM_ADDRESS_LINKED,
				name, &ret->group);
}

static struct tsym_error *find_binary(struct symbolizer *tool, struct tsym_span name,
				      const char **name_ret, struct binary *ret)
{
	uint32_t id;
	TSYM_TRY_ALLOC(tsym_intern_add(&tool->names, name, &id));
	*name_ret = tsym_intern_get(&tool->names, id).data;
	if (id == tool->binaries.count) {
		TSYM_TRY(open_binary(tool, *name_ret, ret));
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&tool->binaries, *ret));
	}
	*ret = tool->binaries.items[id];
	return NULL;
}

static enum tsym_llvm_verb take_verb(struct tsym_span *text)
{
	if (tsym_span_take_prefix(text, "DATA "))
		return TSYM_LLVM_DATA;
	if (tsym_span_take_prefix(text, "FRAME "))
		return TSYM_LLVM_FRAME;
	tsym_span_take_prefix(text, "CODE ");
	return TSYM_LLVM_CODE;
}

static struct tsym_span take_binary(const struct symbolizer *tool, struct tsym_span *text)
{
	*text = tsym_span_trim_start(*text);
	bool has_prefix =
		tsym_span_take_prefix(text, "FILE:") || tsym_span_starts_with(*text, BY_BUILD_ID);
	if (tool->only_binary.size && !has_prefix)
		return tsym_buffer_span(&tool->only_binary);
	if (tsym_span_take_prefix(text, "\""))
		return tsym_span_take_until(text, '"');
	if (tsym_span_take_prefix(text, "'"))
		return tsym_span_take_until(text, '\'');
	return tsym_span_take_word(text);
}

static struct tsym_error *ask_symbol(struct symbolizer *tool, struct binary binary,
				     struct tsym_span text, struct tsym_llvm_request *request)
{
	uint32_t id;
	struct tsym_batch *batch = &tool->target->batch;
	struct tsym_symbol_match match = { 0 };
	TSYM_TRY(tsym_profile_add_string(batch->table->profile, text, &id));
	request->symbol = tsym_profile_string(batch->table->profile, id).data;
	if (binary.module)
		TSYM_TRY(tsym_find_symbol_text(&tool->symbols, binary.module, text, true, &match));
	uint32_t group = TSYM_NO_ID;
	if (match.count == 1)
		TSYM_TRY(tsym_batch_group(batch, binary.module, TSYM_ADDRESS_LINKED,
					  request->module, &group));
	return tsym_batch_ask(batch, group, match.address);
}

static struct tsym_error *ask(void *context, struct tsym_span text, struct tsym_question *question)
{
	struct symbolizer *tool = context;
	struct tsym_batch *batch = &tool->target->batch;
	size_t arguments = tool->options.operands.count;
	question->index = (uint32_t)batch->slots.count;
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&tool->requests, batch->slots.count + 1));
	struct tsym_llvm_request *request = &tool->requests.items[question->index];
	*request = (struct tsym_llvm_request){ take_verb(&text), "",
					       .before = arguments && !tool->asked ? "[" : "" };
	request->after = !arguments ? "\n" : ++tool->asked < arguments ? "," : "]\n";

	struct binary binary = { .group = TSYM_NO_ID };
	struct tsym_span name = take_binary(tool, &text), place = tsym_span_take_word(&text);
	if (!place.size)
		return tsym_batch_ask(batch, TSYM_NO_ID, 0);
	TSYM_TRY(find_binary(tool, name, &request->module, &binary));
	request->error = binary.error;
	request->has_address = tsym_llvm_parse_number(place, &request->address);
	if (!request->has_address)
		return ask_symbol(tool, binary, place, request);
	return tsym_batch_ask(batch, request->verb == TSYM_LLVM_FRAME ? TSYM_NO_ID : binary.group,
			      request->address - tool->options.adjustment);
}

static void print(const void *context, struct tsym_buffer *out,
		  const struct tsym_question *question, struct tsym_batch_result result)
{
	const struct symbolizer *tool = context;
	tsym_put_llvm_answer(out, &tool->options, &tool->requests.items[question->index], result);
}

static void put_basename(struct tsym_buffer *out, struct tsym_span path)
{
	tsym_put_printable(out, tsym_span_basename(path));
}

static void put_json_basename(struct tsym_buffer *out, struct tsym_span path)
{
	tsym_put_json_string(out, tsym_span_basename(path));
}

static struct tsym_error *create_target(struct symbolizer *tool)
{
	const struct tsym_llvm_options *options = &tool->options;
	struct tsym_loader_config config;
	TSYM_TRY(tsym_cli_config(tool->cli, &config));
	config.context.files.debug_dirs = options->debug_dirs.items;
	config.context.files.debug_dir_count = options->debug_dirs.count;
	config.context.files.arch = options->arch;
	config.context.files.debuginfod = options->debuginfod;

	bool is_json = options->style == TSYM_STYLE_JSON;
	struct tsym_batch_config batch = {
		{ .inlines = true,
		  .lines = true,
		  .columns = true,
		  .data = true,
		  .plain_names = options->functions != TSYM_FUNCTIONS_NONE },
		options->functions == TSYM_FUNCTIONS_SHORT ? TSYM_NAME_SHORT
		: options->no_demangle			   ? TSYM_NAME_RAW
							   : TSYM_NAME_LLVM,
		is_json ? tsym_put_json_string : tsym_put_printable,
	};
	batch.escape_path = !options->basenames ? batch.escape_name
			    : is_json		? put_json_basename
						: put_basename;
	return tsym_target_create(&config.context, &batch, &tool->target);
}

static struct tsym_error *run(struct symbolizer *tool)
{
	const struct tsym_llvm_options *options = &tool->options;
	TSYM_TRY(create_target(tool));
	if (options->binary) {
		TSYM_TRY(tsym_target_set_file(tool->target, options->binary));
		tsym_put_text(&tool->only_binary, options->binary);
	} else if (options->build_id) {
		tsym_put_format(&tool->only_binary, BY_BUILD_ID "%s", options->build_id);
	}
	TSYM_TRY(tsym_buffer_check(&tool->only_binary));
	struct tsym_dialogue dialogue = { ask,
					  print,
					  tool,
					  &tool->target->batch,
					  .gives_only_names = true,
					  .takes_blank_lines = true };
	return tsym_cli_answer(tool->cli, &dialogue, options->operands.items,
			       options->operands.count);
}

static int llvm_symbolizer_main(struct tsym_cli *cli, int argc, char **argv)
{
	TSYM_SCOPED(symbolizer) tool = { cli };
	struct tsym_error *err = tsym_llvm_options_parse(&tool.options, argc, argv);
	if (!err && tool.options.help)
		return fputs(tsym_llvm_usage, stdout) < 0;
	if (!err && tool.options.version)
		return puts("llvm-symbolizer (tracesym " TSYM_VERSION "), compatible with LLVM's") <
		       0;
	return tsym_adapter_status(cli, err ?: run(&tool));
}

const struct tsym_adapter tsym_adapter_llvm_symbolizer = {
	.name = "llvm-symbolizer",
	.summary = "LLVM's symbolizer, for the sanitizers and pprof",
	.main = llvm_symbolizer_main,
};
