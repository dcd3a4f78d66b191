// The figures of an SVG graph, in words. These write plain text, which is yet to be escaped.
#pragma once

#include "write/flame/boxes.h"

// The frame's name, or for a root "all" or its event.
struct tsym_span tsym_box_name(const struct tsym_graph *graph, const struct tsym_box *box);
// What follows the name: " (1.25 s, 62.50%; self 10.0 ms; 125 samples)".
void tsym_put_box_figures(struct tsym_buffer *out, const struct tsym_graph *graph,
			  const struct tsym_box *box);
// "cpu-clock · 2.00 s · 200 samples".
void tsym_put_graph_caption(struct tsym_buffer *out, const struct tsym_graph *graph);
