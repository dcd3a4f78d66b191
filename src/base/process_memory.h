// The memory of another process, which is read without stopping it.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Returns how many bytes could be read.
size_t tsym_read_memory(int32_t tid, uint64_t address, void *bytes, size_t size);
