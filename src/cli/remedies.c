#include "cli/remedies.h"

#define SUBJECT "{}"

// Some kernels refuse an ordinary user any call graph that could hold their own frames.
#define STACK_COPIES                                                                               \
	"record with tracesym record, or perf record --call-graph dwarf (if perf is refused, add " \
	"--user-callchains)"
#define LARGER_BUFFERS "a higher ulimit -l for tracesym record; perf record -m 8M"

// scripts/check-layers sees to it that no remedy is left out.
static const char *const wordings[] = {
	[TSYM_REMEDY_NONE] = "",

	[TSYM_REMEDY_SUPPLY_BUILD] =
		"pass --debug-dir DIR or --sysroot DIR with the file that ran, try "
		"--debuginfod, or run `tracesym snapshot` where it ran",
	[TSYM_REMEDY_SUPPLY_BINARY] = "pass --sysroot DIR with the file that ran at that path",
	[TSYM_REMEDY_SUPPLY_OR_VOUCH] =
		"pass --sysroot DIR with the file that ran at that path, or --sysroot / if "
		"you know that this machine's is the same",
	[TSYM_REMEDY_SUPPLY_BINARY_AND_MAPS] =
		"give the file that ran with --sysroot DIR, and only the --maps of that run",
	[TSYM_REMEDY_SUPPLY_READABLE] =
		"run as a user who may read the file, or give an intact copy with "
		"--sysroot DIR",
	[TSYM_REMEDY_SUPPLY_DEBUG_FILE] =
		"install the module's debug symbols, or give them with --debug-dir DIR",
	[TSYM_REMEDY_SUPPLY_DEBUG_FILE_BY_ID] = "install the debug symbols for build ID " SUBJECT
						", or pass --debug-dir DIR or --debuginfod",
	[TSYM_REMEDY_SUPPLY_DEBUG_FILE_BY_NAME] = "pass --debug-dir DIR with " SUBJECT " in it",
	[TSYM_REMEDY_SUPPLY_DSYM] =
		"pass --debug-dir DIR with the dSYM of UUID " SUBJECT " anywhere below it",
	[TSYM_REMEDY_SUPPLY_SYSTEM_IMAGE] =
		"pass --debug-dir DIR with Apple's library of UUID " SUBJECT
		" below it, as in Xcode's DeviceSupport folder",
	[TSYM_REMEDY_SUPPLY_UNWIND_TABLES] =
		"supply missing files with --sysroot or --debug-dir, or build with "
		"-fasynchronous-unwind-tables or -fno-omit-frame-pointer; for Java, pass "
		"-XX:+PreserveFramePointer",
	[TSYM_REMEDY_SUPPLY_MAPS] =
		"if the trace has no load addresses, give them with --maps [PID=]FILE",
	[TSYM_REMEDY_TELL_MAPS_APART] = "tell them apart as --maps PID=FILE",
	[TSYM_REMEDY_SUPPLY_RECORDING] =
		"give tracesym the raw recording, or make the input again with debug "
		"symbols installed",
	[TSYM_REMEDY_RETAKE_SNAPSHOT] =
		"run `tracesym snapshot` on this input, where the file that ran is at hand",
	[TSYM_REMEDY_KEEP_SYMBOLS] = "record a build that is not stripped",
	[TSYM_REMEDY_ADD_SYMBOL] =
		"give the code a symbol: in assembly, a label with .type and .size",

	[TSYM_REMEDY_SUPPLY_SOURCE] =
		"pass --source-map OLD=NEW with the sources that were built, or --debuginfod",
	[TSYM_REMEDY_NAME_SOURCE_FOLDER] =
		"if it is part of the program, pass --source-dir with its folder",
	[TSYM_REMEDY_VOUCH_FOR_SOURCE] =
		"if it is what was built, as in a fresh checkout, pass --source-unchanged",

	[TSYM_REMEDY_SUPPLY_KALLSYMS] =
		"pass --kallsyms FILE with a copy of /proc/kallsyms from the recorded boot",
	[TSYM_REMEDY_SUPPLY_FULLER_KALLSYMS] =
		"copy /proc/kallsyms while the module or BPF program is loaded, and give it "
		"with --kallsyms FILE",
	[TSYM_REMEDY_UNRESTRICT_KERNEL] =
		"run `sudo sysctl kernel.kptr_restrict=0 kernel.perf_event_paranoid=1`, or "
		"pass --kallsyms FILE with a copy of /proc/kallsyms that root made in the "
		"recorded boot",

	[TSYM_REMEDY_SUPPLY_JIT_MAP] =
		"pass --jit-map FILE, or have the runtime write it: node --perf-basic-prof, "
		"java -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit, "
		"python -X perf, or DOTNET_PerfMapEnabled=1",
	[TSYM_REMEDY_SUPPLY_OWN_JIT_MAP] =
		"pass --jit-map " SUBJECT "=FILE with the process's own map",
	[TSYM_REMEDY_LIST_ALL_JIT_CODE] =
		"have the runtime list all its code, from its start to the end of the "
		"recording",
	[TSYM_REMEDY_WRITE_JITDUMP] =
		"have it write a jitdump file: node --perf-prof, python -X perf_jit, or "
		"DOTNET_PerfMapEnabled=1",
	[TSYM_REMEDY_WRITE_JAVA_JITDUMP] =
		"have it write a jitdump file: java -agentpath:libperf-jvmti.so, which "
		"comes with perf",
	[TSYM_REMEDY_RECORD_MONOTONIC] = "record with `perf record -k mono`",

	[TSYM_REMEDY_RECORD_DEEPER] =
		"for perf, run sysctl kernel.perf_event_max_stack=1024 and record again; "
		"LBR call stacks and LTTng have fixed limits",
	[TSYM_REMEDY_RECORD_STACK_COPIES] = STACK_COPIES,
	[TSYM_REMEDY_RECORD_LARGER_COPIES] =
		"record with a larger stack size: tracesym record, or perf record --call-graph "
		"dwarf,65528; beyond that, build with -fno-omit-frame-pointer",
	[TSYM_REMEDY_RECORD_COPIES_OR_REBUILD] =
		STACK_COPIES ", or build with -fno-omit-frame-pointer",
	[TSYM_REMEDY_KEEP_FRAME_POINTERS] = "build with -fno-omit-frame-pointer, and record with "
					    "tracesym record or perf record -g",
	[TSYM_REMEDY_RECORD_GO_CHAINS] =
		"record with tracesym record or perf record -g, which follow Go's frame pointers",
	[TSYM_REMEDY_RECORD_LARGER_BUFFERS] = "record with larger buffers (" LARGER_BUFFERS ")",
	[TSYM_REMEDY_RECORD_WITHOUT_LOSS] =
		"record with larger buffers (" LARGER_BUFFERS "; lttng enable-channel "
		"--subbuf-size 8M) or less often (-F 499)",
	[TSYM_REMEDY_RECORD_LESS_OFTEN] =
		"record less often (-F 499), or raise kernel.perf_event_max_sample_rate",
	[TSYM_REMEDY_RECORD_CPUS] = "record with `perf record --sample-cpu`",
	[TSYM_REMEDY_RECORD_IN_GUEST] = "record inside the guest",
	[TSYM_REMEDY_EXAMINE_RECORDING] =
		"run tracesym doctor on the recording that this input was made from",

	[TSYM_REMEDY_CHOOSE_FORMAT] = "--from chooses one",
	[TSYM_REMEDY_NAME_ADDRESSES] = "'tracesym addr -e' names addresses in it",
	[TSYM_REMEDY_LIST_RECORDS] = "'tracesym dump' shows what it holds",
	[TSYM_REMEDY_COMPARE_PROFILES] =
		"for a difference, give the two profiles to `tracesym diff`",
	[TSYM_REMEDY_CHOOSE_ARCH] = "choose one with --arch",
	[TSYM_REMEDY_CHOOSE_EVENT] = "name one with --event",
	[TSYM_REMEDY_CHOOSE_LIKE_EVENTS] =
		"choose with --event, or fold both in the same way first",
};

