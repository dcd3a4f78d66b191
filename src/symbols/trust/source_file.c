// Whether a source file is the one that was built.
#include "dwarf/line_header.h"
#include "symbols/trust/rules.h"

// From libiberty, whose packages leave out its header.
void *md5_buffer(const char *buffer, size_t size, void *digest);

static struct tsym_verdict judge_checksum(const struct tsym_claim *claim)
{
	uint32_t digest[TSYM_MD5_SIZE / sizeof(uint32_t)];
	md5_buffer(claim->source->text.data, claim->source->text.size, digest);
	if (memcmp(digest, claim->source->md5, TSYM_MD5_SIZE) == 0)
		return TSYM_ADMIT(TSYM_FOR_ID);
	return TSYM_OBJECT(TSYM_AGAINST_ID, "%s has changed since the build: its checksum differs",
			   claim->path);
}

static bool has_lines(struct tsym_span text, uint32_t count)
{
	for (; count && text.size; count--)
		tsym_span_take_line(&text);
	return count == 0;
}

// A binary that was written after the recording is a copy or another build. So is one that was
// written elsewhere meanwhile, as perf fills its cache.
static bool dates_the_build(const struct tsym_claim *claim, const struct tsym_stamp *binary)
{
	const struct tsym_module_spec *spec = claim->spec;
	if (!binary->written || !spec->provenance || !spec->provenance->file.written)
		return binary->written != 0;
	const struct tsym_stamp *input = &spec->provenance->file;
	bool is_in_place = strcmp(claim->source->binary, spec->path) == 0;
	return binary->written <= input->written &&
	       (is_in_place || !input->born || binary->written <= input->born);
}

static struct tsym_verdict judge_date(const struct tsym_claim *claim)
{
	const struct tsym_source_facts *source = claim->source;
	struct tsym_stamp file = tsym_stamp_of(source->real_path);
	struct tsym_stamp binary =
		source->binary ? tsym_stamp_of(source->binary) : (struct tsym_stamp){ 0 };
	if (!dates_the_build(claim, &binary)) {
		if (claim->origin == TSYM_ORIGIN_VOUCHED)
			return TSYM_ADMIT(TSYM_FOR_WORD);
		return TSYM_OBJECT(TSYM_LACKS_DATE,
				   "there is no checksum of %s, and nothing dates the build",
				   claim->path);
	}
	// Where it was built, an older version that `cp -p` or `mv` has put there counts too.
	bool was_replaced = claim->origin == TSYM_ORIGIN_PATH && file.changed > binary.changed;
	if (file.written > binary.written || was_replaced)
		return TSYM_OBJECT(TSYM_AGAINST_DATE,
				   "%s has changed since the build: it is newer than %s",
				   claim->path, source->binary);
	return TSYM_ADMIT(TSYM_FOR_DATE);
}

struct tsym_verdict tsym_judge_source(const struct tsym_claim *claim)
{
	const struct tsym_source_facts *source = claim->source;
	// Only one who had the file knows its checksum, so that gives nothing away, wherever it
	// lies.
	if (source->md5)
		return judge_checksum(claim);
	struct tsym_verdict place = tsym_judge_source_place(claim);
	if (place.objection)
		return place;

	if (!has_lines(source->text, source->last_line))
		return TSYM_OBJECT(TSYM_AGAINST_CODE,
				   "%s has changed since the build: it has no line %u", claim->path,
				   source->last_line);
	if (claim->origin == TSYM_ORIGIN_BUILD_ID)
		return TSYM_ADMIT(TSYM_FOR_ID);
	return claim->has_word ? TSYM_ADMIT(TSYM_FOR_WORD) : judge_date(claim);
}
