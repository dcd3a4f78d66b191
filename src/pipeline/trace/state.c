#include "pipeline/trace/state.h"

#include "pipeline/trace/survey.h"
#include "symbols/trust/late_id.h"

struct tsym_error *tsym_loader_module(struct tsym_loader *loader, uint32_t module,
				      struct tsym_module **ret)
{
	const struct tsym_loader_state *state = loader->state;
	if (!tsym_module_table_has(&loader->modules, module) && state->reading &&
	    tsym_needs_whole_input(tsym_module_table_spec(&loader->modules, module)))
		TSYM_TRY(tsym_survey(state->format, state->reading));
	return tsym_module_table_get(&loader->modules, module, ret);
}
