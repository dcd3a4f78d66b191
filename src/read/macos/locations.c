#include "read/macos/locations.h"

#include "model/recorded_names.h"

// One image, however many processes have loaded it.
struct build {
	const struct tsym_macos_image *image;
	struct tsym_span name;
	struct tsym_recorded_names_builder names;
	uint32_t module;
};

struct place {
	uint32_t build; // TSYM_NO_ID if only the report can name it
	uint64_t offset;
	uint32_t locations[2]; // by whether it is a return address; TSYM_NO_ID until needed
	bool is_recorded[2];
};

struct tsym_macos_locations {
	const struct tsym_macos_graph *graph;
	struct tsym_profile *profile;
	struct tsym_intern uuids;
	TSYM_VECTOR(struct build) builds; // by the ID of their UUID
	TSYM_VECTOR(struct place) places; // one for each frame
	struct tsym_intern keys;	  // of the locations to be named
	TSYM_VECTOR(uint32_t) by_key;
};

// Where the frame and the list disagree, the report has been damaged or pieced together.
static bool fits(const struct tsym_macos_frame *frame, const struct tsym_macos_image *image,
		 uint64_t offset)
{
	if (frame->text.place_kind == TSYM_PLACE_OFFSET)
		return frame->text.place == offset;
	return image->end || tsym_span_equal(tsym_span_basename(image->path), frame->text.module);
}

static struct tsym_error *find_place(struct tsym_macos_locations *locations,
				     const struct tsym_macos_frame *frame, struct place *ret)
{
	*ret = (struct place){ TSYM_NO_ID, 0, { TSYM_NO_ID, TSYM_NO_ID } };
	// A kernel's parts are moved apart when it is loaded, so its offsets are not the file's.
	if (!frame->has_address || frame->text.flags & TSYM_LOCATION_KERNEL ||
	    (frame->has_more_addresses && frame->text.line.file.size))
		return NULL;
	uint64_t address = frame->address;
	const struct tsym_macos_image *image =
		tsym_macos_images_find(&locations->graph->images, frame->process, &address);
	if (!image || !image->uuid.size || address == image->start ||
	    !fits(frame, image, address - image->start))
		return NULL;

	ret->offset = address - image->start;
	TSYM_TRY_ALLOC(tsym_intern_add(&locations->uuids, TSYM_BYTES_OF(image->uuid), &ret->build));
	if (ret->build == locations->builds.count)
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&locations->builds,
						(struct build){ image, frame->text.module }));
	return NULL;
}

// The kernel is entered from any instruction, and that is the one that its frames follow.
static bool is_call(const struct tsym_macos_graph *graph, uint32_t callee)
{
	return !(graph->frames.items[callee].text.flags & TSYM_LOCATION_KERNEL);
}

// Only the address that will be looked up gets the name: the next byte may be another function's.
static struct tsym_error *record_name(struct tsym_macos_locations *locations, uint32_t id,
				      bool is_return)
{
	const struct tsym_macos_frame *frame = &locations->graph->frames.items[id];
	struct place *place = &locations->places.items[id];
	if (place->build == TSYM_NO_ID || place->is_recorded[is_return])
		return NULL;
	place->is_recorded[is_return] = true;
	bool knows_start = frame->has_symbol_offset && frame->symbol_offset <= place->offset;
	uint64_t start = place->offset - is_return;
	struct tsym_recorded_range range = {
		start, 1,
		knows_start ? TSYM_MIN(place->offset - frame->symbol_offset, start) : start,
		.frame_count = 1
	};
	return tsym_recorded_names_add(&locations->builds.items[place->build].names,
				       locations->profile, range, &frame->text.line);
}

static struct tsym_error *record_names(struct tsym_macos_locations *locations)
{
	const struct tsym_macos_graph *graph = locations->graph;
	TSYM_SCOPED_VECTOR(uint32_t) path = { 0 };
	TSYM_FOR_EACH (node, &graph->nodes) {
		TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&path, node->depth + 1));
		path.items[node->depth] = node->id;
		if (node->depth > 0 && node->self)
			TSYM_TRY(record_name(locations, node->id, false));
		if (node->depth > 1)
			TSYM_TRY(record_name(locations, path.items[node->depth - 1],
					     is_call(graph, node->id)));
	}
	return NULL;
}

