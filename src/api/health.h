// A profile's health, as part of the public result.
#pragma once

#include "api/stacks.h"
#include "model/profile.h"

TSYM_CHECK struct tsym_error *tsym_stacks_measure(struct tsym_stacks *stacks,
						  const struct tsym_profile *profile);
