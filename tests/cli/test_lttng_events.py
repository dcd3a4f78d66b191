"""What LTTng events mean, shown with Babeltrace text that is written here."""

import json

import pytest

from support import SYSROOT, fold, parse_folded, run, tool
from support.addresses import addresses_by_nm
from support.lttng import APP_PATH, KERNEL, PLUGIN_PATH, event, state_dump, symbols

BASE, OTHER_BASE = 0x550000000000, 0x7f0000000000
TASK = {"vpid": 7, "vtid": 7, "procname": "app"}
START = state_dump(1, TASK, (BASE, APP_PATH))
ROOTED = ("--sysroot", SYSROOT)


@pytest.fixture(scope="module")
def app():
    return {name: BASE + address for name, address in symbols(APP_PATH).items()}


@pytest.fixture(scope="module")
def leaf():
    return OTHER_BASE + symbols(PLUGIN_PATH)["plugin_leaf"] + 4


def folded(*lines, options=()):
    return fold("--strict", *ROOTED, *options, "-", stdin="".join(lines))


def probe(when, address, task=TASK, **payload):
    return event(when, "my:probe", {**task, "ip": address}, **payload)


def enter(when, address, task=TASK):
    return event(when, "lttng_ust_cyg_profile:func_entry", task, addr=address)


def leave(when, address, task=TASK):
    return event(when, "lttng_ust_cyg_profile:func_exit", task, addr=address)


def plugin(when, name, **payload):
    return event(when, name, TASK, baddr=OTHER_BASE, memsz=0x5000, path=PLUGIN_PATH, **payload)


def close(when, name):
    return event(when, name, TASK, baddr=OTHER_BASE)


def test_time_clips_calls(app):
    lines = [enter(1000, app["main"]), enter(2000, app["fct_a"]), leave(6000, app["fct_a"]),
             leave(7000, app["main"])]

    def clipped(times):
        stacks = fold(*ROOTED, "--merge-threads", "--time", times, stdin=START + "".join(lines))
        return {";".join(stack): value for stack, value in stacks.items()}
    assert clipped("+0.0000005,+0.000003") == {"main": 500, "main;fct_a": 2000}
    assert clipped("+0.000002,+0.000003") == {"main;fct_a": 1000}


def test_ip_is_a_return_address_and_an_entry_is_not(app):
    assert folded(START, probe(2, app["fct_b"])) == {("app", "fct_c"): 1}
    assert folded(START, enter(2, app["fct_b"]), leave(5, app["fct_b"])) == {("app", "fct_b"): 3}


def test_a_user_stack_is_a_chain_that_begins_at_an_instruction(app):
    past_call_of_c = app["fct_b"] + 0x1f  # as objdump shows
    context = {**TASK, "callstack_user": [app["fct_c"] + 4, past_call_of_c, 2**32 - 1]}
    assert folded(START, event(2, "syscall_entry_read", context)) == {
        ("app", "[truncated]", "fct_b", "fct_c"): 1}
    context = {**TASK, "callstack_user": [app["fct_b"], app["fct_b"]]}  # no return address
    assert folded(START, event(2, "syscall_entry_read", context)) == {
        ("app", "[truncated]", "fct_b"): 1}


def test_a_payload_is_not_taken_for_a_context(app):
    line = probe(2, app["main"] + 4, vpid=9, ip=1, procname="other")
    assert folded(START, line) == {("app", "main"): 1}


def test_function_time_is_shown_unless_another_event_is_chosen(app):
    lines = START, probe(2, app["fct_a"] + 4), enter(3, app["main"]), leave(9, app["main"])
    assert folded(*lines) == {("app", "main"): 6}
    assert folded(*lines, options=["--event", "my:probe"]) == {("app", "fct_a"): 1}


def test_an_unloaded_library_gives_no_more_names(leaf):
    assert folded(plugin(1, "lttng_ust_dl:dlopen"), plugin(1, "lttng_ust_lib:load"),
                  close(2, "lttng_ust_dl:dlclose"), probe(3, leaf),
                  close(4, "lttng_ust_lib:unload"), probe(5, leaf)) == {
        ("app", "plugin_leaf"): 1, ("app", "[unknown]"): 1}


def test_without_unload_events_the_last_dlclose_unloads(leaf):
    assert folded(plugin(1, "lttng_ust_dl:dlopen"), plugin(1, "lttng_ust_dl:dlopen"),
                  close(2, "lttng_ust_dl:dlclose"), probe(3, leaf),
                  close(4, "lttng_ust_dl:dlclose"), probe(5, leaf)) == {
        ("app", "plugin_leaf"): 1, ("app", "[unknown]"): 1}


@pytest.mark.parametrize("name, base", [("lttng_ust_dl:dlopen", OTHER_BASE),
                                        ("lttng_ust_lib:load", OTHER_BASE + 0x1000)])
