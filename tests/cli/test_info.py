"""anax info."""

import harness


class InfoTest(harness.CommandTest):
    def test_text_has_every_section(self):
        text = self.anax("info", env={"ANAX_TIMEOUT": "12"}).stdout
        self.assertRegex(text, r"Instruction set: +(scalar|avx2|avx512|neon)\n")
        self.assertRegex(text, r"Transports: +shm")
        self.assertRegex(text, r"\n  allreduce .*\bring\b")
        self.assertIn("ANAX_TIMEOUT=12 (default: 1800)", text)
        self.assertIn("ANAX_ALGO is not set", text)

    @harness.needs_jansson
    def test_json_has_every_field(self):
        info = self.anax_json("info", env={"ANAX_TIMEOUT": "12"})
        settings = {setting["name"]: setting for setting in info["settings"]}
        self.assertEqual(f"anax {info['version']}\n", self.anax("--version").stdout)
        self.assertIn("shm", info["transports"])
        self.assertIn("ring", info["algorithms"]["allreduce"])
        self.assertTrue(all(info["algorithms"].values()))
        self.assertTrue(all(setting["help"] for setting in settings.values()))
        self.assertEqual(settings["ANAX_TIMEOUT"]["value"], "12")
        self.assertEqual(settings["ANAX_TIMEOUT"]["default"], "1800")
        self.assertIsNone(settings["ANAX_ALGO"]["value"])
        self.assertIsNone(info["error"])

    def test_text_hides_the_ticket(self):
        job = self.anax("run", "-n", 1, "sh", "-c", f'echo "$ANAX_JOB"; "{harness.ANAX}" info')
        ticket, text = job.stdout.split("\n", 1)
        self.assertIn("ANAX_JOB=(hidden)", text)
        self.assertNotIn(ticket, text)

    @harness.needs_jansson
    def test_json_hides_the_ticket(self):
        info = self.anax_json("run", "-n", 1, harness.ANAX, "info")
        (job,) = (setting for setting in info["settings"] if setting["name"] == "ANAX_JOB")
        self.assertEqual((job["value"], job["secret"]), ("(hidden)", True))

    def test_misspelt_setting_gets_a_warning(self):
        result = self.anax("info", env={"ANAX_TIMEOU": "12", "ANAX_LOG": "off"})
        self.assertRegex(result.stderr, r"^anax info: warning: ANAX_TIMEOU is set, .*\n$")

    def test_malformed_setting_is_reported(self):
        result = self.anax("info", env={"ANAX_TIMEOUT": "soon"}, status=1)
        self.assertIn("ANAX_TIMEOUT", result.stderr)
        self.assertIn("ANAX_TIMEOUT=soon", result.stdout)

    @harness.needs_jansson
    def test_malformed_setting_leaves_valid_json(self):
        info = self.anax_json("info", env={"ANAX_TIMEOUT": "soon"}, status=1)
        self.assertIn("ANAX_TIMEOUT", info["error"])
        info = self.anax_json("info", env={"ANAX_TIMEOUT": "\udcff"}, status=1, errors="replace")
        self.assertTrue(info["error"])


if __name__ == "__main__":
    harness.main()
