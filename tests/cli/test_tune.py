"""anax tune."""

import json
import os

import harness

QUICK = ["--seconds", 0.1, "-e", 128]


@harness.needs_jansson
class TuneTest(harness.CommandTest):
    def read(self, name="anax-tuning.json"):
        return json.loads((self.folder / name).read_text())

    def algorithm_at_8_bytes(self, tuning=None):
        env = {"ANAX_TUNING": tuning} if tuning else {}
        return self.anax_json("bench", "-e", 8, "--iters", 1, env=env)[0]["algorithm"]

    def test_writes_a_file_that_the_library_accepts(self):
        result = self.anax("tune", "-n", "2,3", *QUICK)
        self.assertRegex(result.stderr, r"3 ranks: +\d+%, alltoall")
        self.assertEqual(os.listdir(self.folder), ["anax-tuning.json"])

        tuning = self.read()
        algorithms = self.anax_json("info", env={"ANAX_TUNING": "anax-tuning.json"})["algorithms"]
        self.assertEqual((tuning["format"], tuning["version"]), ("anax-tuning", 1))
        self.assertGreater(tuning["model"]["latency_ns"], 0)
        self.assertGreater(tuning["model"]["copy_bytes_per_ns"], 0)
        for rule in tuning["rules"]:
            self.assertIn(rule["algorithm"], algorithms[rule["collective"]])
            self.assertIn(rule["ranks"], (2, 3))
            self.assertLessEqual(rule["min_bytes"], rule.get("max_bytes", rule["min_bytes"]))

    def test_a_slow_choice_is_overruled(self):
        slow = self.algorithm_at_8_bytes()
        self.anax(
            "tune", "-n", 2, "-e", 8, "--seconds", 0.1, env=harness.with_fault(f"slow:{slow}")
        )

        (rule,) = (rule for rule in self.read()["rules"] if rule["collective"] == "allreduce")
        self.assertEqual((rule["ranks"], rule["min_bytes"], rule["max_bytes"]), (2, 0, 8))
        self.assertNotEqual(rule["algorithm"], slow)
        self.assertEqual(self.algorithm_at_8_bytes("anax-tuning.json"), rule["algorithm"])

    def test_ignores_the_present_choices(self):
        env = {"ANAX_TUNING": "absent.json", "ANAX_ALGO": "unheard_of"}
        self.anax("tune", "-n", 2, "-o", "new.json", *QUICK, env=env)
        self.assertIn("rules", self.read("new.json"))

    def test_replaces_the_file_behind_a_link_in_one_step(self):
        real, link = self.folder / "real.json", self.folder / "link.json"
        real.write_text("old")
        real.chmod(0o640)
        link.symlink_to(real)
        with real.open() as reader:
            self.anax("tune", "-n", 2, "-o", link, *QUICK)
            self.assertEqual(reader.read(), "old")
        self.assertTrue(link.is_symlink())
        self.assertEqual(real.stat().st_mode & 0o777, 0o640)
        self.assertIn("rules", self.read("real.json"))

    def test_interruption_keeps_the_old_file(self):
        (self.folder / "anax-tuning.json").write_text("old")
        tuner = self.start("tune", "-n", 2, "--seconds", 1000)
        self.wait_until(lambda: "%" in self.read_line(tuner.stderr), "it shows progress")
        tuner.terminate()
        self.assertLess(tuner.wait(harness.PATIENCE), 0)
        self.assertEqual([file.read_text() for file in self.folder.iterdir()], ["old"])

    def test_unwritable_output_is_refused_before_measuring(self):
        os.mkfifo(self.folder / "pipe")
        for output in ("absent/tuning.json", ".", "pipe", ""):
            message = self.anax("tune", "-o", output, status=1).stderr
            self.assertRegex(message, f"^anax tune: cannot write '{output}': .*\n$")


if __name__ == "__main__":
    harness.main()
