"""Chooses the cores to measure on, and describes the machine and the build."""

from __future__ import annotations

import datetime
import os
import platform
import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from .contenders import COMPILER, COMPILER_FLAGS, ROOT, UnavailableError, tool_output

SECRET_SETTINGS = ("ANAX_SECRET", "ANAX_JOB")


def _read(path: Path | str) -> str:
    try:
        return Path(path).read_text(errors="replace")
    except OSError:
        return ""


def _field(text: str, pattern: str) -> str:
    match = re.search(pattern, text, re.MULTILINE)
    return match[1].strip() if match else ""


def _ask(*command: str) -> str:
    try:
        return tool_output(*command)
    except UnavailableError:
        return ""


def first_two_cores() -> tuple[int, ...]:
    """One CPU from each of the first two cores that this process may use, or fewer."""
    cores: dict[str, int] = {}
    for cpu in sorted(os.sched_getaffinity(0)):
        siblings = _read(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
        cores.setdefault(siblings or str(cpu), cpu)
    return tuple(cores.values())[:2]


def _processor(cpus: Sequence[int]) -> str:
    listing = _ask("env", "LC_ALL=C", "lscpu")
    parts = [_field(listing, r"^\s*Model name:(.*)") or platform.machine()]
    for label, name in (
        ("family", "CPU family"),
        ("L2", "L2(?: cache)?"),
        ("L3", "L3(?: cache)?"),
        ("under", "Hypervisor vendor"),
    ):
        if value := _field(listing, rf"^\s*{name}:(.*)"):
            parts.append(f"{label} {value}")
    return f"{', '.join(parts)}; CPUs {' and '.join(map(str, cpus))} of {os.cpu_count()}"


def _anax(build: Path) -> str:
    cache = _read(build / "CMakeCache.txt")
    parts = [
        _field(cache, r"^CMAKE_PROJECT_VERSION:\w+=(.*)"),
        _ask("git", "-C", str(ROOT), "describe", "--always", "--dirty").strip(),
    ]
    for option in ("CMAKE_BUILD_TYPE", "CMAKE_C_FLAGS", "ANAX_SANITIZE"):
        if value := _field(cache, rf"^{option}:\w+=(.*)"):
            parts.append(f"{option}={value}")
    parts += [
        f"{name}={value}"
        for name, value in sorted(os.environ.items())
        if name.startswith("ANAX_") and name not in SECRET_SETTINGS
    ]
    return ", ".join(filter(None, parts))


def describe_setup(build: Path, cpus: Sequence[int]) -> dict[str, str]:
    system = _field(_read("/etc/os-release"), r'^PRETTY_NAME="?([^"\n]*)')
    compiler = _ask(*shlex.split(COMPILER), "--version").partition("\n")[0]
    return {
        "Date": datetime.date.today().isoformat(),
        "Processor": _processor(cpus),
        "System": f"{system}, Linux {platform.release()}",
        "Timing program": f"{compiler}, {' '.join(COMPILER_FLAGS)}",
        "Anax": _anax(build),
    }
