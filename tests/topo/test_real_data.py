"""The built-in machines against data from the real ones, which is kept outside the checkout."""

import csv
import gzip
import os
import re
from collections import Counter
from pathlib import Path

from harness import main
from topo_harness import TopoTest, needs_zlib

BESIDE_CHECKOUT = Path(__file__).resolve().parents[3] / "shared"
SHARED = Path(os.environ.get("ANAX_TEST_SHARED_DATA", BESIDE_CHECKOUT))
LUMI_CABINETS = [100 * row + column for row in range(11, 15) for column in range(6)]


def rows_of_records(text):
    """What `coords` should say of each record, without the cores."""
    rows = []
    for line in text.replace("\n", "").split("cpu=")[1:]:
        f = dict(re.findall(r"(\w+)='?(\w+)", "cpu=" + line))
        cname = f"c{f['cab_position']}-{f['cab_row']}c{f['cage']}s{f['slot']}n{f['cpu']}"
        coordinates = [f[axis + "_coord"] for axis in "xyz"]
        rows.append([f["processor_id"], cname, f["processor_type"], *coordinates])
    return sorted(rows, key=lambda row: int(row[0]))


def without(columns, rows):
    return [[word for i, word in enumerate(row) if i not in columns] for row in rows]


class RealDataTest(TopoTest):
    def shared(self, name):
        if not (SHARED / name).exists():
            self.skipTest(f"{SHARED / name} is absent")
        return SHARED / name

    def test_cori_page(self):
        page = self.shared("spec/cori-interconnect.txt").read_text()
        dump = page[page.index("#\n# This file lists") : page.index("A brief description")]
        records = rows_of_records(dump)
        self.assertEqual(len(records), 12)
        self.assertEqual(without({3}, self.rows("--from", self.save(dump))), records)
        nids = [row[0] for row in records]
        self.assertEqual(without({3}, self.rows("--machine", "cori", *nids)), records)
        exported = self.topo("export", "xtdb2proc", "--machine", "cori")
        for text in dump.replace("\n", "").replace("...", "").split("cpu=")[1:]:
            self.assertTrue(f"\ncpu={text}\n" in exported, text)

        table = page[page.index("  NID   NODENAME") :].rstrip() + "\n"
        self.assertEqual(self.topo("coords", "--machine", "cori", "2305-2311,2313"), table)
        self.assertEqual(self.topo("coords", "--from", self.save(table)), table)

        groups = re.findall(r"X=(\d+) \(Group \d+\): (\S+), (\S+)", page)
        self.assertEqual(len(groups), 16)
        names = [f"{cabinet}c{cage}s0n0" for _, *two in groups for cabinet in two for cage in "012"]
        self.assertEqual(
            [row[4:6] for row in self.rows("--machine", "cori", ",".join(names))],
            [[x, y] for x, *_ in groups for y in "012345"],
        )

    @needs_zlib
    def test_theta_link_for_link(self):
        path = self.shared("data/codes/theta.interconnect.gz")
        text = gzip.decompress(path.read_bytes()).decode()
        ranks = {"green": 1, "black": 2, "blue": 3}
        tiles = Counter(re.findall(r"\((\S+)\) (\w+) -> \S+\((\S+)\)", text))
        self.assertEqual(sum(tiles.values()), 12960 + 12960 + 3456)
        real = {(a, b, ranks[colour], count) for (a, colour, b), count in tiles.items()}

        for source in (("--machine", "theta"), ("--from", path)):
            modelled = []
            for row in csv.reader(self.topo("links", *source).splitlines()[1:]):
                a, b, rank, count = ":".join(row[:3]), ":".join(row[3:6]), int(row[6]), int(row[7])
                modelled += [(a, b, rank, count), (b, a, rank, count)]
            self.assertTrue(sorted(modelled) == sorted(real), source)
            self.assertEqual(
                {(row[1][:-2], ":".join(row[4:])) for row in self.rows(*source)},
                set(re.findall(r"^(\S+)a0l00\((\S+)\)", text, re.MULTILINE)),
            )

    @needs_zlib
    def test_edison_records(self):
        path = self.shared("data/pytokio/sample.xtdb2proc.gz")
        records = rows_of_records(gzip.decompress(path.read_bytes()).decode())
        self.assertEqual(len(records), 499)
        self.assertEqual(without({3}, self.rows("--from", path)), records)
        modelled = self.rows("--machine", "edison", ",".join(row[0] for row in records))
        self.assertEqual(without({2, 3}, modelled), without({2}, records))

    def test_lumi_hosts(self):
        for size in (16, 32, 100, 1000):
            path = self.shared(f"data/pico/lumi-g-{size}-nodes.csv")
            real = list(csv.DictReader(path.read_text().splitlines()))
            self.assertEqual(len(real), size)
            rows = self.rows("--machine", "lumi-g", ",".join(row["host"] for row in real))
            self.assertEqual(
                [(row[1], LUMI_CABINETS[int(row[4])]) for row in rows],
                [(row["xname"], int(row["xname"][1:5])) for row in real],
            )
            self.assertEqual(self.rows("--machine", "lumi-g", path), rows)
            pairs = {(row[1][:5], row[4]) for row in self.rows("--from", path)}
            self.assertEqual(len(pairs), len({row["xname"][:5] for row in real}))
            self.assertEqual(len(pairs), len({group for _, group in pairs}))

    def test_lumi_allocations(self):
        path = self.shared("data/pico/lumi-g-allocations.txt")
        nids = set()
        for first, last in re.findall(r"(\d{6})(?:-(\d{6}))?", path.read_text()):
            nids.update(range(int(first), int(last or first) + 1))
        self.assertEqual(
            {int(row[0]): int(row[4]) for row in self.rows("--machine", "lumi-g", path)},
            {nid: min((nid - 5000) // 124, 23) for nid in nids},
        )


if __name__ == "__main__":
    main()
