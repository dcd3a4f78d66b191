#include "cli/sides.h"

#include "analyze/diff.h"
#include "analyze/line_shift.h"
#include "base/format.h"
#include "cli/view_options.h"

void tsym_side_deinit(struct tsym_side *side)
{
	tsym_view_deinit(&side->mean_view);
	tsym_profile_destroy(side->mean);
	TSYM_FOR_EACH (view, &side->views)
		tsym_view_deinit(view);
	TSYM_FOR_EACH (loader, &side->loaders)
		tsym_loader_destroy(*loader);
	TSYM_VECTOR_DEINIT(&side->views);
	TSYM_VECTOR_DEINIT(&side->runs);
	TSYM_VECTOR_DEINIT(&side->loaders);
	free(side->name);
}

static const char *name_of(const struct tsym_side *side, size_t run)
{
	return strcmp(side->inputs.items[run], "-") == 0 ? "standard input"
							 : side->inputs.items[run];
}

static const struct tsym_event *event_of(const struct tsym_side *side, size_t run)
{
	return &side->runs.items[run].profile->events.items[side->runs.items[run].event];
}

static struct tsym_error *load_run(struct tsym_cli *cli, struct tsym_side *side,
				   struct tsym_loader_config *config, size_t index)
{
	TSYM_AUTO(tsym_loader) loader = NULL;
	struct tsym_paths input = { &side->inputs.items[index], 1 };
	TSYM_TRY(tsym_cli_choose_snapshots(cli, input, &config->context));
	TSYM_TRY(tsym_cli_load(config, input, &loader));
	struct tsym_profile *profile = loader->profile;
	struct tsym_run run = { profile, profile->rows.count ? profile->rows.items[0].key.event
							     : loader->first_event };
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&side->runs, run) &&
		       TSYM_VECTOR_PUSH(&side->loaders, TSYM_MOVE(loader)));
	TSYM_FOR_EACH (row, &profile->rows) {
		if (row->key.event != run.event)
			return tsym_error_advise(
				TSYM_REMEDY_CHOOSE_EVENT,
				tsym_error_usage("events are compared one at a time"));
	}
	return tsym_check_comparable(event_of(side, 0), name_of(side, 0), event_of(side, index),
				     name_of(side, index), config->reporter);
}

static struct tsym_error *load_side(struct tsym_cli *cli, struct tsym_side *side,
				    struct tsym_loader_config *config)
{
	size_t count = side->inputs.count;
	side->name = count == 1 ? strdup(name_of(side, 0))
				: tsym_format("%s and %zu more", name_of(side, 0), count - 1);
	TSYM_TRY_ALLOC(side->name);
	for (size_t i = 0; i < count; i++)
		TSYM_TRY(load_run(cli, side, config, i));
	return NULL;
}

static const struct tsym_profile *mean_of(const struct tsym_side *side)
{
	return side->mean ?: side->runs.items[0].profile;
}

static struct tsym_error *find_mean(struct tsym_side *side)
{
	return side->runs.count > 1
		       ? tsym_mean_profile(side->runs.items, side->runs.count, &side->mean)
		       : NULL;
}

// A run that the filter has emptied still has its event.
static struct tsym_error *label_run(struct tsym_view *view, struct tsym_run run,
				    struct tsym_view_options options)
{
	TSYM_TRY(tsym_view_init(view, run.profile, options));
	TSYM_TRY_ALLOC(view->events.count || TSYM_VECTOR_PUSH(&view->events, run.event));
	return NULL;
}

static struct tsym_error *label_side(struct tsym_side *side, const struct tsym_side *other,
				     const struct tsym_view **ret)
{
	struct tsym_view_options options = tsym_cli_view_options(NULL);
	options.event_roots = false;
	options.match_builds = options.by_line = true;
	options.keeps_clones = tsym_shared.full_names;
	options.compared_with = mean_of(other);
	options.peer = side->mean;
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&side->views, side->runs.count));
	for (size_t i = 0; i < side->runs.count; i++)
		TSYM_TRY(label_run(&side->views.items[i], side->runs.items[i], options));
	*ret = side->mean ? &side->mean_view : side->views.items;
	return side->mean ? label_run(&side->mean_view, (struct tsym_run){ side->mean }, options)
			  : NULL;
}

struct tsym_error *tsym_cli_load_sides(struct tsym_cli *cli, struct tsym_loader_config config,
				       struct tsym_side *before, struct tsym_side *after,
				       struct tsym_comparison *ret)
{
	config.may_be_empty = true;
	TSYM_TRY(load_side(cli, before, &config));
	TSYM_TRY(load_side(cli, after, &config));
	TSYM_TRY(tsym_check_comparable(event_of(before, 0), before->name, event_of(after, 0),
				       after->name, &cli->reporter));
	if (tsym_shared.lines)
		TSYM_TRY(tsym_align_lines(before->runs.items, before->runs.count, after->runs.items,
					  after->runs.count));
	TSYM_TRY(find_mean(before));
	TSYM_TRY(find_mean(after));
	if (mean_of(before)->rows.count == 0 && mean_of(after)->rows.count == 0)
		return tsym_error_input("no samples pass --focus and --ignore on either side");

	*ret = (struct tsym_comparison){ .before_name = before->name, .after_name = after->name };
	TSYM_TRY(label_side(before, after, &ret->before));
	TSYM_TRY(label_side(after, before, &ret->after));
	ret->before_runs = (struct tsym_runs){ before->views.items, before->views.count };
	ret->after_runs = (struct tsym_runs){ after->views.items, after->views.count };
	return NULL;
}
