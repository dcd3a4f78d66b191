#include "cli/remedies.h"

#define SUBJECT "{}"

// Some kernels refuse an ordinary user any call graph that could hold their own frames.
#define STACK_COPIES                                                                               \
	"record with perf record --call-graph dwarf (if perf is refused, add --user-callchains)"

static const char *wording(enum tsym_remedy remedy)
{
	switch (remedy) {
	case TSYM_REMEDY_NONE:
		break;

	case TSYM_REMEDY_SUPPLY_BUILD:
		return "pass --debug-dir DIR or --sysroot DIR with the file that ran, try "
		       "--debuginfod, or run `tracesym snapshot` where it ran";
	case TSYM_REMEDY_SUPPLY_BINARY:
		return "pass --sysroot DIR with the file that ran at that path";
	case TSYM_REMEDY_SUPPLY_OR_VOUCH:
		return "pass --sysroot DIR with the file that ran at that path, or --sysroot / if "
		       "you know that this machine's is the same";
	case TSYM_REMEDY_SUPPLY_BINARY_AND_MAPS:
		return "give the file that ran with --sysroot DIR, and only the --maps of that run";
	case TSYM_REMEDY_SUPPLY_READABLE:
		return "run as a user who may read the file, or give an intact copy with "
		       "--sysroot DIR";
	case TSYM_REMEDY_SUPPLY_DEBUG_FILE:
		return "install the module's debug symbols, or give them with --debug-dir DIR";
	case TSYM_REMEDY_SUPPLY_DEBUG_FILE_BY_ID:
		return "install the debug symbols for build ID " SUBJECT
		       ", or pass --debug-dir DIR or --debuginfod";
	case TSYM_REMEDY_SUPPLY_DEBUG_FILE_BY_NAME:
		return "pass --debug-dir DIR with " SUBJECT " in it";
	case TSYM_REMEDY_SUPPLY_UNWIND_TABLES:
		return "supply missing files with --sysroot or --debug-dir, or build with "
		       "-fasynchronous-unwind-tables or -fno-omit-frame-pointer; for Java, pass "
		       "-XX:+PreserveFramePointer";
	case TSYM_REMEDY_SUPPLY_MAPS:
		return "if the trace has no load addresses, give them with --maps [PID=]FILE";
	case TSYM_REMEDY_TELL_MAPS_APART:
		return "tell them apart as --maps PID=FILE";
	case TSYM_REMEDY_SUPPLY_RECORDING:
		return "give tracesym the raw recording, or make the input again with debug "
		       "symbols installed";
	case TSYM_REMEDY_RETAKE_SNAPSHOT:
		return "run `tracesym snapshot` on this input, where the file that ran is at hand";
	case TSYM_REMEDY_KEEP_SYMBOLS:
		return "record a build that is not stripped";
	case TSYM_REMEDY_ADD_SYMBOL:
		return "give the code a symbol: in assembly, a label with .type and .size";

	case TSYM_REMEDY_SUPPLY_KALLSYMS:
		return "pass --kallsyms FILE with a copy of /proc/kallsyms from the recorded boot";
	case TSYM_REMEDY_SUPPLY_FULLER_KALLSYMS:
		return "copy /proc/kallsyms while the module or BPF program is loaded, and give it "
		       "with --kallsyms FILE";
	case TSYM_REMEDY_UNRESTRICT_KERNEL:
		return "run `sudo sysctl kernel.kptr_restrict=0 kernel.perf_event_paranoid=1`, or "
		       "pass --kallsyms FILE with a copy of /proc/kallsyms that root made in the "
		       "recorded boot";

	case TSYM_REMEDY_SUPPLY_JIT_MAP:
		return "pass --jit-map FILE, or have the runtime write it: node --perf-basic-prof, "
		       "java -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit, "
		       "python -X perf, or DOTNET_PerfMapEnabled=1";
	case TSYM_REMEDY_SUPPLY_OWN_JIT_MAP:
		return "pass --jit-map " SUBJECT "=FILE with the process's own map";
	case TSYM_REMEDY_LIST_ALL_JIT_CODE:
		return "have the runtime list all its code, from its start to the end of the "
		       "recording";
	case TSYM_REMEDY_WRITE_JITDUMP:
		return "have it write a jitdump file: node --perf-prof, python -X perf_jit, or "
		       "DOTNET_PerfMapEnabled=1";
	case TSYM_REMEDY_WRITE_JAVA_JITDUMP:
		return "have it write a jitdump file: java -agentpath:libperf-jvmti.so, which "
		       "comes with perf";
	case TSYM_REMEDY_RECORD_MONOTONIC:
		return "record with `perf record -k mono`";

	case TSYM_REMEDY_RECORD_DEEPER:
		return "for perf, run sysctl kernel.perf_event_max_stack=1024 and record again; "
		       "LBR call stacks and LTTng have fixed limits";
	case TSYM_REMEDY_RECORD_STACK_COPIES:
		return STACK_COPIES;
	case TSYM_REMEDY_RECORD_LARGER_COPIES:
		return "record with a larger stack size: perf record --call-graph dwarf,65528";
	case TSYM_REMEDY_RECORD_COPIES_OR_REBUILD:
		return STACK_COPIES ", or build with -fno-omit-frame-pointer";
	case TSYM_REMEDY_KEEP_FRAME_POINTERS:
		return "build with -fno-omit-frame-pointer, and record with perf record -g";
	case TSYM_REMEDY_RECORD_GO_CHAINS:
		return "record with perf record -g: Go keeps frame pointers";
	case TSYM_REMEDY_RECORD_LARGER_BUFFERS:
		return "record with larger buffers: perf record -m 8M";
	case TSYM_REMEDY_RECORD_WITHOUT_LOSS:
		return "record with larger buffers (perf record -m 8M; lttng enable-channel "
		       "--subbuf-size 8M) or less often (perf record -F 499)";
	case TSYM_REMEDY_RECORD_LESS_OFTEN:
		return "record less often (perf record -F 499), or raise "
		       "kernel.perf_event_max_sample_rate";
	case TSYM_REMEDY_RECORD_IN_GUEST:
		return "record inside the guest";
	case TSYM_REMEDY_EXAMINE_RECORDING:
		return "run tracesym doctor on the recording that this input was made from";

	case TSYM_REMEDY_CHOOSE_FORMAT:
		return "--from chooses one";
	case TSYM_REMEDY_NAME_ADDRESSES:
		return "'tracesym addr -e' names addresses in it";
	case TSYM_REMEDY_LIST_RECORDS:
		return "'tracesym dump' shows what it holds";
	case TSYM_REMEDY_COMPARE_PROFILES:
		return "for a difference, give the two profiles to `tracesym diff`";
	case TSYM_REMEDY_CHOOSE_EVENT:
		return "name one with --event";
	case TSYM_REMEDY_CHOOSE_LIKE_EVENTS:
		return "choose with --event, or fold both in the same way first";
	}
	return "";
}

