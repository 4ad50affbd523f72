"""Runs the manual's examples for PyTorch on two ranks."""

import os
import unittest

import harness
from python_examples import ScriptTest, needs_package, scripts

PYTHON = os.environ.get("ANAX_TEST_TORCH")
TORCHRUN = ["-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]


@needs_package
@unittest.skipUnless(PYTHON, "ANAX_TEST_TORCH names no interpreter")
class Torch(ScriptTest):
    def test_scripts(self):
        found = list(scripts(for_torch=True))
        self.assertTrue(found)
        for page, script in found:
            with self.subTest(str(page)):
                # Only an installed package registers its backend unasked.
                launcher = [PYTHON, *TORCHRUN, "--nproc-per-node=2"]
                self.run_script(launcher, "import anax.torch\n" + script)


if __name__ == "__main__":
    harness.main()
