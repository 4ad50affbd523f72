"""libanax-mpi on two hosts of the test bed, under Open MPI."""

import sys
from pathlib import Path

from launching import LIBRARIES, MpiTest, main, report_of

BED = Path(__file__).resolve().parents[1] / "bed/bed.py"


class HostsTest(MpiTest):
    def on_two_hosts(self, *program):
        return self.execute(
            *(sys.executable, BED, "run", "--hosts", 2, "--"),
            *("env", "-u", "ANAX_INTERFACE", "mpirun.openmpi", "-H", "host0:2,host1:1", "-n", 3),
            *("env", f"LD_PRELOAD={LIBRARIES}/libanax-mpi-openmpi.so", *program),
            OMPI_MCA_btl="self,vader,tcp",
            OMPI_MCA_coll="^tuned",
        )

    def test_every_call_gives_what_mpi_gives(self):
        report = report_of(self.on_two_hosts(self.program("trial", "openmpi"), "compare"))
        self.assertEqual(len(report), 15)
        for name, (served, _) in report.items():
            self.assertGreater(served, 30, name)

    def test_requests_progress(self):
        report = report_of(self.on_two_hosts(self.program("trial", "openmpi"), "send"))
        self.assertEqual(report, {"Barrier": (9, 0)})


if __name__ == "__main__":
    main()