void tsym_cli_put_remedy(struct tsym_buffer *out, enum tsym_remedy remedy, const char *subject)
{
	const char *text = wordings[remedy], *gap = strstr(text, SUBJECT);
	if (gap) {
		tsym_put_span(out, tsym_span_between(text, gap));
		tsym_put_span(out, tsym_span_of(subject));
		text = gap + strlen(SUBJECT);
	}
	tsym_put_text(out, text);
}

const char *const tsym_cli_choice_names[TSYM_CHOICE_COUNT] = {
	[TSYM_CHOICE_SYSROOT] = "--sysroot",
	[TSYM_CHOICE_DEBUG_DIR] = "--debug-dir",
	[TSYM_CHOICE_DEBUGINFOD] = "--debuginfod",
	[TSYM_CHOICE_KALLSYMS] = "--kallsyms",
	[TSYM_CHOICE_VMLINUX] = "--vmlinux",
	[TSYM_CHOICE_JIT_MAP] = "--jit-map",
	[TSYM_CHOICE_EVENT] = "--event",
	[TSYM_CHOICE_PID] = "--pid",
	[TSYM_CHOICE_THREAD] = "--thread",
	[TSYM_CHOICE_TIME] = "--time",
	[TSYM_CHOICE_FOCUS] = "--focus",
	[TSYM_CHOICE_IGNORE] = "--ignore",
	[TSYM_CHOICE_TAG] = "--tag",
	[TSYM_CHOICE_NO_IDLE] = "--no-idle",
};
