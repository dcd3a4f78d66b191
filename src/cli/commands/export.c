#include "write/export/export.h"
#include "cli/engine.h"
#include "cli/view_options.h"

static struct {
	const char *to;
	struct tsym_strings label;
} given;

struct labels {
	struct tsym_label *items;
	size_t count, capacity;
};

static struct tsym_error *add_label(struct labels *labels, const char *text)
{
	struct tsym_label label = { .value = tsym_span_of(text) };
	label.key = tsym_span_take_until(&label.value, '=');
	if (label.key.size == 0 || label.value.size == 0)
		return tsym_error_usage("--label takes KEY=VALUE, not \"%s\"", text);
	TSYM_FOR_EACH (earlier, labels) {
		if (tsym_span_equal(earlier->key, label.key))
			return tsym_error_usage("--label %.*s is given twice",
						TSYM_SPAN_ARGS(label.key));
	}
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(labels, label));
	return NULL;
}

static struct tsym_error *read_labels(const struct tsym_export_format *format,
				      struct labels *labels)
{
	if (given.label.count && !format->has_labels)
		return tsym_error_usage("%s files have no place for --label", format->name);
	TSYM_FOR_EACH (text, &given.label)
		TSYM_TRY(add_label(labels, *text));
	return NULL;
}

static bool is_chosen(const struct tsym_export_format *format, const char *name, const char *path)
{
	if (name)
		return strcmp(name, format->name) == 0;
	for (const char *const *ending = format->endings; *ending; ending++) {
		if (tsym_span_ends_with(tsym_span_of(path), *ending))
			return true;
	}
	return false;
}

// By `name`, or else by the end of `path`.
static struct tsym_error *choose_format(const char *name, const char *path,
					const struct tsym_export_format **ret)
{
	TSYM_SCOPED(tsym_buffer) choices = { 0 };
	const struct tsym_export_format *format;
	for (size_t i = 0; (format = tsym_export_format_at(i)); i++) {
		if (is_chosen(format, name, path)) {
			*ret = format;
			return NULL;
		}
		tsym_put_format(&choices, "%s%s (*%s)", i ? ", " : "", format->name,
				format->endings[0]);
	}

	TSYM_TRY_ALLOC(tsym_buffer_text(&choices));
	if (name)
		return tsym_error_usage("unknown format \"%s\"; --to takes %s", name, choices.data);
	return tsym_error_usage("choose a format with --to, or by the name after -o: %s",
				choices.data);
}

static struct tsym_error *load(struct tsym_cli *cli, const struct tsym_export_format *format,
			       struct tsym_loader **ret)
{
	struct tsym_loader_config config;
	TSYM_TRY(tsym_cli_config(cli, &config));
	config.lines |= format->needs_lines;
	config.keep_timeline = format->needs_timeline;
	config.keeps_labels = format->has_labels;
	config.selection.keeps_columns = format == &tsym_export_pprof;
	return tsym_cli_load(&config, tsym_cli_inputs(cli), ret);
}

static const char *title_of(struct tsym_paths inputs)
{
	struct tsym_span name = tsym_span_basename(tsym_span_of(inputs.items[0]));
	return tsym_span_is(name, "-") ? "standard input" : name.size ? name.data : inputs.items[0];
}

static struct tsym_error *run(struct tsym_cli *cli)
{
	const struct tsym_export_format *format = NULL;
	TSYM_AUTO_FREE struct labels labels = { 0 };
	TSYM_AUTO(tsym_output) output = NULL;
	TSYM_AUTO(tsym_loader) loader = NULL;
	TSYM_TRY(choose_format(given.to, tsym_general.output, &format));
	TSYM_TRY(read_labels(format, &labels));
	TSYM_TRY(tsym_cli_open_output(cli, NULL, &output));
	if (format->is_binary && isatty(output->fd))
		return tsym_error_usage("%s is a binary format; name a file with -o", format->name);
	TSYM_TRY(load(cli, format, &loader));

	struct tsym_export export = {
		.profile = loader->profile,
		.view_options = tsym_cli_view_options(&loader->context->pool),
		.pool = &loader->context->pool,
		.title = title_of(tsym_cli_inputs(cli)),
		.labels = labels.items,
		.label_count = labels.count,
		.reporter = &cli->reporter,
	};
	// The intervals of a process trace bear command lines.
	output->holds_only_names = !format->has_addresses && loader->profile->intervals.count == 0;
	TSYM_TRY(format->write(&output->buffer, &export));
	TSYM_TRY(tsym_cli_commit_output(cli, output));
	tsym_cli_warn_of_health(cli, loader->profile);
	return NULL;
}

static const struct tsym_option options[] = {
	{ "output", 'o', "FILE", "write to FILE instead of standard output",
	  .text = &tsym_general.output },
	{ "to", 0, "FORMAT", "pprof, speedscope, trace-event or ndjson", .text = &given.to },
	{ "label", 0, "KEY=VALUE", "add a label to each sample of pprof or ndjson; may be repeated",
	  .list = &given.label },
	{ 0 },
};

static const struct tsym_option_group output_options = { "Output", options };

const struct tsym_command tsym_command_export = {
	.name = "export",
	.operands = "[INPUT...] -o FILE",
	.summary = "convert to pprof, speedscope, trace events or NDJSON",
	.description =
		"Writes a fully named profile, which other tools open without the binaries.\n"
		"Without --to, the end of FILE chooses the format:\n"
		"\n"
		"  pprof        .pb.gz .pprof .prof   go tool pprof, and profile stores\n"
		"  speedscope   .speedscope.json      each thread's samples in time order\n"
		"  trace-event  .trace.json           timelines for Perfetto\n"
		"  ndjson       .ndjson .jsonl        a row for each stack, for jq or SQL\n",
	.examples = "tracesym export perf.data -o cpu.pb.gz --label commit=4f2a91c\n"
		    "tracesym export perf.data -o cpu.speedscope.json\n"
		    "tracesym export build.trace -o build.trace.json\n"
		    "tracesym export --to ndjson perf.data | jq '.frames[0].function'\n",
	.groups = { &output_options, TSYM_PROFILE_OPTIONS },
	.run = run,
};
