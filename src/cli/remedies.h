// The engine's remedies and choices, in the words of the command line.
#pragma once

#include "base/buffer.h"
#include "base/remedy.h"

// One line, with a command or an option. `subject` may be NULL where the remedy has none.
void tsym_cli_put_remedy(struct tsym_buffer *out, enum tsym_remedy remedy, const char *subject);

extern const char *const tsym_cli_choice_names[TSYM_CHOICE_COUNT];