def test_dlopen_gives_the_load_bias_and_load_the_first_segment(tmp_path, name, base):
    source, library = tmp_path / "shifted.c", tmp_path / "shifted.so"
    source.write_text('void first(void) {} void second(void) { __asm__(".skip 0x2000"); }')
    tool("gcc", "-shared", "-fPIC", "-Wl,-Ttext-segment=0x1000", "-o", library, source)
    first = addresses_by_nm(library)["first"]
    text = (event(1, name, TASK, baddr=base, memsz=0x7000, path=str(library))
            + probe(2, OTHER_BASE + first + 2))
    assert fold("--strict", "--sysroot", "/", "-", stdin=text) == {("app", "first"): 1}

    load = event(3, "lttng_ust_lib:load", TASK, baddr=OTHER_BASE + 0x1000, memsz=0x7000,
                 path=str(library))
    done = run("image", "--sysroot", "/", "-", stdin=text + load)
    assert (done.stdout, done.stderr) == (f"--elf {library}:{OTHER_BASE + 0x1000:#x}\n", "")


def test_a_file_with_another_build_id_gives_no_names(leaf):
    text = (plugin(1, "lttng_ust_lib:load", has_build_id=1)
            + event(1, "lttng_ust_lib:build_id", TASK, baddr=OTHER_BASE, build_id=[0xab] * 20)
            + probe(2, leaf))
    done = run("fold", *ROOTED, "-", stdin=text)
    assert "plugin_leaf" not in done.stdout
    assert "ab" * 20 in done.stderr


def test_a_build_id_that_never_comes_is_not_waited_for(leaf):
    assert folded(plugin(1, "lttng_ust_lib:load", has_build_id=1), probe(2, leaf)) == {
        ("app", "plugin_leaf"): 1}


def test_processes_have_their_own_load_addresses(app):
    other = {"vpid": 8, "vtid": 8, "procname": "other"}
    assert folded(START, probe(2, app["main"] + 4), probe(3, app["main"] + 4, other)) == {
        ("app", "main"): 1, ("other", "[unknown]"): 1}


def test_a_new_program_replaces_addresses_and_stacks(app, leaf):
    lines = (START, enter(2, app["main"]), state_dump(3, TASK, (OTHER_BASE, PLUGIN_PATH)),
             enter(4, leaf), leave(6, leaf), probe(7, app["main"] + 4))
    assert folded(*lines) == {("app", "plugin_leaf"): 2}
    assert folded(*lines, options=["--event", "my:probe"]) == {("app", "[unknown]"): 1}


def test_a_regenerated_dump_keeps_the_stacks(app):
    assert folded(START, enter(2, app["main"]), state_dump(3, TASK, (BASE, APP_PATH)),
                  leave(9, app["main"])) == {("app", "main"): 7}


def test_several_programs_without_pids_are_not_named(app):
    task = {"procname": "app"}
    text = (state_dump(1, task, (BASE, APP_PATH)) + probe(2, app["main"] + 4, task)
            + state_dump(3, task, (BASE, PLUGIN_PATH)) + probe(4, app["main"] + 4, task))
    done = run("fold", *ROOTED, "-", stdin=text)
    assert parse_folded(done.stdout) == {("app", "main"): 1, ("app", "[unknown]"): 1}
    assert "-t vpid" in done.stderr


@pytest.mark.parametrize("owner", ["host:app:(7)", "host:app:7"])
def test_per_process_buffers_need_no_vpid_context(app, owner):
    assert folded(START, probe(2, app["main"] + 4, {}).replace("host", owner)) == {
        ("app", "main"): 1}


def test_kernel_events_follow_fork_exec_and_exit(app):
    child = {"pid": 8, "tid": 8, "procname": "app", "callstack_user": [app["main"] + 4]}
    lines = (START,
             event(10, "sched_process_fork", {"pid": 7, "tid": 7},
                   parent_tid=7, parent_pid=7, child_tid=8, child_pid=8),
             event(20, "syscall_entry_read", child),
             event(30, "sched_process_exec", {"tid": 8}, filename="/bin/my tool", tid=8),
             event(40, "syscall_entry_read", {**child, "procname": "my tool"}),
             event(50, "sched_process_exit", {"tid": 8}, tid=8))
    assert folded(*lines) == {("app", "main"): 1, ("my tool", "[unknown]"): 1}
    parent, process = json.loads(run("ps", "--json", "-", stdin="".join(lines)).stdout)["processes"]
    assert (process["parent"], process["duration_ns"]) == (parent["id"], 40)
    assert process["programs"][-1]["arguments"] == ["/bin/my tool"]


