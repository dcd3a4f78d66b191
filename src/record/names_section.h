// Our own section of a recording: the names of all addresses that its samples hold.
#pragma once

#include "pipeline/trace/state.h"

// Names all of the loader's locations, which must keep their lines and symbols.
TSYM_CHECK struct tsym_error *tsym_put_names_section(struct tsym_buffer *out,
						     struct tsym_loader *loader);
