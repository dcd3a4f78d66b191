// From SAMPLE records to the model's samples.
#include "read/perf/recording.h"
#include "read/perf/sample_fields.h"

#define BYTES_AHEAD 1024
#define MOST_BYTES_FETCHED 512
#define USUAL_LBR_DEPTH 32
#define DEFERRED_DEPTH 510 // what fits in a page, whatever limit the event has

// The registers that `perf record --call-graph dwarf` asks for.
#define X86_64_REGISTERS UINT64_C(0xff0fff)
#define ARM64_REGISTERS UINT64_C(0x1ffffffff)

static struct tsym_cursor cursor_over(const struct tsym_perf_recording *recording,
				      struct tsym_span bytes)
{
	return tsym_cursor_over(bytes, recording->big_endian);
}

static enum tsym_frame_kind kind_of_mode(unsigned misc)
{
	switch (misc & PERF_MODE_MASK) {
	case PERF_MODE_KERNEL:
		return TSYM_FRAME_KERNEL;
	case PERF_MODE_USER:
	case PERF_MODE_UNKNOWN:
		return TSYM_FRAME_USER;
	default:
		return TSYM_FRAME_FOREIGN;
	}
}

// A killed recorder has not said what machine it ran on, but its choice of registers does.
static enum tsym_arch arch_of(const struct tsym_perf_host *host,
			      const struct tsym_perf_event *event)
{
	if (host->arch != TSYM_ARCH_UNKNOWN)
		return host->arch;
	if (event->register_mask == X86_64_REGISTERS)
		return TSYM_ARCH_X86_64;
	bool is_arm64 = (event->register_mask & ARM64_REGISTERS) == ARM64_REGISTERS;
	return is_arm64 ? TSYM_ARCH_ARM64 : TSYM_ARCH_UNKNOWN;
}

static bool has_known_registers(const struct tsym_perf_recording *recording,
				const struct tsym_perf_event *event,
				const struct tsym_perf_fields *fields)
{
	if (!fields->abi || fields->abi > PERF_ABI_64_BIT)
		return false;
	enum tsym_arch arch = arch_of(&recording->host, event);
	return arch == TSYM_ARCH_X86_64 || arch == TSYM_ARCH_ARM64;
}

static struct tsym_user_state user_state_of(const struct tsym_perf_recording *recording,
					    const struct tsym_perf_event *event,
					    const struct tsym_perf_fields *fields)
{
	return (struct tsym_user_state){ arch_of(&recording->host, event),
					 fields->abi == PERF_ABI_32_BIT,
					 recording->big_endian,
					 event->register_mask,
					 fields->registers,
					 fields->stack };
}

bool tsym_perf_user_state(const struct tsym_perf_recording *recording, struct tsym_perf_raw raw,
			  struct tsym_user_state *ret)
{
	const struct tsym_perf_event *event = tsym_perf_sampled_event(&recording->events, &raw);
	if (!event)
		return false;
	struct tsym_perf_fields fields;
	tsym_perf_parse_fields(event, &raw.body, &fields);
	*ret = user_state_of(recording, event, &fields);
	return !raw.body.failed && has_known_registers(recording, event, &fields);
}

static bool has_lbr_stack(const struct tsym_perf_event *event,
			  const struct tsym_perf_fields *fields)
{
	return fields->branches.size && (event->branch_type & PERF_BRANCH_CALL_STACK);
}

// Fills the recording's chain. `will_unwind` says that saved registers can give the user frames.
static enum tsym_truncation build_chain(struct tsym_perf_recording *recording,
					const struct tsym_perf_event *event,
					const struct tsym_perf_fields *fields,
					enum tsym_frame_kind mode, bool will_unwind)
{
	struct tsym_perf_chain *chain = &recording->chain;
	tsym_perf_chain_clear(chain);
	bool at_limit = tsym_perf_chain_add_entries(chain, event, fields->chain,
						    recording->big_endian, mode);
	bool leaf_comes_later = mode == TSYM_FRAME_USER && (will_unwind || chain->is_deferred);
	bool has_ip = (event->sample_type & PERF_FIELD_IP) && !event->is_off_cpu;
	if (chain->count == 0 && !leaf_comes_later && has_ip)
		tsym_perf_chain_add(chain, mode, fields->ip);

	if (has_lbr_stack(event, fields)) {
		tsym_perf_chain_use_branches(chain, cursor_over(recording, fields->branches));
		uint64_t depth = recording->host.lbr_depth ?: USUAL_LBR_DEPTH;
		at_limit = fields->branches.size / PERF_BRANCH_SIZE >= depth;
		chain->is_deferred = false;
	}
	return at_limit ? TSYM_TRUNCATION_DEPTH_LIMIT : TSYM_TRUNCATION_NONE;
}

