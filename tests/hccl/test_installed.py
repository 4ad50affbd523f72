"""An installed and then moved Anax serves HCCL programs in C, C++ and Python."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import abi

HERE = Path(__file__).resolve().parent
STRICT = "-Wall -Wextra -Wpedantic -Werror"
HEADERS = sorted(
    f"{path.parent.name}/{path.name}"
    for path in (HERE.parents[1] / "compat/hccl/include").glob("*/*.h")
)
PROGRAM = """
int main(void)
{
    HcclCommConfig config;
    uint32_t devices = 0;
    HcclCommConfigInit(&config);
    aclrtGetDeviceCount(&devices);
    return devices != 8 || HcommBatchModeStart("") != HCCL_SUCCESS;
}
"""


class InstalledTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.folder = Path(folder.name).resolve()
        cls.prefix = cls.folder / "moved"
        cls.cann = cls.prefix / "lib/anax/cann"
        cls.shell('"$ANAX_TEST_CMAKE" --install "$ANAX_TEST_BUILD" --prefix first; mv first moved')

    @classmethod
    def shell(cls, script):
        env = {name: value for name, value in os.environ.items() if name != "DESTDIR"}
        env["PKG_CONFIG_PATH"] = f"{cls.prefix}/{env['ANAX_TEST_LIBDIR']}/pkgconfig"
        command = ["bash", "-euc", script]
        result = subprocess.run(
            command, cwd=cls.folder, env=env, capture_output=True, text=True, check=False
        )
        if result.returncode != 0:
            raise AssertionError(f"{script} failed:\n{result.stdout}{result.stderr}")
        return result.stdout

    def check_language(self, compiler, extension, assertion, more=""):
        includes = [f"#include <{header}>\n" for header in HEADERS]
        for number, include in enumerate(includes):
            (self.folder / f"alone{number}.{extension}").write_text(include)
        facts = [f'{assertion}({fact}, "{fact}");\n' for fact in abi.facts()]
        self.assertGreater(len(facts), 250)
        (self.folder / f"abi.{extension}").write_text("".join(includes + facts) + more + PROGRAM)
        self.shell(
            f"{compiler} {STRICT} -fsyntax-only alone*.{extension} $(pkg-config --cflags anax-hccl)"
        )
        self.shell(
            f"{compiler} {STRICT} abi.{extension} $(pkg-config --cflags --libs anax-hccl); ./a.out"
        )

    def test_values_and_layouts_in_c(self):
        self.check_language('"$CC" -std=c11', "c", "_Static_assert")

    @unittest.skipUnless(shutil.which("c++"), "there is no C++ compiler")
    def test_values_and_layouts_in_cxx(self):
        scoped = "CommEngine engine = CommEngine::COMM_ENGINE_AICPU;\n"
        self.check_language("c++ -std=c++11", "cpp", "static_assert", scoped)

    def test_the_declared_functions_are_exported_and_in_the_guide(self):
        text = "".join((self.cann / "include" / header).read_text() for header in HEADERS)
        declared = set(re.findall(r"^(?!static|typedef)\w[\w ]*?[ *](\w+)\(", text, re.MULTILINE))
        listing = self.shell(f'"$ANAX_TEST_NM" -D --defined-only {self.cann}/lib64/libhccl.so')
        self.assertIn("HcommWriteOnThread", declared)
        self.assertEqual(set(re.findall(r" T (\w+)", listing)), declared)

        guide = (HERE.parents[1] / "docs/hccl.md").read_text()
        missing = {name for name in declared if f"`{name}`" not in guide}
        self.assertEqual({name for name in missing if not name.startswith("anax_")}, set())

    def test_a_real_installation_is_not_shadowed(self):
        for name in ("libhccl.so", "libascendcl.so", "libacl_rt.so", "hccl.h", "acl.h"):
            found = list(self.prefix.rglob(name))
            self.assertEqual({self.cann in path.parents for path in found}, {True}, name)

    def test_set_env(self):
        source = "source moved/lib/anax/cann/set_env.sh"
        output = self.shell(f'{source}; {source}; echo "$ASCEND_HOME_PATH:$PATH"; command -v anax')
        variables, command = output.splitlines()
        self.assertEqual(variables.split(":")[:2], [str(self.cann), f"{self.cann}/bin"])
        self.assertEqual(variables.split(":").count(f"{self.cann}/bin"), 1)
        self.assertEqual(Path(command).resolve(), self.prefix / "bin/anax")

    def test_ctypes_client(self):
        script = f"source {self.cann}/set_env.sh; '{sys.executable}' '{HERE}/ctypes_client.py'"
        self.assertEqual(self.shell(script), "18.0 18.0 18.0\n")


if __name__ == "__main__":
    unittest.main(verbosity=2)
