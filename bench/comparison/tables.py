"""Writes the results as Markdown."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from .analysis import Analysis, Ratio
from .intervals import CONFIDENCE_PERCENT, Estimate
from .network import Scenario
from .placement import UNPROBED, Placement
from .records import ANAX, BF16_ALLREDUCE, Cell, Results, describe, format_size
from .sections import Section, find_sections, format_number
from .targets import TARGETS, Outcome, Verdict, judge

FEW_RUNS = 3
MISSING = "-"

LEGEND = f"""\
A speed-up is the best peer's time over Anax's: the median over paired runs, with its
{CONFIDENCE_PERCENT}% confidence interval in brackets. `(?)` means too few pairs for an interval.
Times are medians over runs, in µs. The best peer's is bold, and `*` marks fewer than {FEW_RUNS}
runs. A size is the whole vector. A ping-pong's time is half the round trip. `-` means that
no run fell in that placement; where a peer has one, the speed-up is over the others only.
Intervals are not widened for being checked after every round."""


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Padded, so that it reads well in a terminal too."""
    lines = [[text.replace("|", "\\|") for text in row] for row in (header, *rows)]
    widths = [max(3, *(len(text) for text in column)) for column in zip(*lines)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(
        "| " + " | ".join(text.ljust(width) for text, width in zip(line, widths)) + " |"
        for line in lines
    )


def _estimate(estimate: Estimate | None) -> str:
    if estimate is None:
        return MISSING
    interval = f"{estimate.low:.2f} to {estimate.high:.2f}" if estimate.bounded else "?"
    return f"{estimate.value:.2f} ({interval})"


def _outcome_row(outcome: Outcome) -> list[str]:
    target = outcome.target
    notes = []
    if outcome.worst and len(target.ratios) > 1:
        notes.append(f"at {describe(outcome.worst.cell)} ({outcome.worst.contender})")
    if outcome.measured_ratios < len(target.ratios):
        notes.append(f"only {outcome.measured_ratios} of {len(target.ratios)} cells")
    bound = f"{'≤' if target.at_most else '≥'} {target.bound}"
    figure = _estimate(outcome.figure)
    return [target.description, bound, figure, outcome.verdict.value, "; ".join(notes)]


def _targets(title: str, outcomes: Sequence[Outcome]) -> list[str]:
    counts = {verdict: sum(each.verdict is verdict for each in outcomes) for verdict in Verdict}
    rows = [_outcome_row(outcome) for outcome in outcomes if outcome.figure]
    return [
        f"## {title}",
        ", ".join(f"{count} {verdict.value}" for verdict, count in counts.items() if count) + ".",
        *([_table(["target", "bound", "measured", "verdict", "note"], rows)] if rows else []),
    ]


def _placements(analysis: Analysis) -> list[str]:
    rows = [
        [each.name, f"{each.latency_ns:.0f} ns", f"{each.share:.0%}", "no" if index else "yes"]
        for index, each in enumerate(analysis.placements)
    ]
    header = ["placement", "cache-line latency", "share of probes", "targets apply"]
    return ["## Placement of the two cores", _table(header, rows)] if rows else []


def _problems(problems: Sequence[str]) -> list[str]:
    items = "\n".join(f"- {problem}" for problem in problems)
    return ["## Problems", items] if items else []


def _time(analysis: Analysis, contender: str, cell: Cell, placement: Placement) -> str:
    time = analysis.time(contender, cell, placement)
    if time is None:
        return MISSING
    text = format_number(time)
    if contender == analysis.best_peer(cell, placement):
        text = f"**{text}**"
    return text + ("\\*" if len(analysis.samples(contender, cell, placement)) < FEW_RUNS else "")


def _section(analysis: Analysis, section: Section, title: str) -> list[str]:
    cells, placement = section.cells, section.placement
    meaning = "time over f32's" if section.operation == BF16_ALLREDUCE else "speed-up"
    ratios = [
        [f"{name}: {meaning}"]
        + [_estimate(analysis.estimate(Ratio(name, cell), placement)) for cell in cells]
        for name in section.contenders
        if name in ANAX
    ]
    times = [
        [name] + [_time(analysis, name, cell, placement) for cell in cells]
        for name in section.contenders
    ]
    sizes = [format_size(cell.size) if cell.size else "" for cell in cells]
    return [f"### {title}", _table(["", *sizes], ratios + times)]


def _sections(results: Results, analysis: Analysis) -> list[str]:
    sections = find_sections(results, analysis)
    blocks = []
    for placement in (*analysis.placements, UNPROBED):
        own = [section for section in sections if section.placement == placement]
        if own and placement == UNPROBED:
            blocks.append("## More ranks than cores")
        elif own:
            blocks.append(f"## 2 ranks, {placement.name} placement ({placement.latency_ns:.0f} ns)")
        for section in own:
            blocks += _section(analysis, section, section.title)
    return blocks


def summary(results: Results, analysis: Analysis) -> str:
    targets = _targets("Targets", [judge(target, analysis) for target in TARGETS])
    return "\n\n".join([*_placements(analysis), *targets, *_problems(results.problems)]) + "\n"


def _commands(results: Results) -> str:
    return "\n".join(f"# {name}\n{command}" for name, command in results.commands.items())


def _setup(results: Results) -> str:
    return "\n".join(f"- {name}: {value}" for name, value in results.setup.items())


def network_summary(measured: Mapping[Scenario, Results]) -> str:
    outcomes = [
        outcome
        for scenario, results in measured.items()
        for outcome in scenario.outcomes(results, Analysis(results.runs))
    ]
    problems = [
        f"{scenario.title}: {problem}"
        for scenario, results in measured.items()
        for problem in results.problems
    ]
    return "\n\n".join([*_targets("Targets across hosts", outcomes), *_problems(problems)]) + "\n"


def network_report(measured: Mapping[Scenario, Results]) -> str:
    blocks = [
        "# Allreduce across hosts, beside Open MPI over TCP",
        "The hosts are network namespaces of one machine, and all ranks share two cores.",
        LEGEND,
        network_summary(measured).rstrip(),
    ]
    for scenario, results in measured.items():
        analysis = Analysis(results.runs)
        blocks += [f"## {scenario.title}", _setup(results)]
        for section in find_sections(results, analysis):
            is_probed = section.placement != UNPROBED
            title = f"{section.placement.name} placement" if is_probed else section.title
            blocks += _section(analysis, section, title)
        blocks.append(f"```sh\n{_commands(results)}\n```")
    return "\n\n".join(blocks) + "\n"


def report(results: Results, analysis: Analysis) -> str:
    blocks = [
        "# Anax beside other libraries",
        _setup(results),
        LEGEND,
        summary(results, analysis).rstrip(),
        *_sections(results, analysis),
        "## Commands",
        f"```sh\n{_commands(results)}\n```",
    ]
    return "\n\n".join(blocks) + "\n"
