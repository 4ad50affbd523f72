"""What the tests of anax topo share."""

import os
import unittest

from harness import CommandTest

needs_yaml = unittest.skipUnless(os.environ["ANAX_TEST_YAML"] == "1", "built without libyaml")
needs_zlib = unittest.skipUnless(os.environ["ANAX_TEST_ZLIB"] == "1", "built without zlib")
SANITIZED = bool(os.environ.get("ANAX_TEST_SANITIZE"))

JOB_NIDS = (2305, 2306, 2307, 2308, 2309, 2310, 2311, 2313)
JOB_TABLE = "  NID   NODENAME      TYPE   CORES   X  Y  Z\n" + "".join(
    f" {nid}  c0-1c0s{(nid - 2304) // 4}n{nid % 4}    compute    68   6  0  {(nid - 2304) // 4}\n"
    for nid in JOB_NIDS
)


def record(nid, kind="compute", mode="batch", row_length=12):
    """A line of xtdb2proc."""
    cabinet, cage, slot, cpu = nid // 192, nid % 192 // 64, nid % 64 // 4, nid % 4
    return (
        f"cpu={cpu},slot={slot},cage={cage},cabinet=null,cab_position={cabinet % row_length},"
        f"cab_row={cabinet // row_length},x_coord={cabinet // 2},y_coord={cabinet % 2 * 3 + cage},"
        f"z_coord={slot},process_slots=4,process_slots_free=4,processor_status='up',"
        f"processor_type='{kind}',alloc_mode='{mode}',processor_id={nid},od_allocator_id=0,"
        "next_red_black_switch=null,processor_spec=null"
    )


class TopoTest(CommandTest):
    def topo(self, *arguments, **options):
        return self.anax("topo", *arguments, **options).stdout

    def rows(self, *arguments, **options):
        """The rows of `coords`, each as a list of words."""
        lines = self.topo("coords", *arguments, **options).splitlines()
        return [line.split() for line in lines[1:]]

    def save(self, content, name="input"):
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def assert_refused(self, message, *arguments, status=1, **options):
        result = self.anax("topo", *arguments, status=status, **options)
        self.assertIn(message, result.stderr)
        self.assertEqual(result.stdout, "")
