"""LTTng traces of several hosts and namespaces, in great numbers, and in CTF 2."""

import functools
import gzip
import json
import resource

import pytest

from support import SYSROOT, fold, parse_folded, run, tool
from support.lttng import (APP_PATH, KALLSYMS, PLUGIN_PATH, UST, event, state_dump, symbols,
                           write_ctf_2, write_kernel_trace)

BASE = 0x550000000000
TASK = {"vpid": 7, "vtid": 7, "procname": "app"}
ROOTED = ("--sysroot", SYSROOT)
BOOT, OTHER_BOOT = (digit * 8 + "-2222-4333-8444-555555555555" for digit in "12")


@functools.cache
def main():
    return BASE + symbols(APP_PATH)["main"] + 4


def probe(when, task):
    return event(when, "my:probe", {**task, "ip": main()})


def folded(*lines):
    return fold("--strict", *ROOTED, "-", stdin="".join(lines))


def pids(*inputs, **options):
    listed = json.loads(run("ps", "--json", *inputs, **options).stdout)["processes"]
    return sorted(process["pid"] for process in listed)


def labelled(line, host):
    time, rest = line[1:].split("] (+0.000000001) host ")
    name, fields = rest.split(": ", 1)
    return f"timestamp = {time}, trace:hostname = {host}, name = {name}, {fields}"


@pytest.mark.parametrize("task", [TASK, {"procname": "app"}, {"vtid": 7, "procname": "app"}])
@pytest.mark.parametrize("on", [
    lambda line, host: line.replace(" host ", f" {host} "),
    lambda line, host: line.replace(" host ", f" {host}{host}:ust:TRACE_DEBUG_LINE (13) "),
    labelled])
def test_hosts_have_their_own_load_addresses(task, on):
    dump = state_dump(1, task, (BASE, APP_PATH)).splitlines(keepends=True)
    assert folded(*(on(line, "a") for line in dump), on(probe(2, task), "b"),
                  on(probe(3, task), "a"), on(probe(4, task), "a")) == {
        ("app", "main"): 2, ("app", "[unknown]"): 1}


def test_the_forms_of_one_host_are_joined():
    line = probe(2, TASK)
    assert folded(state_dump(1, TASK, (BASE, APP_PATH)), labelled(line, "host"),
                  line.replace(" host ", " hosthost:ust "), line.replace(" host ", " ")) == {
        ("app", "main"): 3}


def test_namespaces_have_their_own_addresses_and_stacks():
    one, two = {**TASK, "pid_ns": 4026532001}, {**TASK, "pid_ns": 4026532002}
    leaf = BASE + symbols(PLUGIN_PATH)["plugin_leaf"]
    text = (state_dump(1, one, (BASE, APP_PATH)) + state_dump(1, two, (BASE, PLUGIN_PATH))
            + event(2, "lttng_ust_cyg_profile:func_entry", one, addr=main())
            + event(3, "lttng_ust_cyg_profile:func_entry", two, addr=leaf)
            + event(7, "lttng_ust_cyg_profile:func_exit", one, addr=main())
            + event(9, "lttng_ust_cyg_profile:func_exit", two, addr=leaf))
    assert folded(text) == {("app", "main"): 5, ("app", "plugin_leaf"): 6}
    assert pids("-", stdin=text) == [7, 10000007]


def test_the_hosts_own_ids_are_not_those_of_a_namespace():
    inside = {**TASK, "pid_ns": 4026532001}
    assert folded(state_dump(1, inside, (BASE, APP_PATH)),
                  probe(2, {"pid": 7, "tid": 7, "procname": "outside"}),
                  event(3, "sched_process_exec", {"tid": 7}, filename="/bin/sh", tid=7),
                  probe(4, inside)) == {("app", "main"): 1, ("outside", "[unknown]"): 1}


def test_outer_ids_tell_namespaces_apart():
    assert folded(state_dump(1, TASK, (BASE, APP_PATH)), probe(2, {**TASK, "pid": 100}),
                  probe(3, {**TASK, "pid": 200, "procname": "other"})) == {
        ("app", "main"): 1, ("other", "[unknown]"): 1}


@pytest.mark.parametrize("first, second, count", [
    ({"env": 'hostname = "a";'}, {"env": 'hostname = "a";'}, 1),
    ({"env": 'hostname = "a";'}, {"env": 'hostname = "b";'}, 2),
    ({"boot_id": BOOT}, {"boot_id": OTHER_BOOT}, 2),
    ({"env": 'vpid = 7; procname = "a";'}, {"env": 'vpid = 7; procname = "b";'}, 2)])
