// Stacks as one JSON string, for viewer/common/stacks.js. Each is written as the number of items
// that it shares with the one before, the number that it adds, and those items. A number is in
// base 26, lowest digit first: A to Z while more digits follow, and a to z for the last.
#pragma once

#include "codec/json.h"
#include "write/flame/graph.h"

void tsym_put_coded_number(struct tsym_buffer *out, uint64_t number);

// The items are the graph's frames.
void tsym_json_frame_stacks(struct tsym_json *json, const char *key,
			    const struct tsym_graph *graph);
// The items are the frames of the views, numbered on from one side to the next.
void tsym_json_place_stacks(struct tsym_json *json, const char *key,
			    const struct tsym_graph *graph);
