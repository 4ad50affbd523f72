"""Each format, in the ways people save it, and what is said when it is wrong."""

import gzip
import os

from harness import main
from topo_harness import JOB_TABLE, SANITIZED, TopoTest, needs_yaml, needs_zlib, record

XC_ROWS = [
    ["1", "c0-0c0s0n1", "service", "0", "0", "0", "0"],
    ["13055", "c7-5c2s15n3", "compute", "0", "33", "5", "15"],
]
XTDB2PROC = f"#\n# A dump\n{record(13055)}\n{record(1, 'service')}\n"
XTPROCADMIN = """\
   NID    (HEX)    NODENAME     TYPE    STATUS        MODE
     1      0x1  c0-0c0s0n1  service        up       batch
 13055   0x32ff c7-5c2s15n3  compute        up       batch
"""
XNAME_ROWS = [
    ["5250", "x1102c0s1b0n0", "compute", "0", "0", "0", "0"],
    ["6719", "x1301c6s6b1n0", "compute", "0", "1", "6", "2"],
]
XNAMES = "rank,host,xname\n0,nid005250,x1102c0s1b0n0\n1,nid006719,x1301c6s6b1n0\n"
TREE_ROWS = [
    [str(nid), f"n0{nid}", "compute", "0", x, y, "0"]
    for nid, x, y in ((1, "0", "0"), (2, "0", "0"), (3, "0", "1"), (4, "1", "0"))
]
CONF = """\
SwitchName=r0 Nodes=n[01-02] LinkSpeed=200 # the first
SwitchName=r1 Nodes=n02,n03
SwitchName=r2 Nodes=n04
SwitchName=g0 Switches=r[0-1]
SwitchName=g1 Switches=r2
SwitchName=top Switches=g[0-1]
"""
YAML = """\
---
- topology: other
  flat: true
- topology: fly
  cluster_default: true
  tree:
    switches:
      - {switch: top, children: "g[0-1]"}
      - switch: g0
        children: r[0-1]
      - {switch: g1, children: r2}
      - switch: r0
        nodes: n[01-02]
      - {switch: r1, nodes: [n02, n03]}
      - {switch: r2, nodes: n04}
"""


def as_saved(text):
    yield text.encode()
    yield ("\ufeff" + text).replace("\n", "\r\n").encode()
    if not SANITIZED:
        yield text.replace("\n", "\r").encode()
        yield text.encode("utf-16")
        yield ("\n" + text.replace("\n", " \n\n")).rstrip().encode()
    if os.environ["ANAX_TEST_ZLIB"] == "1":
        yield gzip.compress(text[:30].encode()) + gzip.compress(text[30:].encode())


def link_dump(skip=lambda a, b, k: False):
    """Two groups of two chassis, with two global links between their first routers."""
    routers = [(x, y, z) for x in (0, 2) for y in range(2) for z in range(16)]
    lines = []
    for a in routers:
        for b in routers:
            differs = tuple(p != q for p, q in zip(a, b))
            colour, count = {
                (False, False, True): ("green", 1),
                (False, True, False): ("black", 3),
                (True, False, False): ("blue", 2 * (a[1:] == (0, 0))),
            }.get(differs, ("", 0))
            tiles = [f"c{2 * x}-0c{y}s{z}a0l00({x}:{y}:{z})" for x, y, z in (a, b)]
            lines += [
                f"{tiles[0]} {colour} -> {tiles[1]}" for k in range(count) if not skip(a, b, k)
            ]
        lines.append(f"{tiles[0]} ptile -> processor")
    return "\n".join(lines) + "\n"


