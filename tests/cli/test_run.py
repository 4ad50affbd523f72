"""anax run: what ranks are given, their output, and their failures."""

import os
import resource
import signal
import sys

import harness

SHOW_CPUS = "import os; print(*os.sched_getaffinity(0))"


class RunTest(harness.CommandTest):
    def job(self, ranks, script, *flags, **options):
        return self.anax("run", "-n", ranks, *flags, "sh", "-c", script, **options)

    def test_ranks_know_their_place(self):
        for size in (1, 3, 256):
            lines = self.job(size, "echo $ANAX_RANK/$ANAX_SIZE").stdout.split()
            self.assertCountEqual(lines, [f"{rank}/{size}" for rank in range(size)])

    def test_ranks_share_a_ticket_that_is_new_for_each_job(self):
        first, second = (set(self.job(2, 'echo "$ANAX_JOB"').stdout.splitlines()) for _ in "12")
        self.assertEqual((len(first), len(second)), (1, 1))
        self.assertNotEqual(first, second)

    def test_arguments_after_the_program_are_its_own(self):
        for dashes in ([], ["--"]):
            result = self.anax("run", "-n", 1, *dashes, "printf", "%s|", "--tag", "--", "a b", "")
            self.assertEqual(result.stdout, "--tag|--|a b||")

    def test_input_goes_to_rank_0_alone(self):
        result = self.job(3, 'echo "$ANAX_RANK:$(cat)"', input="text")
        self.assertCountEqual(result.stdout.split(), ["0:text", "1:", "2:"])

    def test_ranks_inherit_nothing_of_the_launcher(self):
        def restrict():
            hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
            resource.setrlimit(resource.RLIMIT_NOFILE, (100, hard))

        script = "ulimit -n; ls /proc/$$/fd; echo ${HWLOC_PLUGINS_PATH:-unset}"
        lines = self.job(1, script, "--tag", preexec_fn=restrict).stdout.splitlines()
        self.assertEqual(lines, [f"[0] {word}" for word in (100, 0, 1, 2, "unset")])
        mask = self.anax("run", "-n", 1, "grep", "SigBlk", "/proc/self/status").stdout
        self.assertEqual(int(mask.split()[1], 16), 0)

    def test_ignored_sigchld_hides_no_failure(self):
        result = self.job(
            1, "exit 3", status=1, preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        )
        self.assertIn("rank 0 exited with status 3", result.stderr)

    def test_tag_keeps_the_streams_apart(self):
        result = self.job(2, "echo out; echo; echo err >&2; printf last", "--tag")
        expected = [f"[{rank}] {text}" for rank in range(2) for text in ("out", "", "last")]
        self.assertCountEqual(result.stdout.splitlines(), expected)
        self.assertLessEqual({"[0] err", "[1] err"}, set(result.stderr.splitlines()))

    def test_tag_keeps_lines_whole_and_in_order(self):
        script = "seq 20000; head -c 3000000 /dev/zero | tr '\\0' $ANAX_RANK"
        lines = self.job(4, script, "--tag").stdout.splitlines()
        self.assertEqual(len(lines), 4 * 20001)
        for rank in range(4):
            own = [line[4:] for line in lines if line.startswith(f"[{rank}] ")]
            self.assertTrue(own == [*map(str, range(1, 20001)), str(rank) * 3000000])

    def test_tag_serves_the_largest_job(self):
        lines = self.job(256, "echo $ANAX_RANK", "--tag").stdout.splitlines()
        self.assertCountEqual(lines, [f"[{rank}] {rank}" for rank in range(256)])

    def test_tag_reports_lost_output(self):
        with open("/dev/full", "w") as full:
            result = self.job(2, "echo text", "--tag", stdout=full, status=1)
        self.assertIn("cannot write the output", result.stderr)

    def test_job_ends_when_its_reader_does(self):
        launcher = self.start("run", "-n", 2, "--tag", "yes")
        self.assertRegex(self.read_line(launcher.stdout), r"^\[[01]\] y$")
        launcher.stdout.close()
        self.assertEqual(launcher.wait(harness.PATIENCE), 1)

    def test_missing_program_is_reported_once(self):
        result = self.anax("run", "-n", 8, "./absent", status=1)
        self.assertEqual(result.stderr.count("cannot run './absent': No such file"), 1)

    def test_failure_names_the_rank_and_the_reason(self):
        result = self.job(3, "[ $ANAX_RANK != 1 ] || exit 7", status=1)
        self.assertIn("rank 1 exited with status 7", result.stderr)
        self.assertNotIn("rank 0", result.stderr)
        result = self.job(3, "[ $ANAX_RANK != 2 ] || kill -KILL $$", status=1)
        self.assertIn("rank 2 was killed by signal 9", result.stderr)

    def test_others_get_time_to_report(self):
        script = "[ $ANAX_RANK = 0 ] || exit 1; read -r word; echo $word"
        launcher = self.start("run", "-n", 2, "--grace", 1000, "sh", "-c", script)
        self.wait_until(lambda: "rank 1 exited" in self.read_line(launcher.stderr), "rank 1 fails")
        self.assertEqual(launcher.communicate(b"bye\n", harness.PATIENCE)[0], b"bye\n")
        self.assertEqual(launcher.returncode, 1)

    def test_others_are_ended_after_5_seconds(self):
        result = self.job(3, "[ $ANAX_RANK != 0 ] || exit 1; trap '' TERM; sleep 1000", status=1)
        self.assertIn("killing 2 ranks that are still running after 5 s", result.stderr)

    def test_ranks_stop_waiting_for_one_that_has_ended(self):
        script = f'[ $ANAX_RANK = 0 ] || exit 0; exec "{harness.ANAX}" bench barrier'
        result = self.job(2, script, status=1)
        self.assertIn("rank 1 exited with status 0", result.stderr)


