"""An analysis as one self-contained page: its figures, its tables and its methods paragraph."""

import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import pandas as pd
from markupsafe import Markup

from workbench.core.estimator import Fit
from workbench.core.graph_fit import GraphFit
from workbench.core.plot.titles import capitalized, in_words
from workbench.core.summary import Summary, shown
from workbench.report.analysis_files import Files
from workbench.report.listing import inline
from workbench.report.page import rendered

FILE_NAME = "report.html"

_MOST_ROWS = 15
_OF_A_GROUP = re.compile(r"group\d+_")
# In the order in which the page shows them.
_CAPTIONS = {
    "plot.png": "The estimate.",
    "network.png": "The estimated network.",
    "hubs.png": "The strongest nodes of the network, and the edges among them.",
    "networks.png": "The groups' networks.",
    "centrality.png": "The centrality of the nodes, in raw values and not z-scores.",
    "differences_edge.png": "Which edges differ from each other.",
    "differences_node.png": "Which nodes differ from each other in centrality.",
    "permutations.png": "The observed differences, beside those of the permuted groups.",
    "stability.png": "The correlation with the full sample as cases are dropped.",
    "weights.png": "The weight of each row. An outlying row has a small one.",
    "tuning.png": "The criterion by which the rule chose.",
}


class _Section(NamedTuple):
    heading: str
    facts: Markup
    figures: list[tuple[str, str, str]]  # the file's name, the picture and the caption
    tables: Markup
    files: list[str]


def fit_page(
    fits: Sequence[Fit], groups: Mapping[Hashable, Fit], parts: Files, files: Mapping[str, bytes]
) -> str:
    """`fits` holds the main fit, and then any fit by group. `files` are the `parts`, encoded."""

    def section(heading: str, fit: Fit, prefix: str, names: list[str]) -> _Section:
        summary = replace(fit.summary(), sections=())
        tables = dict(summary.tables)
        nodes = parts.get(f"{prefix}centrality.csv")
        if isinstance(fit, GraphFit) and isinstance(nodes, pd.DataFrame):
            tables |= _by_strength(nodes)
        figures = [
            (prefix + name, inline(files[prefix + name]), caption)
            for name, caption in _CAPTIONS.items()
            if prefix + name in names
        ]
        facts, listed = replace(summary, tables={}), Summary("", {}, tables, most_rows=_MOST_ROWS)
        return _Section(heading, Markup(facts.html()), figures, Markup(listed.html()), names)

    shared = [name for name in files if not _OF_A_GROUP.match(name)]
    pooled = "All the rows, and the groups side by side"
    sections = [section(pooled if len(fits) > 1 else "Results", fits[0], "", shared)]
    for number, (label, fit) in enumerate(groups.items(), 1):
        prefix = f"group{number}_"
        own = [name for name in files if name.startswith(prefix)]
        sections.append(section(f"Group {number}: {shown(label)}", fit, prefix, own))
    paragraph, _, references = files["methods.txt"].decode().partition("\n\nReferences\n")
    return rendered(
        "fit_report.html",
        title=capitalized(in_words(fits[0].model)),
        data=fits[0].data,
        sections=sections,
        paragraph=paragraph,
        references=references.splitlines(),
    )


def _by_strength(nodes: pd.DataFrame) -> dict[str, pd.DataFrame]:
    measures = [name for name in nodes if not str(name).endswith(("_lower", "_upper"))]
    ordered = nodes[measures].sort_values("strength", ascending=False, kind="stable")
    return {"Nodes, strongest first": ordered.rename(columns=lambda name: name.replace("_", " "))}
