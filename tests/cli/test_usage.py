"""Help, version, and what a wrong command line gets."""

import shlex

import harness

COMMANDS = ["run", "bench", "tune", "topo", "place", "check", "sim", "op", "info"]

# A command line, and what its error must say.
MISUSES = [
    ("launch", "unknown command 'launch'"),
    ("--verbose", "a command, such as run, must come before '--verbose'"),
    ("help launch", "unknown command 'launch'"),
    ("op lunch", "anax op: unknown command 'lunch'"),
    ("topo show now", "anax topo show: unexpected 'now'"),
    ("run true -n 2", "with -n, before the program"),
    ("run true", "with -n"),
    ("run -n 2", "name the program"),
    ("run -n", "-n needs a value"),
    ("run -n 0 true", "-n takes a whole number from 1 to 256, not '0'"),
    ("run -n 257 true", "not '257'"),
    ("run -n -1 true", "not '-1'"),
    ("run -n 2x true", "not '2x'"),
    ("run -n ' 2' true", "not ' 2'"),
    ("run -n 4294967298 true", "not '4294967298'"),
    ("run --ranks= true", "--ranks takes"),
    ("run --rank 2 true", "unknown option '--rank'"),
    ("run -n 2 --tag=yes true", "--tag takes no value"),
    ("run -n 2 --bind socket true", "--bind: 'socket' is not one of auto, none"),
    ("run -n 2 --grace nan true", "--grace takes seconds"),
    ("run -n 2 --grace -1 true", "--grace takes seconds"),
    ("bench allsum", "'allsum' is not one of allreduce"),
    ("bench allreduce reduce", "unexpected argument 'reduce'"),
    ("bench -b 4X", "-b takes a size"),
    ("bench -b 1.5M", "-b takes a size"),
    ("bench -e K", "-e takes a size"),
    ("bench -e 17179869184G", "-e is too large"),
    ("bench -b 2K -e 1K", "-b (2048 bytes) is above -e (1024 bytes)"),
    ("bench -f 1", "-f takes"),
    ("bench --iters 0", "--iters takes"),
    ("bench --type f32,f8", "--type: 'f8' is not one of"),
    ("bench --type f32,", "--type: '' is not one of"),
    ("bench --op band", "needs an integer --type"),
    ("bench --memory gpu", "--memory: 'gpu'"),
    ("bench --algo magic", "no algorithm 'magic'"),
    ("bench --algo ring,magic", "no algorithm 'magic'"),
    ("bench --algo ring,", "no algorithm ''"),
    ("bench barrier --algo ring", "no algorithm 'ring'"),
    ("bench --bytes 1MB", "--bytes takes a size"),
    ("sim allreduce --memory gpu", "--memory: 'gpu' is not one of malloc, shared"),
    ("check --all --threads 0", "--threads takes"),
    ("bench reduce -n 3 --root 3", "--root is 3"),
    ("bench pingpong -n 1", "pingpong needs"),
    ("tune -n 1", "-n takes a whole number from 2"),
    ("tune -n 2,,4", "not ''"),
    ("tune now", "unexpected argument 'now'"),
    ("info all", "unexpected argument 'all'"),
]


class UsageTest(harness.CommandTest):
    def test_help_lists_every_command(self):
        text = self.anax("--help").stdout
        for command in COMMANDS:
            self.assertIn(f"\n  {command} ", text)

    def test_every_command_has_help(self):
        for command in COMMANDS:
            for option in ("-h", "--help"):
                self.assertIn(f"Usage: anax {command} ", self.anax(command, option).stdout)

    def test_help_may_come_first(self):
        for words in ([], ["run"], ["topo"], ["topo", "show"], ["op", "sign"]):
            self.assertEqual(self.anax("help", *words).stdout, self.anax(*words, "--help").stdout)

    def test_a_program_in_this_folder_needs_its_path(self):
        (self.folder / "mine").touch(0o755)
        self.assertIn("write ./mine", self.anax("run", "-n", 2, "mine", status=1).stderr)

    @harness.needs_jansson
    def test_bench_and_check_take_the_same_lists_of_algorithms(self):
        names = self.anax_json("info")["algorithms"]["reduce"]
        for command in ("bench reduce --bytes 8 --iters 1", "check reduce -n 2 --size 8"):
            for given, expected in (("all", names), ("Ring,eager", ["eager", "ring"])):
                rows = self.anax_json(*command.split(), "--algo", given)
                self.assertCountEqual([row["algorithm"] for row in rows], expected)

    @harness.needs_jansson
    def test_spellings_of_a_size(self):
        for size in ("2048", "2048B", "2k", "2KiB"):
            rows = self.anax_json("bench", "-n", 1, "--iters", 1, "--bytes", size)
            self.assertEqual([row["bytes"] for row in rows], [2048])

    def test_version(self):
        self.assertRegex(self.anax("--version").stdout, r"^anax \d+\.\d+\.\d+\n$")

    def test_no_arguments_is_wrong_usage(self):
        self.assertIn("Usage:", self.anax(status=2).stderr)

    def test_misuse_is_named(self):
        for line, message in MISUSES:
            with self.subTest(line):
                result = self.anax(*shlex.split(line), status=2)
                self.assertIn(message, result.stderr)
                self.assertEqual(result.stdout, "")

    def test_spellings_of_an_option(self):
        for spelling in (["-n", "2"], ["-n2"], ["--ranks", "2"], ["--ranks=2"]):
            self.assertEqual(self.anax("run", *spelling, "echo", "x").stdout, "x\nx\n")

    def test_lost_output_is_a_failure(self):
        with open("/dev/full", "w") as full:
            self.assertIn("cannot write", self.anax("info", stdout=full, status=1).stderr)


if __name__ == "__main__":
    harness.main()
