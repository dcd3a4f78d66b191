#include "symbols/search/elf_files.h"

#include <inttypes.h>
#include <libdeflate.h>
#include <time.h>

#include "base/format.h"
#include "symbols/layout.h"
#include "symbols/search/host.h"
#include "symbols/tables/tables.h"

enum richness { NO_NAMES, HAS_SYMBOLS, HAS_DWARF };

struct choice {
	struct tsym_elf *file;
	const struct tsym_build_id *build_id; // that it must have
	uint32_t crc;			      // of a debug link
	enum richness richness;		      // that it must exceed
};

#define REFUSE(search, ...)                                                                        \
	tsym_search_refuse(search, TSYM_MISS_WRONG_FILE, tsym_error_input(__VA_ARGS__))

static void choose(struct tsym_search *search, struct tsym_elf *file)
{
	struct choice *choice = search->context;
	choice->file = file;
	tsym_search_accept(search, file->bytes, &file->build_id);
}

static struct tsym_error *check_build_id(struct tsym_search *search, const struct tsym_elf *file,
					 const struct tsym_build_id *wanted)
{
	if (!wanted->size || tsym_build_id_matches(wanted, &file->build_id))
		return NULL;
	if (file->cut_short && !file->build_id.size)
		return tsym_error_input("%s: the file is cut short", file->path);
	return REFUSE(search, "build ID %s is needed, but %s has %s",
		      tsym_build_id_hex(wanted).text, file->path,
		      file->build_id.size ? tsym_build_id_hex(&file->build_id).text : "none");
}

// A vDSO is part of its kernel, which has another for 32-bit processes.
static struct tsym_error *check_own_vdso(struct tsym_search *search, const struct tsym_elf *file)
{
	const struct tsym_module_spec *spec = search->spec;
	if (!spec->live && !tsym_host_has_release(spec->kernel_release))
		return REFUSE(search, "%s: nothing shows that this kernel was recorded",
			      file->path);
	if (file->is_64 != (spec->start > UINT32_MAX))
		return REFUSE(search, "%s: the process has another word size", file->path);
	return NULL;
}

// Only for a file on the device that was recorded.
static struct tsym_error *check_inode(struct tsym_search *search, const struct tsym_elf *file)
{
	const struct tsym_module_spec *spec = search->spec;
	uint64_t inode = file->file.status.st_ino;
	// Overlay file systems put their own bits above the number.
	if (spec->inode.number && (uint32_t)inode != (uint32_t)spec->inode.number)
		return REFUSE(search, "inode %" PRIu64 " was mapped, but %s has %" PRIu64,
			      spec->inode.number, file->path, inode);
	// A rebuilt file usually gets the number that its predecessor has just freed.
	uint32_t generation = spec->inode.generation ? tsym_host_inode_generation(file->path) : 0;
	if (generation && generation != (uint32_t)spec->inode.generation)
		return REFUSE(search, "%s has been replaced since the recording", file->path);
	// A time in the future shows only that some clock is wrong.
	const struct stat *status = &file->file.status;
	if (spec->inode.number && !spec->live && spec->provenance &&
	    spec->provenance->file.written &&
	    tsym_file_time(status) > spec->provenance->file.written &&
	    spec->provenance->file.written && status->st_mtime <= time(NULL) + 1)
		return REFUSE(search, "%s has been written since the recording", file->path);
	return NULL;
}

// With no build ID, a file can be shown to be wrong, but not to be right.
static struct tsym_error *check_evidence(struct tsym_search *search, const struct tsym_elf *file)
{
	const struct tsym_module_spec *spec = search->spec;
	bool is_recorded_place = !spec->live && !search->finder->config.sysroot;
	if (is_recorded_place && spec->deleted)
		return REFUSE(search, "%s is not the file that ran, which had been deleted",
			      file->path);
	if (spec->live || (is_recorded_place && spec->inode.device == file->file.status.st_dev))
		TSYM_TRY(check_inode(search, file));
	if (!tsym_layout_fits_mapping(file, spec))
		return REFUSE(search,
			      "%#" PRIx64 " bytes were mapped from offset %#" PRIx64
			      ", but the segments of %s end before that",
			      spec->size, spec->offset, file->path);
	return NULL;
}

// A detached debug file keeps the headers of the code and drops its bytes.
static bool lacks_code(const struct tsym_elf *file)
{
	const struct tsym_elf_section *text = tsym_elf_find_section(file, ".text");
	return text && text->type == SHT_NOBITS;
}

static struct tsym_error *examine_binary(struct tsym_search *search, const struct tsym_place *place)
{
	const struct tsym_module_spec *spec = search->spec;
	struct tsym_elf *file;
	TSYM_TRY(tsym_finder_open(search->finder, place->path, &file));
	TSYM_TRY(check_build_id(search, file, &spec->build_id));
	if (lacks_code(file))
		return tsym_error_usage("%s: holds only debug information", place->path);

