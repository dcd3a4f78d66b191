#include "base/process_memory.h"

#include <sys/uio.h>

size_t tsym_read_memory(int32_t tid, uint64_t address, void *bytes, size_t size)
{
	struct iovec here = { bytes, size }, there = { (void *)(uintptr_t)address, size };
	ssize_t count = process_vm_readv(tid, &here, 1, &there, 1, 0);
	return count < 0 ? 0 : (size_t)count;
}
