// The records that say what code is where.
#include <sys/mman.h>
#include <sys/sysmacros.h>

#include "model/arm64.h"
#include "model/kernel_path.h"
#include "read/perf/recording.h"

#define FILE_IDENTITY_SIZE 24 // in MMAP2: a device and an inode, or a build ID
#define LONGEST_BUILD_ID 20
#define KSYMBOL_UNREGISTER 1

struct mmap {
	uint64_t start, size, offset;
	struct tsym_inode inode;
	struct tsym_build_id build_id;
	uint32_t protection; // some recorders leave it zero
	bool executable;
	struct tsym_span path;
};

// A copy of `text` with a NUL after it, which lasts until the next call. NULL means out of memory.
static char *terminated(struct tsym_perf_recording *recording, struct tsym_span text)
{
	recording->path.size = 0;
	tsym_put_span(&recording->path, text);
	return tsym_buffer_text(&recording->path) ? recording->path.data : NULL;
}

static void take_file_identity(struct tsym_perf_raw *raw, struct mmap *mmap)
{
	struct tsym_cursor identity = tsym_cursor_over(
		tsym_cursor_span(&raw->body, FILE_IDENTITY_SIZE), raw->body.big_endian);
	if (raw->misc & PERF_MISC_MMAP_BUILD_ID) {
		size_t size = tsym_cursor_u8(&identity);
		tsym_cursor_seek(&identity, FILE_IDENTITY_SIZE - LONGEST_BUILD_ID);
		mmap->build_id = tsym_build_id_from_bytes(tsym_cursor_span(&identity, size));
	} else {
		uint32_t major = tsym_cursor_u32(&identity);
		mmap->inode.device = makedev(major, tsym_cursor_u32(&identity));
		mmap->inode.number = tsym_cursor_u64(&identity);
		mmap->inode.generation = tsym_cursor_u64(&identity);
	}
}

static struct mmap take_mmap(struct tsym_perf_raw *raw)
{
	struct tsym_cursor *body = &raw->body;
	struct mmap mmap = { .executable = !(raw->misc & PERF_MISC_MMAP_DATA) };
	mmap.start = tsym_cursor_u64(body);
	mmap.size = tsym_cursor_u64(body);
	mmap.size = TSYM_MIN(mmap.size, UINT64_MAX - mmap.start);
	mmap.offset = tsym_cursor_u64(body);
	if (raw->type == PERF_MMAP2) {
		take_file_identity(raw, &mmap);
		mmap.protection = tsym_cursor_u32(body);
		mmap.executable &= !mmap.protection || (mmap.protection & PROT_EXEC);
		tsym_cursor_u32(body); // flags
	}
	mmap.path = tsym_perf_padded_string(body, tsym_cursor_left(body));
	return mmap;
}

static struct tsym_module_spec kernel_spec(const struct tsym_perf_recording *recording,
					   enum tsym_module_kind kind, const char *path,
					   uint64_t start, uint64_t size)
{
	return (struct tsym_module_spec){
		.kind = kind,
		.address_kind = TSYM_ADDRESS_RUNTIME,
		.path = path,
		.build_id = tsym_perf_host_build_id(&recording->host, tsym_span_of(path)),
		.pid = TSYM_NO_PID,
		.start = start,
		.size = size,
		.offset = start,
		.kernel_release = recording->host.kernel_release,
		.kallsyms = recording->kallsyms,
	};
}

// The kernel's own path ends in the name of a symbol, whose address stands in for the offset.
static struct tsym_module_spec spec_in_kernel(const struct tsym_perf_recording *recording,
					      const struct mmap *mmap, const char *path)
{
	if (!tsym_span_starts_with(mmap->path, TSYM_KERNEL_PATH)) {
		bool is_module = path[0] == '/' || path[0] == '[';
		return kernel_spec(recording,
				   is_module ? TSYM_MODULE_KERNEL_MODULE : TSYM_MODULE_KERNEL_CODE,
				   path, mmap->start, mmap->size);
	}
	struct tsym_module_spec spec =
		kernel_spec(recording, TSYM_MODULE_KERNEL, TSYM_KERNEL_PATH, mmap->start,
			    mmap->size ?: UINT64_MAX - mmap->start);
	const char *symbol = path + strlen(TSYM_KERNEL_PATH);
	spec.reference_symbol = symbol[0] ? symbol : "_text";
	spec.reference_address = mmap->offset;
	return spec;
}

// arm64 signs return addresses in the bits above the address space, whose size only the mappings
// show. On 32-bit Arm, the lowest bit marks Thumb code.
static void learn_address_bits(struct tsym_perf_recording *recording, const struct mmap *mmap)
{
	if (recording->host.is_arm32)
		recording->chain.user_mask = ~UINT64_C(1);
	if (recording->host.arch != TSYM_ARCH_ARM64 || !mmap->size)
		return;
	recording->highest_user_address =
		TSYM_MAX(recording->highest_user_address, mmap->start + mmap->size - 1);
	recording->chain.user_mask = tsym_arm64_address_mask(recording->highest_user_address);
}