@pytest.mark.parametrize("owner", ["", "8="])
def test_given_maps_survive_the_fork_and_exec_that_start_the_program(owner):
    task = {"pid": 8, "tid": 8, "procname": "app"}
    stack = [symbols(APP_PATH + "-nopie")["main"]]
    assert folded(event(1, "sched_process_fork", {"pid": 7, "tid": 7},
                        parent_tid=7, parent_pid=7, child_tid=8, child_pid=8),
                  event(2, "sched_process_exec", task, filename=APP_PATH, tid=8),
                  event(3, "syscall_entry_read", {**task, "callstack_user": stack}),
                  options=["--maps", f"{owner}{KERNEL}/nopie.maps"]) == {("app", "main"): 1}


def test_an_exit_with_no_entry_is_reported_and_later_stacks_are_marked(app):
    text = START + leave(2, app["fct_b"]) + enter(3, app["fct_b"]) + leave(7, app["fct_b"])
    done = run("fold", *ROOTED, "-", stdin=text)
    assert done.stdout == "app;[truncated];fct_b 4\n"
    assert "with no entry in the trace: 1" in done.stderr


def test_stacks_before_an_exit_with_no_entry_are_marked_in_that_thread_only(app):
    other = {**TASK, "vtid": 8}
    lines = (START, enter(2, app["fct_b"]), leave(5, app["fct_b"]), probe(5, app["fct_a"] + 4),
             enter(6, app["main"], other), leave(7, app["main"], other), leave(9, app["fct_a"]))
    assert folded(*lines) == {("app", "[truncated]", "fct_b"): 3, ("app", "main"): 1}
    assert folded(*lines, options=["--event", "my:probe"]) == {("app", "fct_a"): 1}


@pytest.mark.parametrize("prefix", ["WARNING:", "[warning]"])
def test_stacks_do_not_span_discarded_events(app, prefix):
    gap = (f"{prefix} Tracer discarded 12 events between [10:00:00.000000003] and "
           '[10:00:00.000000900] in trace "host" within stream "ch_0".\n')
    text = (START + enter(2, app["main"]) + gap + enter(5, app["fct_a"])
            + enter(900, app["fct_c"]) + leave(907, app["fct_c"]))
    done = run("fold", "--strict", *ROOTED, "-", stdin=text)
    assert parse_folded(done.stdout) == {("app", "main"): 3, ("app", "[truncated]", "fct_c"): 7}
    assert "12 samples lost" in done.stderr


def test_a_call_may_last_past_midnight(app):
    assert folded(state_dump("23:59:59.000000000", TASK, (BASE, APP_PATH)),
                  enter("23:59:59.900000000", app["main"]),
                  leave("00:00:00.100000000", app["main"])) == {("app", "main"): 200_000_000}


@pytest.mark.parametrize("order", [1, -1])
def test_files_that_begin_on_either_side_of_midnight_are_merged(app, tmp_path, order):
    (tmp_path / "a").write_text(state_dump("23:59:59.000000000", TASK, (BASE, APP_PATH)))
    (tmp_path / "b").write_text(probe("00:00:01.000000000", app["main"] + 4))
    assert fold(*ROOTED, *[tmp_path / "a", tmp_path / "b"][::order]) == {("app", "main"): 1}


@pytest.mark.parametrize("printed, name", [
    (r'a \"b\", c = { \\', 'a "b", c = { \\'),
    (r"\x41\'\?", "A'?"),
    ('say "hi" \\', 'say "hi" \\'),  # Babeltrace 1 escapes nothing
    ('"a", "b", }', '"a", "b", }'),
])
def test_strings_may_hold_the_syntax(app, printed, name):
    line = probe(2, app["main"] + 4, {**TASK, "procname": printed})
    assert folded(START, line) == {(name, "main"): 1}


def test_nested_payloads_and_strings_of_several_lines_are_stepped_over(app):
    nested = ('{ state = ( "R }" : container = 0 ), v = { a = [ [0] = { b = -1.5 } ] }, '
              'msg = "one\ntwo }\nthree" }')
    line = probe(2, app["main"] + 4).replace("{ }", nested)
    assert folded(START, line, line) == {("app", "main"): 2}


@pytest.mark.parametrize("length", [10, 60, 95, -4])
def test_a_cut_line_is_reported_with_its_number_and_the_rest_is_kept(app, length):
    line = probe(2, app["main"] + 4, msg="text")
    text = START + line + line[:length] + "\n" + line
    done = run("fold", *ROOTED, "-", stdin=text)
    assert done.stdout == "app;main 2\n"
    assert "line 5:" in done.stderr
    run("fold", "--strict", *ROOTED, "-", stdin=text, status=2)


def test_a_trace_without_stacks_says_how_to_record_them():
    done = run("fold", "-", stdin=event(1, "sched_switch", TASK, next_tid=1), status=2)
    assert "add-context" in done.stderr
