#include "symbols/trust/same_file.h"

#include <inttypes.h>

#include "objfile/objfile.h"
#include "symbols/search/host.h"
#include "symbols/trust/dates.h"
#include "symbols/trust/rules.h"

// A linker writes its output within this time, and at this speed or more.
#define WRITING_TIME (20 * TSYM_MILLISECOND)
#define NANOSECONDS_PER_BYTE 100

bool tsym_file_is_inode(const struct tsym_objfile *file, struct tsym_inode inode)
{
	struct tsym_inode own = { file->file.status.st_dev, file->file.status.st_ino };
	if (!inode.number)
		return false;
	if (inode.generation)
		own.generation = tsym_host_inode_generation(file->path);
	if (tsym_inode_matches(own, inode))
		return true;
	// A disk may get another number at the next boot, but a generation is no accident.
	if (own.generation && own.number == inode.number)
		return own.generation == inode.generation;
	// On overlayfs and btrfs, stat() gives other numbers than a mapping does.
	struct tsym_inode mapped = tsym_host_mapped_inode(file->bytes.data);
	mapped.generation = own.generation;
	return tsym_inode_matches(mapped, inode);
}

static bool was_written_at_birth(const struct tsym_stamp *stamp, int64_t time)
{
	return stamp->born &&
	       time - stamp->born <= WRITING_TIME + (int64_t)stamp->size * NANOSECONDS_PER_BYTE;
}

// A package manager puts each version into a new file, and sets its time back to the package's.
static bool is_from_package(const char *path, const struct tsym_stamp *stamp)
{
	static const char *const folders[] = { "/usr/", "/lib/",  "/lib64/",
					       "/bin/", "/sbin/", "/nix/store/" };
	struct tsym_span name = tsym_span_of(path);
	bool is_whole_second = stamp->written % TSYM_SECOND == 0; // as archives keep it
	if (stamp->owner != 0 || !is_whole_second || (stamp->born && stamp->written > stamp->born))
		return false;
	for (size_t i = 0; i < TSYM_COUNT_OF(folders); i++) {
		if (tsym_span_starts_with(name, folders[i]))
			return !tsym_span_starts_with(name, "/usr/local/");
	}
	return false;
}

// mtime can be set back, so it counts only where ctime says nothing: for a deleted file, and for a
// system's libraries, to which every `perf record` by root makes hard links.
int64_t tsym_last_write(const char *path, const struct tsym_stamp *stamp)
{
	bool goes_by_mtime = stamp->links == 0 || is_from_package(path, stamp);
	return goes_by_mtime ? TSYM_MIN(stamp->written, stamp->changed) : stamp->changed;
}

bool tsym_is_written_after(const struct tsym_objfile *file, const struct tsym_provenance *input)
{
	return input && input->file.written &&
	       tsym_file_time(&file->file.status) > input->file.written;
}

static struct tsym_verdict object_to_inode(const struct tsym_claim *claim)
{
	const struct tsym_module_spec *spec = claim->spec;
	const struct stat *status = &claim->file->file.status;
	if (spec->deleted)
		return TSYM_OBJECT(TSYM_AGAINST_INODE,
				   "%s is not the file that ran, which had been deleted",
				   claim->path);
	if (status->st_dev != spec->inode.device)
		return TSYM_OBJECT(TSYM_LACKS_MACHINE,
				   "there is no build ID, and %s is not on the device that was "
				   "mapped: the program may have run in a container or elsewhere",
				   claim->path);
	if (status->st_ino == spec->inode.number) // a rebuilt file often gets the freed number
		return TSYM_OBJECT(TSYM_AGAINST_INODE, "%s has been replaced since the recording",
				   claim->path);
	return TSYM_OBJECT(TSYM_AGAINST_INODE, "inode %" PRIu64 " was mapped, but %s has %" PRIu64,
			   spec->inode.number, claim->path, (uint64_t)status->st_ino);
}

static struct tsym_verdict judge_date(const struct tsym_claim *claim)
{
	const struct tsym_module_spec *spec = claim->spec;
	struct tsym_stamp stamp = tsym_stamp_of(claim->path);
	int64_t last_write = tsym_last_write(claim->path, &stamp);
	struct tsym_date mapped = tsym_date_of(spec->provenance, spec->mapped_at, last_write);
	if (stamp.inode.number != claim->file->file.status.st_ino ||
	    (mapped.dating != TSYM_UNDATED && last_write > mapped.time))
		return TSYM_OBJECT(TSYM_AGAINST_DATE, "%s has been %s since it was mapped",
				   claim->path,
				   stamp.written > mapped.time ? "written" : "changed");

	bool is_listing = spec->provenance && spec->provenance->clock == TSYM_CLOCK_NONE;
	bool is_as_born =
		spec->inode.generation && tsym_host_inode_generation(claim->path) &&
		(was_written_at_birth(&stamp, last_write) || is_from_package(claim->path, &stamp));
	if (mapped.dating == TSYM_DATED || (mapped.dating == TSYM_AT_LATEST && is_listing) ||
	    is_as_born)
		return TSYM_ADMIT(TSYM_FOR_SAME_FILE);
	return TSYM_OBJECT(TSYM_LACKS_DATE,
			   "there is no build ID, and nothing dates the input, so %s may have "
			   "changed since",
			   claim->path);
}

struct tsym_verdict tsym_judge_same_file(const struct tsym_claim *claim)
{
	const struct tsym_module_spec *spec = claim->spec;
	if (!spec->inode.number && spec->deleted)
		return object_to_inode(claim);
	if (!spec->inode.number)
		return TSYM_OBJECT(TSYM_LACKS_IDENTITY,
				   "the input has no build ID and no inode to check %s against",
				   claim->path);
	if (tsym_is_from_other_machine(spec->provenance))
		return TSYM_OBJECT(TSYM_LACKS_MACHINE,
				   "there is no build ID to check %s against, and the recording "
				   "is from the machine %s",
				   claim->path, spec->provenance->host);
	if (!tsym_file_is_inode(claim->file, spec->inode))
		return object_to_inode(claim);
	return spec->live ? TSYM_ADMIT(TSYM_FOR_OWN_VIEW) : judge_date(claim);
}
