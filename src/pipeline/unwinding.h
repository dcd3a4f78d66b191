// Joins the unwinder to a session.
#pragma once

#include "pipeline/session.h"
#include "unwind/unwinder.h"

struct tsym_unwinder_config tsym_session_unwinder_config(struct tsym_session *session);
// The unwinder lives no longer than the session's current machine.
TSYM_CHECK struct tsym_error *tsym_session_create_unwinder(struct tsym_session *session,
							   struct tsym_unwinder **ret);
