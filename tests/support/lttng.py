"""LTTng traces for tests: Babeltrace's text, small CTF traces, and a private session daemon."""

import contextlib
import json
import os
import pwd
import signal
import struct
import subprocess
import tempfile
import time
from pathlib import Path

from support import RECORDED, SYSROOT, need_tools, tool
from support.addresses import addresses_by_nm

UST = RECORDED / "lttng-ust"
KERNEL = RECORDED / "lttng-kernel-synthetic"
KALLSYMS = KERNEL / "kallsyms.excerpt"
APP_PATH = "/tmp/demo/app/app"
PLUGIN_PATH = "/tmp/demo/app/plugin.so"


def symbols(path):
    """The addresses of a recorded binary's functions."""
    return addresses_by_nm(SYSROOT / path.lstrip("/"))


def _value(value):
    if isinstance(value, list):
        return "[" + ",".join(f" [{i}] = 0x{item:X}" for i, item in enumerate(value)) + " ]"
    return f'"{value}"' if isinstance(value, str) else str(value)


def _group(fields):
    return "{" + ",".join(f" {name} = {_value(value)}" for name, value in fields.items()) + " }"


def event(when, name, context, **payload):
    """One line of Babeltrace's text. `when` is a printed time, or nanoseconds after 10:00."""
    if not isinstance(when, str):
        when = f"10:00:{when // 10**9:02}.{when % 10**9:09}"
    return (f"[{when}] (+0.000000001) host {name}: {{ cpu_id = 0 }}, {_group(context)}, "
            f"{_group(payload)}\n")


def state_dump(when, context, *objects):
    """A state dump that lists these (base, path) pairs."""
    listed = "".join(event(when, "lttng_ust_statedump:bin_info", context, baddr=base, memsz=0x5000,
                           path=path, has_build_id=0, has_debug_link=0) for base, path in objects)
    return (event(when, "lttng_ust_statedump:start", context) + listed
            + event(when, "lttng_ust_statedump:end", context))


def write_kernel_trace(folder, packets, boot_id=None, env='hostname = "synthetic";'):
    """Writes CTF with both callstack contexts. Each packet is (discarded so far, events), and
    each event is (nanoseconds, kernel stack, user stack) of process 7."""
    metadata = (KERNEL / "pie" / "metadata").read_text().replace('hostname = "synthetic";', env)
    if boot_id:
        metadata = metadata.replace("clock {", f'clock {{\n\tuuid = "{boot_id}";')
        metadata = metadata.replace("env {", f'env {{\n\tkernel_release = "{os.uname().release}";')
    folder.mkdir(parents=True)
    (folder / "metadata").write_text(metadata)
    uuid = bytes.fromhex(metadata.split('uuid = "')[1][:36].replace("-", ""))

    def stack(addresses):
        return struct.pack(f"<I{len(addresses)}Q", len(addresses), *addresses)

    with open(folder / "channel0_0", "wb") as stream:
        for number, (discarded, events) in enumerate(packets):
            body = b"".join(struct.pack("<BIQii16s", 31, 0, when, 7, 7, b"app")
                            + stack(kernel) + stack(user) for when, kernel, user in events)
            header = struct.pack("<I16sIQ", 0xC1FC1FC1, uuid, 0, 0)
            bits = 8 * (len(header) + struct.calcsize("<6QI") + len(body))
            stream.write(header + struct.pack("<6QI", events[0][0], events[-1][0], bits, bits,
                                              number, discarded, 0) + body)
    return folder


