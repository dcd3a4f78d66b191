// Programs and libraries of a log that has no build ID. Its frames come from an unwinder, so unlike
// a frame-pointer chain each of them must agree with the file.
#include "objfile/call_instruction.h"
#include "symbols/binary/layout.h"
#include "symbols/binary/symbol_names.h"
#include "symbols/trust/rules.h"
#include "symbols/trust/same_file.h"
#include "symbols/trust/witness.h"

// On the user's word, one frame against the file is put down to the log if so many are for it.
#define FRAMES_FOR_A_STRAY 8
#define ENTRY_CODE_SIZE 64

struct hearing {
	const struct tsym_claim *claim;
	struct tsym_layout layout;
	struct tsym_tally tally;
	unsigned unsure;    // against, if the log's addresses are return addresses
	const char *misfit; // a symbol that is missing, or is not as the log has it
	bool has_entry; // a frame fits the start-up code, which most rebuilds leave where it was
	bool follows_signal; // the last frame was a handler's trampoline
};

static void hear_code(struct hearing *hearing, const struct tsym_logged_address *logged,
		      uint64_t address)
{
	const struct tsym_objfile *file = hearing->claim->file;
	bool was_interrupted = hearing->follows_signal;
	if (logged->kind == TSYM_LOGGED_STEPPED_BACK)
		address += file->arch == TSYM_ARCH_ARM64 ? sizeof(uint32_t) : 1;
	hearing->follows_signal = tsym_is_signal_return(file, address);
	bool follows_call = tsym_call_in_file(file, address).kind != TSYM_CALL_NONE;
	if (follows_call && file->entry && address - file->entry < ENTRY_CODE_SIZE)
		hearing->has_entry = true;
	else if (follows_call || hearing->follows_signal)
		hearing->tally.in_favour++;
	else if (logged->may_follow_no_call || logged->kind == TSYM_LOGGED_EXACT || was_interrupted)
		return;
	else if (logged->kind == TSYM_LOGGED_EITHER)
		hearing->unsure++;
	else
		hearing->tally.against++;
}

static struct tsym_error *hear(struct hearing *hearing, const struct tsym_logged_address *logged)
{
	const struct tsym_claim *claim = hearing->claim;
	uint64_t address = 0;
	if (logged->symbol) {
		struct tsym_symbol_match match;
		TSYM_TRY(tsym_symbol_names_find(claim->spec->logged->symbols, claim->file,
						tsym_span_of(logged->symbol), logged, &match));
		if (!match.count)
			hearing->misfit = hearing->misfit ?: logged->symbol;
		hearing->tally.in_favour += match.count && logged->symbol_size;
		if (match.count != 1 || logged->symbol_size) // the kernel patches its code
			return NULL;
		address = match.address + logged->value;
	} else if (!tsym_layout_convert(&hearing->layout, claim->spec->address_kind, logged->value,
					&address)) {
		hearing->tally.against++;
		return NULL;
	}
	if (claim->file->arch != TSYM_ARCH_OTHER)
		hear_code(hearing, logged, address);
	return NULL;
}

static bool has_word(const struct tsym_claim *claim)
{
	return claim->origin == TSYM_ORIGIN_VOUCHED ||
	       (claim->has_word && claim->origin == TSYM_ORIGIN_PATH);
}

static bool is_in_snapshot(const struct tsym_claim *claim)
{
	return claim->origin == TSYM_ORIGIN_GIVEN || claim->origin == TSYM_ORIGIN_NAMESAKE ||
	       claim->origin == TSYM_ORIGIN_STRANGER;
}

static bool is_untouched_since_log(const struct tsym_claim *claim)
{
	const struct tsym_provenance *log = claim->spec->provenance;
	struct tsym_stamp stamp = tsym_stamp_of(claim->path);
	return log && tsym_last_write(claim->path, &stamp) <= log->file.written;
}

static struct tsym_verdict object_to_code(const struct tsym_claim *claim)
{
	return TSYM_OBJECT(TSYM_AGAINST_CODE,
			   "a return address of the log follows no call in %s, so that is another "
			   "build",
			   claim->path);
}

static struct tsym_verdict judge_unvouched(const struct hearing *hearing)
{
	const struct tsym_claim *claim = hearing->claim;
	if (hearing->tally.against)
		return object_to_code(claim);
	if (claim->spec->inode.number && !is_in_snapshot(claim)) {
		struct tsym_verdict verdict = tsym_judge_same_file(claim);
		if (!verdict.objection || !tsym_ground_is_missing_evidence(verdict.ground))
			return verdict;
		tsym_error_destroy(verdict.objection);
	}
	if (hearing->unsure)
		return object_to_code(claim);
	// A new build may have the same code, under other names or at other lines.
	if (!is_in_snapshot(claim) && tsym_is_written_after(claim->file, claim->spec->provenance))
		return TSYM_OBJECT(TSYM_AGAINST_DATE,
				   "the log has no build ID, and %s was written after it",
				   claim->path);
	if (!hearing->tally.in_favour &&
	    !(hearing->has_entry && (is_in_snapshot(claim) || is_untouched_since_log(claim))))
		return TSYM_OBJECT(
			TSYM_LACKS_IDENTITY,
			"the log has no build ID and no return address to check %s against",
			claim->path);
	return TSYM_ADMIT(TSYM_FOR_CODE);
}

struct tsym_verdict tsym_judge_logged(const struct tsym_claim *claim)
{
	const struct tsym_logged_frames *frames = claim->spec->logged;
	struct hearing hearing = { claim, tsym_layout_of(claim->file, NULL, claim->spec) };
	for (size_t i = 0; i < frames->count; i++) {
		struct tsym_error *err = hear(&hearing, &frames->items[i]);
		if (err)
			return (struct tsym_verdict){ TSYM_AGAINST_CODE, err };
	}
	if (hearing.misfit)
		return TSYM_OBJECT(TSYM_AGAINST_CODE,
				   "%s has no %s of the size and place that the log gives, so that "
				   "is another build",
				   claim->path, hearing.misfit);
	if (!has_word(claim))
		return judge_unvouched(&hearing);
	if (hearing.tally.against * FRAMES_FOR_A_STRAY > hearing.tally.in_favour)
		return object_to_code(claim);
	return TSYM_ADMIT(hearing.tally.in_favour ? TSYM_FOR_CODE : TSYM_FOR_WORD);
}
