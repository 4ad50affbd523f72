"""Finds the libraries to compare, and builds the timing program for each."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from .records import ANAX, ANAX_MALLOC, ANAX_SHARED, BF16_ALLREDUCE, PAIR, Cell

ROOT = Path(__file__).resolve().parents[2]
SOURCES = ROOT / "bench" / "timing"
COMPILER = os.environ.get("CC", "cc")
COMPILER_FLAGS = ("-std=c11", "-O3", "-D_GNU_SOURCE")
TOOL_SECONDS = 120


class UnavailableError(Exception):
    """A library cannot take part."""


@dataclass(frozen=True)
class Contender:
    """A library with one choice of settings."""

    name: str
    launcher: tuple[str, ...]  # followed by -n RANKS
    program: tuple[str, ...]
    crowded: bool = False  # whether it is for more ranks than cores, or for a core each

    @property
    def is_anax(self) -> bool:
        return self.name in ANAX

    def can_time(self, cell: Cell) -> bool:
        if self.crowded != (cell.ranks > PAIR):
            return False
        if cell.operation == "barrier":
            return self.name != ANAX_SHARED
        return cell.operation != BF16_ALLREDUCE or self.is_anax


@dataclass(frozen=True)
class Mpi:
    """Where an MPI is installed. Debian tells its two apart by a suffix."""

    prefix: Path
    suffix: str = ""

    def tool(self, name: str) -> str:
        return str(self.prefix / "bin" / (name + self.suffix))


DEBIAN_MPIS = (Mpi(Path("/usr"), ".openmpi"), Mpi(Path("/usr"), ".mpich"))


def tool_output(*command: str) -> str:
    if not shutil.which(command[0]):
        raise UnavailableError(f"{command[0]} was not found")
    try:
        done = subprocess.run(
            command,
            env={**os.environ, "OMPI_CC": COMPILER, "MPICH_CC": COMPILER},  # for MPI's wrappers
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=TOOL_SECONDS,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise UnavailableError(str(error)) from error
    if done.returncode != 0:
        raise UnavailableError(f"{command[0]} failed: {' '.join(done.stderr.split())[-300:]}")
    return done.stdout


def _compile(compiler: Sequence[str], backend: str, program: Path, *flags: str) -> str:
    common = [path for path in sorted(SOURCES.glob("*.c")) if not path.name.startswith("backend_")]
    sources = map(str, [*common, SOURCES / backend])
    program.parent.mkdir(parents=True, exist_ok=True)
    tool_output(*compiler, *COMPILER_FLAGS, *sources, "-o", str(program), *flags)
    return str(program)


def anax_contenders(build: Path, programs: Path) -> list[Contender]:
    command, libraries = build / "bin" / "anax", build / "lib"
    for path in (command, libraries / "libanax.so"):
        if not path.exists():
            raise UnavailableError(f"{path} was not found; run make first")
    flags = (f"-I{ROOT / 'include'}", f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-lanax")
    program = _compile(shlex.split(COMPILER), "backend_anax.c", programs / "timing_anax", *flags)
    launcher = (str(command), "run")
    return [
        Contender(ANAX_MALLOC, launcher, (program, "--pin")),
        Contender(ANAX_SHARED, launcher, (program, "--pin", "--memory", "shared")),
        Contender(ANAX_MALLOC, launcher, (program,), crowded=True),
    ]


def _mca(**parameters: object) -> tuple[str, ...]:
    return tuple(word for key, value in parameters.items() for word in ("--mca", key, str(value)))


def _open_mpi_contenders(mpi: Mpi, name: str, major: int, program: str) -> list[Contender]:
    components = tool_output(str(mpi.prefix / "bin" / "ompi_info"), "--parsable")

    def has(*wanted: str) -> bool:
        return all(f"mca:{component}:" in components for component in wanted)

    launcher = (
        *(mpi.tool("mpiexec"), "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"),
        *("--prtemca" if major >= 5 else "--mca", "oob_tcp_if_include", "lo"),
        *_mca(btl="self,vader" if has("btl:vader") else "self,sm"),
    )

    variants = {name: _mca(pml="ob1")}
    if has("coll:sm"):
        variants[f"{name}, coll/sm"] = _mca(pml="ob1", coll_sm_priority=100)
    if has("coll:xhc"):
        variants[f"{name}, coll/xhc"] = _mca(pml="ob1", coll_xhc_priority=100)
    if has("coll:ucc", "pml:ucx"):
        ucx = _mca(pml="ucx", pml_ucx_tls="any", pml_ucx_devices="any")
        variants[f"{name}, UCC"] = ucx + _mca(coll_ucc_enable=1, coll_ucc_priority=100)

    contenders = []
    for variant, settings in variants.items():
        spinning = launcher + settings + _mca(mpi_yield_when_idle=0)
        yielding = launcher + settings + _mca(mpi_yield_when_idle=1)
        contenders += [
            Contender(variant, spinning, (program, "--pin")),
            Contender(f"{variant}, yield, bound", yielding, (program, "--pin"), crowded=True),
            Contender(f"{variant}, yield, unbound", yielding, (program,), crowded=True),
        ]
    return contenders


def mpi_contenders(mpi: Mpi, program_path: Path) -> list[Contender]:
    """Launchers bind nothing: the timing program does, in the same way for all."""
    launcher = mpi.tool("mpiexec")
    banner = tool_output(launcher, "--version")
    open_mpi = re.search(r"\((?:Open MPI|OpenRTE)\) ((\d+)\S*)", banner)
    hydra = re.search(r"HYDRA.*?Version:\s+(\S+)", banner, re.DOTALL)
    rpath = [] if mpi in DEBIAN_MPIS else [f"-Wl,-rpath,{mpi.prefix / 'lib'}"]
    program = _compile([mpi.tool("mpicc")], "backend_mpi.c", program_path, *rpath)

    if open_mpi:
        return _open_mpi_contenders(mpi, f"Open MPI {open_mpi[1]}", int(open_mpi[2]), program)
    if hydra:
        local = (launcher, "-launcher", "fork", "-hosts", "127.0.0.1")
        return [Contender(f"MPICH {hydra[1]}", local, (program, "--pin"))]
    return [Contender(f"MPI in {mpi.prefix.name}", (launcher,), (program, "--pin"))]


def find_contenders(
    build: Path, programs: Path, prefixes: Sequence[Path]
) -> tuple[list[Contender], list[str]]:
    """The contenders, and a sentence about each library that cannot take part."""
    contenders: list[Contender] = []
    problems = []
    try:
        contenders += anax_contenders(build, programs)
    except UnavailableError as error:
        problems.append(f"Anax is missing: {error}")

    for index, mpi in enumerate(dict.fromkeys([*DEBIAN_MPIS, *map(Mpi, prefixes)])):
        try:
            found = mpi_contenders(mpi, programs / f"timing_mpi{index}")
        except UnavailableError as error:
            problems.append(f"A peer is missing: {error}")
            continue
        if any(other.name == found[0].name for other in contenders):
            found = [replace(each, name=f"{each.name} ({mpi.prefix})") for each in found]
        contenders += found
    return contenders, problems