def test_ctf_says_which_traces_share_ids(tmp_path, first, second, count):
    write_kernel_trace(tmp_path / "a", [(0, [(1, [], [1]), (3, [], [1])])], **first)
    write_kernel_trace(tmp_path / "b", [(0, [(2, [], [1]), (4, [], [1])])], **second)
    assert pids(tmp_path) == [7, 10000007][:count]


def test_one_list_of_symbols_does_not_name_two_kernels(tmp_path):
    address = next(int(line.split()[0], 16) for line in KALLSYMS.read_text().splitlines()
                   if line.endswith(" do_syscall_64"))
    for host in "ab":
        write_kernel_trace(tmp_path / host, [(0, [(1, [address + 8], [])])],
                           env=f'hostname = "{host}";')
    assert fold("--kallsyms", KALLSYMS, tmp_path / "a") == {("app", "do_syscall_64"): 1}
    done = run("fold", "--kallsyms", KALLSYMS, tmp_path)
    assert done.stdout == "app;[unknown] 2\n"
    assert "several kernels" in done.stderr


def few_files():
    resource.setrlimit(resource.RLIMIT_NOFILE, (48, 48))


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_more_text_files_than_may_be_open(tmp_path, pack):
    for index in range(60):
        lines = (probe(2 + 60 * turn + index, TASK) for turn in range(300))
        (tmp_path / f"{index}.txt").write_bytes(pack("".join(lines).encode()))
    (tmp_path / "dump.txt").write_text(state_dump(1, TASK, (BASE, APP_PATH)))
    assert fold("--strict", *ROOTED, *sorted(tmp_path.iterdir()), preexec_fn=few_files) == {
        ("app", "main"): 18000}


def test_more_ctf_traces_than_may_be_open(tmp_path):
    traces = [write_kernel_trace(tmp_path / str(index),
                                 [(0, [(1 + index, [], [1])]), (1, [(100 + index, [], [1])])])
              for index in range(60)]
    done = run("fold", *traces, preexec_fn=few_files)
    assert done.stdout == "app;[unknown] 120\n"
    assert "60 samples lost" in done.stderr
    everything = ("dump", *ROOTED, *traces, UST / "ust-pie")
    assert run(*everything, preexec_fn=few_files).stdout == run(*everything).stdout


@pytest.mark.parametrize("header_size", [0, 37, 44], ids=["plain", "LTTng", "PMETA"])
def test_ctf_2_is_read_or_the_remedy_is_named(tmp_path, header_size):
    def trace(name, build_id):
        return write_ctf_2(tmp_path / name, [
            ("lttng_ust_lib:load", dict(baddr=BASE, memsz=0x5000, path=APP_PATH, has_build_id=1)),
            ("lttng_ust_lib:build_id", dict(baddr=BASE, build_id=bytes.fromhex(build_id))),
            ("lttng_ust_cyg_profile:func_entry", dict(addr=main())),
            ("lttng_ust_cyg_profile:func_exit", dict(addr=main()))], header_size)

    build_id = tool("readelf", "-n", SYSROOT / APP_PATH[1:]).split("Build ID: ")[1].split()[0]
    if tool("babeltrace2", "--version").startswith("Babeltrace 2.0"):
        message = run("fold", trace("right", build_id), status=2).stderr
        assert "CTF 2" in message and "--trace-format=ctf-1.8" in message
        return
    assert fold("--strict", *ROOTED, trace("right", build_id)) == {("app", "main"): 10}
    assert "main" not in run("fold", *ROOTED, trace("wrong", "ab" * 20)).stdout


def test_a_build_id_may_be_printed_as_a_blob():
    text = (event(1, "lttng_ust_lib:load", TASK, baddr=BASE, memsz=0x5000, path=APP_PATH,
                  has_build_id=1)
            + event(1, "lttng_ust_lib:build_id", TASK, baddr=BASE, build_id="")
            .replace('""', "{" + " ab" * 20 + " }") + probe(2, TASK))
    done = run("fold", *ROOTED, "-", stdin=text)
    assert ("app", "main") not in parse_folded(done.stdout)
    assert "ab" * 20 in done.stderr
