// Like stackcollapse-sample.py: a line for every node of a macOS `sample` report, in the order of
// the report, with its self count even if that is 0.
#include "cli/cli.h"
#include "read/macos/call_graph.h"
#include "write/folded.h"

#define EXIT_FAILED 1 // as the script's traceback gives

struct collapser {
	struct tsym_profile *profile;
	struct tsym_output *output;
	struct tsym_macos_graph graph;
	struct tsym_buffer stack;
	TSYM_VECTOR(size_t) stack_sizes; // by depth
};

static void collapser_deinit(struct collapser *collapser)
{
	tsym_profile_destroy(collapser->profile);
	tsym_output_destroy(collapser->output);
	tsym_macos_graph_deinit(&collapser->graph);
	tsym_buffer_deinit(&collapser->stack);
	TSYM_VECTOR_DEINIT(&collapser->stack_sizes);
}

static struct tsym_error *find_name(struct collapser *collapser, const struct tsym_macos_node *node,
				    struct tsym_span *ret)
{
	if (node->depth == 0) {
		*ret = collapser->graph.threads.items[node->id].name;
		return NULL;
	}
	struct tsym_profile *profile = collapser->profile;
	uint32_t location;
	TSYM_TRY(tsym_text_frame_add(profile, &collapser->graph.frames.items[node->id].text, NULL,
				     0, &location));
	uint32_t line = profile->locations.items[location].first_line;
	*ret = tsym_profile_string(profile, profile->lines.items[line].raw_name);
	return NULL;
}

static struct tsym_error *print_nodes(struct collapser *collapser)
{
	struct tsym_buffer *stack = &collapser->stack, *out = &collapser->output->buffer;
	TSYM_FOR_EACH (node, &collapser->graph.nodes) {
		stack->size = node->depth ? collapser->stack_sizes.items[node->depth - 1] : 0;
		if (node->depth)
			tsym_put_char(stack, ';');
		struct tsym_span name = { 0 };
		TSYM_TRY(find_name(collapser, node, &name));
		tsym_put_folded_name(stack, name);
		TSYM_TRY(tsym_buffer_check(stack));
		collapser->stack_sizes.count = node->depth;
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&collapser->stack_sizes, stack->size));

		tsym_put_span(out, tsym_buffer_span(stack));
		tsym_put_char(out, ' ');
		tsym_put_decimal(out, node->self);
		tsym_put_char(out, '\n');
	}
	return NULL;
}

static struct tsym_error *collapse(struct tsym_cli *cli, const char *path)
{
	TSYM_AUTO(tsym_input) input = NULL;
	TSYM_SCOPED(collapser) collapser = { 0 };
	TSYM_TRY(tsym_input_open(path, &input));
	if (input->is_directory)
		return tsym_error_input("%s is a directory", path);
	TSYM_TRY(tsym_profile_create(&collapser.profile));
	TSYM_TRY(tsym_output_create(NULL, &collapser.output));

	struct tsym_reading reading = { .inputs = &input,
					.input_count = 1,
					.profile = collapser.profile,
					.reporter = &cli->reporter };
	TSYM_SCOPED(tsym_text_reader) text = tsym_text_reader_over(&reading);
	TSYM_TRY(tsym_macos_graph_read(&text, &collapser.graph));
	tsym_text_finish(&text);
	TSYM_TRY(print_nodes(&collapser));
	if (!collapser.graph.was_found)
		tsym_cli_say(cli, "%s has no \"Call graph:\"", input->name);
	return tsym_output_commit(collapser.output);
}

static int run(struct tsym_cli *cli, int argc, char **argv)
{
	struct tsym_error *err = argc < 2 ? tsym_error_usage("usage: stackcollapse-sample FILE")
					  : collapse(cli, argv[1]);
	if (!err)
		return TSYM_EXIT_DONE;
	tsym_cli_print_error(cli, err);
	return EXIT_FAILED;
}

const struct tsym_adapter tsym_adapter_stackcollapse_sample = {
	.name = "stackcollapse-sample",
	.summary = "fold a report of the macOS sample tool",
	.main = run,
};
