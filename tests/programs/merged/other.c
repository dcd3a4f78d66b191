#include "twin.h"

// clang-format off
KEEP void far_one(const char *title) BODY(1)
KEEP void far_two(const char *title) BODY(1)
KEEP void far_tail(const char *title) { far_two(title); }
KEEP static void there(const char *title) BODY(2)
KEEP static void namesake(const char *title) BODY(3)
KEEP void from_other(const char *title) { there(title); namesake("other_namesake"); NO_TAIL_CALL; }