	if (!spec->build_id.size && place->origin != TSYM_ORIGIN_GIVEN)
		TSYM_TRY(spec->kind == TSYM_MODULE_VDSO ? check_own_vdso(search, file)
							: check_evidence(search, file));
	search->findings->unverified = !spec->build_id.size && !spec->live;
	choose(search, file);
	return NULL;
}

static enum richness richness_of(const struct tsym_elf *file)
{
	if (file && tsym_elf_has_dwarf(file))
		return HAS_DWARF;
	return file && tsym_elf_find_section_of_type(file, SHT_SYMTAB) ? HAS_SYMBOLS : NO_NAMES;
}

static struct tsym_error *examine_debug_file(struct tsym_search *search,
					     const struct tsym_place *place)
{
	struct choice *choice = search->context;
	struct tsym_elf *file;
	TSYM_TRY(tsym_finder_open(search->finder, place->path, &file));
	if (file->cut_short)
		return tsym_error_input("%s: the file is cut short", place->path);
	if (richness_of(file) <= choice->richness)
		return tsym_error_usage("%s: has no debug information", place->path);

	// The build ID is enough where both have one, and saves reading the whole file.
	if (!search->link || (choice->build_id->size && file->build_id.size))
		TSYM_TRY(check_build_id(search, file, choice->build_id));
	else if (libdeflate_crc32(0, file->bytes.data, file->bytes.size) != choice->crc)
		return REFUSE(search, "%s does not have the checksum %08x of the debug link",
			      place->path, choice->crc);

	choose(search, file);
	choice->richness = richness_of(file);
	search->done = choice->richness == HAS_DWARF;
	return NULL;
}

static struct tsym_error *examine_by_build_id(struct tsym_search *search,
					      const struct tsym_place *place)
{
	struct choice *choice = search->context;
	struct tsym_elf *file;
	TSYM_TRY(tsym_finder_open(search->finder, place->path, &file));
	TSYM_TRY(check_build_id(search, file, choice->build_id));
	choose(search, file);
	return NULL;
}

static struct tsym_error *run(struct tsym_search *search, struct choice choice,
			      struct tsym_elf **ret)
{
	search->context = &choice;
	struct tsym_error *err = tsym_search_run(search);
	search->context = NULL;
	if (!err)
		*ret = choice.file;
	return err;
}

static struct tsym_file_key key_for(enum tsym_file_role role, const struct tsym_module_spec *spec,
				    const struct tsym_build_id *build_id)
{
	return (struct tsym_file_key){ role, spec->path, *build_id,
				       build_id->size ? 0 : spec->inode.number };
}

struct tsym_error *tsym_find_binary(struct tsym_search *search, struct tsym_elf **ret)
{
	search->wanted = TSYM_WANT_BINARY;
	search->key = key_for(TSYM_FILE_BINARY, search->spec, &search->spec->build_id);
	search->examine = examine_binary;
	return run(search, (struct choice){ 0 }, ret);
}

struct tsym_error *tsym_find_debug_file(struct tsym_search *search, const struct tsym_elf *binary,
					struct tsym_elf **ret)
{
	const struct tsym_module_spec *spec = search->spec;
	struct choice choice = {
		.build_id = binary ? &binary->build_id : &spec->build_id,
		.crc = binary ? binary->debug_link_crc : spec->debug_link_crc,
		.richness = richness_of(binary),
	};
	search->wanted = TSYM_WANT_DEBUG_FILE;
	search->key = key_for(TSYM_FILE_DEBUG, spec, choice.build_id);
	search->link = binary ? binary->debug_link : spec->debug_link;
	search->examine = examine_debug_file;
	if (choice.richness == HAS_DWARF || (!choice.build_id->size && !search->link)) {
		*ret = NULL;
		return NULL;
	}
	return run(search, choice, ret);
}

struct tsym_error *tsym_find_vmlinux(struct tsym_search *search,
				     const struct tsym_build_id *build_id, struct tsym_elf **ret)
{
	search->wanted = TSYM_WANT_VMLINUX;
	search->key = (struct tsym_file_key){ TSYM_FILE_DEBUG, "vmlinux", search->spec->build_id };
	search->given = search->finder->config.vmlinux;
	search->examine = examine_by_build_id;
	return run(search, (struct choice){ .build_id = build_id }, ret);
}

struct tsym_error *tsym_find_referred_file(struct tsym_search *search,
					   const struct tsym_file_key *key,
					   const struct tsym_elf *referrer, struct tsym_elf **ret)
{
	static const struct tsym_build_id any = { 0 };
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
	return run(search, (struct choice){ .build_id = is_dwz ? &key->build_id : &any }, ret);
}
