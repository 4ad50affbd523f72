"""The public headers keep every prototype, constant and field that interface.txt lists.

`test_interface.py --add` lists what is new. Nothing is ever taken off the list.
"""

import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
INCLUDE = HERE.parents[1] / "include"
LISTING = HERE / "interface.txt"
HEADERS = sorted(INCLUDE.rglob("*.h"))
NOT_NUMBERS = re.compile(r"_H$|_DECLS$|_INIT$|^ANAX_(API|HERE|VERSION_\w+)$")
STRUCT = re.compile(r"typedef struct (\w+) \{(.*?)\} \1;", re.DOTALL)


def declarations():
    text = "".join(header.read_text() for header in HEADERS)
    return re.sub(r"/\*.*?\*/", "", text, flags=re.DOTALL)


def prototypes(text):
    functions = re.findall(r"^ANAX_API (.*?);", text, re.MULTILINE | re.DOTALL)
    types = re.findall(r"^(typedef (?!struct|enum).*?);", text, re.MULTILINE | re.DOTALL)
    macros = re.findall(r"^#define (anax_\w+)\(", text, re.MULTILINE)
    return [
        *(" ".join(["declares", *declared.split()]) for declared in functions + types),
        *(f"macro {name}" for name in macros),
    ]


def constants(text):
    defined = re.findall(r"^#define (ANAX_\w+) ", text, re.MULTILINE)
    enumerated = re.findall(r"(ANAX_\w+) = ", text)
    return [name for name in defined + enumerated if not NOT_NUMBERS.search(name)]


def fields(body):
    for declared in body.split(";")[:-1]:
        pointer = re.search(r"\(\*(\w+)\)", declared)
        yield from [pointer[1]] if pointer else re.findall(r"(\w+)(?:\[\w+\])?(?:,|$)", declared)


def measured(text):
    """Has the compiler tell the values and the layouts, which are the same on all our targets."""
    prints = [f'printf("constant {name} %.17g\\n", (double){name});' for name in constants(text)]
    for name, body in STRUCT.findall(text):
        prints.append(f'printf("struct {name} %zu\\n", sizeof({name}));')
        prints += [
            f'printf("field {name} {field} %zu %zu\\n", offsetof({name}, {field}), '
            f"sizeof((({name} *)0)->{field}));"
            for field in fields(body)
        ]
    includes = [f'#include "{header}"' for header in HEADERS]
    source = "\n".join([*includes, "int main(void) {", *prints, "}"])
    with tempfile.TemporaryDirectory() as folder:
        program = f"{folder}/measure"
        compiler = [os.environ.get("CC", "cc"), f"-I{INCLUDE}", "-xc", "-", "-o", program]
        subprocess.run(compiler, input=source, text=True, check=True)
        return subprocess.check_output([program], text=True).splitlines()


def interface():
    text = declarations()
    return {*prototypes(text), *measured(text)}


def growing_structs():
    """Those that start with their size, and those whose comment says that they may grow."""
    text = "".join(header.read_text() for header in HEADERS)
    sized = re.findall(r"typedef struct (\w+) \{\s+size_t size;", text)
    marked = re.findall(r"May grow\. \*/\ntypedef struct (\w+)", text)
    return {*sized, *marked}


def breaks(listed, present, growing):
    """What would stop a program that was built against `listed` from working with `present`."""
    sizes = {}
    for _, name, size in (line.split() for line in listed if line.startswith("struct ")):
        sizes[name] = max(sizes.get(name, 0), int(size))
    found = [
        f"changed or gone: {line}"
        for line in listed - present
        if not (line.startswith("struct ") and line.split()[1] in growing)
    ]
    for line in present - listed:
        kind, name, *rest = line.split()
        # An older program leaves anything in the padding, so a new field cannot lie there.
        if kind == "field" and name in sizes and int(rest[1]) < sizes[name]:
            found.append(f"within the released size: {line}")
    return sorted(found)


def listed_interface():
    return set(LISTING.read_text().splitlines())


class InterfaceTest(unittest.TestCase):
    def test_headers_keep_the_promise(self):
        listed, present = listed_interface(), interface()
        self.assertEqual(breaks(listed, present, growing_structs()), [])
        self.assertEqual(present - listed, set(), "list these with --add")

    def test_what_counts_as_a_break(self):
        kept = {"field s size 0 8", "field s a 8 4", "constant C 1"}
        listed = {*kept, "struct s 16"}
        longer = {*kept, "struct s 24", "field s b 16 8"}
        self.assertEqual(breaks(listed, longer, {"s"}), [])
        self.assertEqual(breaks(listed, longer, set()), ["changed or gone: struct s 16"])
        self.assertEqual(
            breaks(listed, {*listed, "field s b 12 4"}, {"s"}),
            ["within the released size: field s b 12 4"],
        )
        self.assertEqual(
            breaks(listed, listed ^ {"constant C 1", "constant C 2"}, {"s"}),
            ["changed or gone: constant C 1"],
        )


def add_to_listing():
    listed, present = listed_interface(), interface()
    if found := breaks(listed, present, growing_structs()):
        sys.exit("\n".join(found))
    LISTING.write_text("".join(f"{line}\n" for line in sorted(listed | present)))


if __name__ == "__main__":
    if sys.argv[1:] == ["--add"]:
        add_to_listing()
    else:
        unittest.main(verbosity=2)
