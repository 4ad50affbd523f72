"""Runs the timing program once, with a time limit, and reads its batches."""

from __future__ import annotations

import os
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .contenders import Contender, UnavailableError, tool_output
from .records import MIB, Batch, Cell

ENVIRONMENT = {
    # Shared memory only.
    "UCX_TLS": "self,sm",
    "FI_PROVIDER": "shm",
    # MPI mallocs large temporary buffers in each call. By default glibc maps them afresh every
    # time, and the page faults would be most of what is measured.
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": str(16 << 30),
}
CROWDED_EFFORT = ("--batches", "5", "--batch-ms", "10")  # long enough for the scheduler to matter

BASE_SECONDS = 30
SECONDS_PER_MIB = 0.1
GRACE_SECONDS = 3

_NAMESPACES = ("--net", "--ipc", "--pid", "--mount-proc", "--kill-child")
_PREPARE = ("sh", "-c", 'ip link set lo up && mount -t tmpfs tmpfs /dev/shm && "$@"', "sh")


def find_isolation() -> tuple[str, ...]:
    """A command prefix that gives a job its own loopback, /dev/shm and process tree, or nothing.

    Some launchers listen on every interface whatever they are told, and killed MPI jobs leave
    files and processes behind. Namespaces prevent both, where the machine allows them.
    """
    for privilege in ((), ("--map-root-user",)):
        prefix = ("unshare", *privilege, *_NAMESPACES, *_PREPARE)
        try:
            tool_output(*prefix, "true")
        except UnavailableError:
            continue
        return prefix
    return ()


@dataclass(frozen=True)
class Launch:
    batches: dict[Cell, list[Batch]]  # of the cells that were finished and verified
    failure: str | None


def parse_batches(output: str, ranks: int) -> dict[Cell, list[Batch]]:
    """Skips other lines, since libraries print warnings and a killed job may stop in mid-line."""
    batches: dict[Cell, list[Batch]] = {}
    for line in output.split("\n")[:-1]:
        try:
            word, operation, size, microseconds, before, after = line.split()
            cell = Cell(operation, int(size), ranks)
            batch = Batch(float(microseconds), float(before), float(after))
        except ValueError:
            continue
        if word == "batch":
            batches.setdefault(cell, []).append(batch)
    return batches


def _reason(errors: str) -> str:
    """The timing program's own complaint if there is one, or else the start of the launcher's."""
    lines = [line.strip() for line in errors.splitlines() if line.strip(" -=")]
    own = [line for line in lines if line.startswith("timing:")]
    return " ".join(own or lines)[:300] or "no message"


@dataclass(frozen=True)
class Runner:
    cpus: tuple[int, ...]
    isolation: tuple[str, ...]

    def command(self, contender: Contender, ranks: int, arguments: Sequence[str] = ()) -> list[str]:
        # Open MPI may undo the affinity that it inherits, and `anax run` shares out its own.
        confine = ["taskset", "-c", ",".join(map(str, self.cpus))]
        program = [*contender.program, *(CROWDED_EFFORT if contender.crowded else ()), *arguments]
        if contender.is_anax:
            return [*confine, *contender.launcher, "-n", str(ranks), "--", *program]
        return [*contender.launcher, "-n", str(ranks), *confine, *program]

    def launch(self, contender: Contender, cells: Sequence[Cell]) -> Launch:
        """The cells, which all have the same rank count, run in the order given."""
        ranks = cells[0].ranks
        seconds = BASE_SECONDS + SECONDS_PER_MIB * sum(cell.size for cell in cells) / MIB
        arguments = [word for cell in cells for word in (cell.operation, str(cell.size))]
        command = [*self.isolation, *self.command(contender, ranks, ["--raw", *arguments])]

        started = time.monotonic()
        status, output, errors = _run_limited(command, seconds)
        batches = parse_batches(output, ranks)
        if status == 0 and all(cell in batches for cell in cells):
            return Launch(batches, None)
        if time.monotonic() - started >= seconds:
            return Launch(batches, f"no end after {seconds:.0f} s")
        return Launch(batches, f"exit status {status}: {_reason(errors)}")


def _run_limited(command: Sequence[str], seconds: float) -> tuple[int, str, str]:
    """timeout(1) ends the whole process group, and does so even if this process is killed."""
    limit = ["timeout", f"--kill-after={GRACE_SECONDS}", str(seconds)]
    with tempfile.TemporaryDirectory(prefix="anax-bench-") as scratch:
        # Files rather than pipes, so that this process does not wake during the timing.
        output, errors = Path(scratch, "output"), Path(scratch, "errors")
        with output.open("wb") as stdout, errors.open("wb") as stderr:
            process = subprocess.Popen(
                [*limit, *command],
                env={**os.environ, **ENVIRONMENT, "TMPDIR": scratch},
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
            )
        try:
            process.wait()
        finally:
            process.terminate()
            status = process.wait()
        return status, output.read_text(errors="replace"), errors.read_text(errors="replace")
