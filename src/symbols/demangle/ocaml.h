// The names of OCaml's native compiler: "camlCart__total_85" is "Cart.total_85".
#pragma once

#include "base/buffer.h"

// Appends nothing, and returns false, if `name` is not one of them.
bool tsym_put_ocaml_name(struct tsym_buffer *out, struct tsym_span name);
