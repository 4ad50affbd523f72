"""anax run --check on the operator of examples/hccl_p2p, as it is and with a flaw in its kernel."""

import re
import shutil

from harness import SOURCE, ShellTest, main

ANSWER = "P2P_TRY(HcommChannelNotifyRecordOnThread(link->thread, link->channel, P2P_PIECE_READ));\n"
ENTRY = "name:aicpu_hccl_custom_p2p.tar.gz\npackage_path:opp/vendors/cust/aicpu/kernel\n"


class Example(ShellTest):
    def check(self, status):
        self.shell(
            "bash build.sh --vendor=cust --ops=p2p --custom_ops_path=p2p\n"
            "anax op install --force build_out/*.run\n"
            "anax op trust --signatures off; make -C p2p/testcase"
        )
        (self.home / "conf/ascend_package_load.ini").write_text(ENTRY)
        return self.shell("anax run -n 1 --check p2p/testcase/p2p_test", status)

    def test_it_passes_until_the_receiver_answers_twice(self):
        shutil.copytree(SOURCE / "examples/hccl_p2p", self.folder / "p2p")
        self.assertIn("verdict: pass", self.check(status=0))

        kernel = self.folder / "p2p/op_kernel_aicpu/p2p_kernel.c"
        before, after = kernel.read_text().split(ANSWER)
        kernel.write_text(before + 2 * ANSWER + after)
        second_line = before.count("\n") + 2
        report = self.check(status=1)
        for kind in "notify lost", "notify left set":
            (finding,) = re.findall(rf"^{kind}:.*?\n\n", report, re.M | re.S)
            # The ranks are threads of one process, and each odd one answers the one before it.
            rank, peer = re.search(r"rank (\d), stream.* records .* rank (\d)", finding).groups()
            self.assertEqual((int(rank) % 2, int(peer)), (1, int(rank) - 1), finding)
            if shutil.which("addr2line"):
                self.assertRegex(finding, rf"p2p_kernel\.c:{second_line}\b")


if __name__ == "__main__":
    main()
