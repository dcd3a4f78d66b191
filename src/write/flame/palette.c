#include "write/flame/palette.h"

#include "base/hash.h"

#define SHADES 256

// A frame's colour lies between two.
static const struct {
	const char *label;
	uint32_t from, to;
} kinds[] = {
	[TSYM_VIEW_EVENT] = { NULL, 0xe9e4dd, 0xe9e4dd },
	[TSYM_VIEW_THREAD] = { "thread", 0xd9c3ab, 0xe3d0ba },
	[TSYM_VIEW_TRUNCATED] = { "truncated", 0xe79ab8, 0xe79ab8 },
	[TSYM_VIEW_USER] = { "user", 0xf2765a, 0xfbb562 },
	[TSYM_VIEW_KERNEL] = { "kernel", 0x7fa8e6, 0xa3d0f0 },
	[TSYM_VIEW_JIT] = { "JIT", 0x62bf9b, 0xa9dc94 },
	[TSYM_VIEW_INLINED] = { "inlined", 0xf7d772, 0xfbeaa8 },
	[TSYM_VIEW_UNNAMED] = { "unnamed", 0xb4b6ba, 0xcbcccf },
};

const double tsym_change_bounds[TSYM_CHANGE_BOUNDS] = { 0.5, 0.8, 0.95, 1.05, 1.25, 2 };

// Blue and orange stay apart in every common kind of colour blindness.
static const struct tsym_legend changes = {
	{
		{ "gone", { 0x4f97d8, true } },
		{ "−50%", { 0x5c9fdb } },
		{ "−20%", { 0x93bfe6 } },
		{ "−5%", { 0xc3daee } },
		{ "same", { 0xdddbd8 } },
		{ "+5%", { 0xf9d5ac } },
		{ "+25%", { 0xf9b26e } },
		{ "+100%", { 0xf08a35 } },
		{ "new", { 0xee7f22, true } },
	},
	TSYM_LONGEST_LEGEND,
};

static struct tsym_fill shade_of(enum tsym_view_kind kind, uint32_t shade)
{
	struct tsym_fill fill = { .hatched = kind == TSYM_VIEW_TRUNCATED };
	for (int shift = 0; shift < 24; shift += 8) {
		uint32_t from = kinds[kind].from >> shift & 0xff,
			 to = kinds[kind].to >> shift & 0xff;
		fill.rgb |= (from * (SHADES - shade) + to * shade) / SHADES << shift;
	}
	return fill;
}

struct tsym_fill tsym_fill_of_frame(const struct tsym_graph_frame *frame)
{
	return shade_of(frame->kind, tsym_hash_bytes(frame->name) % SHADES);
}

struct tsym_fill tsym_fill_of_change(double before, double after, bool is_one_sided)
{
	if (after == 0)
		return changes.items[is_one_sided ? 0 : 1].fill;
	if (before == 0)
		return changes.items[changes.count - (is_one_sided ? 1 : 2)].fill;
	size_t passed = 0;
	while (passed < TSYM_CHANGE_BOUNDS && after / before > tsym_change_bounds[passed])
		passed++;
	return changes.items[1 + passed].fill;
}

struct tsym_legend tsym_legend_of(const struct tsym_graph *graph)
{
	if (tsym_graph_compares(graph))
		return changes;

	bool occurs[TSYM_COUNT_OF(kinds)] = { 0 };
	TSYM_FOR_EACH (frame, &graph->frames)
		occurs[frame->kind] = true;
	struct tsym_legend legend = { 0 };
	for (enum tsym_view_kind kind = 0; kind < TSYM_COUNT_OF(kinds); kind++) {
		if (occurs[kind] && kinds[kind].label)
			legend.items[legend.count++] =
				(struct tsym_swatch){ kinds[kind].label,
						      shade_of(kind, SHADES / 2) };
	}
	return legend;
}
