"""Downloads, from servers that the tests start on the loopback interface."""

import contextlib
import http.server
import os
import re
import socket
import subprocess
import threading
import time
import urllib.request

import pytest

from support import PROGRAMS, need_tools, run, tool
from support.modules import BASE, PID, Named, build_work, detach, with_samples
from support.perfdata import PerfData
from support.source import build, record


def environment(port, tmp_path, **more):
    return {"DEBUGINFOD_URLS": f"http://127.0.0.1:{port}", "no_proxy": "127.0.0.1",
            "DEBUGINFOD_CACHE_PATH": tmp_path / "cache", **more}


@pytest.fixture
def silent_server():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        yield server


def requests_to(server):
    """The distinct ones: the library may retry."""
    requests = set()
    with contextlib.suppress(BlockingIOError):
        while True:
            with server.accept()[0] as connection:
                requests.add(connection.recv(4096))
    return requests


@contextlib.contextmanager
def serving(folder, build_id):
    """Yields the port of a debuginfod that has indexed `folder`."""
    need_tools("debuginfod")
    shim = folder.parent / "loopback_only.so"
    tool("gcc", "-shared", "-fPIC", PROGRAMS / "loopback_only.c", "-o", shim)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = ["debuginfod", "-F", "-p", str(port), "-d", folder.parent / "index", "-c1", folder]
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
                          env={"LD_PRELOAD": shim}) as server:
        try:
            give_up = time.monotonic() + 100
            for kind in ("executable", "debuginfo"):
                while True:
                    assert server.poll() is None and time.monotonic() < give_up
                    with contextlib.suppress(OSError):
                        opener.open(f"http://127.0.0.1:{port}/buildid/{build_id}/{kind}").close()
                        break
                    time.sleep(0.1)
            yield port
        finally:
            server.kill()


def test_a_binary_and_its_debug_file_are_fetched_and_then_cached(tmp_path):
    app = build_work(tmp_path / "served/app")
    detach(app.path, tmp_path / "served/app.debug")
    trace = app.record(tmp_path / "perf.data", path="/gone/app")
    with serving(app.path.parent, app.build_id) as port:
        env = environment(port, tmp_path)
        assert Named(trace, env=env).functions != ["original_work"]
        named = Named(trace, "--debuginfod", env=env)
        assert (named.functions, named.warnings) == (["original_work"], "")
    assert Named(trace, env=env).functions == ["original_work"]


def test_a_source_file_is_fetched(tmp_path):
    source, program = build(tmp_path / "served")
    trace = record(program, tmp_path / "perf.data")
    build_id = re.search(r"Build ID: (\w+)", tool("readelf", "-n", program))[1]
    os.utime(source, (2**32, 2**32))  # so that only the server's word admits it
    with serving(tmp_path / "served", build_id) as port:
        env = environment(port, tmp_path)
        assert "sink = 0x2222" not in run("annotate", trace, env=env).stdout
        assert "sink = 0x2222" in run("annotate", trace, "--debuginfod", env=env).stdout


@pytest.fixture
def missing_files(tmp_path):
    data = PerfData()
    starts = [BASE + 0x1000 * index for index in range(4)]
    for index, start in enumerate(starts):
        data.mmap(PID, start, 0x1000, f"/gone/lib{index}.so", build_id=f"a{index}" * 20)
    return with_samples(data, tmp_path / "perf.data", starts)


def test_nothing_connects_unless_asked(missing_files, silent_server, tmp_path):
    Named(missing_files, env=environment(silent_server.getsockname()[1], tmp_path))
    assert not requests_to(silent_server)


@pytest.mark.threads
def test_a_silent_server_costs_one_timeout(missing_files, silent_server, tmp_path):
    env = environment(silent_server.getsockname()[1], tmp_path, DEBUGINFOD_TIMEOUT="1")
    named = Named(missing_files, "--debuginfod", env=env)
    assert named.warnings.count("timed out") == 1
    assert len(requests_to(silent_server) - {b""}) == 1


def test_a_retry_after_a_timeout_asks_again(missing_files, silent_server, tmp_path):
    env = environment(silent_server.getsockname()[1], tmp_path, DEBUGINFOD_TIMEOUT="1")
    Named(missing_files, "--debuginfod", env=env)
    assert requests_to(silent_server) - {b""}
    assert not list((tmp_path / "cache").glob("*/*"))
    assert "timed out" in Named(missing_files, "--debuginfod", env=env).warnings


@contextlib.contextmanager
def answering(status, delay=0):
    """Yields a port and the paths that were asked for. The first answer is delayed."""
    asked = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            time.sleep(0 if asked else delay)
            asked.append(self.path)
            self.send_error(status)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield server.server_port, asked
        finally:
            server.shutdown()


def test_a_file_over_the_size_limit_does_not_stop_the_others(missing_files, tmp_path):
    with answering(406) as (port, asked):
        # With this limit, libdebuginfod 0.188 leaks a stream's buffer for each request.
        (tmp_path / "leaks").write_text("leak:libdebuginfod.so\n")
        env = environment(port, tmp_path, DEBUGINFOD_MAXSIZE="1",
                          LSAN_OPTIONS=f"suppressions={tmp_path}/leaks:fast_unwind_on_malloc=0")
        warnings = Named(missing_files, "--debuginfod", env=env).warnings
    assert len({path.split("/")[2] for path in asked}) == 4
    assert "lib3.so, which is larger than DEBUGINFOD_MAXSIZE" in warnings
    assert "gave up" not in warnings


def test_a_negative_timeout_outlasts_the_default(missing_files, tmp_path):
    with answering(404, delay=11.5) as (port, asked):
        env = environment(port, tmp_path, DEBUGINFOD_TIMEOUT="-1")
        assert "timed out" not in Named(missing_files, "--debuginfod", env=env).warnings
    assert len({path.split("/")[2] for path in asked}) == 4


def test_a_dummy_library_is_reported(missing_files, silent_server, tmp_path):
    names = "begin end find_executable find_debuginfo find_source set_progressfn set_user_data"
    tool("gcc", "-shared", "-xc", "-", "-o", tmp_path / "libdebuginfod.so.1",
         input="".join(f"void *debuginfod_{name}(void) {{ return 0; }}" for name in names.split()))
    env = environment(silent_server.getsockname()[1], tmp_path, LD_LIBRARY_PATH=tmp_path)
    assert "is a dummy" in Named(missing_files, "--debuginfod", env=env).warnings


def test_the_option_without_a_server_is_reported(missing_files):
    assert "DEBUGINFOD_URLS names no server" in Named(missing_files, "--debuginfod").warnings
