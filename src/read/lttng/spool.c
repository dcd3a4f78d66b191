#include "read/lttng/spool.h"

#include <errno.h>

#include "base/cursor.h"
#include "base/file.h"
#include "base/temporary.h"

// Events are stored in blocks of about this size, each after its size.
#define BLOCK_SIZE ((size_t)16 << 10)

struct spooled_source {
	struct tsym_lttng_source base;
	int fd;
	uint64_t offset, end; // of the blocks that are left
	struct tsym_buffer block;
	struct tsym_cursor cur;
	char *kernel_release;
};

static void put_number(struct tsym_buffer *out, uint64_t number)
{
	tsym_put_span(out, (struct tsym_span){ (const char *)&number, sizeof(number) });
}

static void put_text(struct tsym_buffer *out, struct tsym_span text)
{
	put_number(out, text.size);
	tsym_put_span(out, text);
}

static void put_fields(struct tsym_buffer *out, const struct tsym_lttng_fields *fields)
{
	put_number(out, fields->present);
	for (uint32_t left = fields->present; left; left &= left - 1) {
		put_number(out, fields->values[__builtin_ctz(left)].number);
		put_text(out, fields->values[__builtin_ctz(left)].text);
	}
}

static void put_numbers(struct tsym_buffer *out, const struct tsym_lttng_numbers *numbers)
{
	put_number(out, numbers->count);
	TSYM_FOR_EACH (number, numbers)
		put_number(out, *number);
}

static void put_event(struct tsym_buffer *out, const struct tsym_lttng_event *event)
{
	put_number(out, event->time);
	put_number(out, event->is_gap);
	put_text(out, event->host_name);
	if (event->is_gap) {
		put_number(out, event->gap.events);
		put_number(out, event->gap.packets);
		put_number(out, event->gap.end);
		return;
	}
	put_text(out, event->name);
	put_fields(out, &event->context);
	put_fields(out, &event->payload);
	put_numbers(out, &event->kernel_stack);
	put_numbers(out, &event->user_stack);
	put_numbers(out, &event->build_id);
	put_text(out, tsym_buffer_span(&event->description));
}

static struct tsym_span take_text(struct tsym_cursor *cur)
{
	return tsym_cursor_span(cur, tsym_cursor_u64(cur));
}

static void take_fields(struct tsym_cursor *cur, struct tsym_lttng_fields *fields)
{
	fields->present = (uint32_t)tsym_cursor_u64(cur);
	for (uint32_t left = fields->present; left; left &= left - 1) {
		fields->values[__builtin_ctz(left)].number = tsym_cursor_u64(cur);
		fields->values[__builtin_ctz(left)].text = take_text(cur);
	}
}

static bool take_numbers(struct tsym_cursor *cur, struct tsym_lttng_numbers *numbers)
{
	if (!TSYM_VECTOR_RESIZE(numbers, tsym_cursor_u64(cur)))
		return false;
	TSYM_FOR_EACH (number, numbers)
		*number = tsym_cursor_u64(cur);
	return true;
}

static struct tsym_error *take_event(struct tsym_cursor *cur, struct tsym_lttng_event *event)
{
	tsym_lttng_event_clear(event);
	event->time = tsym_cursor_u64(cur);
	event->is_gap = tsym_cursor_u64(cur);
	event->host_name = take_text(cur);
	if (event->is_gap) {
		event->gap.events = tsym_cursor_u64(cur);
		event->gap.packets = tsym_cursor_u64(cur);
		event->gap.end = tsym_cursor_u64(cur);
		return NULL;
	}
	event->name = take_text(cur);
	take_fields(cur, &event->context);
	take_fields(cur, &event->payload);
	TSYM_TRY_ALLOC(take_numbers(cur, &event->kernel_stack) &&
		       take_numbers(cur, &event->user_stack) &&
		       take_numbers(cur, &event->build_id));
	tsym_put_span(&event->description, take_text(cur));
	return NULL;
}

