"""Programs outside the checkout build against an installed Anax, and run under its launcher."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
CMAKE = os.environ["ANAX_TEST_CMAKE"]
CC = os.environ["CC"]
CXX = os.environ.get("CXX", "c++")
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]


class ConsumerTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.folder = Path(folder.name)
        cls.prefix = cls.folder / "moved"
        cls.libdir = cls.prefix / os.environ["ANAX_TEST_LIBDIR"]

        shutil.copytree(CHECKOUT / "tests/install/consumer", cls.folder / "consumer")
        cls.call(
            CMAKE, "--install", os.environ["ANAX_TEST_BUILD"], "--prefix", cls.folder / "first"
        )
        (cls.folder / "first").rename(cls.prefix)

    @classmethod
    def call(cls, *command):
        env = {name: value for name, value in os.environ.items() if not name.startswith("ANAX_")}
        env.pop("DESTDIR", None)
        env["PKG_CONFIG_PATH"] = f"{cls.libdir}/pkgconfig:{env.get('PKG_CONFIG_PATH', '')}"
        result = subprocess.run(
            command, cwd=cls.folder, env=env, capture_output=True, text=True, check=False
        )
        if result.returncode != 0:
            raise AssertionError(f"{command} failed:\n{result.stdout}{result.stderr}")
        return result.stdout

    def pkg_config(self, *flags):
        return shlex.split(self.call("pkg-config", *flags, "anax"))

    def assert_runs(self, program, shared):
        self.assertEqual(self.call(program), "1\n")
        self.assertEqual(self.call(self.prefix / "bin/anax", "run", "-n", "3", program), "6\n" * 3)
        self.assertEqual("libanax.so.0" in self.call("ldd", program), shared)

    def assert_cmake_builds(self, build, *options):
        self.call(CMAKE, "-S", "consumer", "-B", build, *options)
        self.call(CMAKE, "--build", build, "--parallel", "2", "--target", "shared", "static")
        self.assert_runs(f"{build}/shared", shared=True)
        self.assert_runs(f"{build}/static", shared=False)

    def test_command_finds_its_own_library(self):
        self.assertIn(f"=> {self.prefix}/", self.call("ldd", self.prefix / "bin/anax"))

    def test_pkg_config_shared(self):
        flags = self.pkg_config("--cflags", "--libs")
        self.call(CC, "-std=c11", *STRICT, "consumer/main.c", "-o", "shared", *flags)
        self.assert_runs("./shared", shared=True)

    def test_pkg_config_static(self):
        flags = self.pkg_config("--cflags", "--libs", "--static")
        flags[flags.index("-lanax")] = "-l:libanax.a"
        self.call(CC, "consumer/main.c", "-o", "static", *flags)
        self.assert_runs("./static", shared=False)

    @unittest.skipUnless(shutil.which(CXX), "no C++ compiler")
    def test_as_cxx(self):
        flags = self.pkg_config("--cflags", "--libs")
        self.call(CXX, "-std=c++11", *STRICT, "-x", "c++", "consumer/main.c", "-o", "cxx", *flags)
        self.assert_runs("./cxx", shared=True)

    def test_every_header_stands_alone(self):
        headers = sorted((self.prefix / "include/anax").rglob("*.h"))
        self.assertEqual(len(headers), len(list((CHECKOUT / "include/anax").rglob("*.h"))))
        self.call(CC, "-std=c99", *STRICT, "-fsyntax-only", *self.pkg_config("--cflags"), *headers)

    @unittest.skipUnless(shutil.which("dpkg-shlibdeps"), "not a Debian system")
    def test_debian_package(self):
        settings = Path(os.environ["ANAX_TEST_BUILD"]) / "CPackConfig.cmake"
        self.call(Path(CMAKE).with_name("cpack"), "--config", settings, "-B", "deb")
        (package,) = (self.folder / "deb").glob("anax_*.deb")
        depends = self.call("dpkg-deb", "--field", package, "Depends")
        self.assertIn("libsodium", depends)
        self.assertNotIn("mpi", depends)
        self.call("dpkg-deb", "--extract", package, "root")
        usr = self.folder / "root/usr"
        self.assertTrue((usr / "share/man/man1/anax.1.gz").exists())
        self.assertTrue((usr / "share/doc/anax/copyright").exists())
        self.assert_cmake_builds("from_deb", f"-DCMAKE_PREFIX_PATH={usr}")

    def test_man_page_has_every_command(self):
        commands = re.findall(r"^  (\w+) ", self.call(self.prefix / "bin/anax", "-h"), re.MULTILINE)
        page = (self.prefix / "share/man/man1/anax.1").read_text()
        self.assertIn("run", commands)
        self.assertLessEqual(
            set(commands), set(re.findall(r"^\.TP\n\.B (\w+)$", page, re.MULTILINE))
        )

    def test_find_package(self):
        self.assert_cmake_builds("found", f"-DCMAKE_PREFIX_PATH={self.prefix}")

    def repository_url(self):
        """Of a new repository with the sources, since the checkout itself need not be one."""
        repository = self.folder / "anax.git"
        git = ["git", f"--git-dir={repository}", "-c", "user.name=test", "-c", "user.email="]
        self.call("git", "init", "--bare", "--initial-branch=main", repository)
        self.call(*git, "-C", CHECKOUT, "--work-tree=.", "add", ".")
        self.call(*git, "-C", CHECKOUT, "--work-tree=.", "commit", "--no-gpg-sign", "-m", "Sources")
        return repository.as_uri()

    @unittest.skipUnless(shutil.which("git"), "git is not installed")
    def test_fetch_content_without_the_optional_libraries(self):
        optional = [
            "HWLOC",
            "JANSSON",
            "FABRIC",
            "PMIX",
            "ZLIB",
            "YAML",
            "ARCHIVE",
            "SCOTCH",
            "MPI",
        ]
        lean = [f"-DANAX_WITH_{name}=OFF" for name in optional] + ["-DANAX_WERROR=ON"]
        self.assert_cmake_builds(
            "lean", f"-DANAX_URL={self.repository_url()}", "-DCMAKE_BUILD_TYPE=Debug", *lean
        )
        self.call(CMAKE, "--build", "lean", "--parallel", "2")

        (anax,) = (self.folder / "lean").glob("**/src/cli/anax")
        self.assertNotRegex(self.call("ldd", anax), "hwloc|jansson")
        self.assertIn("allreduce", self.call(anax, "bench", "-e", "8", "--iters", "1"))
        with self.assertRaisesRegex(AssertionError, "needs Jansson"):
            self.call(anax, "info", "--json")


if __name__ == "__main__":
    unittest.main(verbosity=2)
