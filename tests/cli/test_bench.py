"""anax bench."""

import harness

QUICK = ["--iters", 2, "--warmup", 1]
SIZE_1K = ["-b", "1K", "-e", "1K"]


class TextTest(harness.CommandTest):
    def test_table(self):
        title, heading, *rows = self.anax("bench", "-e", 32, *QUICK).stdout.splitlines()
        self.assertIn("allreduce, 2 ranks, malloc buffers", title)
        table = [dict(zip(heading.split(), row.split())) for row in rows]
        self.assertEqual([row["bytes"] for row in table], ["8", "16", "32"])
        self.assertEqual(
            {(row["type"], row["op"], row["wrong"]) for row in table}, {("f32", "sum", "0")}
        )

    def test_malformed_setting_is_reported_once(self):
        result = self.anax("bench", env={"ANAX_TIMEOUT": "soon"}, status=1)
        self.assertEqual(len(result.stderr.splitlines()), 1)
        self.assertIn("ANAX_TIMEOUT", result.stderr)

    def test_size_beyond_the_memory_is_refused(self):
        self.assertIn("lower -e", self.anax("bench", "-e", "1000000G", status=1).stderr)

    def test_ranks_must_agree_with_the_launcher(self):
        result = self.anax("run", "-n", 2, harness.ANAX, "bench", "-n", 3, status=1)
        self.assertIn("-n is 3, but the job has 2 ranks", result.stderr)


@harness.needs_jansson
class RowsTest(harness.CommandTest):
    def rows(self, *arguments, **options):
        return self.anax_json("bench", *arguments, *QUICK, **options)

    def column(self, name, *arguments, **options):
        return [row[name] for row in self.rows(*arguments, **options)]

    def test_fields(self):
        (row,) = self.rows("reduce_scatter", "-n", 4, *SIZE_1K, "--type", "i16", "--op", "max")
        measured = {"algorithm", "time_us", "min_us", "p95_us", "algbw_gb_s", "busbw_gb_s"}
        self.assertEqual(
            {name: value for name, value in row.items() if name not in measured},
            {
                "collective": "reduce_scatter",
                "ranks": 4,
                "bytes": 1024,
                "count": 128,
                "type": "i16",
                "op": "max",
                "root": None,
                "memory": "malloc",
                "in_place": False,
                "iters": 2,
                "wrong": 0,
            },
        )
        self.assertTrue(0 < row["min_us"] <= row["time_us"] <= row["p95_us"])
        self.assertAlmostEqual(row["algbw_gb_s"] * row["time_us"], 1.024, places=3)

    def test_bus_bandwidth(self):
        rows = self.rows("allreduce,broadcast,allgather", "-n", 4, *SIZE_1K)
        factors = [round(row["busbw_gb_s"] / row["algbw_gb_s"], 3) for row in rows]
        self.assertEqual(factors, [1.5, 1, 0.75])

    def test_sizes(self):
        self.assertEqual(
            self.column("bytes", "-b", "1K", "-e", "1M", "-f", 32), [1024, 32768, 1 << 20]
        )
        self.assertEqual(self.column("bytes", "-b", 0, "-e", 9), [0, 4, 8])
        self.assertEqual(self.column("bytes", "-b", 0, "-e", 0), [0])
        self.assertEqual(self.column("bytes", "-e", 4), [4])
        self.assertEqual(self.column("bytes", "allgather", "-n", 3, "-e", 64), [12, 24, 60])
        self.assertEqual(self.column("bytes", "barrier", "--type", "all"), [0])

    def test_every_collective_verifies(self):
        expected = {*self.anax_json("info")["algorithms"], "pingpong"}
        for memory in ("malloc", "shared"):
            for place in ([], ["--in-place"]):
                with self.subTest(memory=memory, place=place):
                    sizes = ["-b", 0, "-e", "1M", "-f", 700]
                    rows = self.rows(
                        "all", "-n", 3, "--root", 2, "--memory", memory, *sizes, *place
                    )
                    self.assertEqual({row["collective"] for row in rows}, expected)
                    self.assertEqual({row["wrong"] for row in rows}, {0})

    def test_one_rank(self):
        self.assertEqual(set(self.column("wrong", "all", "-n", 1, *SIZE_1K)), {0})

    def test_every_type_and_operator_verifies(self):
        for ranks in (2, 11):
            wrong = self.column("wrong", "-n", ranks, *SIZE_1K, "--type", "all", "--op", "all")
            self.assertEqual(wrong, [0] * (8 * 8 + 4 * 5))

    def test_algorithm(self):
        names = self.anax_json("info")["algorithms"]["allreduce"]
        self.assertEqual(self.column("algorithm", *SIZE_1K, "--algo", "all"), names)
        self.assertEqual(self.column("algorithm", *SIZE_1K, "--algo", "ring"), ["ring"])

        forced = {"ANAX_ALGO": "allreduce=ring"}
        self.assertEqual(self.column("algorithm", *SIZE_1K, env=forced), ["ring"])
        self.assertEqual(
            self.column("algorithm", *SIZE_1K, "--algo", "auto", env=forced),
            self.column("algorithm", *SIZE_1K),
        )

    def test_joins_the_job_that_started_it(self):
        (row,) = self.anax_json("run", "-n", 3, harness.ANAX, "bench", *SIZE_1K)
        self.assertEqual((row["ranks"], row["wrong"]), (3, 0))
        self.assertGreaterEqual(row["iters"], 5)

    def test_one_wrong_element_fails(self):
        wrong = self.column("wrong", *SIZE_1K, env=harness.with_fault("flip"), status=1)
        self.assertEqual(wrong, [2])  # in each of the two calls that are checked

    def test_stale_result_fails(self):
        wrong = self.column("wrong", *SIZE_1K, env=harness.with_fault("stale"), status=1)
        self.assertEqual(wrong, [2 * 256])

    def test_no_verify(self):
        wrong = self.column("wrong", *SIZE_1K, "--no-verify", env=harness.with_fault("flip"))
        self.assertEqual(wrong, [None])