// Reports hide parts of paths, and some have none.
static struct tsym_error *add_module(struct tsym_profile *profile, struct build *build)
{
	struct tsym_span path = build->image->path;
	if (build->name.size && !tsym_span_equal(tsym_span_basename(path), build->name))
		path = build->name;
	uint32_t string;
	TSYM_TRY(tsym_profile_add_string(profile, path, &string));
	struct tsym_module_spec spec =
		tsym_macos_module(tsym_profile_string(profile, string).data, &build->image->uuid);
	TSYM_TRY(tsym_recorded_names_build(&build->names, profile, false, &spec.recorded));
	return tsym_profile_add_module(profile, &spec, &build->module);
}

struct tsym_error *tsym_macos_locations_create(const struct tsym_macos_graph *graph,
					       struct tsym_profile *profile,
					       struct tsym_macos_locations **ret)
{
	TSYM_AUTO(tsym_macos_locations) locations = malloc(sizeof(*locations));
	TSYM_TRY_ALLOC(locations);
	*locations = (struct tsym_macos_locations){ graph, profile };
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&locations->places, graph->frames.count));
	for (size_t i = 0; i < graph->frames.count; i++)
		TSYM_TRY(find_place(locations, &graph->frames.items[i],
				    &locations->places.items[i]));
	TSYM_TRY(record_names(locations));
	TSYM_FOR_EACH (build, &locations->builds)
		TSYM_TRY(add_module(profile, build));
	*ret = TSYM_MOVE(locations);
	return NULL;
}

void tsym_macos_locations_destroy(struct tsym_macos_locations *locations)
{
	if (!locations)
		return;
	TSYM_FOR_EACH (build, &locations->builds)
		tsym_recorded_names_builder_deinit(&build->names);
	TSYM_VECTOR_DEINIT(&locations->builds);
	TSYM_VECTOR_DEINIT(&locations->places);
	TSYM_VECTOR_DEINIT(&locations->by_key);
	tsym_intern_deinit(&locations->uuids);
	tsym_intern_deinit(&locations->keys);
	free(locations);
}

static struct tsym_error *add_unnamed(struct tsym_macos_locations *locations,
				      struct tsym_location location, uint32_t *ret)
{
	const uint64_t key[] = { location.address,
				 (uint64_t)location.module << 32 | location.flags };
	uint32_t id;
	TSYM_TRY_ALLOC(tsym_intern_add(&locations->keys, TSYM_BYTES_OF(key), &id));
	if (id == locations->by_key.count) {
		TSYM_TRY(tsym_profile_add_location(locations->profile, location, ret));
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&locations->by_key, *ret));
	}
	*ret = locations->by_key.items[id];
	return NULL;
}

static struct tsym_error *add_location(struct tsym_macos_locations *locations, uint32_t id,
				       bool is_return, uint32_t *ret)
{
	const struct tsym_macos_frame *frame = &locations->graph->frames.items[id];
	const struct place *place = &locations->places.items[id];
	if (place->build == TSYM_NO_ID)
		return tsym_text_frame_add(locations->profile, &frame->text, NULL, 0, ret);
	struct tsym_location location = {
		.address = place->offset - is_return,
		.module = locations->builds.items[place->build].module,
		.flags = (is_return ? TSYM_LOCATION_SHOWN_AS_RETURN : 0) |
			 (frame->has_more_addresses ? TSYM_LOCATION_ONE_OF_MANY : 0),
	};
	return add_unnamed(locations, location, ret);
}

struct tsym_error *tsym_macos_locate(struct tsym_macos_locations *locations, uint32_t frame,
				     uint32_t callee, uint32_t *ret)
{
	bool is_return = callee != TSYM_NO_ID && is_call(locations->graph, callee);
	uint32_t *known = &locations->places.items[frame].locations[is_return];
	if (*known == TSYM_NO_ID)
		TSYM_TRY(add_location(locations, frame, is_return, known));
	*ret = *known;
	return NULL;
}
