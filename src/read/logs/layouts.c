#include "read/logs/layout.h"

extern const struct tsym_log_layout tsym_layout_ips, tsym_layout_apple, tsym_layout_markup,
	tsym_layout_android, tsym_layout_systemd, tsym_layout_sanitizer, tsym_layout_glibc,
	tsym_layout_kernel, tsym_layout_bare;

// The stricter grammars come first.
static const struct tsym_log_layout *const layouts[] = {
	&tsym_layout_ips,     &tsym_layout_apple,   &tsym_layout_markup,
	&tsym_layout_android, &tsym_layout_systemd, &tsym_layout_sanitizer,
	&tsym_layout_glibc,   &tsym_layout_kernel,  &tsym_layout_bare,
};

const struct tsym_log_layout *tsym_log_layout_at(size_t index)
{
	return index < TSYM_COUNT_OF(layouts) ? layouts[index] : NULL;
}
