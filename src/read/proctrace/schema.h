// The protobuf messages of lwproctrace and of its successor UProcTrace.
#pragma once

#include "codec/message.h"

enum { TSYM_PROC_TIME_SEC = 1, TSYM_PROC_TIME_NSEC };
enum { TSYM_PROC_EVENT_TIME = 1, TSYM_PROC_EVENT_BEGIN, TSYM_PROC_EVENT_END };
enum {
	TSYM_PROC_BEGIN_PID = 1,
	TSYM_PROC_BEGIN_PPID,
	TSYM_PROC_BEGIN_EXE,
	TSYM_PROC_BEGIN_CWD,
	TSYM_PROC_BEGIN_CMDLINE,
	TSYM_PROC_BEGIN_ENVIRON,
};
enum {
	TSYM_PROC_END_PID = 1,
	TSYM_PROC_END_CPU_TIME,
	TSYM_PROC_END_USER_TIME,
	TSYM_PROC_END_SYS_TIME,
	TSYM_PROC_END_MAX_RSS_KB,
	TSYM_PROC_END_MIN_FLT,
	TSYM_PROC_END_MAJ_FLT,
	TSYM_PROC_END_IN_BLOCK,
	TSYM_PROC_END_OU_BLOCK,
	TSYM_PROC_END_N_V_CSW,
	TSYM_PROC_END_N_IV_CSW,
	TSYM_PROC_END_PPID,
};

// The schema of the event that follows these four bytes, or NULL if they are no magic.
const struct tsym_schema *tsym_proc_schema_of_magic(struct tsym_span magic);
