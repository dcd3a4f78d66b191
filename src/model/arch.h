// The machines whose code we can follow.
#pragma once

enum tsym_arch { TSYM_ARCH_UNKNOWN, TSYM_ARCH_X86_64, TSYM_ARCH_ARM64, TSYM_ARCH_OTHER };
