#include "pipeline/unwinding.h"

#include "pipeline/jit_frames.h"

static struct tsym_error *module_of(void *session, uint32_t module, struct tsym_module **ret)
{
	return tsym_session_module(session, module, ret);
}

struct tsym_unwinder_config tsym_session_unwinder_config(struct tsym_session *session)
{
	return (struct tsym_unwinder_config){
		session->machine, session->profile,	    module_of,
		session,	  session->config.reporter, tsym_session_find_jit_row
	};
}

struct tsym_error *tsym_session_create_unwinder(struct tsym_session *session,
						struct tsym_unwinder **ret)
{
	struct tsym_unwinder_config config = tsym_session_unwinder_config(session);
	return tsym_unwinder_create(&config, ret);
}
