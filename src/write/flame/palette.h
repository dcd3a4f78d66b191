// The colours of frames, for SVG and the viewer alike. Dark text is readable on all of them.
#pragma once

#include "write/flame/graph.h"

#define TSYM_CHANGE_BOUNDS 6
#define TSYM_LONGEST_LEGEND (TSYM_CHANGE_BOUNDS + 3)

struct tsym_fill {
	uint32_t rgb;
	bool hatched;
};

struct tsym_swatch {
	const char *label;
	struct tsym_fill fill;
};

struct tsym_legend {
	struct tsym_swatch items[TSYM_LONGEST_LEGEND];
	size_t count;
};

// The ratios of after to before at which the fill of a change steps, ascending.
extern const double tsym_change_bounds[TSYM_CHANGE_BOUNDS];

// The kind gives the hue and the name the shade, so a function looks the same in every graph.
struct tsym_fill tsym_fill_of_frame(const struct tsym_graph_frame *frame);
// Only a function that one side lacks altogether is new or gone.
struct tsym_fill tsym_fill_of_change(double before, double after, bool is_one_sided);
// The kinds that the graph has. For a comparison: gone, each step of change, and new.
struct tsym_legend tsym_legend_of(const struct tsym_graph *graph);