static struct tsym_error *emit_as(struct tsym_perf_recording *recording,
				  const struct tsym_perf_event *event, uint64_t weight,
				  struct tsym_record *record)
{
	const struct tsym_reading *reading = recording->reading;
	if (TSYM_UNLIKELY(event->profile_id == TSYM_NO_ID))
		TSYM_TRY(tsym_perf_events_register(&recording->events, event, reading->profile));
	record->sample.event = event->profile_id;
	record->sample.weight = weight;
	if (TSYM_UNLIKELY(recording->chain.is_deferred)) {
		tsym_chain_sums_withdraw(reading->sums);
		return tsym_perf_deferred_hold(&recording->deferred, record, record->tid,
					       recording->chain.cookie, &reading->sink);
	}
	return tsym_emit(&reading->sink, record);
}

// Replaces a counter's value with its growth since the last sample.
static struct tsym_error *take_growth(struct tsym_perf_recording *recording, uint64_t id,
				      int32_t tid, uint64_t *value)
{
	const uint64_t key[] = { id, (uint32_t)tid };
	uint32_t counter;
	TSYM_TRY_ALLOC(tsym_intern_add(&recording->counters, TSYM_BYTES_OF(key), &counter));
	if (counter == recording->readings.count)
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&recording->readings, 0));

	uint64_t last = recording->readings.items[counter];
	recording->readings.items[counter] = *value;
	if (*value >= last) // otherwise it is a new thread's, under an old thread's ID
		*value -= last;
	return NULL;
}

// A sample that reads counters is one sample for each that has grown, and always for its own.
static struct tsym_error *emit_counters(struct tsym_perf_recording *recording,
					const struct tsym_perf_event *sampled,
					const struct tsym_perf_fields *fields,
					struct tsym_record *record)
{
	size_t id_offset =
		fields->counter_size - PERF_WORD * (sampled->read_format & PERF_READ_LOST ? 2 : 1);
	int32_t owner = sampled->flags & PERF_FLAG_INHERIT ? fields->tid : TSYM_NO_PID;
	struct tsym_cursor counters = cursor_over(recording, fields->counters);
	bool own_was_read = false;

	for (size_t at = 0; at < counters.size; at += fields->counter_size) {
		uint64_t value = tsym_perf_word_at(counters, at);
		uint64_t id = tsym_perf_word_at(counters, at + id_offset);
		const struct tsym_perf_event *event =
			tsym_perf_event_with_id(&recording->events, id);
		if (!event)
			continue;
		TSYM_TRY(take_growth(recording, id, owner, &value));
		own_was_read |= event == sampled;
		if (value || event == sampled)
			TSYM_TRY(emit_as(recording, event, value, record));
	}
	return own_was_read ? NULL : emit_as(recording, sampled, fields->period, record);
}

static void note_first_sample(struct tsym_perf_recording *recording, uint64_t time)
{
	const struct tsym_perf_host *host = &recording->host;
	struct tsym_profile *profile = recording->reading->profile;
	recording->has_samples = true;
	if (!host->wall_time)
		return;
	uint64_t wall_time = host->wall_time + (time ? time - host->clock_time : 0);
	if (!profile->wall_time || wall_time < profile->wall_time)
		profile->wall_time = wall_time;
}

static struct tsym_error *describe(struct tsym_perf_recording *recording,
				   const struct tsym_perf_event *event,
				   const struct tsym_perf_fields *fields,
				   struct tsym_record *record)
{
	recording->text.size = 0;
	tsym_put_tags(&recording->text, &recording->tracepoints.tags);
	tsym_perf_put_fields(&recording->text, event, fields);
	record->text = tsym_buffer_span(&recording->text);
	return tsym_buffer_check(&recording->text);
}

// Our own recorder unwinds by tables, and keeps the chain for where they end.
static void note_own_unwinding(const struct tsym_perf_recording *recording,
			       const struct tsym_perf_fields *fields, struct tsym_user_state *user,
			       struct tsym_sample *sample)
{
	if ((fields->mark & TSYM_OWN_MARK_MASK) == TSYM_OWN_MARK) {
		sample->is_chain = false;
		sample->truncation = tsym_own_truncation(fields->mark);
	} else if (recording->is_live && sample->user && !user->is_32_bit) {
		sample->is_chain = false;
		sample->truncation = TSYM_TRUNCATION_NONE;
		sample->frame_count -= user->chain_count = recording->chain.user_count;
		user->chain = sample->frames + sample->frame_count;
	}
}

