#include "read/proctrace/schema.h"

static const struct tsym_schema timespec = {
	.required = 1 << TSYM_PROC_TIME_SEC,
	.fields[TSYM_PROC_TIME_SEC] = { "sec", TSYM_FIELD_INT64 },
	.fields[TSYM_PROC_TIME_NSEC] = { "nsec", TSYM_FIELD_INT32 },
};

static const struct tsym_schema string_list = {
	.fields[TSYM_LIST_ITEM] = { "s", TSYM_FIELD_REPEATED_STRING },
};

static const struct tsym_schema lwpt_begin = {
	.required = 1 << TSYM_PROC_BEGIN_PID,
	.fields[TSYM_PROC_BEGIN_PID] = { "pid", TSYM_FIELD_INT32 },
	.fields[TSYM_PROC_BEGIN_PPID] = { "ppid", TSYM_FIELD_INT32 },
	.fields[TSYM_PROC_BEGIN_EXE] = { "exe", TSYM_FIELD_STRING },
	.fields[TSYM_PROC_BEGIN_CWD] = { "cwd", TSYM_FIELD_STRING },
	.fields[TSYM_PROC_BEGIN_CMDLINE] = { "cmdline", TSYM_FIELD_REPEATED_STRING },
	.fields[TSYM_PROC_BEGIN_ENVIRON] = { "environ", TSYM_FIELD_REPEATED_STRING,
					     .is_secret = true },
};

static const struct tsym_schema lwpt_end = {
	.required = 1 << TSYM_PROC_END_PID,
	.fields[TSYM_PROC_END_PID] = { "pid", TSYM_FIELD_INT32 },
	.fields[TSYM_PROC_END_CPU_TIME] = { "proc_cpu_time", TSYM_FIELD_MESSAGE, &timespec,
					    "cpu_time" },
};

static const struct tsym_schema lwpt_event = {
	.required = 1 << TSYM_PROC_EVENT_TIME,
	.fields[TSYM_PROC_EVENT_TIME] = { "timestamp", TSYM_FIELD_MESSAGE, &timespec },
	.fields[TSYM_PROC_EVENT_BEGIN] = { "proc_begin", TSYM_FIELD_MESSAGE, &lwpt_begin },
	.fields[TSYM_PROC_EVENT_END] = { "proc_end", TSYM_FIELD_MESSAGE, &lwpt_end },
};

static const struct tsym_schema upt0_begin = {
	.required = 1 << TSYM_PROC_BEGIN_PID,
	.fields[TSYM_PROC_BEGIN_PID] = { "pid", TSYM_FIELD_INT32 },
	.fields[TSYM_PROC_BEGIN_PPID] = { "ppid", TSYM_FIELD_INT32 },
	.fields[TSYM_PROC_BEGIN_EXE] = { "exe", TSYM_FIELD_STRING },
	.fields[TSYM_PROC_BEGIN_CWD] = { "cwd", TSYM_FIELD_STRING },
	.fields[TSYM_PROC_BEGIN_CMDLINE] = { "cmdline", TSYM_FIELD_STRING_LIST, &string_list },
	.fields[TSYM_PROC_BEGIN_ENVIRON] = { "environ", TSYM_FIELD_STRING_LIST, &string_list,
					     .is_secret = true },
};

static const struct tsym_schema upt0_end = {
	.required = 1 << TSYM_PROC_END_PID,
	.fields[TSYM_PROC_END_PID] = { "pid", TSYM_FIELD_INT32 },
	.fields[TSYM_PROC_END_CPU_TIME] = { "cpu_time", TSYM_FIELD_MESSAGE, &timespec },
	.fields[TSYM_PROC_END_USER_TIME] = { "user_time", TSYM_FIELD_MESSAGE, &timespec },
	.fields[TSYM_PROC_END_SYS_TIME] = { "sys_time", TSYM_FIELD_MESSAGE, &timespec },
	.fields[TSYM_PROC_END_MAX_RSS_KB] = { "max_rss_kb", TSYM_FIELD_INT64 },
	.fields[TSYM_PROC_END_MIN_FLT] = { "min_flt", TSYM_FIELD_INT64 },
	.fields[TSYM_PROC_END_MAJ_FLT] = { "maj_flt", TSYM_FIELD_INT64 },
	.fields[TSYM_PROC_END_IN_BLOCK] = { "in_block", TSYM_FIELD_INT64 },
	.fields[TSYM_PROC_END_OU_BLOCK] = { "ou_block", TSYM_FIELD_INT64 },
	.fields[TSYM_PROC_END_N_V_CSW] = { "n_v_csw", TSYM_FIELD_INT64 },
	.fields[TSYM_PROC_END_N_IV_CSW] = { "n_iv_csw", TSYM_FIELD_INT64 },
	.fields[TSYM_PROC_END_PPID] = { "ppid", TSYM_FIELD_INT32 },
};

static const struct tsym_schema upt0_event = {
	.required = 1 << TSYM_PROC_EVENT_TIME,
	.fields[TSYM_PROC_EVENT_TIME] = { "timestamp", TSYM_FIELD_MESSAGE, &timespec },
	.fields[TSYM_PROC_EVENT_BEGIN] = { "proc_begin", TSYM_FIELD_MESSAGE, &upt0_begin },
	.fields[TSYM_PROC_EVENT_END] = { "proc_end", TSYM_FIELD_MESSAGE, &upt0_end },
};

const struct tsym_schema *tsym_proc_schema_of_magic(struct tsym_span magic)
{
	if (tsym_span_starts_with(magic, "upt0"))
		return &upt0_event;
	return tsym_span_starts_with(magic, "lwpt") ? &lwpt_event : NULL;
}