static struct tsym_module_spec spec_in_process(struct tsym_perf_recording *recording,
					       const struct mmap *mmap, char *path, int32_t pid)
{
	const struct tsym_perf_host *host = &recording->host;
	struct tsym_module_spec spec = tsym_module_spec_from_path(path);
	spec.build_id = tsym_perf_host_build_id(host, mmap->path);
	if (spec.kind == TSYM_MODULE_VDSO) {
		spec.kernel_release = host->kernel_release;
		if (host->arch == TSYM_ARCH_X86_64 && mmap->start <= UINT32_MAX)
			spec.build_id = tsym_perf_host_build_id(host, TSYM_SPAN("[vdso32]"));
	}
	spec.build_id_is_late =
		spec.kind == TSYM_MODULE_FILE && spec.build_id.size && !mmap->build_id.size;
	spec.inode = mmap->inode;
	spec.pid = pid;
	spec.start = mmap->start;
	spec.size = mmap->size;
	// Old kernels give the vDSO its address as its offset.
	spec.offset = spec.kind == TSYM_MODULE_VDSO ? 0 : mmap->offset;
	learn_address_bits(recording, mmap);
	return spec;
}

// A stream gives these facts one by one, but all before its first mapping.
static struct tsym_error *note_provenance(const struct tsym_perf_recording *recording)
{
	const struct tsym_perf_host *host = &recording->host;
	struct tsym_provenance *provenance = recording->reading->provenance;
	if (provenance->clock != TSYM_CLOCK_NONE || recording->events.all.count == 0)
		return NULL;
	const struct tsym_perf_event *event = recording->events.all.items;
	provenance->clock =
		event->flags & PERF_FLAG_USE_CLOCK_ID ? TSYM_CLOCK_POSIX : TSYM_CLOCK_PERF;
	provenance->clock_id = event->clock_id;
	if (host->wall_time)
		provenance->clock_origin = (int64_t)(host->wall_time - host->clock_time);
	provenance->host = host->name;
	provenance->kernel_release = host->kernel_release;
	TSYM_TRY(tsym_profile_keep_text(recording->reading->profile, &provenance->host));
	return tsym_profile_keep_text(recording->reading->profile, &provenance->kernel_release);
}

struct tsym_error *tsym_perf_parse_mmap(struct tsym_perf_recording *recording,
					struct tsym_perf_raw *raw, struct tsym_record *record)
{
	record->pid = (int32_t)tsym_cursor_u32(&raw->body);
	record->tid = (int32_t)tsym_cursor_u32(&raw->body);
	struct mmap mmap = take_mmap(raw);
	unsigned mode = raw->misc & PERF_MODE_MASK;
	if (raw->body.failed || mode > PERF_MODE_USER)
		return NULL;

	char *path = terminated(recording, mmap.path);
	TSYM_TRY_ALLOC(path);
	record->type = TSYM_RECORD_MAP;
	record->mapping.executable = mmap.executable;
	record->mapping.module = mode == PERF_MODE_KERNEL
					 ? spec_in_kernel(recording, &mmap, path)
					 : spec_in_process(recording, &mmap, path, record->pid);
	if (mmap.build_id.size)
		record->mapping.module.build_id = mmap.build_id;
	tsym_simpleperf_attach_names(&recording->simpleperf, mmap.path, mmap.protection,
				     &record->mapping);
	TSYM_TRY(tsym_own_names_attach(&recording->own_names, &record->mapping.module));
	if (raw->misc & PERF_MISC_MMAP_INCOMPLETE)
		tsym_perf_tally_add(&recording->incomplete_maps, raw->place);
	return note_provenance(recording);
}

struct tsym_error *tsym_perf_parse_ksymbol(struct tsym_perf_recording *recording,
					   struct tsym_perf_raw *raw, struct tsym_record *record)
{
	struct tsym_cursor *body = &raw->body;
	uint64_t start = tsym_cursor_u64(body);
	uint64_t size = tsym_cursor_u32(body);
	size = TSYM_MIN(size, UINT64_MAX - start);
	tsym_cursor_u16(body); // whether it is BPF or a trampoline
	uint16_t flags = tsym_cursor_u16(body);
	const char *name =
		terminated(recording, tsym_perf_padded_string(body, tsym_cursor_left(body)));
	TSYM_TRY_ALLOC(name);

	if (flags & KSYMBOL_UNREGISTER) {
		record->type = TSYM_RECORD_UNMAP;
		record->unmapping = (struct tsym_unmapping){ start, size, .kernel = true };
	} else {
		record->type = TSYM_RECORD_MAP;
		record->mapping = (struct tsym_mapping){
			kernel_spec(recording, TSYM_MODULE_KERNEL_CODE, name, start, size), true
		};
	}
	return NULL;
}

struct tsym_error *tsym_perf_parse_build_id(struct tsym_perf_recording *recording,
					    struct tsym_perf_raw *raw, struct tsym_record *record)
{
	struct tsym_perf_file_id file;
	TSYM_TRY(tsym_perf_host_add_build_id(&recording->host, raw, &file));
	if (!file.path.size)
		return NULL;

	char *path = terminated(recording, file.path);
	TSYM_TRY_ALLOC(path);
	bool is_kernel = tsym_span_is(file.path, TSYM_KERNEL_PATH);
	enum tsym_module_kind kind = is_kernel ? TSYM_MODULE_KERNEL : TSYM_MODULE_KERNEL_MODULE;
	record->type = TSYM_RECORD_BUILD_ID;
	record->mapping.module = file.in_kernel ? kernel_spec(recording, kind, path, 0, 0)
						: tsym_module_spec_from_path(path);
	record->mapping.module.build_id = file.build_id;
	return NULL;
}