static struct tsym_error *emit_sample(struct tsym_perf_recording *recording,
				      const struct tsym_perf_event *event,
				      const struct tsym_perf_fields *fields,
				      enum tsym_frame_kind mode)
{
	const struct tsym_perf_chain *chain = &recording->chain;
	bool has_registers = has_known_registers(recording, event, fields);
	bool has_stack = fields->abi && (event->sample_type & PERF_FIELD_STACK_USER);
	bool will_unwind = has_registers && has_stack;
	enum tsym_truncation truncation = build_chain(recording, event, fields, mode, will_unwind);
	if (has_stack && !will_unwind && chain->user_count <= 1)
		truncation = TSYM_TRUNCATION_NO_UNWIND_INFO;

	// Beside a frame-pointer chain, registers can still show a caller that the chain skips.
	bool has_chain = fields->chain.size && chain->user_count && !has_lbr_stack(event, fields);
	bool wants_state = has_chain ? has_registers : will_unwind && !chain->user_count;
	struct tsym_user_state user;
	if (wants_state) {
		user = user_state_of(recording, event, fields);
		user.forecast = recording->forecast;
	}

	struct tsym_record record; // not zeroed as a whole: most of it is for other types
	record.type = TSYM_RECORD_SAMPLE;
	record.time = fields->time == UINT64_MAX ? TSYM_NO_TIME : fields->time;
	record.pid = fields->pid;
	record.tid = fields->tid;
	record.cpu = fields->cpu;
	record.label = TSYM_SPAN("SAMPLE");
	record.text = (struct tsym_span){ 0 };
	record.sample = (struct tsym_sample){
		.count = 1,
		.truncation = truncation,
		.is_chain = has_chain || chain->is_deferred,
		.frames = chain->frames,
		.frame_count = chain->count,
		.user = wants_state && mode != TSYM_FRAME_FOREIGN ? &user : NULL,
		.thread_name = fields->tid == 0 ? TSYM_SPAN("swapper") : (struct tsym_span){ 0 },
	};
	if (TSYM_UNLIKELY(fields->mark || recording->is_live))
		note_own_unwinding(recording, fields, &user, &record.sample);
	struct tsym_switch leaving;
	if (TSYM_UNLIKELY(event->is_sched_switch) &&
	    tsym_perf_parse_sched_switch(cursor_over(recording, fields->raw), fields->tid,
					 &leaving))
		record.sample.leaving = &leaving;
	if (TSYM_UNLIKELY(recording->reading->options.gives_fields)) {
		TSYM_TRY(tsym_perf_decode_tracepoint(&recording->tracepoints, event,
						     cursor_over(recording, fields->raw),
						     recording->reading->reporter));
		record.sample.tags = &recording->tracepoints.tags;
	}
	if (recording->reading->options.describe)
		TSYM_TRY(describe(recording, event, fields, &record));
	if (fields->counter_size)
		return emit_counters(recording, event, fields, &record);
	return emit_as(recording, event, fields->period, &record);
}

static uint64_t task_key(int32_t pid, int32_t tid)
{
	return (uint64_t)(uint32_t)pid << 32 | (uint32_t)tid;
}

struct tsym_error *tsym_perf_note_task(struct tsym_perf_recording *recording, int32_t pid,
				       int32_t tid)
{
	if (recording->events.has_off_cpu)
		TSYM_TRY_ALLOC(tsym_map_put(&recording->tasks, task_key(pid, tid), 0));
	return NULL;
}

// 2 if the thread is known, and 1 if only its process is.
static int evidence_for(const struct tsym_map *tasks, int32_t pid, int32_t tid)
{
	if (tsym_map_get(tasks, task_key(pid, tid)) != TSYM_NO_ID)
		return 2;
	return tsym_map_get(tasks, task_key(pid, pid)) != TSYM_NO_ID;
}

// Some versions of perf's BPF program pack the two IDs in the other order than perf itself does.
static void order_off_cpu_ids(struct tsym_perf_recording *recording,
			      struct tsym_perf_fields *fields)
{
	int32_t first = fields->pid, second = fields->tid;
	int lead = evidence_for(&recording->tasks, second, first) -
		   evidence_for(&recording->tasks, first, second);
	bool is_direct = fields->time != TSYM_NO_TIME;
	if (lead && is_direct)
		recording->swaps_off_cpu_ids = lead > 0;
	if (lead ? lead > 0 : is_direct && recording->swaps_off_cpu_ids) {
		fields->pid = second;
		fields->tid = first;
	}
}

