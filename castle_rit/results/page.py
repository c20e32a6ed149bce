"""A result as one HTML page. Its script only filters, sorts and focuses what is written here."""

from collections.abc import Iterable
from importlib.resources import files

from castle_rit.results.page_parts.assumptions import assumptions
from castle_rit.results.page_parts.diagnostics import diagnostics
from castle_rit.results.page_parts.explorer import explorer
from castle_rit.results.page_parts.findings import Finding, checked, findings
from castle_rit.results.page_parts.links import links_of
from castle_rit.results.page_parts.markup import Markup, counted, html
from castle_rit.results.page_parts.next_steps import next_steps
from castle_rit.results.record import Record

POLICY = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:"


def page_of(result: Record, effects: Iterable[Finding]) -> str:
    effects, links = checked(effects, result.nodes), links_of(result)
    style, script = (
        Markup(files(__package__).joinpath("page_parts", name).read_text("utf-8"))
        for name in ("page.css", "page.js")
    )
    found = sum(link.arrow.kind != "possible" for link in links)
    rows = f"{result.rows_used:,} of " * (result.rows_used < result.rows)
    gaps = f", with {counted(result.cells_missing, 'cell')} missing" * bool(result.cells_missing)
    return html(t"""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<link rel="icon" href="data:,">
<title>What drives what</title>
<style>{style}</style>
</head>
<body>
<header>
<h1>What drives what</h1>
<p>{counted(found, "link")} among {counted(len(result.nodes), "factor")}, from
{rows}{counted(result.rows, "row")} of data{gaps}. A link means that one factor seems to affect
another directly.</p>
<nav><a href="#findings">Findings</a> <a href="#assumed">What is assumed</a>
<a href="#next">What to settle next</a> <a href="#links">All the links</a></nav>
</header>
<section id="findings"><h2>Findings</h2>{findings(result, effects, links)}</section>
<section id="assumed"><h2>What is assumed</h2>{assumptions(result, links)}</section>
<section id="next"><h2>What to settle next</h2>{next_steps(result, effects)}</section>
<section id="links">{explorer(result, links)}</section>
<section id="diagnostics"><h2>For the analyst</h2>{diagnostics(result, links)}</section>
<script>{script}</script>
</body>
</html>
""")
