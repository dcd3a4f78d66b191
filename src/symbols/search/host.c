#include "symbols/search/host.h"

#include <limits.h>
#include <link.h>
#include <linux/fs.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/utsname.h>

#include "base/format.h"
#include "codec/maps_line.h"
#include "objfile/borrowed.h"

#define LARGEST_STATUS_FILE 16384
#define NOTE_ALIGNMENT 4

struct tsym_span tsym_host_vdso(void)
{
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
	if (!header)
		return (struct tsym_span){ 0 };
	size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
	return (struct tsym_span){ (const char *)header, size };
}

bool tsym_host_has_name(const char *name)
{
	struct utsname system;
	return name && uname(&system) == 0 && strcmp(system.nodename, name) == 0;
}

bool tsym_host_has_release(const char *release)
{
	struct utsname system;
	return release && uname(&system) == 0 && strcmp(system.release, release) == 0;
}

static struct tsym_build_id build_id_in(const char *path)
{
	char space[LARGEST_STATUS_FILE];
	struct tsym_span notes = tsym_file_peek(path, space, sizeof(space));
	return tsym_build_id_in_notes(tsym_cursor_over(notes, TSYM_HOST_IS_BIG_ENDIAN),
				      NOTE_ALIGNMENT);
}

struct tsym_build_id tsym_host_kernel_build_id(void)
{
	return build_id_in("/sys/kernel/notes");
}

struct tsym_build_id tsym_host_module_build_id(const char *module)
{
	char path[PATH_MAX];
	snprintf(path, sizeof(path), "/sys/module/%s/notes/.note.gnu.build-id", module);
	return build_id_in(path);
}

uint32_t tsym_host_inode_generation(const char *path)
{
	struct stat status;
	TSYM_AUTO_CLOSE int fd = -1;
	tsym_error_destroy(tsym_file_open(path, &status, &fd));
	uint32_t generation[2] = {
		0
	}; // the request is declared for a long, and answered with an int
	return fd >= 0 && ioctl(fd, FS_IOC_GETVERSION, generation) == 0 ? generation[0] : 0;
}

struct tsym_inode tsym_host_mapped_inode(const void *start)
{
	struct tsym_inode inode = { 0 };
	FILE *maps = fopen("/proc/self/maps", "re");
	TSYM_AUTO_FREE char *text = NULL;
	for (size_t room = 0; maps && !inode.number && getline(&text, &room, maps) > 0;) {
		struct tsym_maps_line line;
		if (tsym_maps_line_parse(tsym_span_trim(tsym_span_of(text)), &line) &&
		    line.start == (uintptr_t)start)
			inode = (struct tsym_inode){ line.device, line.inode };
	}
	if (maps)
		fclose(maps);
	return inode;
}

// No call reads that clock, so we have the kernel stamp a record of a mapping of our own.
int64_t tsym_host_perf_clock_origin(void)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.size = sizeof(attr),
					.config = PERF_COUNT_SW_DUMMY,
					.sample_type = PERF_SAMPLE_TIME,
					.exclude_kernel = 1,
					.exclude_hv = 1,
					.mmap_data = 1,
					.sample_id_all = 1 };
	TSYM_AUTO_CLOSE int fd =
		(int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	size_t page = (size_t)sysconf(_SC_PAGESIZE);
	char *ring = fd < 0 ? MAP_FAILED
			    : mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (ring == MAP_FAILED)
		return 0;
	// Read first, so that a delay makes dates earlier: that can only refuse a file.
	int64_t now = tsym_now(CLOCK_REALTIME), time = 0;
	munmap(mmap(NULL, page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), page);
	uint64_t end = ((const volatile struct perf_event_mmap_page *)(void *)ring)->data_head;
	if (end >= sizeof(time) && end <= page) // the time is a record's last field
		memcpy(&time, ring + page + end - sizeof(time), sizeof(time));
	munmap(ring, 2 * page);
	return time ? now - time : 0;
}

char *tsym_host_perf_cache(void)
{
	const char *chosen = getenv("PERF_BUILDID_DIR"), *home = getenv("HOME");
	if (chosen && *chosen)
		return strdup(chosen);
	return home && *home ? tsym_format("%s/.debug", home) : NULL;
}

char *tsym_host_perf_cache_entry(const struct tsym_build_id *build_id)
{
	TSYM_AUTO_FREE char *cache = build_id->size ? tsym_host_perf_cache() : NULL;
	struct tsym_build_id_text id = tsym_build_id_hex(build_id);
	return cache ? tsym_format("%s/.build-id/%.2s/%s", cache, id.text, id.text + 2) : NULL;
}

int64_t tsym_host_process_start(int32_t pid)
{
	const int fields_before = 19; // between the name and the start
	char path[PATH_MAX], space[LARGEST_STATUS_FILE];
	snprintf(path, sizeof(path), "/proc/%d/stat", pid);
	struct tsym_span line = tsym_file_peek(path, space, sizeof(space));
	const char *name_end = line.size ? memrchr(line.data, ')', line.size) : NULL;
	if (!name_end)
		return 0;
	line = tsym_span_between(name_end + 1, line.data + line.size);
	for (int i = 0; i < fields_before; i++)
		tsym_span_take_word(&line);
	uint64_t ticks;
	if (!tsym_parse_decimal(tsym_span_take_word(&line), &ticks))
		return 0;
	int64_t booted = tsym_now(CLOCK_REALTIME) - tsym_now(CLOCK_BOOTTIME);
	return booted + (int64_t)ticks * (TSYM_SECOND / sysconf(_SC_CLK_TCK));
}

int32_t tsym_host_inner_pid(int32_t pid)
{
	char path[PATH_MAX], space[LARGEST_STATUS_FILE];
	snprintf(path, sizeof(path), "/proc/%d/status", pid);
	for (struct tsym_span status = tsym_file_peek(path, space, sizeof(space)); status.size;) {
		struct tsym_span line = tsym_span_take_until(&status, '\n');
		if (!tsym_span_take_prefix(&line, "NSpid:"))
			continue;
		for (uint64_t inner; tsym_parse_decimal(tsym_span_take_word(&line), &inner);)
			pid = (int32_t)inner;
	}
	return pid;
}
