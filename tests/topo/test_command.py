"""The subcommands of anax topo, and the machine file."""

import csv
import json
import os
import re
import subprocess
from collections import Counter
from pathlib import Path

from harness import ANAX, environment, main, needs_jansson
from topo_harness import JOB_NIDS, JOB_TABLE, SANITIZED, TopoTest, record

HEADER = {"format": "anax-machine", "version": 1}
MANUAL = Path(__file__).resolve().parents[2] / "docs/machines.md"


class ShowTest(TopoTest):
    def test_text(self):
        text = self.topo("show", env={"ANAX_MACHINE": "cori"})
        for part in ("240 of rank 2", "6 a pair of groups (at most 7", "112.8 GB/s", "32.6 TB/s"):
            self.assertIn(part, text)
        self.assertRegex(text, r"Assumed: +cabling, node_types\n")

    @needs_jansson
    def test_json_with_a_job(self):
        shown = self.anax_json("topo", "--machine", "cori", "show", "--nodes", "2305-2311,9,100")
        self.assertEqual(shown["job"], {"nodes": 9, "routers": 4, "chassis": 3, "groups": 2})
        self.assertEqual(shown["global_cables"], 34 * 33 // 2 * 6)
        self.assertIn({"type": "knl", "cores": 68, "nodes": 54 * 192}, shown["node_types"])
        self.assertEqual(shown["parameters"]["rank3_rate"]["basis"], "published")

    @needs_jansson
    def test_a_type_is_the_same_in_coords_and_in_show(self):
        (node,) = self.anax_json("topo", "coords", "--machine", "cori", "2305")
        self.assertEqual((node["role"], node["type"], node["cores"]), ("compute", "knl", 68))

    def test_usage(self):
        self.assert_refused("Commands:", status=2)
        self.assert_refused("unknown command 'shew'", "shew", status=2)
        self.assert_refused("name a machine", "show", status=2)
        self.assert_refused("built-in machine (cori, edison", "show", "--machine", "corri")
        self.assert_refused("name two nodes", "route", "--machine", "cori", "1", status=2)


class CoordsTest(TopoTest):
    def slurm(self, **scripts):
        """Settings that put stand-ins for Slurm's commands on the path."""
        for name, body in scripts.items():
            (self.folder / self.save(f"#!/bin/sh\n{body}\n", name)).chmod(0o755)
        return {"PATH": f"{self.folder}:{os.environ['PATH']}", "ANAX_MACHINE": "cori"}

    def test_every_kind_of_name(self):
        for nodes in (
            JOB_NIDS,
            ["nid0[2305-2311,2313]"],
            ["c0-1c0s0n[1-3]", "(6,0,1)", "2309-2311,2309", "--nodes", "NID02313"],
        ):
            self.assertEqual(self.topo("coords", "--machine", "cori", *nodes), JOB_TABLE)

    def test_all_leaves_out_service_nodes(self):
        self.assertEqual(len(self.rows("--machine", "cori")), 13056)
        self.assertEqual({row[2] for row in self.rows("--machine", "cori", "all")}, {"compute"})

    def test_meshcoords_asks_slurm(self):
        settings = self.slurm(squeue='[ "$3" = 8785873 ] && echo "nid0[2305-2311,2313]"')
        command = [Path(ANAX).with_name("meshcoords"), "-j", "8785873"]
        self.assertEqual(
            subprocess.check_output(command, env=environment(settings), text=True), JOB_TABLE
        )

    def test_job_that_has_ended_or_waits(self):
        gone = "echo Invalid job id >&2; exit 1"
        settings = self.slurm(squeue=gone, sacct="echo nid02305")
        self.assertEqual(self.rows("-j", 7, env=settings)[0][0], "2305")
        settings = self.slurm(squeue=gone, sacct="echo None assigned")
        message = "squeue failed: Invalid job id; sacct knows no nodes"
        self.assert_refused(message, "coords", "-j", 7, env=settings)
        self.assert_refused("not a job's id", "coords", "-j", "--all", env=settings)

    def test_array_of_which_some_parts_wait(self):
        parts = "printf 'None assigned\\nnid00012\\nNone assigned\\nnid00020\\n'"
        rows = self.rows("-j", 7, env=self.slurm(squeue="exit 1", sacct=parts))
        self.assertEqual([row[0] for row in rows], ["12", "20"])

    def test_refusals(self):
        for nodes, message in (
            ("13056", "cori has no node '13056'"),
            ("nid[0-99999999999]", "limit of 1048576 names"),
            ("nodes.txt", "there is no file 'nodes.txt'"),
            (",", "names no node"),
        ):
            self.assert_refused(message, "coords", "--machine", "cori", nodes)


class NetworkTest(TopoTest):
    def test_links(self):
        rows = list(csv.reader(self.topo("links", "--machine", "edison").splitlines()))
        self.assertEqual(rows.pop(0), ["x1", "y1", "z1", "x2", "y2", "z2", "rank", "links"])
        self.assertEqual(
            Counter((row[6], row[7]) for row in rows),
            {("1", "1"): 15 * 6 * 120, ("2", "3"): 15 * 240, ("3", "2"): 5040 // 4},
        )
        self.assertEqual({int(row[0]) for row in rows}, set(range(16)) - {12})

    @needs_jansson
    def test_routes(self):
        def route(*arguments):
            return self.anax_json("topo", "route", "--machine", "cori", *arguments)

        self.assertEqual([route(2305, to)["hops"] for to in (2306, 2308, 2368, 2372)], [0, 1, 1, 2])
        for extra, groups in (([], [6, 33]), (["--via", 20], [6, 20, 33])):
            found = route(2305, 13055, "--all", *extra)
            self.assertEqual(len(found["routes"]), found["route_count"])
            self.assertEqual(found["hops"], min(each["hops"] for each in found["routes"]))
            for each in found["routes"]:
                stops = [[6, 0, 0]] + [link["to"] for link in each["path"]]
                self.assertEqual([link["from"] for link in each["path"]], stops[:-1])
                self.assertEqual(stops[-1], [33, 5, 15])
                self.assertEqual(list(dict.fromkeys(stop[0] for stop in stops)), groups)

    def test_route_as_text(self):
        text = self.topo("route", "--machine", "theta", 0, "c0-0c1s0n0")
        self.assertRegex(text, r"1 hop, 1.50 us\n  \(0,0,0\) -> \(0,1,0\) +rank 2, 3 links")
        self.assert_refused("third group", "route", "--machine", "theta", 0, 1, "--via", 0)


class ExportTest(TopoTest):
    @needs_jansson
    def test_json_keeps_the_machine(self):
        for name in ("edison",) if SANITIZED else ("edison", "lumi-g", "aurora"):
            self.topo("export", "--machine", name, "-o", "m.json")
            for command in ("show", "coords", "links")[: 2 if name == "aurora" else 3]:
                saved = self.topo(command, "--machine", "m.json")
                self.assertTrue(saved == self.topo(command, "--machine", name), (name, command))

    def test_xtdb2proc(self):
        lines = self.topo("export", "xtdb2proc", "--machine", "cori").splitlines()
        expected = [
            record(nid, "service" if nid < 9 else "compute", "interactive" if nid < 12 else "batch")
            for nid in range(13056)
        ]
        self.assertTrue([line for line in lines if line[0] != "#"] == expected)
        self.assert_refused("Cray XC", "export", "xtdb2proc", "--machine", "lumi-g")

    def test_topology_conf_keeps_who_is_near_whom(self):
        def partitions(rows):
            domains = [{}, {}, {}]
            for row in rows:
                for level in range(3):
                    domains[level].setdefault(tuple(row[4 : 5 + level]), set()).add(row[0])
            return [sorted(map(sorted, level.values())) for level in domains]

        for name in ("theta", "lumi-g"):
            self.topo("export", "--format", "topology.conf", "--machine", name, "-o", "t.conf")
            read = partitions(self.rows("--from", "t.conf"))
            self.assertTrue(read == partitions(self.rows("--machine", name)))

    def test_topology_conf_that_agrees_with_the_machine_keeps_its_network(self):
        self.topo("export", "topology.conf", "--machine", "edison", "-o", "t.conf")
        for command in ("coords", "links"):
            both = self.topo(command, "--machine", "edison", "--from", "t.conf")
            self.assertTrue(both == self.topo(command, "--machine", "edison"), command)

        def places(*leaves):
            tree = "".join(f"SwitchName=s{i} Nodes=nid00{n}\n" for i, n in enumerate(leaves))
            return [row[4:6] for row in self.rows("--machine", "lumi-g", "--from", self.save(tree))]

        self.assertEqual(places("[5250,5270]", "6719"), [["2", "0"], ["2", "1"], ["13", "6"]])
        # Where they differ, the tree is right.
        self.assertEqual(places("[5250,6719]"), [["0", "0"], ["0", "0"]])
        self.assertEqual(places("5250", "5270"), [["0", "0"], ["1", "0"]])


@needs_jansson
class MachineFileTest(TopoTest):
    def machine(self, **fields):
        return self.save(json.dumps({**HEADER, **fields}), "m.json")

    def test_examples_in_the_manual(self):
        examples = re.findall(r"```json\n(.*?)```", MANUAL.read_text(), re.DOTALL)
        shown = [self.anax_json("topo", "show", "--machine", self.save(text)) for text in examples]
        self.assertEqual(
            [(each["groups"], each["nodes"]) for each in shown], [(4, 512), (34, 13056)]
        )

    def test_half_built_group(self):
        path = self.machine(name="m", family="xc", groups=[{}, {"chassis": 3}], cables_per_pair=120)
        last = self.rows("--machine", path)[-1]
        self.assertEqual(last, ["575", "c2-0c2s15n3", "compute", "0", "1", "2", "15"])
        self.topo("export", "xtdb2proc", "--machine", path, "-o", "dump")
        self.assertEqual(self.anax_json("topo", "show", "--from", "dump")["cabinets"], 3)

    def test_refusals(self):
        xc = {"name": "m", "family": "xc", "groups": 3, "cables_per_pair": 1}
        crowded = {"chassis_per_group": 8, "routers_per_chassis": 9}
        for fields, message in (
            ({**xc, "groups": 34, "cables_per_pair": 8}, "the limit is 7"),
            ({"base": "cori", "cables_per_pair": 8}, "the limit is 7"),
            ({**xc, "version": 2}, "version 2, but this Anax reads version 1"),
            ({**xc, "cabels": 1}, '"cabels" is not one of the keys'),
            ({**xc, "groups": 2.5}, '"groups" takes whole numbers'),
            ({**xc, "groups": 5000}, "at most 1024 groups"),
            ({**xc, "nodes": [{"count": 1153}]}, "only 1152 slots"),
            ({**xc, "nodes": [{"count": 2}, {"at": [0, 0, 0, 1]}]}, "both in the slot"),
            ({**xc, "nodes": [{"host": "a,b"}]}, "not a host name"),
            ({**xc, "links": [[0, 0, 0, 1, 0, 0, 2]]}, "no link joins groups 0 and 2"),
            ({**xc, "groups": 2, "links": [[0, 0, 0, 1, 0, 0, 11]]}, "the limit is 10"),
            ({**xc, "parameters": {"copy_rate": -1}}, "copy_rate must be above 0"),
            ({**xc, "family": "slingshot", "shape": crowded}, "a switch has 64 ports"),
        ):
            self.assert_refused(message, "show", "--machine", self.machine(**fields))
        self.assert_refused("input:2:", "show", "--machine", self.save('{\n"format": }'))
        for dump in (record(1), b"\x1f\x8b\x08{"):
            self.assert_refused("topo export json", "show", "--machine", self.save(dump))


class DiscoverTest(TopoTest):
    def discover(self, **options):
        return self.anax("run", "-n", 3, ANAX, "topo", "discover", "-o", "hosts.csv", **options)

    def test_table_is_read_back(self):
        self.discover(env={"ANAX_MACHINE": "lumi-g", "ANAX_NODES": "5250*2,6718"})
        self.assertEqual(
            (self.folder / "hosts.csv").read_text(),
            "rank,host,xname,group\n0,nid005250,x1102c0s1b0n0,2\n1,nid005250,x1102c0s1b0n0,2\n"
            "2,nid006718,x1301c6s6b0n0,13\n",
        )
        found = [(row[0], row[4]) for row in self.rows("--from", "hosts.csv")]
        self.assertEqual(found, [("5250", "2"), ("6718", "13")])

    @needs_jansson
    def test_assumed_groups_are_not_written(self):
        table = self.save("a x3001c0s1b0n0\nb x3002c0s1b0n0\n")
        self.topo("export", "--from", table, "-o", "m.json")
        self.discover(env={"ANAX_MACHINE": "m.json", "ANAX_NODES": "a*2,b"})
        self.assertIn("\n2,b,x3002c0s1b0n0,\n", (self.folder / "hosts.csv").read_text())

    def test_unknown_hosts_have_no_group(self):
        if Path("/etc/cray/xname").exists() or Path("/proc/cray_xt").exists():
            self.skipTest("this host knows its place")
        result = self.discover(env={"ANAX_MACHINE": "theta"}, status=1)
        self.assertIn("3 of 3 ranks is unknown", result.stderr)
        rows = csv.DictReader((self.folder / "hosts.csv").read_text().splitlines())
        self.assertEqual([(row["xname"], row["group"]) for row in rows], [("", "")] * 3)


if __name__ == "__main__":
    main()
