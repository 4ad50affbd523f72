#!/usr/bin/env python3
"""A test bed: several hosts on one machine, made of network namespaces and veth.

  bed.py run --place 0,0,0,1,1 -- PROGRAM      five ranks on two hosts, started by hand
  bed.py run --hosts 4 --groups 2 --group-rate 100mbit -- SCRIPT      SCRIPT once, on host0

Host N is called hostN and has the interface eth0, with 10.77.0.(N+1)/24 and fd77::(N+1)/64. The
bed has no way out, is private to one `run`, and ends with it, with every process in it. `run`
exits with 77 if the machine does not allow it. The other commands work inside a bed, where
$ANAX_BED is this file and $ANAX_BED_HOSTS the number of hosts. Open MPI's mpirun is set up there:
give it `-H host0:2,host1:2`.
"""

from __future__ import annotations

import argparse
import ctypes
import json
import os
import secrets
import signal
import socket
import subprocess
import sys
from pathlib import Path
from typing import NoReturn

SKIPPED = 77
MOST_HOSTS = 250
SELF = str(Path(__file__).resolve())
TOOL_PATH = os.environ.get("PATH", os.defpath) + ":/usr/sbin:/sbin"

NEW_MOUNTS, NEW_NAME, NEW_USERS = 0x20000, 0x4000000, 0x10000000
NEW_PIDS, NEW_NETWORK = 0x20000000, 0x40000000
MOUNT_BIND, MOUNT_ALL_PRIVATE = 0x1000, 0x44000
SET_PARENT_DEATH_SIGNAL = 1

libc = ctypes.CDLL(None, use_errno=True)


def system_call(name: str, *arguments: int | bytes | None) -> None:
    if getattr(libc, name)(*arguments) != 0:
        raise OSError(f"{name}: {os.strerror(ctypes.get_errno())}")


def tool(*command: str, script: str = "") -> str:
    environment = {**os.environ, "PATH": TOOL_PATH}
    done = subprocess.run(
        command, input=script, env=environment, capture_output=True, text=True, check=False
    )
    if done.returncode != 0:
        raise OSError(f"{command[0]}: {done.stderr.strip()}")
    return done.stdout


def ipv4(host: int) -> str:
    return f"10.77.0.{host + 1}"


def ipv6(host: int) -> str:
    return f"fd77::{host + 1}"


def all_hosts() -> range:
    return range(int(os.environ["ANAX_BED_HOSTS"]))


def exit_code(wait_status: int) -> int:
    code = os.waitstatus_to_exitcode(wait_status)
    return 128 - code if code < 0 else code


def isolate() -> None:
    """Goes on as process 1 of new namespaces, which the kernel removes when that process ends."""
    spaces = NEW_MOUNTS | NEW_PIDS | NEW_NETWORK
    user, group = os.geteuid(), os.getegid()
    if libc.unshare(spaces) != 0:
        system_call("unshare", spaces | NEW_USERS)
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"0 {user} 1")
        Path("/proc/self/gid_map").write_text(f"0 {group} 1")
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if first := os.fork():
        os._exit(exit_code(os.waitpid(first, 0)[1]))
    system_call("prctl", SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)
    system_call("mount", None, b"/", None, MOUNT_ALL_PRIVATE, None)
    for kind, place in ((b"proc", b"/proc"), (b"tmpfs", b"/run"), (b"tmpfs", b"/dev/shm")):
        system_call("mount", kind, place, kind, 0, None)


def name_hosts() -> None:
    lines = ["127.0.0.1 localhost", "::1 localhost"]
    lines += [f"{ipv4(host)} host{host}" for host in all_hosts()]
    Path("/run/hosts").write_text("\n".join(lines) + "\n")
    system_call("mount", b"/run/hosts", b"/etc/hosts", None, MOUNT_BIND, None)


def limit(device: str, rate: str, burst: str, *where: str) -> None:
    shape = ("tbf", "rate", rate, "burst", burst, "latency", "20ms")
    tool("tc", *where, "qdisc", "add", "dev", device, "root", *shape)


