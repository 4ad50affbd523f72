"""The program p2p, with threads and with processes."""

import unittest

from programs import run


def expected_lines(ranks):
    lines = [f"rank {r} received {r - 1}, then 786449 bytes intact" for r in range(1, ranks, 2)]
    return sorted(lines + [f"rank {ranks - 1} has no partner"] * (ranks % 2))


class Program(unittest.TestCase):
    def check(self, command, ranks):
        with self.subTest(command):
            result = run(command)
            self.assertEqual((result.returncode, result.stderr), (0, ""))
            self.assertEqual(sorted(result.stdout.splitlines()), expected_lines(ranks))

    def test_odd_ranks_print_what_even_ranks_send(self):
        for ranks in (1, 2, 5, 8):
            self.check(f"p2p --threads {ranks}", ranks)
            self.check(f"anax run -n {ranks} p2p", ranks)

    def test_without_a_launcher_it_is_one_rank(self):
        self.check("p2p", 1)

    def test_wrong_usage(self):
        for arguments in ("--threads", "--threads 0", "--threads 2x", "--virtual 257", "--fast 2"):
            with self.subTest(arguments):
                result = run(f"p2p {arguments}")
                self.assertEqual((result.returncode, result.stdout), (2, ""))
                self.assertIn("usage:", result.stderr)


if __name__ == "__main__":
    unittest.main()
