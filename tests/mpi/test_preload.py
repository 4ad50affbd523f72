"""libanax-mpi under each MPI that it was built for, with that MPI as the reference."""

from launching import LIBRARIES, MpiTest, main, report_of

REDUCTIONS = ["Allreduce", "Reduce", "Reduce_scatter", "Reduce_scatter_block", "Scan", "Exscan"]
TRANSFERS = ["Bcast"] + [
    name + suffix for name in ("Allgather", "Gather", "Scatter", "Alltoall") for suffix in ("", "v")
]


class EachFlavour:
    def setUp(self):
        super().setUp()
        self.trial = self.program("trial", self.family)
        self.corners = self.program("corners", self.family)

    def test_every_call_gives_what_mpi_gives(self):
        # Open MPI's tuned Allgatherv, the reference, hangs if the ranks' datatypes differ.
        result = self.preloaded(self.ranks, self.trial, "compare", OMPI_MCA_coll="^tuned")
        self.assertNotIn("leaked", result.stderr)  # MPICH's word for datatypes left unfreed
        report = report_of(result)
        self.assertEqual(sorted(report), sorted(REDUCTIONS + TRANSFERS))
        for name in TRANSFERS:  # only the rank that is alone in its part passes them on
            self.assertGreaterEqual(report[name][0], 30 * self.ranks, name)
            self.assertLessEqual(report[name][1], 8, name)
        for name in REDUCTIONS:
            self.assertGreater(min(report[name]), 0, name)

    def test_folds_give_what_mpi_gives(self):
        report = report_of(self.preloaded(self.fold_ranks, self.program("folds", self.family)))
        self.assertEqual(sorted(report), ["Allreduce", "Exscan", "Reduce", "Scan"])
        for name, (served, passed) in report.items():
            self.assertGreater(served, 2 * passed, name)

    def test_fortran_is_served_beside_c(self):
        program = self.program("fortran", self.family)
        if not program.exists():
            self.skipTest(f"no Fortran compiler for {self.family} was found")
        for binding in "mpif.h", "mpi", "mpi_f08":
            with self.subTest(binding):
                result = self.preloaded(2, program, binding, ANAX_MPI_TRAFFIC=binding)
                served = {"Allreduce": 8, "Barrier": 2, "Bcast": 2, "Scan": 2}
                self.assertEqual(report_of(result), {name: (n, 0) for name, n in served.items()})
                self.assertEqual((self.folder / binding).read_text(), "src,dst,bytes\n0,1,4\n")

    def test_a_folder_is_not_taken_for_a_fortran_library(self):
        folder = self.folder / "libmpifort"
        folder.symlink_to(LIBRARIES)
        layer = folder / f"libanax-mpi-{self.family}.so"
        command = "env", f"LD_PRELOAD={layer}", self.trial, "send"
        result = self.preloaded(2, "--mpi-family", self.family, *command)
        self.assertEqual(report_of(result), {"Barrier": (6, 0)})

    def test_requests_progress_and_traffic_is_counted(self):
        result = self.preloaded(2, self.trial, "send", ANAX_MPI_TRAFFIC="traffic.csv")
        self.assertEqual(report_of(result), {"Barrier": (6, 0)})
        matrix = (self.folder / "traffic.csv").read_text()
        self.assertEqual(matrix, f"src,dst,bytes\n0,1,80\n1,0,{8 << 20}\n")

    def test_a_mismatch_is_named(self):
        result = self.preloaded(2, self.trial, "mismatch", succeeds=False)
        self.assertIn("ranks disagree on the count", result.stderr)

    def test_corners(self):
        corners = ["buffers", "mistakes", "callbacks", "replacement", "threads", "child"]
        report = report_of(self.preloaded(2, self.corners, *corners))
        # Passed on are an operator that floats lack, and a call on a communicator being freed.
        self.assertEqual(report["Allreduce"][1], 2 * 2)
        self.assertGreater(report["Allreduce"][0], 2 * 40)
        self.assertEqual(report["Barrier"], (0, 2 * 30))
        self.assertEqual([name for name in TRANSFERS if report.get(name, (0, 0))[1]], [])

    def test_only_so_many_communicators_are_served_at_a_time(self):
        result = self.preloaded(2, self.corners, "communicators", ANAX_MPI_MAX_COMMS="3")
        self.assertEqual(report_of(result), {"Allreduce": (2, 0), "Bcast": (2 * 2 * 3, 2 * 2 * 2)})
        self.assertIn("ANAX_MPI_MAX_COMMS", result.stderr)

    def test_a_bad_setting_on_one_rank_leaves_the_calls_to_mpi(self):
        script = '[ "${PMI_RANK:-$PMIX_RANK}" = 0 ] || export ANAX_ALGO=no_such; exec "$0" send'
        result = self.preloaded(2, "--mpi-family", self.family, "sh", "-c", script, self.trial)
        self.assertEqual(report_of(result), {"Barrier": (0, 6)})
        self.assertIn("no_such", result.stderr)

    def test_a_start_that_bypasses_the_layer_is_reported(self):
        self.assertIn("nothing was served", self.preloaded(2, self.trial, "bypass").stderr)

    def test_the_launcher_is_given_the_layer_and_the_programs_own_mpi(self):
        words = self.preloaded(2, self.trial, ANAX_MPIRUN="echo").stdout
        self.assertRegex(words, rf"/libanax-mpi-{self.family}\.so:\S+/libmpi(ch)?\.so")
        self.assertEqual("-x ANAX_MPI_REPORT" in words, self.family == "openmpi")

    def test_the_other_family_is_refused(self):
        other = LIBRARIES / f"libanax-mpi-{self.other}.so"
        if not other.exists():
            self.skipTest(f"{self.other} was not found")
        result = self.execute(self.trial, succeeds=False, LD_PRELOAD=str(other))
        self.assertIn(f"preload libanax-mpi-{self.family}.so", result.stderr)
        result = self.preloaded(2, "--mpi-family", self.other, self.trial, succeeds=False)
        self.assertIn(f"is linked with {self.family}", result.stderr)


class OpenMpiTest(EachFlavour, MpiTest):
    family, other, ranks, fold_ranks = "openmpi", "mpich", 3, 6

    def test_spawned_processes_need_no_preload(self):
        loopback = {"OMPI_MCA_btl": "self,tcp", "OMPI_MCA_btl_tcp_if_include": "lo"}
        result = self.preloaded(2, self.corners, "spawn", **loopback)
        self.assertEqual(report_of(result), {"Allreduce": (0, 2)})

    def test_a_dead_rank_is_named(self):
        # This keeps mpirun from ending the job before the survivor notices.
        result = self.preloaded(2, self.corners, "death", OMPI_MCA_orte_enable_recovery="1")
        self.assertRegex(result.stderr, "anax-mpi: .*rank 1")


# MPICH's own collectives, the reference, crawl when ranks outnumber cores.
class MpichTest(EachFlavour, MpiTest):
    family, other, ranks, fold_ranks = "mpich", "openmpi", 2, 2


if __name__ == "__main__":
    main()
