#include "read/macos/images.h"

#include "base/number.h"
#include "base/search.h"
#include "model/arm64.h"

static bool take_range(struct tsym_span *line, struct tsym_macos_image *image)
{
	const char *number = tsym_span_find(*line, "0x");
	*line = tsym_span_skip(*line, number ? (size_t)(number - line->data) : line->size);
	if (!tsym_take_hex(line, &image->start))
		return false;
	*line = tsym_span_trim_start(*line);
	if (!tsym_span_take_prefix(line, "-"))
		return false;
	*line = tsym_span_trim_start(*line);
	if (tsym_span_take_prefix(line, "???"))
		return true;
	if (!tsym_take_hex(line, &image->end))
		return false;
	image->end++;
	return true;
}

bool tsym_macos_image_parse(struct tsym_span line, struct tsym_macos_image *ret)
{
	struct tsym_macos_image image = { 0 };
	if (!take_range(&line, &image))
		return false;
	tsym_span_take_until(&line, '<');
	for (; line.size; tsym_span_take_until(&line, '<')) {
		struct tsym_span inside =
			tsym_span_head(line, 2 * TSYM_UUID_SIZE + strlen("---->"));
		struct tsym_span text = tsym_span_take_until(&inside, '>');
		if (tsym_uuid_parse(text, &image.uuid)) {
			image.path = tsym_span_trim(tsym_span_skip(line, text.size + 1));
			*ret = image;
			return true;
		}
	}
	return false;
}

static int compare_images(const void *left, const void *right)
{
	const struct tsym_macos_image *a = left, *b = right;
	return TSYM_COMPARE(a->process, b->process)
		       ?: TSYM_COMPARE(a->start, b->start)
			  ?: memcmp(&a->uuid, &b->uuid, sizeof(a->uuid));
}

void tsym_macos_images_sort(struct tsym_macos_images *images)
{
	TSYM_VECTOR_SORT(images, compare_images);
}

static const struct tsym_macos_image *last_starting_by(const struct tsym_macos_images *images,
						       uint32_t process, uint64_t address)
{
	const struct tsym_macos_image *items = images->items;
	size_t count =
		TSYM_PARTITION_POINT(i, images->count,
				     items[i].process < process || (items[i].process == process &&
								    items[i].start <= address));
	return count && items[count - 1].process == process ? &items[count - 1] : NULL;
}

// Two builds at one place mean that reports were mixed up.
static bool is_contested(const struct tsym_macos_images *images,
			 const struct tsym_macos_image *image)
{
	const struct tsym_macos_image *other = image > images->items ? image - 1 : NULL;
	return other && other->process == image->process && other->start == image->start &&
	       memcmp(&other->uuid, &image->uuid, sizeof(image->uuid)) != 0;
}

const struct tsym_macos_image *tsym_macos_images_find(const struct tsym_macos_images *images,
						      uint32_t process, uint64_t *address)
{
	for (unsigned i = 0; i < TSYM_ARM64E_SPACES; i++) {
		uint64_t plain = tsym_arm64e_address_in_space(*address, i);
		const struct tsym_macos_image *image = last_starting_by(images, process, plain);
		if (image && (plain < image->end || !image->end) && !is_contested(images, image)) {
			*address = plain;
			return image;
		}
	}
	return NULL;
}