void tsym_cli_put_remedy(struct tsym_buffer *out, enum tsym_remedy remedy, const char *subject)
{
	const char *text = wording(remedy), *gap = strstr(text, SUBJECT);
	if (gap) {
		tsym_put_span(out, tsym_span_between(text, gap));
		tsym_put_span(out, tsym_span_of(subject));
		text = gap + strlen(SUBJECT);
	}
	tsym_put_text(out, text);
}

const char *const tsym_cli_choice_names[TSYM_CHOICE_COUNT] = {
	[TSYM_CHOICE_SYSROOT] = "--sysroot",	   [TSYM_CHOICE_DEBUG_DIR] = "--debug-dir",
	[TSYM_CHOICE_DEBUGINFOD] = "--debuginfod", [TSYM_CHOICE_KALLSYMS] = "--kallsyms",
	[TSYM_CHOICE_VMLINUX] = "--vmlinux",	   [TSYM_CHOICE_JIT_MAP] = "--jit-map",
	[TSYM_CHOICE_EVENT] = "--event",	   [TSYM_CHOICE_PID] = "--pid",
	[TSYM_CHOICE_THREAD] = "--thread",	   [TSYM_CHOICE_TIME] = "--time",
	[TSYM_CHOICE_FOCUS] = "--focus",	   [TSYM_CHOICE_IGNORE] = "--ignore",
	[TSYM_CHOICE_NO_IDLE] = "--no-idle",
};
