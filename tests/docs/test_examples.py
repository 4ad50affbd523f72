"""Compiles and runs the manual's C and C++, and replays its transcripts.

A block of C or C++ must be one of these:

- A program, if it has a main(). It runs on two ranks. If it starts with "/* NAME.c", the page's
  transcripts can run it as ./NAME.
- An excerpt of a file in examples/, which have tests of their own.
- A fragment that harnesses/PAGE.c includes as "SECTION.inc". That runs on three ranks.

Every command of a `console` block is run. It must print the lines that follow it, in any order, and
no others unless one of them is "...".
"""

import json
import os
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import harness
from pages import PAGES, ROOT

HARNESSES = Path(__file__).with_name("harnesses")
LIBRARY = Path(os.environ["ANAX_TEST_LIBRARY"])
COMPILERS = {"c": [os.environ["ANAX_TEST_CC"], "-std=c11"], "cpp": ["c++", "-std=c++17"]}
NOT_RUN = {"", "text", "sh", "cmake", "ini"}

# Lets Open MPI 4 and 5 start as root and on few cores, and keeps everything on this host.
MPI_SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "^tcp,openib,ofi,uct",
    "ANAX_INTERFACE": "lo",
}


def without_indentation(code):
    return "".join(f"\n{line.strip()}" for line in code.splitlines()) + "\n"


EXAMPLES = [
    without_indentation(path.read_text())
    for path in (ROOT / "examples").rglob("*")
    if path.suffix in (".c", ".h", ".cpp")
]


def is_program(block):
    return "int main(" in block.code


def is_excerpt(block):
    return any(without_indentation(block.code) in example for example in EXAMPLES)


def harness_of(page):
    return HARNESSES / f"{page.path.stem}.c"


def fragments_in(page):
    source = harness_of(page).read_text() if harness_of(page).exists() else ""
    names = re.findall(r'#include "(.*)\.inc"', source)
    return [block for block in page.blocks_in("c") if block.name in names]


def transcripts_in(page):
    """check/tutorial makes the change that a `diff` shows, and runs the transcript after it."""
    for before, block in zip([None, *page.blocks], page.blocks):
        is_lesson = page.path.name == "checking.md" and before and before.language == "diff"
        if block.language == "console" and not is_lesson:
            yield block


def commands_in(transcript):
    """Each command, with the lines that it is shown to print."""
    for part in re.split(r"^\$ ", transcript.code.replace("\\\n", ""), flags=re.MULTILINE)[1:]:
        command, *shown = part.splitlines()
        yield command, shown


def comparable(command, lines):
    if command.startswith("anax place"):  # its figures depend on the version of Scotch
        lines = [re.sub(r" +[-+]?\d+\.\d+(%| [kMG]?B)", " #", line) for line in lines]
    return Counter(line.rstrip() for line in lines if line.strip())


class Examples(harness.CommandTest):
    maxDiff = None

    def output_of(self, command, settings=None):
        path = os.environ["ANAX_TEST_BIN"] + os.pathsep + os.environ["PATH"]
        result = subprocess.run(
            command,
            cwd=self.folder,
            env=harness.environment({"PATH": path, **(settings or {})}),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=harness.PATIENCE,
            check=False,
        )
        self.assertEqual(result.returncode, 0, f"{command}:\n{result.stdout}")
        return result.stdout

    def save(self, block, name):
        """The compiler's messages then name the page and its line."""
        (self.folder / name).write_text(f'#line {block.line + 1} "{block.page}"\n{block.code}')

    def compile(self, compiler, source, program):
        if not shutil.which(compiler[0]):
            self.skipTest(f"there is no {compiler[0]}")
        flags = ["-Wall", "-Wextra", "-Werror", "-pthread", "-I.", f"-I{ROOT}/include"]
        libraries = [LIBRARY, f"-Wl,-rpath,{LIBRARY.parent}"]
        self.output_of([*compiler, *flags, source, *libraries, "-o", program])

    def build_program(self, block):
        named = re.match(r"/\* (\w+)\.c", block.code)
        name = named[1] if named else "program"
        self.save(block, f"{name}.{block.language}")
        self.compile(COMPILERS[block.language], f"{name}.{block.language}", name)
        return f"./{name}"

    def run_harness(self, page):
        for block in fragments_in(page):
            self.save(block, f"{block.name}.inc")
        if "<mpi.h>" in harness_of(page).read_text():
            self.compile(["mpicc", "-std=c11"], harness_of(page), "harness")
            self.output_of(["mpiexec", "-n", "3", "./harness"], MPI_SETTINGS)
        else:
            self.compile(COMPILERS["c"], harness_of(page), "harness")
            self.output_of(["anax", "run", "-n", "3", "./harness"])

    def replay(self, transcript):
        self.assertTrue(transcript.code.startswith("$ "), "a transcript starts with its command")
        for command, shown in commands_in(transcript):
            if command.startswith("anax place") and os.environ["ANAX_TEST_SCOTCH"] != "1":
                self.skipTest("built without Scotch")
            output = self.output_of(["bash", "-c", command])
            printed, expected = comparable(command, output.splitlines()), comparable(command, shown)
            if expected.pop("...", 0):
                printed &= expected
            self.assertTrue(printed == expected, f"{command} now prints:\n{output}")

    def test_no_example_escapes(self):
        for page in PAGES:
            for block in page.blocks:
                with self.subTest(str(block)):
                    if block.language in COMPILERS:
                        self.assertTrue(
                            is_program(block) or is_excerpt(block) or block in fragments_in(page),
                            f"it is no program and no excerpt of examples/, and {harness_of(page)} "
                            f'does not include "{block.name}.inc"',
                        )
                    elif block.language == "json":
                        json.loads(block.code)
                    elif block.language in NOT_RUN:
                        self.assertNotRegex(block.code, r"(?m)^#include|^import |\);$")
                    else:
                        self.assertIn(block.language, ("python", "console", "diff"))

    def test_programs_and_transcripts(self):
        for page in PAGES:
            for block in filter(is_program, page.blocks_in(*COMPILERS)):
                with self.subTest(str(block)):
                    self.output_of(["anax", "run", "-n", "2", self.build_program(block)])
            for block in transcripts_in(page):
                with self.subTest(str(block)):
                    self.replay(block)

    def test_fragments(self):
        pages = [page for page in PAGES if harness_of(page).exists()]
        self.assertCountEqual(map(harness_of, pages), HARNESSES.glob("*.c"))
        for page in pages:
            with self.subTest(str(page)):
                self.run_harness(page)


if __name__ == "__main__":
    harness.main()
