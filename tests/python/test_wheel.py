"""Installs the package as users do: from the wheel, and from a git URL.

ANAX_TEST_WHEEL names the wheel, from scripts/wheel.sh. The git URL needs pip's index.
"""

import os
import re
import shlex
import subprocess
import sys
import tempfile
import unittest
import zipfile
from pathlib import Path

import interpreters

WHEEL = Path(
    os.environ.get("ANAX_TEST_WHEEL")
    or interpreters.skip("set ANAX_TEST_WHEEL to the full path of a wheel from scripts/wheel.sh")
)
# An unprivileged user must be able to run it.
PYTHON = "/usr/bin/python3" if os.path.exists("/usr/bin/python3") else sys.executable
SOURCE = Path(__file__).resolve().parents[2]
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

ALLREDUCE = """
import anax, array
with anax.Communicator.from_env() as comm:
    x = array.array("f", [comm.rank + 1]) * 100000
    comm.allreduce(x)
    bundled = "anax_ccl.libs/libfabric" in open("/proc/self/maps").read()
    print(f"sum {set(x)} on hosts {comm.domains()}, bundled fabric {bundled}")
"""

BY_ENTRY_POINT = """
import sys, torch, torch.distributed as dist
assert "anax" not in sys.modules
dist.init_process_group("anax", store=dist.HashStore(), rank=0, world_size=1)
dist.all_reduce(torch.ones(1))
print(type(dist.group.WORLD).__name__)
"""


def run(*command, **environment):
    words = list(map(str, command))
    done = subprocess.run(
        words, cwd="/", env=ENVIRONMENT | environment, capture_output=True, text=True, check=False
    )
    if done.returncode == 77:
        raise unittest.SkipTest(done.stderr)
    assert done.returncode == 0, (
        f"{shlex.join(words)}\n{done.stdout[-3000:]}\n{done.stderr[-3000:]}"
    )
    return done.stdout


def temporary_folder(test_class):
    folder = tempfile.TemporaryDirectory()
    test_class.addClassCleanup(folder.cleanup)
    os.chmod(folder.name, 0o755)
    return Path(folder.name)


def install(venv, *what):
    run(PYTHON, "-m", "venv", venv)
    run(venv / "bin/pip", "install", *what)


def job(venv):
    return [venv / "bin/anax", "run", "-n", 3, venv / "bin/python", "-c", ALLREDUCE]


class Wheel(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        with zipfile.ZipFile(WHEEL) as archive:
            cls.names = archive.namelist()
        cls.venv = temporary_folder(cls) / "venv"
        install(cls.venv, "--no-index", WHEEL)
        cls.packages = next(cls.venv.glob("lib/*/site-packages"))

    def test_it_is_manylinux_and_typed(self):
        self.assertRegex(WHEEL.name, r"^anax_ccl-[\d.]+-cp311-abi3-manylinux")
        self.assertIn("anax/py.typed", self.names)

    def test_every_bundled_library_has_its_licence(self):
        folder = next(self.packages.glob("anax_ccl-*.dist-info")) / "licenses/bundled"
        libraries = [path.name for path in (self.packages / "anax_ccl.libs").iterdir()]
        self.assertTrue(libraries)
        for library in libraries:
            notice = (folder / (re.sub(r"-[0-9a-f]{8}\.", ".", library) + ".txt")).read_text()
            self.assertRegex(notice, "(?i)copyright")
            for name in re.findall(r"(?<=common-licenses/)[\w.-]*\w|CeCILL-C", notice):
                self.assertTrue((folder / name).exists(), f"{library} refers to {name}")

    def test_allreduce(self):
        self.assertEqual(run(*job(self.venv)).count("sum {6.0} on hosts [0, 0, 0]"), 3)

    def test_torch_finds_the_backend(self):
        python = os.environ.get("ANAX_TEST_TORCH") or self.skipTest("ANAX_TEST_TORCH is not set")
        found = run(
            python, "-c", BY_ENTRY_POINT, PYTHONPATH=str(self.packages), ANAX_INTERFACE="lo"
        )
        self.assertEqual(found.strip(), "ProcessGroupAnax")

    def test_the_systems_libfabric_comes_first(self):
        found = run(*job(self.venv), ANAX_FABRIC="split=2")
        self.assertEqual(found.count("sum {6.0} on hosts [0, 0, 1], bundled fabric False"), 3)

    def in_a_bare_system(self, *command):
        """Runs it on a host of a test bed, without privileges, the checkout or any library of
        which the wheel has a copy."""
        names = "\n".join(self.names)
        stems = re.findall(r"^anax_ccl\.libs/(.+)-[0-9a-f]{8}\.", names, re.MULTILINE)
        self.assertLessEqual({"libfabric", "libsodium", "libhwloc"}, set(stems))
        found = [path for stem in stems for path in Path("/usr/lib").glob(f"*/{stem}.*")]
        hide = [f"mount --bind /dev/null {path}" for path in {path.resolve() for path in found}]
        hide += [
            f"mount -t tmpfs none {shlex.quote(str(path))}" for path in (SOURCE, "/usr/include")
        ]
        # In a user namespace only the caller's own, unprivileged, user exists.
        user = "setpriv --reuid 65534 --regid 65534 --clear-groups" if os.geteuid() == 0 else ""
        script = "\n".join([*hide, f'exec {user} env "$@"'])
        return "unshare", "--mount", "sh", "-ec", script, "sh", *command

    def test_a_bare_system(self):
        bed = sys.executable, SOURCE / "tests/bed/bed.py", "run"
        command = self.in_a_bare_system("ANAX_FABRIC=split=2", *job(self.venv))
        found = run(*bed, "--hosts", 1, "--", *command)
        self.assertEqual(found.count("sum {6.0} on hosts [0, 0, 1], bundled fabric True"), 3)
        command = self.in_a_bare_system(self.venv / "bin/python", "-c", ALLREDUCE)
        found = run(*bed, "--place", "0,1,1", "--", *command)
        self.assertEqual(found.count("sum {6.0} on hosts [0, 1, 1], bundled fabric True"), 3)


class GitUrl(unittest.TestCase):
    def test_allreduce(self):
        if not (SOURCE / ".git").exists():
            self.skipTest("the sources are not a git checkout")
        folder = temporary_folder(type(self))
        install(folder / "venv", f"git+{SOURCE.as_uri()}")
        self.assertEqual(run(*job(folder / "venv")).count("sum {6.0} on hosts [0, 0, 0]"), 3)


if __name__ == "__main__":
    interpreters.main()