def write_ctf_2(folder, events, header_size):
    """Writes the (name, payload) events of process 7 as CTF 2. A payload holds numbers, strings
    and bytes. The metadata is in packets with headers of that size, unless it is 0."""
    def integer(*roles):
        return {"type": "fixed-length-unsigned-integer", "length": 64,
                "byte-order": "little-endian", **({"roles": roles} if roles else {})}

    def structure(**members):
        return {"type": "structure", "member-classes": [{"name": name, "field-class": kind}
                                                        for name, kind in members.items()]}

    def field(value):
        if isinstance(value, str):
            return {"type": "null-terminated-string"}, value.encode() + b"\0"
        if isinstance(value, bytes):
            return {"type": "static-length-blob", "length": len(value)}, value
        return integer(), struct.pack("<Q", value)

    fragments = [
        {"type": "preamble", "version": 2},
        {"type": "trace-class", "environment": {"hostname": "host", "vpid": 7, "procname": "app"}},
        {"type": "clock-class", "id": "monotonic", "name": "monotonic", "frequency": 10**9,
         "origin": "unix-epoch", "uid": "11111111-2222-4333-8444-555555555555"},
        {"type": "data-stream-class", "default-clock-class-id": "monotonic",
         "packet-context-field-class": structure(
             begin=integer("default-clock-timestamp"),
             end=integer("packet-end-default-clock-timestamp")),
         "event-record-common-context-field-class": structure(vtid=integer()),
         "event-record-header-field-class": structure(
             id=integer("event-record-class-id"), time=integer("default-clock-timestamp"))}]
    stream = struct.pack("<2Q", 0, 10 * len(events))
    for number, (name, payload) in enumerate(events):
        fields = {key: field(value) for key, value in payload.items()}
        fragments.append({"type": "event-record-class", "id": number, "name": name,
                          "payload-field-class": structure(**{
                              key: kind for key, (kind, _) in fields.items()})})
        stream += struct.pack("<3Q", number, 10 * (number + 1), 7)
        stream += b"".join(data for _, data in fields.values())
    metadata = "".join(f"\x1e{json.dumps(fragment)}\n" for fragment in fragments).encode()
    if header_size:
        metadata = b"".join(
            struct.pack("<I16x3I3x2B3xI", 0x75D11D57, 0, 8 * (header_size + len(part)), 8 * 4096,
                        2, 0, 8 * 44)[:header_size] + part.ljust(4096 - header_size, b"\0")
            for part in (metadata[:500], metadata[500:]))
    folder.mkdir()
    (folder / "metadata").write_bytes(metadata)
    (folder / "channel0_0").write_bytes(stream)
    return folder


class Tracer:
    """Runs commands as the user who owns the private daemon."""

    def __init__(self, home):
        self.home = home
        self.options = {"cwd": home, "env": {"PATH": os.environ["PATH"], "HOME": str(home),
                                             "LTTNG_HOME": str(home)}}
        if os.getuid() == 0:  # root's daemon is always the machine's shared one
            nobody = pwd.getpwnam("nobody")
            os.chown(home, nobody.pw_uid, nobody.pw_gid)
            self.options.update(user=nobody.pw_uid, group=nobody.pw_gid, extra_groups=[])

    def run(self, *command, **variables):
        return tool(*command, timeout=60,
                    **{**self.options, "env": {**self.options["env"], **variables}})

    def lttng(self, *arguments):
        # Members of the tracing group would be sent to the shared daemon.
        return self.run("lttng", "--no-sessiond", "--group=no-such-group", *arguments)

    def wait_until_ready(self, daemon):
        deadline = time.monotonic() + 30
        while not (self.home / ".lttng" / "client-lttng-sessiond").exists():
            assert daemon.poll() is None and time.monotonic() < deadline, "no session daemon"
            time.sleep(0.02)
        while subprocess.run(["lttng", "--no-sessiond", "--group=no-such-group", "list"],
                             capture_output=True, timeout=60, **self.options).returncode != 0:
            assert daemon.poll() is None and time.monotonic() < deadline, "no session daemon"
            time.sleep(0.02)


@contextlib.contextmanager
def private_tracer():
    need_tools("lttng", "lttng-sessiond")
    # The path of a socket must be short, and the daemon's user must be able to reach it.
    with tempfile.TemporaryDirectory(prefix="lttng-", dir="/tmp") as home:
        tracer = Tracer(Path(home))
        daemon = subprocess.Popen(["lttng-sessiond", "--no-kernel", "--quiet"],
                                  stdin=subprocess.DEVNULL, start_new_session=True,
                                  **tracer.options)
        try:
            tracer.wait_until_ready(daemon)
            yield tracer
        finally:
            daemon.terminate()
            try:
                daemon.wait(timeout=20)
            except subprocess.TimeoutExpired:
                os.killpg(daemon.pid, signal.SIGKILL)
                daemon.wait()
