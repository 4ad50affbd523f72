"""libanax-mpi under each MPI that it was built for, with that MPI as the reference."""

import os

from launching import LIBRARIES, MpiTest, main, report_of

REDUCTIONS = ["allreduce", "reduce", "reduce_scatter", "reduce_scatterv"]
TRANSFERS = ["broadcast"] + [
    name + suffix for name in ("allgather", "gather", "scatter", "alltoall") for suffix in ("", "v")
]


class EachFlavour:
    def setUp(self):
        super().setUp()
        self.trial = os.environ.get(f"ANAX_TEST_{self.flavour}")
        if not self.trial:
            self.skipTest(f"{self.flavour} was not found")

    def test_every_call_gives_what_mpi_gives(self):
        # Open MPI's tuned Allgatherv, the reference, hangs if the ranks' datatypes differ.
        result = self.preloaded(self.ranks, self.trial, "compare", OMPI_MCA_coll="^tuned")
        report = report_of(result)
        self.assertEqual(sorted(report), sorted(REDUCTIONS + TRANSFERS))
        for name in TRANSFERS:  # only the rank that is alone in its part passes them on
            self.assertGreaterEqual(report[name][0], 30 * self.ranks, name)
            self.assertLessEqual(report[name][1], 8, name)
        for name in REDUCTIONS:
            self.assertGreater(min(report[name]), 0, name)

    def test_requests_progress_and_traffic_is_counted(self):
        result = self.preloaded(2, self.trial, "send", ANAX_MPI_TRAFFIC="traffic.csv")
        self.assertEqual(report_of(result), {"barrier": (6, 0)})
        matrix = (self.folder / "traffic.csv").read_text()
        self.assertEqual(matrix, f"src,dst,bytes\n0,1,80\n1,0,{8 << 20}\n")

    def test_a_mismatch_is_named(self):
        result = self.preloaded(2, self.trial, "mismatch", succeeds=False)
        self.assertIn("ranks disagree on the count", result.stderr)

    def test_a_failed_start_leaves_the_calls_to_mpi(self):
        result = self.preloaded(2, self.trial, "send", ANAX_ALGO="no_such_algorithm")
        self.assertEqual(report_of(result), {"barrier": (0, 6)})
        self.assertIn("no_such_algorithm", result.stderr)

    def test_the_other_flavour_is_refused(self):
        other = LIBRARIES / f"libanax-mpi-{self.other}.so"
        if not other.exists():
            self.skipTest(f"{self.other} was not found")
        result = self.execute(self.trial, succeeds=False, LD_PRELOAD=str(other))
        self.assertIn(f"preload libanax-mpi-{self.flavour}.so", result.stderr)


class OpenMpiTest(EachFlavour, MpiTest):
    flavour, other, ranks = "openmpi", "mpich", 3


# MPICH's own collectives, the reference, crawl when ranks outnumber cores.
class MpichTest(EachFlavour, MpiTest):
    flavour, other, ranks = "mpich", "openmpi", 2


if __name__ == "__main__":
    main()
