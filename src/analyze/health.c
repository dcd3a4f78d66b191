#include "analyze/health.h"

#include <inttypes.h>

// Shares of samples with an unnamed leaf, a cut stack or no record at all, from which on a profile
// is no longer good, and no longer fair.
#define FAIR_SHARE 0.05
#define POOR_SHARE 0.25

struct measurement {
	const struct tsym_profile *profile;
	struct tsym_health *health;
	TSYM_VECTOR(uint32_t) loss_of;			// by location: an index plus one, or 0
	TSYM_VECTOR(const struct tsym_row *) last_rows; // the last that each loss has counted
};

static void measurement_deinit(struct measurement *measurement)
{
	TSYM_VECTOR_DEINIT(&measurement->loss_of);
	TSYM_VECTOR_DEINIT(&measurement->last_rows);
}

// Some of them may be in no row.
static struct tsym_error *list_losses(struct measurement *measurement)
{
	const struct tsym_profile *profile = measurement->profile;
	__auto_type losses = &measurement->health->losses;
	TSYM_SCOPED(tsym_map) by_cause = { 0 };
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&measurement->loss_of, profile->locations.count));
	for (size_t id = 0; id < profile->locations.count; id++) {
		const struct tsym_location *location = &profile->locations.items[id];
		if (location->miss == TSYM_MISS_NONE)
			continue;
		uint64_t cause = (uint64_t)location->module << 8 | location->miss;
		uint32_t index = tsym_map_get(&by_cause, cause);
		if (index == TSYM_NO_ID) {
			index = (uint32_t)losses->count;
			struct tsym_name_loss loss = { .module = location->module,
						       .miss = location->miss };
			TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(losses, loss) &&
				       tsym_map_put(&by_cause, cause, index));
		}
		measurement->loss_of.items[id] = index + 1;
	}
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&measurement->last_rows, losses->count));
	return NULL;
}

static void drop_unused_losses(struct measurement *measurement)
{
	__auto_type losses = &measurement->health->losses;
	losses->count = 0;
	for (size_t i = 0; i < measurement->last_rows.count; i++) {
		if (measurement->last_rows.items[i])
			losses->items[losses->count++] = losses->items[i];
	}
}

static void count_miss(struct measurement *measurement, const struct tsym_row *row, uint32_t index,
		       bool is_leaf)
{
	struct tsym_name_loss *loss = &measurement->health->losses.items[index];
	loss->frames += row->count;
	loss->leaves += is_leaf ? row->count : 0;
	if (measurement->last_rows.items[index] == row)
		return;
	measurement->last_rows.items[index] = row;
	loss->samples += row->count;
	loss->weight += tsym_share(row->weight,
				   measurement->profile->events.items[row->key.event].total_weight);
}

static void count_row(struct measurement *measurement, const struct tsym_row *row,
		      struct tsym_stack stack)
{
	struct tsym_health *health = measurement->health;
	const uint32_t *loss_of = measurement->loss_of.items;
	size_t unnamed = 0;
	bool is_stray = false;
	for (size_t i = 0; i < stack.count; i++) {
		uint32_t loss = loss_of[stack.locations[i]];
		if (TSYM_LIKELY(!loss))
			continue;
		unnamed++;
		is_stray |= i > 0 && health->losses.items[loss - 1].miss == TSYM_MISS_NO_MAPPING;
		count_miss(measurement, row, loss - 1, i == 0);
	}

	health->samples += row->count;
	health->frames += row->count * stack.count;
	health->named_frames += row->count * (stack.count - unnamed);
	// With no frames, none lacks a name.
	health->named_leaves += stack.count && loss_of[stack.locations[0]] ? 0 : row->count;
	health->stray_chains += is_stray ? row->count : 0;
	if (row->key.truncation != TSYM_TRUNCATION_NONE) {
		health->truncated += row->count;
		health->truncated_by[row->key.truncation] += row->count;
	}
}

static void count_time(struct tsym_health *health, const struct tsym_profile *profile,
		       const struct tsym_row *row)
{
	const struct tsym_event *event = &profile->events.items[row->key.event];
	if (event->role != TSYM_ROLE_OFF_CPU && event->role != TSYM_ROLE_WALL)
		return;
	struct tsym_stack stack = tsym_profile_stack(profile, row->key.stack);
	health->time += (double)row->weight;
	health->truncated_time += row->key.truncation ? (double)row->weight : 0;
	if (stack.count &&
	    profile->locations.items[stack.locations[stack.count - 1]].flags & TSYM_LOCATION_UNSEEN)
		health->unseen_time += (double)row->weight;
}

static int costlier_first(const void *left, const void *right)
{
	const struct tsym_name_loss *a = left, *b = right;
	if (a->weight != b->weight)
		return TSYM_COMPARE(b->weight, a->weight);
	if (a->leaves != b->leaves)
		return TSYM_COMPARE(b->leaves, a->leaves);
	if (a->module != b->module)
		return TSYM_COMPARE(a->module, b->module);
	return TSYM_COMPARE(a->miss, b->miss);
}

struct tsym_error *tsym_health_measure(const struct tsym_profile *profile, struct tsym_health *ret)
{
	TSYM_SCOPED(tsym_health)
	health = { .recorded = profile->recorded_samples,
		   .lost = profile->loss.samples,
		   .throttles = profile->loss.throttles };
	TSYM_SCOPED(measurement) measurement = { .profile = profile, .health = &health };
	TSYM_TRY(list_losses(&measurement));
	for (size_t i = 0; i < profile->rows.count; i++) {
		count_row(&measurement, &profile->rows.items[i],
			  tsym_profile_stack_in_turn(profile, i));
		count_time(&health, profile, &profile->rows.items[i]);
	}
	drop_unused_losses(&measurement);
	TSYM_VECTOR_SORT(&health.losses, costlier_first);
	*ret = health;
	health = (struct tsym_health){ 0 };
	return NULL;
}

