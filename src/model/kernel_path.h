// What perf and pprof call the kernel's own code, in place of a file.
#pragma once

#define TSYM_KERNEL_PATH "[kernel.kallsyms]"
