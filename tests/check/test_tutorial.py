"""Makes each change that docs/checking.md shows, and compares the report with the one shown."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

from harness import PATIENCE, CommandTest, environment, main

ROOT = Path(__file__).resolve().parents[2]
EXAMPLE = Path("examples/p2p")


def lessons():
    text = (ROOT / "docs/checking.md").read_text()
    return re.findall(r"^```diff\n(.*?)^```\n\n```console\n(.*?)^```$", text, re.M | re.S)


def side(diff, mark):
    return "".join(line[1:] + "\n" for line in diff.splitlines() if line[0] in (" ", mark))


def steady(report):
    """Without what differs from run to run."""
    return re.sub(r"0x[0-9a-f]+|\(\d+ tasks", "", report)


class Tutorial(CommandTest):
    maxDiff = None

    def build_with(self, diff):
        shutil.copytree(ROOT / EXAMPLE, self.folder / EXAMPLE, dirs_exist_ok=True)
        source = self.folder / EXAMPLE / "p2p.c"
        self.assertEqual(source.read_text().count(side(diff, "-")), 1)
        source.write_text(source.read_text().replace(side(diff, "-"), side(diff, "+")))
        library = Path(os.environ["ANAX_TEST_LIBRARY"])
        command = [*shlex.split(os.environ["ANAX_TEST_CC"]), f"-I{ROOT}/include", "-pthread"]
        command += [EXAMPLE / "main.c", EXAMPLE / "p2p.c", library, f"-Wl,-rpath,{library.parent}"]
        subprocess.run([*command, "-o", "p2p"], cwd=self.folder, check=True)

    def test_it_shows_the_real_reports(self):
        self.assertEqual(len(lessons()), 3)
        path = os.pathsep.join([str(self.folder), os.environ["ANAX_TEST_BIN"], os.environ["PATH"]])
        for diff, console in lessons():
            command, shown = console.split("\n...\n")
            with self.subTest(diff):
                self.build_with(diff)
                result = subprocess.run(
                    ["env", *command.removeprefix("$ ").split()],
                    env=environment({"PATH": path}),
                    capture_output=True,
                    text=True,
                    timeout=PATIENCE,
                    check=False,
                )
                self.assertEqual(result.returncode, 1)
                self.assertEqual(steady(result.stderr)[-len(steady(shown)) :], steady(shown))


if __name__ == "__main__":
    main()
