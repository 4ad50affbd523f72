"""The vendor's Quick Start, command by command, with the operator of examples/hccl_p2p."""

import json
import os
import platform
import re
import shutil
import socket
import sys
import tarfile

from harness import CANN, SOURCE, ShellTest, main

RUN_FILE = f"./build_out/cann-hccl_custom_p2p_linux-{platform.machine()}.run"
TESTCASE = "examples/04_custom_ops_p2p/testcase"
PROGRAM = f"{TESTCASE}/p2p_test"
KERNEL = "aicpu/kernel/libp2p_aicpu_kernel.so"
FIVE_FILES = [
    "include/hccl_custom_p2p.h",
    "lib64/libhccl_custom_p2p.so",
    "aicpu/config/libp2p_aicpu_kernel.json",
    "aicpu/kernel/aicpu_hccl_custom_p2p.tar.gz",
    "scripts/install.sh",
]
# The last line has a space at its end there too.
ENTRY = (
    "name:aicpu_hccl_custom_p2p.tar.gz\ninstall_path:2\noptional:true\n"
    "package_path:opp/vendors/cust/aicpu/kernel\nload_as_per_soc:false \n"
)
ACL_ERROR_INVALID_FILE = 100003
LOAD = """
import ctypes as c, sys
option = (c.c_int32 * 8)(3, int(sys.argv[1]))  # ACL_RT_BINARY_LOAD_OPT_CPU_KERNEL_MODE
options = (c.c_size_t * 2)(c.addressof(option), 1)
print(c.CDLL("libhccl.so").aclrtBinaryLoadFromFile(b"copy.json", options, c.byref(c.c_void_p())))
"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return str(probe.getsockname()[1])


class QuickStart(ShellTest):
    def delivers(self, script, ranks=8):
        lines = re.findall(r"^rank \d+ received .*", self.shell(script), re.MULTILINE)
        expected = [f"rank {rank} received {rank - 1}" for rank in range(1, ranks, 2)]
        self.assertEqual(sorted(lines), expected)

    def does_not_load(self, reason):
        output = self.shell(f"ASCEND_RT_VISIBLE_DEVICES=0,1 {PROGRAM}", 1)
        self.assertIn(reason, output)
        self.assertNotIn("received", output)
        self.refused("anax op verify p2p", reason)

    def follow_the_page(self):
        shutil.copytree(SOURCE / "examples/hccl_p2p", self.folder / "examples/04_custom_ops_p2p")
        self.shell(
            "bash build.sh --vendor=cust --ops=p2p --custom_ops_path=./examples/04_custom_ops_p2p\n"
            f"{RUN_FILE} --install"
        )
        self.assertEqual(self.env["ASCEND_HOME_PATH"], str(self.home))
        self.assertEqual([file for file in FIVE_FILES if not (self.vendor / file).is_file()], [])
        with tarfile.open(self.vendor / FIVE_FILES[3]) as archive:
            packed = archive.extractfile("libp2p_aicpu_kernel.so").read()
        self.assertEqual(packed, (self.vendor / KERNEL).read_bytes())

        self.shell(
            "npu-smi set -t custom-op-secverify-enable -i 0 -d 1\n"
            "npu-smi set -t custom-op-secverify-mode -i 0 -d 0"
        )
        self.shell(f"cd {TESTCASE}; make")
        self.does_not_load("has no entry for aicpu_hccl_custom_p2p.tar.gz")
        (self.home / "conf/ascend_package_load.ini").write_text(ENTRY)
        self.delivers(f"cd {TESTCASE}; make test")

    def sign_instead(self):
        self.shell("npu-smi set -t custom-op-secverify-mode -i 0 -d 1")
        self.does_not_load("it is not signed")
        self.shell(f"anax op keygen me; anax op sign {RUN_FILE} --key me.key; {RUN_FILE} --install")
        self.does_not_load("which is not trusted")
        self.shell("anax op trust --key me.pub")
        self.delivers(f"HCCL_BUFFSIZE=1 ANAX_HCCL_STRICT=A2 {PROGRAM}")

    def alter(self):
        for file in (KERNEL, *FIVE_FILES[1:4]):
            original = (self.vendor / file).read_bytes()
            (self.vendor / file).write_bytes(original + b" ")
            self.does_not_load(f"{file} was altered")
            (self.vendor / file).write_bytes(original)

    def load_a_copy_of_the_description(self):
        if os.environ["ANAX_TEST_SANITIZE"]:
            return  # Python cannot load a library with a sanitizer
        shutil.copy(self.vendor / FIVE_FILES[2], self.folder / "copy.json")
        shutil.copy(self.vendor / KERNEL, self.folder / "copy.so")
        (self.folder / "load.py").write_text(LOAD)
        self.assertEqual(self.shell(f"'{sys.executable}' load.py 0"), "0\n")
        output = self.shell(f"'{sys.executable}' load.py 1")
        self.assertIn("is in no package, so it is not signed", output)
        self.assertEqual(output.split()[-1], str(ACL_ERROR_INVALID_FILE))

    def two_processes(self, addresses, port, places=("", "")):
        devices = [{"device_id": "0", "rank_id": str(rank), "host_port": port} for rank in (0, 1)]
        servers = [
            {"server_id": device["rank_id"], "host_ip": address, "device": [device]}
            for device, address in zip(devices, addresses)
        ]
        table = {"status": "completed", "version": "1.2", "server_list": servers}
        (self.folder / "table.json").write_text(json.dumps(table))
        (self.folder / "job.sh").write_text(
            f"export HCCL_IF_BASE_PORT={port}\n"
            f"{places[1]} {PROGRAM} table.json 1 &\n{places[0]} {PROGRAM} table.json 0\nwait $!\n"
        )
        return "bash -e job.sh"

    def run_as_processes(self):
        secret = f"ANAX_SECRET={os.urandom(16).hex()}"
        loopback = ["127.0.0.1"] * 2
        self.delivers(self.two_processes(loopback, free_port()), 2)
        self.delivers(f"{secret} {self.two_processes(loopback, free_port())}", 2)
        with self.subTest("on two hosts"):
            if os.environ["ANAX_TEST_FABRIC"] != "1":
                self.skipTest("this needs libfabric")
            settings = f"{secret} HCCL_BUFFSIZE=1 ANAX_HCCL_STRICT=A3"
            bed = f"'{sys.executable}' '{SOURCE}/tests/bed/bed.py'"
            if "usable" in self.shell(f"{bed} run --hosts 2 -- echo usable", None).split():
                job = self.two_processes(
                    ["10.77.0.1", "10.77.0.2"], "29400", ("", f"{bed} on 1 --")
                )
                self.delivers(f"{settings} {bed} run --hosts 2 -- {job}", 2)
            else:
                print("there are no namespaces here, so the two hosts are pretended")
                job = self.two_processes(loopback, free_port())
                self.delivers(f"{settings} ANAX_FABRIC=split=1 {job}", 2)

    def test_the_whole_quick_start(self):
        self.follow_the_page()
        self.sign_instead()
        self.alter()
        self.load_a_copy_of_the_description()
        self.run_as_processes()
        self.shell("anax op remove p2p")
        self.assertEqual(list((self.home / "opp/vendors").iterdir()), [])
        self.assertEqual((self.home / "conf/ascend_package_load.ini").read_text(), "")

    def test_a_new_project_passes_its_own_test(self):
        self.shell("anax op new 'my work/relay' --vendor acme")
        project = self.folder / "my work/relay"
        texts = [f"{path.name} {path.read_text()}" for path in project.rglob("*") if path.is_file()]
        self.assertNotIn("p2p", "".join(texts).lower())
        if shutil.which("c++") and not os.environ["ANAX_TEST_SANITIZE"]:
            (project / "op_host/more.cc").write_text("int *more() { return new int; }\n")
        self.delivers("ASCEND_RT_VISIBLE_DEVICES=0,1 make -C 'my work/relay' test", 2)
        self.assertTrue((project / "build_out/home/opp/vendors/acme/lib64").is_dir())
        self.refused("anax op new 'my work/relay'", "is not empty")
        self.refused("build.sh --ops other --custom_ops_path 'my work/relay'", "is 'relay'")

    def test_a_shared_installation_gives_the_user_a_home(self):
        if os.geteuid() == 0:
            self.skipTest("root may write everywhere")
        self.shell(
            f"mkdir shared; cp '{CANN}/set_env.sh' shared\n"
            f"ln -s '{CANN}'/{{include,lib64}} shared\n"
            'chmod 555 shared; trap "chmod 755 shared" EXIT\n'
            "export XDG_DATA_HOME=$PWD/data; source shared/set_env.sh\n"
            'test "$ASCEND_HOME_PATH" = "$PWD/data/anax/cann"\n'
            'test -e "$ASCEND_HOME_PATH/include/hccl/hccl.h"'
        )

    def test_wrong_commands(self):
        for command, reason, status in (
            ("build.sh --ops=p2p", "--custom_ops_path is missing", 2),
            ("build.sh --vendor=../x --custom_ops_path=.", "--vendor takes", 2),
            ("build.sh --custom_ops_path=absent", "cannot find the project", 1),
            ("mkdir empty; anax op build empty", "has no C or C++ source", 1),
            ("mkdir -p b/op_host; echo '}' >b/op_host/a.c; anax op build b", "to compile", 1),
            ("anax op new My-Op", "--name", 2),
            ("anax op new ring --algorithm", "choose another", 1),
            ("npu-smi info", "Usage", 2),
            ("npu-smi set -t custom-op-secverify-mode -d 0", "each take a number", 2),
            ("npu-smi set -t custom-op-secverify-mode -i 0 -d 0", "first run", 1),
            ("anax op trust absent", "no package 'absent'", 1),
            ("anax op remove ../..", "the vendor", 1),
            ("ASCEND_HOME_PATH= anax op list", "set ANAX_PACKAGES", 1),
        ):
            with self.subTest(command):
                self.refused(command, reason, status)


if __name__ == "__main__":
    main()
