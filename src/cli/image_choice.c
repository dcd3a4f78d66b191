#include "cli/image_choice.h"

#define MOST_LISTED_CHOICES 50

static size_t number_in_process(const struct tsym_images *images,
				const struct tsym_process_image *image)
{
	size_t number = 0;
	for (const struct tsym_process_image *other = images->all.items; other <= image; other++)
		number += other->pid == image->pid && other->mappings.count;
	return number;
}

static void report_choice(const struct tsym_images *images, const struct tsym_process_image *image,
			  const struct tsym_reporter *reporter)
{
	size_t total = 0;
	TSYM_FOR_EACH (other, &images->all)
		total += other->pid == image->pid && other->mappings.count;
	if (total == 1)
		tsym_report(reporter, TSYM_NOTE, "--pid %d  (%s)", image->pid, image->name);
	else
		tsym_report(reporter, TSYM_NOTE, "--pid %d --exec %zu  (%s)", image->pid,
			    number_in_process(images, image), image->name);
}

// A child that only forked runs its parent's code, and is a choice only when it is asked for.
static bool is_choice(const struct tsym_process_image *image, int32_t pid)
{
	return pid == TSYM_NO_PID ? image->has_own_mappings
				  : image->pid == pid && image->mappings.count;
}

struct tsym_error *tsym_images_choose(const struct tsym_images *images, int32_t pid,
				      uint64_t number, const struct tsym_reporter *reporter,
				      const struct tsym_process_image **ret)
{
	TSYM_SCOPED_VECTOR(const struct tsym_process_image *) choices = { 0 };
	TSYM_FOR_EACH (image, &images->all) {
		if (is_choice(image, pid))
			TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&choices, image));
	}
	if (choices.count == 0 && pid == TSYM_NO_PID)
		return tsym_error_input("the trace does not say what code any process had mapped");
	if (choices.count == 0)
		return tsym_error_usage("the trace has no mapped code for process %d", pid);
	if (number ? number <= choices.count : choices.count == 1) {
		*ret = choices.items[number ? number - 1 : 0];
		return NULL;
	}
	for (size_t i = 0; i < TSYM_MIN(choices.count, MOST_LISTED_CHOICES); i++)
		report_choice(images, choices.items[i], reporter);
	if (choices.count > MOST_LISTED_CHOICES)
		tsym_report(reporter, TSYM_NOTE, "and %zu more, which `tracesym ps` lists",
			    choices.count - MOST_LISTED_CHOICES);
	return tsym_error_usage(
		"choose one process image with `tracesym image --pid`: there %s %zu",
		choices.count == 1 ? "is" : "are", choices.count);
}
