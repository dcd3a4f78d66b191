#include "cli/catalog.h"

extern const struct tsym_command tsym_command_record;
extern const struct tsym_command tsym_command_flame;
extern const struct tsym_command tsym_command_fold;
extern const struct tsym_command tsym_command_top;
extern const struct tsym_command tsym_command_annotate;
extern const struct tsym_command tsym_command_diff;
extern const struct tsym_command tsym_command_export;
extern const struct tsym_command tsym_command_doctor;
extern const struct tsym_command tsym_command_dump;
extern const struct tsym_command tsym_command_ps;
extern const struct tsym_command tsym_command_check;
extern const struct tsym_command tsym_command_addr;
extern const struct tsym_command tsym_command_stack;
extern const struct tsym_command tsym_command_symbolize;
extern const struct tsym_command tsym_command_snapshot;
extern const struct tsym_command tsym_command_image;
extern const struct tsym_command tsym_command_cache;

extern const struct tsym_adapter tsym_adapter_addr2line;
extern const struct tsym_adapter tsym_adapter_llvm_symbolizer;
extern const struct tsym_adapter tsym_adapter_atos;
extern const struct tsym_adapter tsym_adapter_prepare_symbol_info;
extern const struct tsym_adapter tsym_adapter_find_runtime_symbols;
extern const struct tsym_adapter tsym_adapter_parse_callstack;
extern const struct tsym_adapter tsym_adapter_perf_read_image;
extern const struct tsym_adapter tsym_adapter_lwproctrace_dump;
extern const struct tsym_adapter tsym_adapter_stackcollapse_sample;

static const struct tsym_command *const commands[] = {
	&tsym_command_record,	 &tsym_command_flame, &tsym_command_fold,     &tsym_command_top,
	&tsym_command_annotate,	 &tsym_command_diff,  &tsym_command_export,   &tsym_command_doctor,
	&tsym_command_dump,	 &tsym_command_ps,    &tsym_command_check,    &tsym_command_addr,
	&tsym_command_symbolize, &tsym_command_stack, &tsym_command_snapshot, &tsym_command_image,
	&tsym_command_cache,
};

static const struct tsym_adapter *const adapters[] = {
	&tsym_adapter_addr2line,
	&tsym_adapter_llvm_symbolizer,
	&tsym_adapter_atos,
	&tsym_adapter_prepare_symbol_info,
	&tsym_adapter_find_runtime_symbols,
	&tsym_adapter_parse_callstack,
	&tsym_adapter_perf_read_image,
	&tsym_adapter_lwproctrace_dump,
	&tsym_adapter_stackcollapse_sample,
};

const struct tsym_command *tsym_command_at(size_t index)
{
	return index < TSYM_COUNT_OF(commands) ? commands[index] : NULL;
}

const struct tsym_adapter *tsym_adapter_at(size_t index)
{
	return index < TSYM_COUNT_OF(adapters) ? adapters[index] : NULL;
}

const struct tsym_command *tsym_command_named(const char *name)
{
	const struct tsym_command *command;
	for (size_t i = 0; (command = tsym_command_at(i)); i++) {
		if (strcmp(command->name, name) == 0)
			return command;
	}
	return NULL;
}

const struct tsym_adapter *tsym_adapter_named(const char *name)
{
	struct tsym_span stem = tsym_span_basename(tsym_span_of(name));
	if (!tsym_span_take_suffix(&stem, ".py"))
		tsym_span_take_suffix(&stem, ".bash");

	const struct tsym_adapter *adapter;
	for (size_t i = 0; (adapter = tsym_adapter_at(i)); i++) {
		if (tsym_span_is(stem, adapter->name))
			return adapter;
	}
	return NULL;
}
