// The parts of tsym_judge(), for the files of this folder.
#pragma once

#include "symbols/trust/trust.h"

// For a program or a library whose build ID is not known.
struct tsym_verdict tsym_judge_binary(const struct tsym_claim *claim);
// For one that a log names without a build ID.
struct tsym_verdict tsym_judge_logged(const struct tsym_claim *claim);
// Whether it is the very file that was mapped, untouched since.
struct tsym_verdict tsym_judge_same_file(const struct tsym_claim *claim);
struct tsym_verdict tsym_judge_jit_file(const struct tsym_claim *claim);
struct tsym_verdict tsym_judge_kallsyms(const struct tsym_claim *claim);
struct tsym_verdict tsym_judge_own_vdso(const struct tsym_claim *claim);
struct tsym_verdict tsym_judge_source(const struct tsym_claim *claim);
// Whether a source file that has no checksum lies where sources are expected, and is named like
// one.
struct tsym_verdict tsym_judge_source_place(const struct tsym_claim *claim);
