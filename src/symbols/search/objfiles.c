#include "symbols/search/objfiles.h"

#include "symbols/search/identify.h"
#include "symbols/tables/tables.h"

enum richness { NO_NAMES, HAS_SYMBOLS, HAS_DWARF };

struct choice {
	struct tsym_objfile *file;
	uint32_t crc;		// of a debug link
	enum richness richness; // that it must exceed
};

static void choose(struct tsym_search *search, struct tsym_objfile *file)
{
	struct choice *choice = search->context;
	choice->file = file;
	tsym_search_accept(search, file->bytes, &file->build_id);
}

static struct tsym_error *judge(struct tsym_search *search, const struct tsym_place *place,
				const struct tsym_objfile *file)
{
	const struct choice *choice = search->context;
	if (file->cut_short && search->build_id.size && !file->build_id.size)
		return tsym_error_input("%s: the file is cut short", file->path);
	struct tsym_claim claim = { .file = file, .checksum = search->link ? &choice->crc : NULL };
	return tsym_search_judge(search, place, claim);
}

// A detached debug file keeps the headers of the code and drops its bytes.
static bool lacks_code(const struct tsym_objfile *file)
{
	const struct tsym_section *text = file->roles[TSYM_SECTION_TEXT];
	return text && text->is_zeroed;
}

static bool lacks_segments(const struct tsym_objfile *file)
{
	TSYM_FOR_EACH (segment, &file->segments) {
		if (tsym_span_skip(file->bytes, segment->offset).size < segment->file_size)
			return file->cut_short;
	}
	return false;
}

static struct tsym_error *examine_binary(struct tsym_search *search, const struct tsym_place *place)
{
	struct tsym_objfile *file;
	TSYM_TRY(tsym_finder_open_build(search->finder, place->path, &search->build_id, &file));
	if (lacks_code(file))
		return tsym_error_usage("%s: holds only debug information", place->path);
	if (lacks_segments(file) || (file->cut_short && search->has_found))
		return tsym_error_input("%s: the file is cut short", place->path);
	TSYM_TRY(judge(search, place, file));
	search->findings->unverified = search->ground == TSYM_FOR_WORD;
	choose(search, file);
	search->done = !file->cut_short; // an intact copy may follow
	return NULL;
}

static enum richness richness_of(const struct tsym_objfile *file)
{
	if (file && tsym_objfile_has_dwarf(file))
		return HAS_DWARF;
	return file && file->has_symbol_table ? HAS_SYMBOLS : NO_NAMES;
}

static struct tsym_error *examine_debug_file(struct tsym_search *search,
					     const struct tsym_place *place)
{
	struct choice *choice = search->context;
	struct tsym_objfile *file;
	TSYM_TRY(tsym_finder_open_build(search->finder, place->path, &search->build_id, &file));
	if (file->cut_short)
		return tsym_error_input("%s: the file is cut short", place->path);
	if (richness_of(file) <= choice->richness)
		return tsym_error_usage("%s: has no debug information", place->path);

	TSYM_TRY(judge(search, place, file));

	choose(search, file);
	choice->richness = richness_of(file);
	search->done = choice->richness == HAS_DWARF;
	return NULL;
}

static struct tsym_error *examine_by_build_id(struct tsym_search *search,
					      const struct tsym_place *place)
{
	struct tsym_objfile *file;
	TSYM_TRY(tsym_finder_open_build(search->finder, place->path, &search->build_id, &file));
	TSYM_TRY(judge(search, place, file));
	choose(search, file);
	return NULL;
}

static struct tsym_error *run(struct tsym_search *search, struct choice choice,
			      struct tsym_objfile **ret)
{
	search->context = &choice;
	struct tsym_error *err = tsym_search_run(search);
	search->context = NULL;
	if (!err)
		*ret = choice.file;
	return err;
}

static struct tsym_file_key key_of_binary(const struct tsym_module_spec *spec)
{
	struct tsym_file_key key = { TSYM_FILE_BINARY, spec->path, spec->build_id };
	if (tsym_module_has_firm_id(spec))
		return key;
	key.inode = spec->inode.number;
	key.mapping_start = spec->start;
	key.mapping_time = spec->mapped_at;
	key.kernel_release = spec->kernel_release;
	return key;
}

struct tsym_error *tsym_find_binary(struct tsym_search *search, struct tsym_objfile **ret)
{
	TSYM_AUTO(tsym_error) doubt = NULL;
	TSYM_TRY(tsym_identify(search, &search->build_id, &doubt));
	search->wanted = TSYM_WANT_BINARY;
	search->key = key_of_binary(search->spec);
	search->examine = examine_binary;
	TSYM_TRY(run(search, (struct choice){ 0 }, ret));
	if (*ret)
		return NULL;
	if (doubt && !search->finder->config.store && !search->finder->config.sysroot) {
		tsym_error_destroy(search->problem);
		search->problem = NULL;
	}
	if (doubt && !search->problem) {
		search->problem = TSYM_MOVE(doubt);
		search->problem_kind = TSYM_MISS_WRONG_FILE;
		search->problem_ground = TSYM_AGAINST_INODE;
	}
	return tsym_search_note_refusal(search);
}

struct tsym_error *tsym_find_debug_file(struct tsym_search *search,
					const struct tsym_objfile *binary,
					struct tsym_objfile **ret)
{
	const struct tsym_module_spec *spec = search->spec;
	const struct tsym_build_id *build_id = binary ? &binary->build_id : &spec->build_id;
	struct choice choice = {
		.crc = binary ? binary->debug_link_crc : spec->debug_link_crc,
		.richness = richness_of(binary),
	};
	search->wanted = TSYM_WANT_DEBUG_FILE;
	search->key = (struct tsym_file_key){ TSYM_FILE_DEBUG, spec->path, *build_id,
					      build_id->size ? 0 : spec->inode.number };
	search->link = binary ? binary->debug_link : spec->debug_link;
	search->examine = examine_debug_file;
	if (choice.richness == HAS_DWARF || (!build_id->size && !search->link)) {
		*ret = NULL;
		return NULL;
	}
	return run(search, choice, ret);
}

struct tsym_error *tsym_find_vmlinux(struct tsym_search *search,
				     const struct tsym_build_id *build_id,
				     struct tsym_objfile **ret)
{
	search->wanted = TSYM_WANT_VMLINUX;
	search->key = (struct tsym_file_key){ TSYM_FILE_DEBUG, "vmlinux", search->spec->build_id };
	search->given = search->finder->config.vmlinux;
	search->examine = examine_by_build_id;
	search->build_id = *build_id;
	return run(search, (struct choice){ 0 }, ret);
}

struct tsym_error *tsym_find_referred_file(struct tsym_search *search,
					   const struct tsym_file_key *key,
					   const struct tsym_objfile *referrer,
					   struct tsym_objfile **ret)
{
	bool is_dwz = key->role == TSYM_FILE_DEBUG;
	bool is_package = !is_dwz && strcmp(key->name, TSYM_PACKAGE_NAME) == 0;
	search->wanted = is_dwz	      ? TSYM_WANT_DWZ_FILE
			 : is_package ? TSYM_WANT_PACKAGE
				      : TSYM_WANT_SPLIT_UNIT;
	search->key = *key;
	if (is_package && !key->build_id.size) // nothing else tells two programs' packages apart
		search->key.name = search->spec->path;
	search->referrer = referrer;
	search->examine = examine_by_build_id;
	return run(search, (struct choice){ 0 }, ret);
}
