"""anax topo draw: the picture is well formed, stands alone, and shows what it was given."""

import re
from xml.etree import ElementTree

import harness
from harness import needs_jansson
from place_harness import PlaceTest, needs_scotch

SVG = "{http://www.w3.org/2000/svg}"


def titles(picture, kind):
    return [title.text for title in picture.findall(f".//*[@class='{kind}']//{SVG}title")]


class Drawing(PlaceTest):
    def draw(self, *arguments):
        text = self.anax("topo", "draw", *arguments).stdout
        self.assertNotRegex(text, r'\b(nan|inf)\b|href="[^#]|url\(|<script|<image|<link')
        return ElementTree.fromstring(text)

    def test_every_group_and_cabinet_is_drawn(self):
        for machine, groups, cabinets in (
            ("cori", 34, 68),
            ("edison", 15, 30),
            ("aurora", 166, 166),
        ):
            picture = self.draw("--machine", machine)
            self.assertEqual(len(titles(picture, "group")), groups)
            self.assertEqual(len(titles(picture, "cabinet")), cabinets)

    def test_a_job_is_where_its_cnames_say(self):
        picture = self.draw("--machine", "cori", "--nodes", "c0-1c2s[7-9]n3,c0-1c0s0n1,c3-0c1s15n0")
        cells = set()
        for cabinet in picture.findall(".//*[@class='cabinet']"):
            name = cabinet[0].text.partition(":")[0]
            for path in cabinet.findall(".//*[@class='job']"):
                for run in re.findall(r"M(\d+) (\d+)h(\d+)", path.get("d")):
                    x, y, length = map(int, run)
                    cells |= {f"{name}c{y // 4}s{x + i}n{y % 4}" for i in range(length)}
        expected = {"c0-1c2s7n3", "c0-1c2s8n3", "c0-1c2s9n3", "c0-1c0s0n1", "c3-0c1s15n0"}
        self.assertEqual(cells, expected)
        self.assertIn("Group 6: 384 nodes, 4 in the job", titles(picture, "group"))

    def test_load_follows_the_traffic_and_the_order(self):
        matrix = self.save("src,dst,bytes\n0,1,48000\n1,0,2400\n1,2,240\n")
        job = ("--machine", "theta", "--nodes", "0,384,768", "--matrix", matrix)
        # 24 pairs of routers join two groups of Theta.
        loads = ["Groups 1 and 2: 10 B", "Groups 0 and 1: 2 kB"]
        self.assertEqual(titles(self.draw(*job), "load"), loads)
        moved = self.draw(*job, "--order", self.save("1,2,0", "order"), "--full-load", 1000)
        self.assertEqual(titles(moved, "load"), ["Groups 0 and 1: 10 B", "Groups 0 and 2: 2 kB"])
        self.assertIn("\u2265 1 kB", moved.itertext())

    @needs_jansson
    def test_svg_is_not_written_under_another_kind_of_name(self):
        job = ("--machine", "theta", "--nodes", "0-7", "--pattern", "ring")
        for command in (("topo", "draw", *job, "-o", "a.PDF"), ("place", *job, "--draw", "a.png")):
            self.assertIn(".svg or .html", self.anax(*command, status=2).stderr)
            self.assertFalse((self.folder / command[-1]).exists())

    def test_text_stays_text(self):
        text = "</title><script>\"a\" & 'b'</script>]]>\u00e9"
        machine = self.save_machine(name=text, groups=2, cables_per_pair=1)
        for form in ("svg", "html"):
            picture = self.draw("--machine", machine, "--format", form)
            self.assertGreaterEqual(list(picture.itertext()).count(text), 2)
        picture = self.draw("--machine", "theta", "--title", "a\x01b\udcffc\udce2\udc82")
        self.assertIn("a\ufffdb\ufffdc\ufffd\ufffd", picture.itertext())

    @needs_jansson
    def test_one_group_and_unknown_cabling(self):
        picture = self.draw("--machine", self.save_machine(name="one", groups=1), "--nodes", "all")
        self.assertIn("One group has no global links", picture.itertext())
        machine = self.save_machine(name="two", groups=2, cables_per_pair=0)
        picture = self.draw("--machine", machine)
        self.assertIn("The cabling between the groups is unknown", picture.itertext())
        job = ("--machine", machine, "--nodes", "all", "--pattern", "ring")
        self.assertIn("no link", self.anax("topo", "draw", *job, status=1).stderr)

    @needs_scotch
    def test_place_draws_what_draw_does_of_its_order(self):
        job = ("--machine", "lumi-g", "--nodes", "5100-5300", "-n", 400, "--pattern", "stencil")
        self.anax("place", *job, "-o", "order", "--draw", "placed.HTML")
        self.anax("topo", "draw", *job, "--order", "order", "-o", "drawn.html")
        self.assertEqual(self.read("placed.HTML"), self.read("drawn.html"))
        self.assertIn("The busiest global links", self.read("drawn.html"))


if __name__ == "__main__":
    harness.main()