class ReaderTest(TopoTest):
    def assert_reads(self, rows, text, *others):
        for content in (*as_saved(text), *others):
            with self.subTest(content=content[:200]):
                self.assertEqual(self.rows("--from", self.save(content)), rows)

    def assert_wrong(self, line, message, content, *more):
        result = self.anax("topo", "show", "--from", self.save(content), *more, status=1)
        self.assertRegex(result.stderr, f"input:{line}: .*{message}")

    def test_xtdb2proc(self):
        def wrapped(width):
            lines = (record(1, "service"), "...", record(13055))
            return "\n".join(line[i : i + width] for line in lines for i in range(0, 300, width))

        backwards = ", ".join(reversed(record(1, "service").split(",")))
        self.assert_reads(
            XC_ROWS,
            XTDB2PROC,
            *map(wrapped, (131, 80, 7)),
            XTDB2PROC.upper().replace("'", '"'),
            f"$ xtdb2proc\n{backwards}\n{record(13055)}\n{record(13055)}",
        )
        self.assertEqual(self.rows("--from", "-", input=XTDB2PROC), XC_ROWS)

    def test_wrong_xtdb2proc(self):
        self.assert_wrong(4, "no processor_id", XTDB2PROC[:-80].rpartition(",")[0])
        self.assert_wrong(3, "slot must be a whole number", XTDB2PROC.replace("slot=15", "slot=x"))
        self.assert_wrong(3, "torus", XTDB2PROC.replace("y_coord=5", "y_coord=11"))
        self.assert_wrong(5, "line 4 says something else", XTDB2PROC + record(1))
        self.assert_wrong(3, "both have the NID 1", XTDB2PROC.replace("id=13055", "id=1"))
        self.assert_wrong(3, "no such slot", XTDB2PROC, "--machine", "theta")

    def test_more_groups_than_can_be_cabled(self):
        dump = self.save("\n".join(record(384 * x) for x in range(242)))
        self.assertIn("none of rank 3 known", self.topo("show", "--from", dump))
        self.assert_refused("cabling", "route", "--from", dump, 0, 384)

    def test_xtprocadmin(self):
        other = "NID (HEX) NODENAME TYPE ARCH OS CPUS\n13055 0x32ff c7-5c2s15n3 compute xt CNL 32"
        self.assert_reads(XC_ROWS, XTPROCADMIN, XTPROCADMIN.replace("  ", "\t").lower())
        self.assertEqual(self.rows("--from", self.save(other))[0][3], "32")
        down = self.save(XTPROCADMIN + "9 0x9 c0-0c0s2n1 compute down batch")
        self.assertEqual(self.rows("--from", down, "all"), XC_ROWS[1:])
        self.assert_wrong(4, "has 3 fields", XTPROCADMIN + "9 0x9 c0-0c0s2n1")

    def test_meshcoords(self):
        rows = [line.split() for line in JOB_TABLE.splitlines()[1:]]
        pasted = "$ meshcoords -j 8785873\n" + JOB_TABLE.replace(" ", "\u00a0")
        self.assert_reads(rows, JOB_TABLE, pasted, JOB_TABLE + JOB_TABLE)

    def test_base_fills_the_gaps(self):
        options = ("--machine", "cori", "--from", self.save(XTDB2PROC))
        self.assertEqual(self.rows(*options)[1][3], "32")
        self.assertRegex(self.topo("show", *options), r"Groups: +34\n")
        rows = self.rows("--machine", "lumi-g", "--from", self.save(XNAMES))
        self.assertEqual([row[3:5] for row in rows], [["64", "2"], ["64", "13"]])
        self.assert_wrong(3, "has no slot", XNAMES.replace("x13", "x19"), "--machine", "lumi-g")
        self.assert_wrong(2, "cannot be a node of cori", XNAMES, "--machine", "cori")

    def test_xnames(self):
        self.assert_reads(
            XNAME_ROWS,
            XNAMES,
            "sep=;\nOur job\n" + XNAMES.replace(",", " ; ") + ";;\n",
            XNAMES.replace(",", "\t") + "2\tlost\t\n",
            '"XName","Host name"\n"X1102C0S1B0N0","nid005250"\nx1301c6s6b1n0,nid006719.hsn\n',
            "nid005250: x1102c0s1b0n0\nnid006719: x1301c6s6b1n0\n",
            " 9: nid006719 x1301c6s6b1n0\n10: nid005250 x1102c0s1b0n0h2\n",
        )
        self.assertIn("groups", self.topo("show", "--from", self.save(XNAMES)).split("Assumed")[1])
        self.assert_wrong(3, "not the cname or the xname", XNAMES.replace("c6s6", "c9s6"))
        self.assert_wrong(1, "no cname or xname", "n1 x1102c9s1b0n0\nn2 x1102c0s1b0n0\n")
        self.assert_wrong(2, "not '#N/A'", XNAMES.replace("\n0,", "\n#N/A,"))
        self.assert_wrong(4, "cannot be in one machine", XNAMES + "2,a,c0-0c0s0n0")

    def test_groups_that_are_not_cabinets(self):
        table = "host,xname,group\na,x3001c0s1b0n0,0\nb,x3005c0s37b1n0,1\nc,x3004c0s7b0n0,0\n"
        found = {row[1]: row[4:6] for row in self.rows("--from", self.save(table), "a,b,c")}
        self.assertEqual(list(found.values()), [["0", "0"], ["1", "0"], ["0", "1"]])

    def test_link_dump(self):
        def links(content):
            return set(self.topo("links", "--from", self.save(content)).splitlines()[1:])

        whole = links(link_dump())
        self.assertEqual(len(whole), 2 * (2 * 120 + 16) + 1)
        self.assertIn("0,0,0,2,0,0,3,2", whole)
        for content in as_saved(link_dump()):
            self.assertEqual(links(content), whole)
        degraded = links(link_dump(lambda a, b, k: {a, b} == {(0, 0, 5), (0, 1, 5)} and k == 0))
        self.assertEqual(degraded ^ whole, {"0,0,5,0,1,5,2,2", "0,0,5,0,1,5,2,3"})

    def test_wrong_link_dump(self):
        ends = ((0, 0, 0), (0, 0, 1))
        self.assert_wrong(r"\d+", "lead back", link_dump(lambda a, b, k: (a, b) == ends))
        self.assert_wrong(1, "no link joins", link_dump(lambda a, b, k: {a, b} == set(ends)))
        self.assert_wrong(1, "a blue link cannot join", link_dump().replace("green", "blue"))

    def test_topology_conf(self):
        loose = CONF.replace("=", " = ").replace("n02,n03", '"n02,\\\n  n03"')
        self.assert_reads(TREE_ROWS, CONF, CONF.lower(), loose)
        blocks = "BlockSizes=2,4\nBlockName=a Nodes=n[1-2]\nBlockName=b Nodes=n[3-4]\n"
        self.assertEqual([row[4] for row in self.rows("--from", self.save(blocks))], list("0011"))
        self.assert_wrong(5, "r3 is never defined", CONF.replace("Switches=r2", "Switches=r3"))
        self.assert_wrong(1, "loop", CONF.replace("Switches=r2", "Switches=r2,top"))
        self.assert_wrong(7, "line 3 has a switch r2", CONF + "SwitchName=r2 Nodes=x")
        self.assert_wrong(3, "limit of 1048576", CONF.replace("n04", "n[1-2000][1-2000]"))
        self.assert_wrong(1, "ring", "RingName=r Nodes=n[1-4]")

    @needs_yaml
    def test_topology_yaml(self):
        self.assert_reads(TREE_ROWS, YAML)
        blocks = "- topology: t\n  block:\n    blocks:\n    - {block: a, nodes: n1}\n"
        self.assertEqual(self.rows("--from", self.save(blocks))[0][1], "n1")
        self.assert_wrong(2, "no Dragonflies", YAML.replace("true", "false"))
        self.assert_wrong(13, "never closed", YAML.replace("n[01-02]", "n[01-02"))
        self.assert_wrong(1, "32 levels", "- topology: " + "[" * 100000)

    def test_no_format(self):
        self.assert_wrong(2, "none of xtdb2proc", "# a note\nhello\n")
        self.assert_wrong(2, "zero byte", b"text\n\0")
        self.assert_refused("empty", "show", "--from", self.save(""))
        self.assert_refused("No such file", "show", "--from", "absent")

    @needs_zlib
    def test_damaged_gzip(self):
        cut = self.save(gzip.compress(XTDB2PROC.encode())[:-9])
        self.assert_refused("cut short", "show", "--from", cut)

    def test_allocations(self):
        for content in (
            *as_saved("# job\nnid00007\nnid0000[3-4] # two\n"),
            "NODELIST\nnid00007\nnid00003\nnid00004\n",
            'export SLURM_JOB_NODELIST="nid[00007,000\n03-00004]"',
            "nid00007*2,3\nnid00004 slots=8 max_slots=9\nnid00003:4\nnid00009 slots=0\n",
            "c0-0c0s1n3\n3\nc0-0c0s1n0\n",
            "rank 1=nid00003 slot=0\nrank 2=nid00004 slot=0\nrank 0=nid00007 slot=0:1-2\n",
            "rank,host\n2,nid00004\n0,nid00007\n1,nid00003\n",
            "\n".join((record(7), record(1, "service"), record(3), record(4))),
        ):
            with self.subTest(content=content):
                rows = self.rows("--machine", "theta", self.save(content))
                self.assertEqual([row[0] for row in rows], ["7", "3", "4"])
        for content, message in (
            ("nid00001\n\nnid09999\n", "input:3: theta has no node 'nid09999'"),
            ("host,cname\nnid00001,c0-0c0s0n2\n", "input:2: on theta, node nid00001 is c0-0c0s0n1"),
            (CONF, "input:1: this describes a machine"),
        ):
            self.assert_refused(message, "coords", "--machine", "theta", self.save(content))


if __name__ == "__main__":
    main()