@harness.needs_hwloc
class BindingTest(harness.CommandTest):
    def cpus_of_ranks(self, ranks, allowed, *flags):
        command = ["run", "-n", ranks, "--tag", *flags, sys.executable, "-c", SHOW_CPUS]
        result = self.anax(*command, preexec_fn=lambda: os.sched_setaffinity(0, allowed))
        return [set(map(int, line.split()[1:])) for line in sorted(result.stdout.splitlines())]

    def two_cores(self):
        """One CPU of each."""
        cores = {}
        for cpu in sorted(os.sched_getaffinity(0)):
            with open(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings") as siblings:
                cores.setdefault(siblings.read(), cpu)
        if len(cores) < 2:
            self.skipTest("needs two cores")
        return set(list(cores.values())[:2])

    def test_ranks_get_a_core_each(self):
        allowed = self.two_cores()
        self.assertCountEqual(self.cpus_of_ranks(2, allowed), [{cpu} for cpu in allowed])

    def test_ranks_are_bound_only_if_cores_get_equal_loads(self):
        allowed = self.two_cores()
        self.assertEqual(self.cpus_of_ranks(4, allowed), self.cpus_of_ranks(2, allowed) * 2)
        self.assertEqual(self.cpus_of_ranks(3, allowed), [allowed] * 3)

    def test_bind_none(self):
        allowed = self.two_cores()
        self.assertEqual(self.cpus_of_ranks(2, allowed, "--bind", "none"), [allowed] * 2)

    def test_ranks_stay_inside_the_callers_mask(self):
        cpu = max(os.sched_getaffinity(0))
        self.assertEqual(self.cpus_of_ranks(2, {cpu}), [{cpu}] * 2)

    def test_show_binding(self):
        cpu = max(os.sched_getaffinity(0))
        command = ["run", "-n", 1, "--show-binding", "true"]
        result = self.anax(*command, preexec_fn=lambda: os.sched_setaffinity(0, {cpu}))
        self.assertEqual(result.stderr, f"anax run: rank 0 is bound to CPUs {cpu}\n")


if __name__ == "__main__":
    harness.main()
