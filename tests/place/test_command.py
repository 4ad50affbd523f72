"""anax place, as a user runs it."""

import gzip
import os
import shlex

import harness
from harness import needs_jansson
from place_harness import PlaceTest, by_rank, crossing, needs_scotch, stencil

NIDS = (0, 1, 4, 64, 384, 385, 770, 771, 772, 900, 1200, 1201)
JOB = ("--machine", "theta", "--nodes", ",".join(map(str, NIDS)))
SLOTS = [nid for nid in NIDS for _ in range(4)]
NODES_IN = {"groups": 384, "chassis": 64, "routers": 4, "nodes": 1}
STENCIL = (*JOB, "--ranks-per-node", 4, "--pattern", "stencil")

SMALL = ("--machine", "theta", "--nodes", "0,1,384")
PAIRS = "src,dst,bytes\n0,1,1\n0,2,20\n1,0,300\n2,1,4000\n"
DENSE = "0,1,20\n300,0,0\n0,4000,0\n"
MARKET = "%%MatrixMarket matrix coordinate real general\n3 3 4\n1 2 1\n1 3 20\n2 1 3e2\n3 2 4000\n"


@needs_jansson
@needs_scotch
class Placing(PlaceTest):
    def assert_costs(self, pairs, *arguments):
        pairs, result = list(pairs), self.anax_json("place", *JOB, *arguments)
        self.assertEqual(sorted(result["order"]), list(range(len(SLOTS))))
        for key, nids in (("before", SLOTS), ("after", by_rank(result["order"], SLOTS))):
            self.assertEqual(result[key]["bytes"], sum(size for _, _, size in pairs))
            for level, size in NODES_IN.items():
                expected = crossing(pairs, [nid // size for nid in nids])
                self.assertEqual(result[key]["between_" + level], expected, (key, level))
        return result

    def refusal(self, *arguments, status=1):
        result = self.anax("place", *arguments, status=status)
        self.assertEqual(result.stdout, "")
        return result.stderr

    def test_stencils(self):
        result = self.assert_costs(stencil((4, 4, 3), [1024] * 3), *STENCIL[4:], "--bytes", "1K")
        self.assertEqual((result["grid"], result["groups"]), ([4, 4, 3], 4))
        options = ("--pattern", "stencil:2x24", "--open", "--weights", "9,2", "--bytes", 1)
        result = self.assert_costs(stencil((2, 24), (9, 2), wraps=False), *options)
        self.assertEqual(result["after"]["between_groups"], 3 * 2 * 2 * 2)
        self.assert_costs(stencil((8, 6)), "--pattern", "stencil:2d", "-n", 48, "--bytes", 1)

    def test_ring_and_parallel_grid(self):
        ring = [(rank, (rank + 1) % 48, 1) for rank in range(48)]
        self.assert_costs(ring, "--pattern", "ring", "-n", 48, "--bytes", 1)
        grid = [(rank, rank // 4 * 4 + (rank + 1) % 4, 100) for rank in range(48)]
        grid += [(rank, rank // 16 * 16 + (rank + 4) % 16, 1) for rank in range(48)]
        grid += [pair for r in range(32) for pair in ((r, r + 16, 10), (r + 16, r, 10))]
        options = ("--pattern", "grid:tp=4,pp=3", "--weights", "100,1,10", "--bytes", 1)
        result = self.assert_costs(grid, *options, "-n", 48)
        self.assertLess(result["after"]["between_groups"], result["before"]["between_groups"])

    def test_each_file_says_the_order_and_reads_back(self):
        for name, more in (("mpich", ()), ("slurm", ()), ("openmpi", ("--cores-per-rank", 2))):
            result = self.anax_json("place", *STENCIL, "--format", name, "-o", name, *more)
            again = self.anax_json("place", *STENCIL, "--order", name)
            self.assertEqual(again["before"], result["after"])
        order = result["order"]
        self.assertNotEqual(order, sorted(order))
        rows = [",".join(map(str, order[at : at + 4])) for at in range(0, 48, 4)]
        self.assertEqual(self.read("mpich").splitlines()[1:], rows)
        hosts = [f"nid{nid:05}" for nid in by_rank(order, SLOTS)]
        self.assertEqual(self.read("slurm").split(), hosts)
        cores = by_rank(order, [f"{slot % 4 * 2}-{slot % 4 * 2 + 1}" for slot in range(48)])
        lines = [f"rank {rank}={hosts[rank]} slot={cores[rank]}" for rank in range(48)]
        self.assertEqual(self.read("openmpi").splitlines(), lines)

    def test_text_names_the_file_as_one_word(self):
        name = "it's $an order"
        text = self.anax("place", *STENCIL, "--format", "slurm", "-o", name).stdout
        self.assertIn("48 ranks on 12 nodes in 4 groups of theta", text)
        self.assertRegex(text, r"All traffic +301\.99 MB +301\.99 MB")
        self.assertEqual(shlex.split(text.splitlines()[-1])[0], "SLURM_HOSTFILE=" + name)

    def test_slots_of_a_host_file_and_of_a_remainder(self):
        hosts = self.save("nid00000 slots=3\nnid00384 slots=1\n")
        ring = ("--machine", "theta", "--pattern", "ring", "--format", "slurm", "-o", "out")
        for nodes, counts in (((hosts,), [3, 1]), (("0,384", "-n", 5), [3, 2])):
            self.anax("place", *ring, "--nodes", *nodes)
            self.assertEqual([self.read("out").count(h) for h in ("00000", "00384")], counts)

    def test_slots_that_srun_would_not_give_get_a_warning(self):
        ring = ("--machine", "theta", "--pattern", "ring", "-o", "out", "-n", 9, "--nodes")
        self.assertEqual(self.anax("place", *ring, "0-3").stderr, "")
        for nodes in (("0-3", "--ranks-per-node", 4), ("2,3,0,1",)):
            self.assertIn("--format slurm", self.anax("place", *ring, *nodes).stderr)

    def test_a_service_node_is_refused(self):
        job = ("--machine", "cori", "--nodes", "1-12", "--pattern", "ring")
        self.assertIn("nid00001, which is a service node", self.refusal(*job))

    def test_matrices_as_people_save_them(self):
        forms = [
            PAIRS,
            DENSE,
            MARKET,
            "\ufeff" + PAIRS.replace("\n", "\r\n\r\n"),
            PAIRS.encode("utf-16"),
            "Traffic, run 3\n" + PAIRS.replace(",", " ; ").upper() + ";;\n",
            'bytes,note,To,From\n1,"a,b",1,0\n20,,2,0\n300,,0,1\n3999,,1,2\n1,,1,2\n7,,2,2',
            PAIRS.replace("1,0,", "src,dst,bytes\n1,0,"),
            DENSE.replace(",", "\t"),
            "# from numpy\n" + DENSE.replace(",", ".0e+00  "),
            ",0,1,2\n0,0,1,20\n1,300,0,0\n2,0,4000,0\n",
            "%%matrixmarket MATRIX array integer general\n%\n3 3\n0\n300\n0\n1\n0\n4000\n20\n0\n0",
        ]
        if os.environ["ANAX_TEST_ZLIB"] == "1":
            forms.append(gzip.compress(MARKET.encode()))
        for form in forms:
            with self.subTest(form=form):
                result = self.anax_json("place", *SMALL, "--matrix", self.save(form))
                keys = ("bytes", "between_groups", "busiest_group_pair")
                self.assertEqual([result["before"][key] for key in keys], [4321, 4020, 4000])
                self.assertEqual(result["after"]["between_groups"], 321)
        symmetric = "%%MatrixMarket matrix coordinate pattern symmetric\n3 3 1\n3 1\n"
        result = self.anax_json("place", *SMALL, "--matrix", self.save(symmetric))
        self.assertEqual(result["before"]["between_groups"], 2)

    def test_json_has_exact_bytes(self):
        matrix = self.save("src,dst,bytes\n0,2,123456789012\n")
        result = self.anax_json("place", *SMALL, "--matrix", matrix)
        self.assertEqual(result["before"]["bytes"], 123456789012)

    def test_bad_matrices(self):
        for text, message in (
            ("", "input: it is empty"),
            (PAIRS + "1,2,-5\n", "input:6: a count of bytes"),
            (PAIRS + "1,2,1,000\n", "input:6: this row has 4 fields"),
            (PAIRS + "1,2,nan\n", "input:6: 'nan' is not"),
            (PAIRS + "1,9999999,1\n", "input:6: '9999999' is not a rank from 0 to 4194303"),
            ("src;dst;bytes\n0;1;1.500\n", "input:2: '1.500' is not"),
            ("a,b,c\n" + DENSE, "input:1: expected the heading"),
            (PAIRS.partition("\n")[2], "input:4: the matrix has 3 columns, but more rows; a list"),
            ("0,1\n2\n", "input:2: this row has 1 entries"),
            (MARKET.replace("3 3 4", "3 3 5"), "input:6: the file ends"),
            (MARKET.replace("3 3 4", "3 3 3"), "input:6: there are more entries"),
            (MARKET.replace("3 3 4", "3 4 4"), "input:2: a matrix of traffic is square"),
            (MARKET.replace("1 2 1", "0 2 1"), "input:3: '0' is not a row"),
            (MARKET.replace("real", "complex"), "input:1: a matrix of traffic is real"),
        ):
            self.assertIn(message, self.refusal(*SMALL, "--matrix", self.save(text)))
        self.assertIn("for 3 ranks", self.refusal(*SMALL, "-n", 2, "--matrix", self.save(DENSE)))

    def test_bad_orders(self):
        for text, message in (
            ("0,1\n1\n", "input:2: rank 1 is named twice"),
            ("0-3\n", "input:1: there is no rank 3"),
            ("2,0\n", "lacks rank 1"),
            ("nid00000\nnid00000\nnid00384\n", "no free slot on nid00000 for rank 1"),
            ("rank 0=nid00000 slot=0\nrank 0=nid00001 slot=0\n", "input:2: rank 0 is named"),
        ):
            arguments = (*SMALL, "--pattern", "ring", "--order", self.save(text))
            self.assertIn(message, self.refusal(*arguments))

    def test_wrong_usage(self):
        for arguments, message in (
            (JOB, "--pattern or --matrix"),
            (("--machine", "theta", "--pattern", "ring"), "--nodes or -j"),
            ((*JOB, "--pattern", "stencil:4x"), "not 'stencil:4x'"),
            ((*JOB, "--pattern", "grid:tp=5"), "5, does not divide the job's 12"),
            ((*JOB, "--pattern", "stencil:9999x9999"), "limit of 4194304"),
            ((*JOB, "--pattern", "ring", "--open"), "only a stencil"),
            ((*STENCIL, "--weights", "1,2"), "needs 3 positive numbers"),
            ((*STENCIL, "-n", 49), "do not fit"),
            ((*STENCIL, "--format", "slurm"), "-o"),
        ):
            self.assertIn(message, self.refusal(*arguments, status=2))

    def test_a_failure_leaves_the_old_file(self):
        rankfile = ("--format", "openmpi", "--cores-per-rank", 17, "-o", self.save("old"))
        self.assertIn("64 cores", self.refusal(*STENCIL, *rankfile))
        self.assertEqual([path.read_text() for path in self.folder.iterdir()], ["old"])


if __name__ == "__main__":
    harness.main()
