"""A native algorithm is selected by name in programs that never heard of it, if it is trusted."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import CANN, FAULTS, ShellTest, main, package, unpack

BENCH = "anax bench broadcast -n 2 -e 8 --iters 1 --json"
CHECK = "anax check broadcast -n 2 --size 8 --algo chain"
LIBRARY = "algorithms/chain.so"
ENTRY = "name:chain.so\npackage_path:opp/vendors/cust/algorithms\n"
# Shows whether any of the library's code ran.
WITNESS = """
#include <stdio.h>
__attribute__((constructor)) static void witness(void) { fclose(fopen("loaded", "w")); }
"""
# The first is refused or loaded; so is the second, after the first one's descriptor has gone.
UNPACKAGED = """
import ctypes, os, sys
anax = ctypes.CDLL(sys.argv[1])
anax.anax_last_error.restype = anax.anax_package_origin.restype = ctypes.c_char_p
handles = set()
for path in sys.argv[2:]:
    handle = ctypes.c_void_p()
    if anax.anax_package_load_unpackaged(path.encode(), ctypes.byref(handle)):
        sys.exit(anax.anax_last_error().decode())
    handles.add(handle.value)
    name = ctypes.cast(handle, ctypes.POINTER(ctypes.c_char_p))[1]  # link_map.l_name
    print(anax.anax_package_origin(name).decode())
    os.closerange(3, 100)