void tsym_health_deinit(struct tsym_health *health)
{
	TSYM_VECTOR_DEINIT(&health->losses);
}

bool tsym_health_is_perfect(const struct tsym_health *health)
{
	return health->named_frames == health->frames && health->truncated == 0 &&
	       health->lost == 0 && health->throttles == 0 && !(health->unseen_time > 0);
}

double tsym_share(uint64_t part, uint64_t whole)
{
	return whole ? (double)part / (double)whole : 0;
}

double tsym_health_named_frame_share(const struct tsym_health *health)
{
	return 1 - tsym_share(health->frames - health->named_frames, health->frames);
}

double tsym_health_time_share(const struct tsym_health *health, double time)
{
	return health->time > 0 ? time / health->time : 0;
}

double tsym_health_lost_share(const struct tsym_health *health)
{
	return health->lost
		       ? (double)health->lost / ((double)health->lost + (double)health->recorded)
		       : 0;
}

enum tsym_verdict tsym_health_verdict(const struct tsym_health *health)
{
	const double faults[] = {
		tsym_share(health->samples - health->named_leaves, health->samples),
		tsym_share(health->truncated, health->samples),
		tsym_health_lost_share(health),
		tsym_health_time_share(health, health->truncated_time),
		// Such time is in the right thread, and is shown as what it is.
		tsym_health_time_share(health, health->unseen_time) * FAIR_SHARE / POOR_SHARE,
		// The leaves may be right under wrong callers, so these count for less.
		tsym_share(health->frames - health->named_frames, health->frames) / 2,
		TSYM_MIN(tsym_share(health->stray_chains, health->samples) / 2, FAIR_SHARE),
	};
	double worst = 0;
	for (size_t i = 0; i < TSYM_COUNT_OF(faults); i++)
		worst = TSYM_MAX(worst, faults[i]);
	if (worst >= POOR_SHARE)
		return TSYM_VERDICT_POOR;
	return worst >= FAIR_SHARE ? TSYM_VERDICT_FAIR : TSYM_VERDICT_GOOD;
}

bool tsym_health_needs_warning(const struct tsym_health *health)
{
	TSYM_FOR_EACH (loss, &health->losses) {
		if (loss->miss == TSYM_MISS_WRONG_FILE || loss->miss == TSYM_MISS_BAD_FILE)
			return true;
	}
	return tsym_health_verdict(health) != TSYM_VERDICT_GOOD;
}

const char *tsym_verdict_name(enum tsym_verdict verdict)
{
	static const char *const names[] = { "good", "fair", "poor" };
	return names[verdict];
}

void tsym_put_share(struct tsym_buffer *out, double share)
{
	if (share > 0 && share < 0.001)
		tsym_put_text(out, "<0.1%");
	else if (share > 0.999 && share < 1)
		tsym_put_text(out, ">99.9%");
	else
		tsym_put_format(out, "%.1f%%", 100 * share);
}

static void put_unnamed(struct tsym_buffer *out, const struct tsym_health *health,
			const struct tsym_profile *profile)
{
	double leaves = tsym_share(health->samples - health->named_leaves, health->samples);
	double frames = tsym_share(health->frames - health->named_frames, health->frames);
	// Under deep stacks, most leaves may be few of the frames.
	bool by_leaves = leaves >= FAIR_SHARE && leaves > frames;
	if (by_leaves) {
		tsym_put_share(out, leaves);
		tsym_put_text(out, " of leaves and ");
	}
	tsym_put_share(out, frames);
	tsym_put_text(out, " of frames unnamed");

	const struct tsym_name_loss *worst = health->losses.items;
	TSYM_FOR_EACH (loss, &health->losses) {
		if (by_leaves ? loss->leaves > worst->leaves : loss->frames > worst->frames)
			worst = loss;
	}
	const char *label = profile->modules.items[worst->module].label;
	tsym_put_format(out, " (%s%s%s%s)", health->losses.count > 1 ? "above all, " : "", label,
			label[0] ? ": " : "", tsym_miss_text(worst->miss));
}

void tsym_put_health_summary(struct tsym_buffer *out, const struct tsym_health *health,
			     const struct tsym_profile *profile)
{
	const char *separator = "";
	if (health->losses.count) {
		put_unnamed(out, health, profile);
		separator = ", ";
	}
	if (health->truncated) {
		tsym_put_text(out, separator);
		tsym_put_share(out, tsym_share(health->truncated, health->samples));
		tsym_put_text(out, " of stacks cut short");
		separator = ", ";
	}
	if (health->truncated_time > 0) {
		tsym_put_text(out, " (");
		tsym_put_share(out, tsym_health_time_share(health, health->truncated_time));
		tsym_put_text(out, " of the time)");
	}
	if (health->unseen_time > 0) {
		tsym_put_text(out, separator);
		tsym_put_share(out, tsym_health_time_share(health, health->unseen_time));
		tsym_put_text(out, " of the time without a stack");
		separator = ", ";
	}
	if (health->lost) {
		tsym_put_format(out, "%s%" PRIu64 " sample%s lost", separator, health->lost,
				health->lost == 1 ? "" : "s");
		separator = ", ";
	}
	if (health->throttles)
		tsym_put_format(out, "%ssampling throttled %" PRIu64 " time%s", separator,
				health->throttles, health->throttles == 1 ? "" : "s");
	if (tsym_health_is_perfect(health))
		tsym_put_text(out, "every frame named, no stack cut short, no sample lost");
}
