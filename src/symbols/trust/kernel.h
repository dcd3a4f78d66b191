// How a list of kernel symbols lines up with the kernel or the module that was recorded.
#pragma once

#include "symbols/kernel/kallsyms.h"
#include "symbols/trust/trust.h"

struct tsym_kernel_module_name {
	char text[64];
};

// "snd_hda" for "[snd_hda]" and for "/lib/modules/6.1/snd-hda.ko.xz".
struct tsym_kernel_module_name tsym_kernel_module_name(const char *path);

// A recorded address less the address in the list.
uint64_t tsym_kallsyms_shift(const struct tsym_module_spec *spec,
			     const struct tsym_kallsyms *kallsyms);
