#!/usr/bin/env python3
"""Writes the man page from the command's own help, so that the two cannot differ.

Usage: scripts/man_page.py build/bin/anax > docs/anax.1
"""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass

START = r""".\" Written by scripts/man_page.py from the command's --help. Do not edit.
.TH ANAX 1 "" "Anax" "User Commands"
.nh
.ad l
.SH NAME
anax \- run, measure, check and simulate collective communication on CPUs
.SH SYNOPSIS
.B anax
.I COMMAND
.RI [ OPTION ...]
.br
.B anax
.RI [ COMMAND ]
.B \-\-help
.br
.B anax \-\-version
.SH DESCRIPTION
Anax is a programmable, topology-aware collective communication library for CPUs.
This command starts programs that use it, and holds its tools.
.PP
.B \-n
is always the number of ranks.
Sizes take K, M or G, in powers of 1024.
Whatever prints a table also takes
.BR \-\-json .
Long options must be spelt out.
.SH COMMANDS"""

END = r""".SH EXIT STATUS
0 for success, 1 for a finding or a failure, 2 for wrong usage.
.SH EXAMPLES
.nf
anax run \-n 4 ./program
anax run \-n 4 \-\-check ./program
anax bench allreduce \-n 4 \-b 1K \-e 64M
anax check allreduce \-\-algo ring \-n 7
anax topo show \-\-machine cori
.fi
.SH SEE ALSO
The manual, in
.I share/doc/anax
under the installation's prefix."""


@dataclass
class Help:
    command: str  # such as "anax topo show"
    usage: list[str]
    paragraphs: list[str]
    options: dict[str, str]  # by spelling, such as "-n, --ranks N"
    subcommands: dict[str, str]


def output_of(*command: str) -> str:
    unset = {name: text for name, text in os.environ.items() if not name.startswith("ANAX_")}
    return subprocess.check_output(command, env=unset, text=True)


def read_help(anax: str, *words: str) -> Help:
    usage, *blocks = output_of(anax, *words, "--help").strip().split("\n\n")
    forms = [line.strip() for line in usage.removeprefix("Usage:").splitlines()]
    result = Help(" ".join(["anax", *words]), forms, [], {}, {})
    for block in blocks:
        if block.startswith("Options:"):
            rows = re.findall(r"^ +((?:-\w, )?--\S+(?: \S+)?)  +(.*)$", block, re.MULTILINE)
            result.options = dict(rows)
        elif block.startswith("Commands:"):
            result.subcommands = dict(re.findall(r"^  (\S+) +(.*)$", block, re.MULTILINE))
        elif not block.endswith("lists a command's options."):
            result.paragraphs.append(block)
    return result


def all_helps(anax: str, *words: str) -> Iterator[Help]:
    """That of the command, and of each command under it."""
    own = read_help(anax, *words)
    yield own
    for name in own.subcommands:
        yield from all_helps(anax, *words, name)
    # It shares its place with the operand of `anax sim`, so no list has it.
    if words == ("sim",):
        yield read_help(anax, "sim", "calibrate")


def escaped(text: str) -> str:
    for plain, roff in (("\\", r"\e"), ("-", r"\-"), ("'", r"\(aq"), ("`", r"\(aq")):
        text = text.replace(plain, roff)
    return re.sub(r"^\.", r"\\&.", text, flags=re.MULTILINE)


def items(rows: dict[str, str]) -> Iterator[str]:
    for tag, text in rows.items():
        yield f".TP\n.B {escaped(tag)}\n{escaped(text)}"


def section(shown: Help) -> Iterator[str]:
    yield f".{'SH' if shown.command.count(' ') == 1 else 'SS'} {shown.command}"
    yield "\n.br\n".join(f".B {escaped(form)}" for form in shown.usage)
    for paragraph in shown.paragraphs:
        yield f".PP\n{escaped(paragraph)}"
    yield from items({tag: text for tag, text in shown.options.items() if tag != "-h, --help"})


def settings(anax: str) -> dict[str, str]:
    return {
        each["name"]: each["help"] + (f" Default: {each['default']}." if each["default"] else "")
        for each in json.loads(output_of(anax, "info", "--json"))["settings"]
    }


def man_page(anax: str) -> str:
    top, *helps = all_helps(anax)
    lines = [START, *items(top.subcommands)]
    for shown in helps:
        lines += section(shown)
    return "\n".join([*lines, ".SH ENVIRONMENT", *items(settings(anax)), END, ""])


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    sys.stdout.write(man_page(sys.argv[1]))