@harness.needs_jansson
class BatchTest(harness.CommandTest):
    def test_fields(self):
        (row,) = self.anax_json("bench", "batch_write", "-n", 2, "-b", 64, "-e", 64)
        self.assertEqual((row["bytes"], row["items"], row["wrong"]), (64, 1024, 0))
        self.assertAlmostEqual(row["items_per_s"] * row["time_us"] / 1024e6, 1, places=3)

    def test_every_shape_verifies(self):
        sizes = ["-b", 1, "-e", 5000, "-f", 70, "--items", 37, *QUICK]
        for shape in (
            ["batch_write", "-n", 1, "--layout", 64],
            ["batch_write", "-n", 3, "--scattered", "--reuse", "--memory", "shared"],
            ["batch_read", "-n", 3, "--layout", 64, "--scattered"],
            ["batch_read", "-n", 2, "--reuse"],
        ):
            with self.subTest(shape):
                rows = self.anax_json("bench", *shape, *sizes)
                found = [(row["collective"], row["bytes"], row["wrong"]) for row in rows]
                self.assertEqual(found, [(shape[0], size, 0) for size in (1, 70, 4900)])

    def test_a_lost_item_fails(self):
        fault = harness.with_fault("lose")
        (row,) = self.anax_json("bench", "batch_write", *SIZE_1K, *QUICK, env=fault, status=1)
        self.assertEqual(row["wrong"], 2)  # in each of the two checks

    def test_wrong_usage(self):
        for arguments, reason in (
            (["batch_write", "--type", "i8"], "--type does not apply"),
            (["allreduce", "--items", 4], "--items applies only"),
            (["batch_write", "-b", 0], "at least 1 byte"),
            (["batch_write", "--layout", 48], "--layout"),
            (["batch_write", "batch_read"], "unexpected argument"),
        ):
            with self.subTest(arguments):
                self.assertIn(reason, self.anax("bench", *arguments, status=2).stderr)


if __name__ == "__main__":
    harness.main()
