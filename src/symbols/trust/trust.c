#include <libdeflate.h>

#include "objfile/objfile.h"
#include "symbols/trust/rules.h"

static struct tsym_verdict judge_build_id(const struct tsym_claim *claim)
{
	const struct tsym_build_id *own = &claim->file->build_id;
	if (tsym_build_id_matches(claim->build_id, own))
		return TSYM_ADMIT(TSYM_FOR_ID);
	bool is_uuid = claim->file->has_uuid;
	return TSYM_OBJECT(TSYM_AGAINST_ID, "%s %s is needed, but %s has %s",
			   tsym_build_id_term(is_uuid),
			   tsym_build_id_shown(claim->build_id, is_uuid).text, claim->path,
			   own->size ? tsym_build_id_shown(own, is_uuid).text : "none");
}

static struct tsym_verdict judge_checksum(const struct tsym_claim *claim)
{
	struct tsym_span bytes = claim->file->bytes;
	if (libdeflate_crc32(0, bytes.data, bytes.size) == *claim->checksum)
		return TSYM_ADMIT(TSYM_FOR_ID);
	return TSYM_OBJECT(TSYM_AGAINST_ID, "%s does not have the checksum %08x of the debug link",
			   claim->path, *claim->checksum);
}

static struct tsym_verdict judge_debug_file(const struct tsym_claim *claim)
{
	// The build ID is enough where both have one, and saves reading the whole file.
	if (claim->build_id->size && (claim->file->build_id.size || !claim->checksum))
		return judge_build_id(claim);
	if (claim->checksum)
		return judge_checksum(claim);
	if (claim->origin == TSYM_ORIGIN_GIVEN)
		return TSYM_ADMIT(TSYM_FOR_WORD);
	return TSYM_OBJECT(TSYM_LACKS_IDENTITY, "no build ID or checksum ties %s to the binary",
			   claim->path);
}

struct tsym_verdict tsym_judge(const struct tsym_claim *claim)
{
	switch (claim->role) {
	case TSYM_FILE_BINARY:
		if (claim->spec->logged && !claim->spec->build_id.size)
			return tsym_judge_logged(claim);
		if (claim->build_id->size)
			return judge_build_id(claim);
		return tsym_judge_binary(claim);
	case TSYM_FILE_DEBUG:
		return judge_debug_file(claim);
	case TSYM_FILE_KALLSYMS:
		return tsym_judge_kallsyms(claim);
	case TSYM_FILE_JIT_MAP:
	case TSYM_FILE_JIT_DUMP:
		return tsym_judge_jit_file(claim);
	case TSYM_FILE_SOURCE:
		return tsym_judge_source(claim);
	default: // each unit of split DWARF is matched by its own ID as it is read
		return TSYM_ADMIT(TSYM_FOR_ID);
	}
}
