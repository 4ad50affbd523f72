"""The scenarios across hosts: who runs where, and the verdicts."""

import unittest
from pathlib import Path

from comparison import network, tables
from comparison.analysis import Analysis
from comparison.contenders import Contender
from comparison.records import ANAX_MALLOC, ANAX_SHARED, MIB, Batch, Results, Run
from comparison.targets import Verdict

SCENARIOS = {scenario.name: scenario for scenario in network.SCENARIOS}
ON_ONE_HOST = [
    Contender(ANAX_MALLOC, ("anax", "run"), ("timing_anax",)),
    Contender(ANAX_SHARED, ("anax", "run"), ("timing_anax",)),
    Contender(ANAX_MALLOC, ("anax", "run"), ("timing_anax",), crowded=True),
    Contender("Open MPI 4", ("mpiexec", "--mca", "btl", "self,vader"), ("timing_mpi",)),
    Contender("Open MPI 4, coll/sm", ("mpiexec",), ("timing_mpi",)),
    Contender("MPICH 4", ("mpiexec",), ("timing_mpi",)),
]


def results_of(scenario, times):
    """Nine rounds in which each contender takes `times[name](size)` microseconds."""
    results = Results({}, scenario.cells(), commands=dict.fromkeys(times, "command"))
    results.runs = [
        Run(name, cell, number, [Batch(time(cell.size), 0, 0)])
        for name, time in times.items()
        for cell in results.cells
        for number in range(9)
    ]
    return results


def verdicts(scenario, times):
    results = results_of(scenario, times)
    return [outcome.verdict for outcome in scenario.outcomes(results, Analysis(results.runs))]


class NetworkTest(unittest.TestCase):
    def test_both_libraries_get_the_same_hosts_dealt_over_the_groups(self):
        scenario = SCENARIOS["groups3"]
        runner = network.BedRunner((0, 1), (), scenario, Path("bed.json"))
        anax, mpi = (
            runner.command(each, 6, ["--raw"])
            for each in network.contenders_for(scenario, ON_ONE_HOST)
        )
        self.assertEqual(anax[anax.index("--place") + 1], "0,2,4,1,3,5")
        self.assertIn("ANAX_NODES=0,2,4,1,3,5", anax)
        self.assertEqual("".join(word[4:] for word in mpi if word.startswith("host")), "024135")
        self.assertEqual(mpi.count("--raw"), 6)
        self.assertNotIn("self,vader", mpi)

    def test_large_sizes_have_the_higher_bound(self):
        times = {ANAX_MALLOC: lambda size: 10, "peer": lambda size: 11 if size <= MIB else 20}
        self.assertEqual(verdicts(SCENARIOS["hosts"], times), [Verdict.MET, Verdict.MISSED])

    def test_the_link_allows_16_mib_in_140_ms(self):
        for microseconds, verdict in ((155_000, Verdict.MET), (157_000, Verdict.MISSED)):
            times = {ANAX_MALLOC: lambda size, time=microseconds: time}
            self.assertEqual(verdicts(SCENARIOS["gigabit"], times), [verdict])

    def test_the_report_has_speed_ups_and_problems(self):
        scenario = SCENARIOS["groups2"]
        results = results_of(scenario, {ANAX_MALLOC: lambda size: 10, "peer": lambda size: 30})
        results.problems.append("peer failed")
        report = tables.network_report({scenario: results})
        self.assertIn("3.00 (3.00 to 3.00)", report)
        self.assertIn(f"{scenario.title}: peer failed", report)


if __name__ == "__main__":
    unittest.main()
