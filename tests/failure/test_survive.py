"""The example that survives kills, and the calls that are logged with a failure."""

import os
import subprocess
import unittest
from pathlib import Path

BIN = Path(os.environ["ANAX_TEST_BIN"])
TOTAL = f"the total after 8 steps is {sum(range(1000)) * sum(range(1, 9))}\n"


def survive(*plan, **settings):
    command = [BIN / "anax", "run", "-n", "4", "--grace", "60", BIN / "survive", *map(str, plan)]
    environment = {**os.environ, "ANAX_LOG": "warn", **settings}
    return subprocess.run(
        command, env=environment, capture_output=True, text=True, timeout=100, check=False
    )


class Survive(unittest.TestCase):
    def test_the_total_is_right_after_two_deaths(self):
        for fabric in ("", "deal=2"):
            done = survive(0, 2, 2, 5, ANAX_FABRIC=fabric)
            if "needs libfabric" in done.stderr:
                self.skipTest(done.stderr)
            self.assertRegex(done.stdout, r"with 3 ranks after: .*rank 0 \(process", done.stderr)
            self.assertRegex(done.stdout, r"with 2 ranks after: .*rank 1 \(process", done.stderr)
            self.assertIn(TOTAL, done.stdout)
            self.assertNotIn("call 1:", done.stderr)

    def test_logging_shows_the_last_calls_of_the_dead_and_of_the_living(self):
        log = survive(3, 2, ANAX_LOG="info").stderr
        call = "allreduce, count 1, type i64, operator sum"
        self.assertEqual(log.count(f"rank 3, call 3: {call}"), 1, log)
        self.assertNotIn("rank 3, call 4", log)
        for rank in range(3):
            self.assertEqual(log.count(f"has failed on rank {rank}: "), 1, log)
            self.assertEqual(log.count(f"rank {rank}, call 1: allreduce, count 2,"), 1, log)


if __name__ == "__main__":
    unittest.main()