def wire(options: argparse.Namespace) -> None:
    """Each group is a bridge, with one link up to a bridge that joins the groups."""
    hosts, groups = options.hosts, options.groups
    lines = ["link add name core up type bridge"]
    for group in range(groups):
        lines += [
            f"link add name group{group} up type bridge",
            f"link add name up{group} up master group{group} type veth peer name down{group}",
            f"link set down{group} up master core",
        ]
    for host in range(hosts):
        lines += [
            f"netns add host{host}",
            f"link add name port{host} up master group{host * groups // hosts} "
            f"type veth peer name eth0 netns host{host}",
        ]
    tool("ip", "-batch", "-", script="\n".join(lines))
    for host in range(hosts):
        lines = ["link set lo up", f"address add {ipv4(host)}/24 broadcast + dev eth0"]
        if Path("/proc/net/if_inet6").exists():
            lines += [
                "link set eth0 addrgenmode none",
                f"address add {ipv6(host)}/64 dev eth0 nodad",
            ]
        script = "\n".join([*lines, "link set eth0 up"])
        tool("ip", "-n", f"host{host}", "-batch", "-", script=script)
        if options.rate:
            limit("eth0", options.rate, options.burst, "-n", f"host{host}")
            limit(f"port{host}", options.rate, options.burst)
    for group in range(groups if options.group_rate else 0):
        limit(f"up{group}", options.group_rate, options.burst)
        limit(f"down{group}", options.group_rate, options.burst)
    tool("ip", "netns", "attach", "switch", str(os.getpid()))


def prepare_open_mpi() -> None:
    """Process numbers repeat from bed to bed, so its session folders must be private."""
    Path("/run/ssh").write_text(f'#!/bin/sh\nexec "{sys.executable}" -S "$ANAX_BED" ssh "$@"\n')
    Path("/run/ssh").chmod(0o755)
    os.environ.update(
        OMPI_ALLOW_RUN_AS_ROOT="1",
        OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1",
        OMPI_MCA_btl_tcp_if_include="eth0",
        OMPI_MCA_oob_tcp_if_include="eth0",
        OMPI_MCA_orte_tmpdir_base="/run",
        OMPI_MCA_plm_rsh_agent="/run/ssh",
        PRTE_MCA_oob_tcp_if_include="eth0",
        PRTE_MCA_plm_ssh_agent="/run/ssh",
        PRTE_MCA_prte_tmpdir_base="/run",
    )


def become(host: int, cpus: list[int] | None, command: list[str]) -> NoReturn:
    try:
        system_call("setns", os.open(f"/run/netns/host{host}", os.O_RDONLY), NEW_NETWORK)
        system_call("unshare", NEW_NAME | NEW_MOUNTS)
        socket.sethostname(f"host{host}")
        # libfabric and UCX read /sys/class/net. Where /sys cannot be mounted, they do without.
        libc.mount(b"sysfs", b"/sys", b"sysfs", 0, None)
        if cpus:
            os.sched_setaffinity(0, cpus)
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        os.execvp(command[0], command)
    except OSError as error:
        print(f"bed: cannot run {command[0]} on host{host}: {error}", file=sys.stderr, flush=True)
        os._exit(127)


def spawn(host: int, cpus: list[int] | None, command: list[str], **environment: str) -> int:
    if child := os.fork():
        return child
    os.environ.update(environment)
    become(host, cpus, command)


def await_all(children: list[int]) -> int:
    """Reaps orphans too. Returns the status of the first child that failed."""
    result, left = 0, set(children)
    while left:
        child, status = os.wait()
        if child in left:
            left.remove(child)
            result = result or exit_code(status)
    return result


def start(options: argparse.Namespace) -> int:
    place, bind = options.place, options.bind
    root = f"[{ipv6(place[0])}]" if options.ipv6 else ipv4(place[0])
    job = {
        "ANAX_SIZE": str(len(place)),
        "ANAX_ROOT": f"{root}:{options.port}",
        "ANAX_SECRET": secrets.token_hex(16),
    }
    ranks = []
    for rank, host in enumerate(place):
        cpus = [bind[rank % len(bind)]] if bind else None
        ranks.append(spawn(host, cpus, options.command, ANAX_RANK=str(rank), **job))
    return await_all(ranks)


def run(options: argparse.Namespace) -> int:
    os.environ.update(ANAX_BED=SELF, ANAX_BED_HOSTS=str(options.hosts))
    os.environ["ANAX_BED_CPUS"] = ",".join(map(str, options.host_cpus or []))
    try:
        isolate()
        name_hosts()
        wire(options)
    except OSError as error:
        print(f"skipped: cannot build hosts from namespaces here ({error})", file=sys.stderr)
        return SKIPPED
    prepare_open_mpi()
    if options.place:
        return start(options)
    return await_all([spawn(0, None, options.command)])


def on(options: argparse.Namespace) -> int:
    become(options.host, options.cpus, options.command)


def ssh(arguments: list[str]) -> int:
    while arguments[0].startswith("-"):
        arguments = arguments[2 if arguments[0] in ("-o", "-p", "-l") else 1 :]
    name, *command = arguments
    host = next((n for n in all_hosts() if name in (f"host{n}", ipv4(n))), None)
    if host is None:
        raise OSError(f"there is no host {name}")
    cpus = numbers(os.environ["ANAX_BED_CPUS"]) if os.environ["ANAX_BED_CPUS"] else None
    become(host, cpus and [cpus[host % len(cpus)]], ["sh", "-c", " ".join(command)])


