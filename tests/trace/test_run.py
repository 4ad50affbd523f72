"""anax run --check, --trace, --traffic, --record and --from, on the job in subject.c."""

import json
import os
import signal
import subprocess
import time
from collections import Counter

from harness import ANAX, PATIENCE, CommandTest, environment, main, needs_jansson

SUBJECT = os.environ["ANAX_TEST_SUBJECT"]
# Each rank writes to the next, and rank 0 posts the 8-byte id of the window to the others.
TRAFFIC = "src,dst,bytes\n0,1,1008\n0,2,8\n1,2,2000\n2,0,3000\n"


def nanoseconds(microseconds):
    return round(microseconds * 1000)


def span(event):
    return nanoseconds(event["ts"]), nanoseconds(event["ts"]) + nanoseconds(event["dur"])


class RecordedRuns(CommandTest):
    def run_subject(self, *options, ending="", env=None, **more):
        settings = {"TMPDIR": str(self.folder), **(env or {})}
        return self.anax("run", "-n", 3, *options, SUBJECT, ending, env=settings, **more)

    def read_trace(self):
        return json.loads((self.folder / "t.json").read_text())

    def assert_files(self, *names):
        self.assertEqual(sorted(path.name for path in self.folder.iterdir()), sorted(names))

    def assert_slices_nest(self, slices):
        enclosing = {}
        for event in slices:
            begin, end = span(event)
            stack = enclosing.setdefault(event["tid"], [])
            while stack and stack[-1] <= begin and stack[-1] < end:
                stack.pop()
            self.assertLessEqual(end, min(stack, default=end), event)
            stack.append(end)

    @needs_jansson
    def test_a_trace_shows_every_task_and_joins_causes_to_waits(self):
        summary = json.loads(self.run_subject("--trace", "t.json", "--json").stdout)
        self.assert_files("t.json", "t.traffic.csv")
        self.assertEqual((self.folder / "t.traffic.csv").read_text(), TRAFFIC)
        events = self.read_trace()["traceEvents"]
        slices = [event for event in events if event["ph"] == "X"]
        names = Counter(event["name"] for event in slices)
        self.assertEqual((names["barrier"], names["record"], names["wait"]), (300, 3, 3))
        self.assertIn('a "quoted" \\ site ??', {event["args"].get("site") for event in slices})
        self.assert_slices_nest(slices)

        def slice_at(end, name):
            """A viewer goes by the time alone, and by what it has read so far."""
            at = nanoseconds(end["ts"])
            on_track = (s for s in slices if s["tid"] == end["tid"] and s["cat"] == "task")
            (found,) = (s for s in on_track if span(s)[0] <= at <= span(s)[1])
            self.assertEqual(found["name"], name)
            return found

        self.assertNotIn("s", {e["ph"] for e in events[: events.index(slices[-1])]})

        starts = {event["id"]: event for event in events if event["ph"] == "s"}
        finishes = [event for event in events if event["ph"] == "f"]
        self.assertEqual(len(finishes), names["take"] + names["wait"] + names["start"])
        effects = {"post": "take", "record": "wait", "submit": "start"}
        for finish in finishes:
            cause = slice_at(starts[finish["id"]], finish["name"])
            effect = slice_at(finish, effects[finish["name"]])
            self.assertEqual(cause["args"]["number"], effect["args"]["number"])
            self.assertEqual(cause["args"].get("peer", cause["pid"] - 1), effect["pid"] - 1)

        barrier = next(row for row in summary["operators"] if row["operator"] == "barrier")
        total = sum(event["dur"] for event in slices if event["name"] == "barrier")
        self.assertEqual(barrier["calls"], 300)
        self.assertAlmostEqual(barrier["total_us"], total, delta=0.01)
        waits = {(row["rank"], row["waited_for"]): row["total_us"] for row in summary["waits"]}
        self.assertGreater(waits[2, 1], 0)
        # The clock runs at the true rate: rank 1 sleeps for 200 ms before it submits.
        late = [event for event in slices if event["pid"] == 2]
        made = next(event for event in late if event["name"] == "window_create")
        submit = next(event for event in late if event["name"] == "submit")
        self.assertGreater(span(submit)[0] - span(made)[1], 199e6)

    @needs_jansson
    def test_limits_are_reported(self):
        options = "--trace", "t.json", "--trace-limit", 20, "--check"
        result = self.run_subject(*options, env={"ANAX_RECORD_LIMIT": "4K"}, status=1)
        for words in "events were dropped", "raise --trace-limit", "inconclusive":
            self.assertIn(words, result.stderr)
        trace = self.read_trace()
        self.assertGreater(trace["otherData"]["events_dropped"], 0)
        self.assertGreater(trace["otherData"]["tasks_left_out"], 0)
        self.assertLessEqual(sum(event["ph"] == "X" for event in trace["traceEvents"]), 20)

    def test_a_kept_recording_gives_the_same_results(self):
        self.assertIn("verdict: pass", self.run_subject("--check", "--record", "r").stderr)
        self.assertIn("verdict: pass", self.anax("check", "r").stdout)
        self.anax("run", "--from", "r", "--traffic", "t.csv")
        self.assertEqual((self.folder / "t.csv").read_text(), TRAFFIC)
        self.assert_files("r", "t.csv")

    def test_the_setting_alone_records(self):
        self.run_subject(env={"ANAX_RECORD": "journals"})
        self.assertIn("verdict: pass", self.anax("run", "--from", "journals", "--check").stderr)
        result = self.run_subject(env={"ANAX_RECORD": "no/such/folder"})
        self.assertIn("nothing is recorded in 'no/such/folder'", result.stderr)

    def test_a_race_that_did_no_harm_is_found(self):
        result = self.run_subject("--check", ending="race", status=1)
        self.assertRegex(result.stderr, r"(?s)race.*subject\.c:\d+")

    def test_a_job_that_times_out_or_crashes_is_checked(self):
        result = self.run_subject("--check", ending="hang", env={"ANAX_TIMEOUT": "1.5"}, status=1)
        self.assertRegex(result.stderr, r"(?s)subject\.c:\d+.*verdict")
        result = self.run_subject("--check", ending="crash", status=1)
        self.assertRegex(result.stderr, r"(?s)killed by signal 9.*verdict: (?!pass)")
        self.assert_files()

    def test_an_interrupted_hang_is_checked(self):
        with subprocess.Popen(
            [ANAX, "run", "-n", "3", "--check", SUBJECT, "hang"],
            env=environment({"TMPDIR": str(self.folder)}),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            bufsize=0,
        ) as process:
            for _ in range(3):
                self.assertEqual(self.read_line(process.stdout), "waiting")
            time.sleep(0.3)
            process.terminate()
            errors = process.communicate(timeout=PATIENCE)[1].decode()
        self.assertEqual(process.returncode, -signal.SIGTERM)
        self.assertRegex(errors, r"(?s)deadlock.*subject\.c:\d+")
        self.assert_files()

    def test_what_cannot_work_is_refused_before_the_job(self):
        for options, status, words in [
            (["--record", "no/r"], 1, "cannot write 'no/r'"),
            (["--record", "a", "--traffic", "a"], 2, "both be written to 'a'"),
            (["--json"], 2, "--json goes with"),
            (["--from", "r", "--check"], 2, "runs no program"),
        ]:
            result = self.anax("run", "-n", 1, *options, "touch", "ran", status=status)
            self.assertIn(words, result.stderr)
        self.assert_files()
        result = self.anax("run", "-n", 1, "--check", "true", status=1)
        self.assertIn("nothing was recorded", result.stderr)


if __name__ == "__main__":
    main()
