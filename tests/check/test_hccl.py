"""anax run --check on the operator of examples/hccl_p2p, as it is and with a flaw in its kernel."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

from harness import CommandTest, main, needs_jansson

ROOT = Path(__file__).resolve().parents[2]
EXAMPLE = ROOT / "examples/hccl_p2p"
KERNEL = EXAMPLE / "op_kernel_aicpu/p2p_kernel.c"
ANSWER = "P2P_TRY(HcommChannelNotifyRecordOnThread(link->thread, link->channel, P2P_PIECE_READ));\n"


@needs_jansson
class Kernels(CommandTest):
    def build(self, output, *words):
        library = Path(os.environ["ANAX_TEST_HCCL"])
        folders = ROOT / "include", ROOT / "compat/hccl/include", EXAMPLE / "inc", KERNEL.parent
        command = [*shlex.split(os.environ["ANAX_TEST_CC"]), "-g", "-fPIC", "-o", output, *words]
        command += [f"-I{folder}" for folder in folders]
        command += [library, f"-Wl,-rpath,{library.parent}", "-pthread", "-ldl"]
        subprocess.run(command, cwd=self.folder, check=True)

    def check(self, kernel, status):
        # The program finds its kernel as the host library would, from its own place.
        config = self.folder / "aicpu/config"
        config.mkdir(parents=True)
        (self.folder / "bin").mkdir()
        (self.folder / "kernel.c").write_text(kernel)
        shutil.copy(KERNEL.parent / "libp2p_aicpu_kernel.json", config)
        self.build(config / "libp2p_aicpu_kernel.so", "-shared", "kernel.c")
        self.build("bin/p2p", EXAMPLE / "op_host/p2p_host.c", EXAMPLE / "testcase/main.c")
        return self.anax("run", "-n", 1, "--check", self.folder / "bin/p2p", status=status).stderr

    def test_the_example_passes(self):
        self.assertIn("verdict: pass", self.check(KERNEL.read_text(), status=0))

    def test_a_second_answer_is_lost_or_left_set(self):
        before, after = KERNEL.read_text().split(ANSWER)
        findings = self.check(before + 2 * ANSWER + after, status=1).split("\n\n")
        second_line = before.count("\n") + 2
        for kind in "notify lost", "notify left set":
            (finding,) = (text for text in findings if text.startswith(kind))
            if shutil.which("addr2line"):
                self.assertRegex(finding, rf"kernel\.c:{second_line}\b")


if __name__ == "__main__":
    main()
