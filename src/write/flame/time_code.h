// When each row's samples were taken, for viewer/page/samples.js. Times are counted in ticks from
// the recording's first sample, so the sums between any two ticks are exact. A tick is as short as
// the page's size allows.
//
// The code is one string of numbers, as in stack_code.h. For each row it has its entries, and then
// 0. An entry is the row's samples in one tick. It begins with 1 + FORM + 3 * (ticks since the
// row's last entry, or since `start`). Form 0 is one sample of the row's mean weight, rounded down.
// Form 1 adds how far the weight is from that: twice the difference, less one if it is negative.
// Form 2 has the number of samples before that, which multiplies the mean. Where a row has one
// entry, that has form 0 and stands for the whole row.
#pragma once

#include "codec/json.h"
#include "write/flame/graph.h"

// Writes nothing unless the graph has one profile, which has kept a time for every sample.
TSYM_CHECK struct tsym_error *tsym_json_timeline(struct tsym_json *json, const char *key,
						 const struct tsym_graph *graph);
