"""The examples `experts` and `overlap`, which check their own results."""

import os
import subprocess
import unittest
from pathlib import Path

BIN = Path(os.environ["ANAX_TEST_BIN"])


def run(command, **settings):
    inherited = {name: text for name, text in os.environ.items() if not name.startswith("ANAX_")}
    return subprocess.run(
        command, env=inherited | settings, capture_output=True, text=True, timeout=120, check=False
    )


def launch(ranks, program, *arguments, **settings):
    return run([BIN / "anax", "run", "-n", str(ranks), BIN / program, *arguments], **settings)


class Examples(unittest.TestCase):
    def expect_verified(self, result, start):
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        self.assertRegex(result.stdout, f"^{start}.*verified\n$")

    def test_on_one_host(self):
        self.expect_verified(launch(2, "experts"), "2 layers of 128 tokens x 7168 bf16, top 8")
        self.expect_verified(launch(3, "overlap", "64", "5"), "gather")

    @unittest.skipUnless(os.environ["ANAX_TEST_FABRIC"] == "1", "this build has no network")
    def test_on_two_hosts(self):
        self.expect_verified(launch(3, "experts", ANAX_FABRIC="split=2"), "2 layers")
        self.expect_verified(launch(2, "overlap", "96", "16", ANAX_FABRIC="split=1"), "gather")

    def test_wrong_usage(self):
        for arguments in (["64"], ["33", "8"], ["64", "0"], ["64", "8x"], ["-32", "8"]):
            with self.subTest(arguments):
                result = run([BIN / "overlap", *arguments])
                self.assertEqual((result.returncode, result.stdout), (2, ""))
                self.assertIn("usage:", result.stderr)


if __name__ == "__main__":
    unittest.main()
