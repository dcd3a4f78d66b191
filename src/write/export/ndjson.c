// One line of JSON for each stack of each thread.
#include "base/sort.h"
#include "write/export/export.h"
#include "write/json_parts.h"

// The frames as JSON objects, written once and copied into each row.
struct frame_texts {
	struct tsym_buffer text;
	TSYM_VECTOR(size_t) starts; // one more than there are frames
};

static void frame_texts_deinit(struct frame_texts *texts)
{
	tsym_buffer_deinit(&texts->text);
	TSYM_VECTOR_DEINIT(&texts->starts);
}

static struct tsym_error *describe_frames(struct frame_texts *texts, const struct tsym_view *view)
{
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&texts->starts, 0));
	TSYM_FOR_EACH (frame, &view->frames) {
		const struct tsym_profile_module *module =
			&view->profile->modules.items[frame->module];
		struct tsym_json json = { .out = &texts->text };
		tsym_json_begin_object(&json, NULL);
		tsym_json_function(&json, view, frame);
		tsym_json_known_text(&json, "module", tsym_span_of(module->label));
		tsym_json_string(&json, "kind", tsym_view_kind_key(frame->kind));
		tsym_json_end_object(&json);
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&texts->starts, texts->text.size));
	}
	return tsym_buffer_check(&texts->text);
}

static void put_frames(struct tsym_json *json, const struct tsym_view *view,
		       const struct tsym_view_stack *stack, const struct frame_texts *texts)
{
	tsym_json_begin_array(json, "frames");
	for (uint32_t depth = stack->depth; depth-- > 0;) {
		if (!tsym_view_frame_is_code(tsym_view_frame_at(view, stack, depth)))
			break;
		const size_t *start = &texts->starts.items[stack->frames[depth]];
		tsym_json_begin_value(json, NULL);
		tsym_put_span(json->out, (struct tsym_span){ texts->text.data + start[0],
							     start[1] - start[0] });
	}
	tsym_json_end_array(json);
}

static void put_label(struct tsym_json *json, struct tsym_label label)
{
	tsym_json_begin_value(json, NULL);
	tsym_put_json_string(json->out, label.key);
	tsym_put_char(json->out, ':');
	tsym_put_json_string(json->out, label.value);
}

// `sum` has the key of one of the rows that it sums.
static void put_row_fields(struct tsym_json *json, const struct tsym_export *export,
			   const struct tsym_row *sum)
{
	const struct tsym_event *event = &export->profile->events.items[sum->key.event];
	tsym_json_event(json, event);
	tsym_json_fixed(json, "value", sum->weight, event->decimals);
	tsym_json_uint(json, "samples", sum->count);
	tsym_json_thread(json, export->profile, sum->key.thread);
	tsym_json_bool(json, "truncated", sum->key.truncation != TSYM_TRUNCATION_NONE);
	struct tsym_tag_set tags = tsym_profile_tags(export->profile, sum->key.tags);
	if (export->label_count == 0 && tags.count == 0)
		return;
	tsym_json_begin_object(json, "labels");
	for (const struct tsym_kept_tag *tag = tags.items; tag < tags.items + tags.count; tag++) {
		if (!tsym_export_replaces(export, tag))
			put_label(json, (struct tsym_label){
						tsym_profile_string(export->profile, tag->key),
						tsym_profile_string(export->profile, tag->value) });
	}
	for (size_t i = 0; i < export->label_count; i++)
		put_label(json, export->labels[i]);
	tsym_json_end_object(json);
}

// Rows that differ only in their addresses become neighbours.
static struct tsym_error *order_rows(const struct tsym_view *view, struct tsym_keyed *order,
				     size_t count)
{
	const struct tsym_row *rows = view->profile->rows.items;
	for (size_t row = 0; row < count; row++)
		order[row] = (struct tsym_keyed){ rows[row].key.tags, row };
	TSYM_TRY_ALLOC(tsym_sort_keyed(order, count));
	for (struct tsym_keyed *item = order; item < order + count; item++)
		item->key = (uint64_t)rows[item->value].key.thread << 32 |
			    view->stack_of_row.items[item->value];
	TSYM_TRY_ALLOC(tsym_sort_keyed(order, count));
	return NULL;
}

static struct tsym_error *write_ndjson(struct tsym_buffer *out, const struct tsym_export *export)
{
	const struct tsym_row *rows = export->profile->rows.items;
	TSYM_SCOPED(tsym_view) view = { 0 };
	TSYM_SCOPED(frame_texts) texts = { 0 };
	TSYM_TRY(tsym_view_init(&view, export->profile, export->view_options));
	TSYM_TRY(describe_frames(&texts, &view));

	TSYM_SCOPED_VECTOR(struct tsym_keyed) order = { 0 };
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&order, export->profile->rows.count));
	TSYM_TRY(order_rows(&view, order.items, order.count));

	struct tsym_json json = { .out = out };
	for (size_t i = 0; i < order.count && !out->failure;) {
		struct tsym_keyed first = order.items[i];
		struct tsym_row sum = { .key = rows[first.value].key };
		for (; i < order.count && order.items[i].key == first.key &&
		       rows[order.items[i].value].key.tags == sum.key.tags;
		     i++) {
			sum.weight += rows[order.items[i].value].weight;
			sum.count += rows[order.items[i].value].count;
		}
		tsym_json_begin_object(&json, NULL);
		put_row_fields(&json, export, &sum);
		put_frames(&json, &view, &view.stacks.items[(uint32_t)first.key], &texts);
		tsym_json_end_object(&json);
		tsym_json_end_line(&json);
	}
	return NULL;
}

const struct tsym_export_format tsym_export_ndjson = {
	.name = "ndjson",
	.endings = { ".ndjson", ".jsonl" },
	.has_labels = true,
	.write = write_ndjson,
};