static struct tsym_error *read_next(struct spooled_source *spooled, void *bytes, size_t size)
{
	ssize_t got = pread(spooled->fd, bytes, size, (off_t)spooled->offset);
	if (got != (ssize_t)size)
		return tsym_error_system(got < 0 ? errno : EIO, "cannot read a temporary file");
	spooled->offset += size;
	return NULL;
}

static struct tsym_error *read_block(struct spooled_source *spooled)
{
	uint64_t size;
	TSYM_TRY(read_next(spooled, &size, sizeof(size)));
	char *bytes = tsym_buffer_reserve(&spooled->block, size);
	TSYM_TRY_ALLOC(bytes);
	spooled->cur = tsym_cursor_over((struct tsym_span){ bytes, size }, TSYM_HOST_IS_BIG_ENDIAN);
	return read_next(spooled, bytes, size);
}

static struct tsym_error *advance(struct tsym_lttng_source *source)
{
	struct spooled_source *spooled = TSYM_CONTAINER_OF(source, struct spooled_source, base);
	if (tsym_cursor_left(&spooled->cur) == 0) {
		source->has_ended = spooled->offset == spooled->end;
		if (source->has_ended)
			return NULL;
		TSYM_TRY(read_block(spooled));
	}
	return take_event(&spooled->cur, &source->event);
}

static void destroy(struct tsym_lttng_source *source)
{
	struct spooled_source *spooled = TSYM_CONTAINER_OF(source, struct spooled_source, base);
	tsym_lttng_event_deinit(&source->event);
	tsym_buffer_deinit(&spooled->block);
	free(spooled->kernel_release);
	free(spooled);
}

static struct tsym_error *write_block(struct tsym_lttng_spool *spool, struct tsym_buffer *block)
{
	TSYM_TRY(tsym_buffer_check(block));
	uint64_t size = block->size;
	int failure = tsym_write_all(spool->fd, (struct tsym_span){ (char *)&size, sizeof(size) })
			      ?: tsym_write_all(spool->fd, tsym_buffer_span(block));
	if (failure)
		return tsym_error_system(failure, "cannot copy a trace to a temporary file");
	spool->size += sizeof(size) + size;
	block->size = 0;
	return NULL;
}

static struct tsym_error *write_events(struct tsym_lttng_spool *spool,
				       struct tsym_lttng_source *source)
{
	TSYM_SCOPED(tsym_buffer) block = { 0 };
	for (;;) {
		TSYM_TRY(source->advance(source));
		if (source->has_ended)
			return block.size || block.failure ? write_block(spool, &block) : NULL;
		put_event(&block, &source->event);
		if (block.size >= BLOCK_SIZE)
			TSYM_TRY(write_block(spool, &block));
	}
}

struct tsym_error *tsym_lttng_spool_add(struct tsym_lttng_spool *spool,
					struct tsym_lttng_source **source)
{
	if (!spool->is_open)
		TSYM_TRY(tsym_temporary_file(&spool->fd));
	spool->is_open = true;
	struct tsym_lttng_source *original = *source;
	uint64_t start = spool->size;
	TSYM_TRY(write_events(spool, original));

	TSYM_AUTO_FREE char *release = NULL;
	if (original->kernel_release)
		TSYM_TRY_ALLOC(release = strdup(original->kernel_release));
	struct spooled_source *spooled = malloc(sizeof(*spooled));
	TSYM_TRY_ALLOC(spooled);
	*spooled = (struct spooled_source){ *original, spool->fd, start, spool->size,
					    .kernel_release = TSYM_MOVE(release) };
	spooled->base.advance = advance;
	spooled->base.destroy = destroy;
	spooled->base.event = (struct tsym_lttng_event){ 0 };
	spooled->base.has_ended = false;
	spooled->base.kernel_release = spooled->kernel_release;
	original->destroy(original);
	*source = &spooled->base;
	return NULL;
}

void tsym_lttng_spool_deinit(struct tsym_lttng_spool *spool)
{
	if (spool->is_open)
		close(spool->fd);
}