print(len(handles))
"""


class Loading(ShellTest):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.built = Path(folder.name)
        script = (
            f"source '{CANN}/set_env.sh'; anax op new chain --algorithm\n"
            "cat >>chain/op_algorithm/chain.c; anax op keygen k\n"
            "mv $(anax op build chain) a.run; anax op sign a.run --key k.key"
        )
        env = {**os.environ, "ANAX_PACKAGES": folder.name}
        subprocess.run(
            ["bash", "-ec", script], cwd=cls.built, env=env, input=WITNESS.encode(), check=True
        )

    def setUp(self):
        super().setUp()
        for name in ("a.run", "k.key", "k.pub"):
            shutil.copy(self.built / name, self.folder)
        self.shell("anax op install a.run; anax op trust chain --key k.pub")
        self.trust_list = self.home / "conf/ascend_package_load.ini"
        self.code = (self.vendor / LIBRARY).read_bytes()

    def does_not_load(self, reason, command=CHECK):
        self.refused(command, reason)
        self.assertFalse((self.folder / "loaded").exists())

    def test_anax_algo_selects_it_and_only_then_is_it_loaded(self):
        self.shell(f"{BENCH}; ANAX_ALGO=ring {BENCH}; anax op verify; test ! -e loaded")
        for choice in ("chain", "allreduce=ring, broadcast=Chain"):
            rows = json.loads(self.shell(f"ANAX_ALGO='{choice}' {BENCH}"))
            self.assertEqual({row["algorithm"] for row in rows}, {"chain"})
        self.assertTrue((self.folder / "loaded").exists())
        self.refused(f"ANAX_ALGO=../chain {BENCH}", "no collective has an algorithm")

    def test_the_project_passes_its_own_test(self):
        self.assertIn("pass", self.shell(f"make -C '{self.built}/chain/testcase' test"))

    def test_trust_can_be_taken_back(self):
        self.shell("anax op trust --revoke --key k.pub")
        self.does_not_load("which is not trusted", f"ANAX_ALGO=chain {BENCH}")
        self.shell("anax op trust --signatures off; anax op trust --revoke chain")
        self.does_not_load("has no entry for chain.so")

    def test_an_entry_does_not_outlive_its_file(self):
        versions = {"both": [LIBRARY, "algorithms/more.so"], "one": [LIBRARY]}
        for version, paths in versions.items():
            files = dict.fromkeys(paths, self.code)
            (self.folder / f"{version}.run").write_bytes(package(files, name="chain"))
        (self.folder / "new.run").write_bytes(package({"algorithms/more.so": self.code}))
        self.shell("anax op trust --signatures off; anax op install both.run; anax op trust chain")
        self.shell("anax op install one.run; anax op verify chain; anax op install new.run")
        self.refused("anax op verify demo", "has no entry for more.so")
        shutil.rmtree(self.vendor / "algorithms")
        self.shell("anax op remove chain; anax op install a.run")
        self.does_not_load("has no entry for chain.so")

    def test_altered_code_never_runs(self):
        changed = self.code[:-1] + b"\x01"
        (self.vendor / LIBRARY).write_bytes(changed)
        self.does_not_load("chain.so was altered")
        manifest = self.vendor / "manifests/chain.manifest"
        signature = manifest.read_bytes().splitlines(keepends=True)[-1]
        forged = unpack(package({LIBRARY: changed}, name="chain"))["manifest"]
        manifest.write_bytes(forged + signature)
        self.does_not_load("signature is not valid")
        manifest.write_bytes(forged)
        self.does_not_load("it is not signed")
        manifest.write_bytes(b"")
        self.shell(f"anax op install a.run; {CHECK}")

    def test_the_bytes_that_were_checked_are_those_that_run(self):
        self.shell(f"TEST_SPOIL='{self.vendor / LIBRARY}' {FAULTS} {CHECK}; test -e loaded")
        self.assertEqual((self.vendor / LIBRARY).read_bytes(), b"")

    def test_a_signed_file_cannot_stand_in_for_another(self):
        (self.vendor / "algorithms/other.so").write_bytes(self.code)
        self.trust_list.write_text(ENTRY.replace("chain", "other") + ENTRY.replace("cust", "acme"))
        self.does_not_load("belongs to no installed package", CHECK.replace("chain", "other"))
        shutil.copytree(self.vendor, self.vendor.with_name("acme"))
        self.does_not_load("acme and cust both have")
        shutil.rmtree(self.vendor)
        self.does_not_load("belongs to another package")

    def test_a_library_must_register_its_name(self):
        (self.folder / "b.run").write_bytes(package({"algorithms/other.so": self.code}))
        self.shell("anax op sign b.run -k k.key; anax op install b.run; anax op trust demo")
        self.refused(CHECK.replace("chain", "other"), 'registered no algorithm "other"')

    def test_trust_lists_as_people_write_them(self):
        foreign = "# theirs\r\nname:other.tar.gz\r\npackage_path:opp/built-in"
        for text in (
            "\ufeff" + ENTRY.replace("\n", "\r\n"),
            ENTRY.replace("\n", "\r"),
            ENTRY.replace(":", ':"').replace("\n", '"\n'),
            "[x]\n\n  Name : chain.so\u00a0 # ours\n\tPACKAGE_PATH: ./opp/vendors/cust/algorithms/",
            f"{foreign}\nname:chain.so\npackage_path:{self.vendor}/algorithms",
        ):
            self.trust_list.write_bytes(text.encode())
            self.shell("anax op verify")
        for content, reason in (
            (ENTRY.replace("name", "#name").encode(), "has no entry"),
            (ENTRY.replace("/algorithms", "").encode(), "has no entry"),
            (ENTRY.replace("\npackage", "\nname:x\npackage").encode(), "has no entry"),
            (ENTRY.replace("path:", "path=").encode(), "line 2 is not of the form key:value"),
            (ENTRY.encode("utf-16"), "UTF-16"),
        ):
            self.trust_list.write_bytes(content)
            self.refused("anax op verify", reason)
        self.trust_list.write_bytes(foreign.encode())
        self.shell("anax op trust chain; anax op trust chain; anax op verify")
        self.assertEqual(self.trust_list.read_text().count("chain.so"), 1)
        self.shell("anax op remove chain")
        self.assertEqual(self.trust_list.read_bytes(), foreign.encode() + b"\n")

    def test_a_mistyped_switch_does_not_turn_signatures_off(self):
        (self.home / "conf/anax_trust.ini").write_text("signatures:of\n")
        self.does_not_load("must be on or off")

    def test_a_library_in_no_package(self):
        if os.environ["ANAX_TEST_SANITIZE"]:
            self.skipTest("Python cannot load a library with a sanitizer")
        (self.folder / "load.py").write_text(UNPACKAGED)
        for name in ("a.so", "b.so"):
            (self.folder / name).write_bytes(self.code)
        load = f"'{sys.executable}' load.py '{CANN}/../../libanax.so' a.so b.so a.so"
        self.does_not_load("is in no package", load)
        self.shell("anax op trust --signatures off")
        self.does_not_load("has no entry", load)
        self.trust_list.write_text("name:a.so\npackage_path:..\nname:b.so\npackage_path:..\n")
        self.assertEqual(self.shell(load).split(), ["a.so", "b.so", "a.so", "2"])


if __name__ == "__main__":
    main()