static struct tsym_error *parse_and_emit(struct tsym_perf_recording *recording,
					 struct tsym_perf_raw *raw)
{
	const struct tsym_perf_event *event = tsym_perf_sampled_event(&recording->events, raw);
	if (TSYM_UNLIKELY(!event)) {
		tsym_perf_tally_add(&recording->ownerless, raw->place);
		return NULL;
	}
	struct tsym_perf_fields fields;
	tsym_perf_parse_fields(event, &raw->body, &fields);
	if (TSYM_UNLIKELY(raw->body.failed)) {
		tsym_perf_tally_add(&recording->malformed, raw->place);
		return NULL;
	}
	if (TSYM_UNLIKELY(event->is_off_cpu) && fields.raw.size)
		order_off_cpu_ids(recording, &fields);
	if (TSYM_UNLIKELY(fields.abi > PERF_ABI_64_BIT))
		tsym_perf_tally_add(&recording->unknown_abis, raw->place);
	if (TSYM_UNLIKELY(!recording->has_samples))
		note_first_sample(recording, fields.time);
	return emit_sample(recording, event, &fields, kind_of_mode(raw->misc));
}

void tsym_perf_begin_edition(struct tsym_perf_recording *recording)
{
	recording->edition++;
	recording->sums_samples =
		recording->reading->sums && tsym_perf_may_digest(&recording->events);
}

struct tsym_error *tsym_perf_deliver_digest(struct tsym_perf_recording *recording,
					    const struct tsym_perf_digest *digest,
					    const char *record, struct tsym_perf_place place)
{
	const struct tsym_perf_event *event = &recording->events.all.items[digest->event];
	const struct tsym_perf_chain *chain = &recording->chain;
	bool is_summed = false;
	if (TSYM_LIKELY(recording->sums_samples && !event->is_off_cpu))
		TSYM_TRY(tsym_chain_sums_offer(
			recording->reading->sums, &digest->sample, event->profile_id,
			tsym_hash_mix(recording->edition << 16 | chain->deepest, chain->user_mask),
			&is_summed));
	if (is_summed)
		return NULL;
	// Where one sample is new, the next ones are likely to be.
	for (size_t at = 0; at < TSYM_MIN(digest->size, MOST_BYTES_FETCHED); at += TSYM_CACHE_LINE)
		__builtin_prefetch(record + BYTES_AHEAD + at);
	struct tsym_perf_raw raw = tsym_perf_raw_at(record, recording->big_endian, place);
	TSYM_TRY(parse_and_emit(recording, &raw));
	tsym_chain_sums_withdraw(recording->reading->sums);
	return NULL;
}

struct tsym_error *tsym_perf_deliver_sample(struct tsym_perf_recording *recording,
					    struct tsym_perf_raw *raw)
{
	struct tsym_perf_digest digest;
	if (!recording->sums_samples || !tsym_perf_digest(&recording->events, raw, &digest))
		return parse_and_emit(recording, raw);
	return tsym_perf_deliver_digest(
		recording, &digest, (const char *)raw->body.data - PERF_HEADER_SIZE, raw->place);
}

struct tsym_error *tsym_perf_deliver_user_chain(struct tsym_perf_recording *recording,
						struct tsym_perf_raw *raw, int32_t tid)
{
	uint64_t cookie = tsym_cursor_u64(&raw->body);
	uint64_t count = tsym_cursor_u64(&raw->body);
	const char *entries = (const char *)tsym_cursor_take_array(&raw->body, count, PERF_WORD);
	if (!entries)
		return NULL;

	static const struct tsym_perf_event limits = { .max_stack = DEFERRED_DEPTH };
	struct tsym_perf_chain *chain = &recording->chain;
	tsym_perf_chain_clear(chain);
	bool at_limit = tsym_perf_chain_add_entries(
		chain, &limits, (struct tsym_span){ entries, count * PERF_WORD },
		recording->big_endian, TSYM_FRAME_USER);
	struct tsym_perf_user_part part = { tid, cookie, chain->frames, chain->count };
	if (at_limit)
		part.truncation = TSYM_TRUNCATION_DEPTH_LIMIT;
	else if (chain->count == 0) // the kernel writes the record even if it could not walk
		part.truncation = TSYM_TRUNCATION_USER_PART_LOST;
	return tsym_perf_deferred_complete(&recording->deferred, &part, &recording->reading->sink);
}
