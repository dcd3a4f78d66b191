// Reads traces: inputs -> records -> address spaces -> unwinding -> profile -> names.
#pragma once

#include "pipeline/trace/naming.h"
#include "pipeline/trace/reading.h"
#include "pipeline/trace/resolver.h"

TSYM_CHECK struct tsym_error *tsym_loader_create(const struct tsym_loader_config *config,
						 struct tsym_loader **ret);
void tsym_loader_destroy(struct tsym_loader *loader);
TSYM_DEFINE_AUTO(tsym_loader);

// The whole job: afterwards `profile` holds the chosen samples, named and filtered. No samples is
// an error that gives the cause.
TSYM_CHECK struct tsym_error *tsym_loader_load(struct tsym_loader *loader,
					       struct tsym_paths inputs);

// Commands that follow the record stream use the steps of that job, from the headers above.

// Resolves a sample, and gives it the named stack that its row would have. The result is valid
// until the next call.
TSYM_CHECK struct tsym_error *tsym_loader_name_sample(struct tsym_loader *loader,
						      const struct tsym_record *record,
						      struct tsym_resolved_sample *ret);