def set_rules(host: int, rules: str) -> None:
    tool("ip", "netns", "exec", f"host{host}", "nft", "-f", "-", script=rules)


def cut(options: argparse.Namespace) -> int:
    """Drops packets as they arrive, so that their sender hears nothing of it."""
    for host in all_hosts():
        others = [n for n in all_hosts() if (n in options.side) != (host in options.side)]
        rules = "".join(f"ip saddr {ipv4(n)} drop\nip6 saddr {ipv6(n)} drop\n" for n in others)
        chain = "chain input {\ntype filter hook input priority 0\n" + rules + "}"
        set_rules(host, "table inet partition {\n" + chain + "\n}\n")
    return 0


def heal(_: argparse.Namespace) -> int:
    for host in all_hosts():
        set_rules(host, "flush ruleset\n")
    return 0


def traffic(_: argparse.Namespace) -> int:
    links = json.loads(tool("ip", "-n", "switch", "-json", "-statistics", "link"))
    received = {link["ifname"]: link["stats64"]["rx"]["bytes"] for link in links}
    groups = sum(name.startswith("down") for name in received)
    sent = {
        "hosts": [received[f"port{host}"] for host in all_hosts()],
        "groups": [received[f"down{group}"] for group in range(groups)],
    }
    print(json.dumps(sent))
    return 0


def numbers(text: str) -> list[int]:
    return [int(part) for part in text.split(",")]


def add_rank_options(parser: argparse.ArgumentParser, required: bool) -> None:
    parser.add_argument("--place", type=numbers, required=required, help="each rank's host: 0,1,0")
    parser.add_argument("--bind", type=numbers, help="each rank's CPU; the list repeats")
    parser.add_argument("--ipv6", action="store_true", help="give ANAX_ROOT an IPv6 address")
    parser.add_argument("--port", type=int, default=29400, help="of ANAX_ROOT")
    parser.add_argument("command", nargs="+")


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    commands = parser.add_subparsers(required=True, dest="name")
    one = commands.add_parser("run", help="build a bed, and run a command or its ranks in it")
    one.add_argument("--hosts", type=int, help="as many as --place needs by default, or 2")
    one.add_argument("--groups", type=int, default=1, help="of consecutive hosts")
    one.add_argument("--rate", help="of each host's link, each way: 1gbit")
    one.add_argument("--group-rate", help="of each group's link to the others, each way")
    one.add_argument("--burst", default="128kb", help="what a slow link passes at full speed")
    one.add_argument("--host-cpus", type=numbers, help="each host's CPU, for what ssh starts")
    add_rank_options(one, required=False)
    one.set_defaults(action=run)
    one = commands.add_parser("start", help="start ranks by hand, and wait for them all")
    add_rank_options(one, required=True)
    one.set_defaults(action=start)
    one = commands.add_parser("on", help="become a command on a host")
    one.add_argument("--cpus", type=numbers)
    one.add_argument("host", type=int)
    one.add_argument("command", nargs="+")
    one.set_defaults(action=on)
    commands.add_parser("ssh", help="stand in for ssh: HOST SHELL-COMMAND")
    one = commands.add_parser("cut", help="part some hosts from the rest")
    one.add_argument("side", type=numbers)
    one.set_defaults(action=cut)
    commands.add_parser("heal", help="undo every cut").set_defaults(action=heal)
    one = commands.add_parser("traffic", help="print the bytes that each host and group has sent")
    one.set_defaults(action=traffic)
    return parser


def main(arguments: list[str]) -> int:
    parser = make_parser()
    is_ssh = arguments[:1] == ["ssh"] and len(arguments) > 2
    options = parser.parse_args(["ssh"] if is_ssh else arguments)
    if options.name == "run":
        needed = max(options.place) + 1 if options.place else 0
        options.hosts = (needed or 2) if options.hosts is None else options.hosts
        if not max(needed, options.groups) <= options.hosts <= MOST_HOSTS or options.groups < 1:
            parser.error(f"give 1 to {MOST_HOSTS} hosts, enough for --place and for --groups")
    elif "ANAX_BED_HOSTS" not in os.environ:
        parser.error(f"`{options.name}` works only inside `run`")
    elif options.name == "ssh" and not is_ssh:
        parser.error("ssh takes a host and a command")
    try:
        return ssh(arguments[1:]) if is_ssh else int(options.action(options))
    except OSError as error:
        print(f"bed: {error}", file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
