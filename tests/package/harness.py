"""A user's shell with a home for packages, and packages written without Anax's help."""

import gzip
import hashlib
import io
import os
import platform
import subprocess
import sys
import tarfile
import tempfile
import unittest
from pathlib import Path

CANN = Path(os.environ["ANAX_TEST_CANN"])
SOURCE = Path(__file__).resolve().parents[2]
SKIPPED = 77

# Format 1 starts so, for good.
SCRIPT = b"""#!/bin/sh
# Anax operator package, format 1
action=${1-}
case $action in
--install) action=install ;;
--check) action=verify ;;
*) echo "Usage: $0 --install [--home FOLDER] [--force] | --check" >&2
   [ "$action" = --help ] && exit 0 || exit 2 ;;
esac
shift
command -v anax >/dev/null && exec anax op "$action" "$@" -- "$0"
echo "$0: the command anax was not found; source set_env.sh" >&2
exit 1
"""

FAULTS = f"ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD='{os.environ['ANAX_TEST_FAULTS']}'"


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def manifest_of(files, name="demo", vendor="cust", machine=None):
    lines = ["anax-package 1", f"vendor {vendor}", f"name {name}"]
    lines += [f"machine {machine or platform.machine()}"]
    lines += [f"file {sha256(data)} {len(data)} {path}" for path, data in sorted(files.items())]
    return "".join(f"{line}\n" for line in lines).encode()


def member(path, content=b"", **fields):
    info = tarfile.TarInfo(path)
    info.size = len(content)
    for field, value in fields.items():
        setattr(info, field, value)
    return info.tobuf(tarfile.PAX_FORMAT) + content + bytes(-len(content) % 512)


def wrap(archive):
    return SCRIPT + f"# archive {len(archive)} {sha256(archive)}\n".encode() + archive


def pack(files, more=b""):
    members = b"".join(member(path, content) for path, content in files.items())
    return wrap(gzip.compress(members + more + bytes(1024), 1))


def package(files, **identity):
    return pack({**files, "manifest": manifest_of(files, **identity)})


def unpack(content):
    archive = content[len(SCRIPT) :].split(b"\n", 1)[1]
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        return {info.name: tar.extractfile(info).read() for info in tar}


def snapshot(folder):
    return {
        str(path.relative_to(folder)): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file()
    }


class ShellTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name).resolve()
        self.home = self.folder / "my [home]"
        self.vendor = self.home / "opp/vendors/cust"
        script = f"source '{CANN}/set_env.sh' && unset ANAX_PACKAGES && env -0"
        ours = ("ANAX_", "ASCEND_", "HCCL_", "MAKE")
        env = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
        env["ANAX_PACKAGES"] = str(self.home)
        listing = subprocess.check_output(["bash", "-c", script], env=env, text=True)
        self.env = dict(line.split("=", 1) for line in listing.split("\0") if line)

    def shell(self, script, status=0):
        """Returns all that the commands printed, after checking their exit status."""
        result = subprocess.run(
            ["bash", "-ec", script],
            cwd=self.folder,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=120,
            check=False,
        )
        if status is not None:
            self.assertEqual(result.returncode, status, f"{script}\n{result.stdout}")
        return result.stdout

    def refused(self, script, reason, status=1):
        self.assertIn(reason, self.shell(script, status))


def main():
    for library in ("ARCHIVE", "JANSSON"):
        if os.environ[f"ANAX_TEST_{library}"] != "1":
            print("these tests need libarchive and Jansson")
            sys.exit(SKIPPED)
    unittest.main(verbosity=2)
