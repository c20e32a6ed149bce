"""The generated blocks of docs/, and the Markdown that they are made of."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"
TABLES = {}


def table(function):
    """Registers a function from `full` (run the whole grid?) to the block that has its name."""
    TABLES[function.__name__] = function
    return function


def write_into_docs(name, text):
    block = re.compile(rf"(<!-- {name} -->\n).*?(<!-- end -->)", re.S)
    for page in [DOCS.parent / "README.md", *DOCS.glob("*.md")]:
        old = page.read_text(encoding="utf-8")
        if block.search(old):
            page.write_text(block.sub(lambda m: f"{m[1]}{text}\n{m[2]}", old), encoding="utf-8")


def percent(part, whole):
    return f"{100 * part / whole:.1f}%" if whole else "n/a"


def share(part, whole):
    return f"{part} of {whole} ({percent(part, whole)})"


def markdown(header, rows):
    def line(cells):
        cells = [f"{c:.2f}" if isinstance(c, float) else str(c) for c in cells]
        return "| " + " | ".join(cells + [""] * (len(header) - len(cells))) + " |"

    return "\n".join([line(header), line(["---"] * len(header)), *map(line, rows)])
