"""Users' names in matplotlib: never parsed as mathematics, and in a font that has their letters."""

import textwrap
from collections.abc import Iterable
from typing import Any

lazy from matplotlib import font_manager, rcParams

LINE_LENGTH = 22
MAX_LINES = 4


def wrapped(name: object) -> str:
    return "\n".join(textwrap.wrap(str(name), LINE_LENGTH, max_lines=MAX_LINES, placeholder="…"))


def shortened(name: object) -> str:
    """The first of a name's wrapped lines."""
    first, *rest = wrapped(name).splitlines() or [""]
    return first + "…" * bool(rest)


def plain_text(texts: Iterable[object]) -> dict[str, Any]:
    """The properties of a `Text` that shows any of `texts` as it is."""

    families = list(rcParams["font.family"])
    missing = {ord(letter) for text in texts for letter in str(text) if letter.isprintable()}
    usual = font_manager.get_font(font_manager.findfont(font_manager.FontProperties()))
    missing -= usual.get_charmap().keys()
    for font in font_manager.fontManager.ttflist:
        if not missing:
            break
        if font.style == "normal" and font.name not in families and "Last" not in font.name:
            covered = missing & font_manager.get_font(font.fname).get_charmap().keys()
            families += [font.name] * bool(covered)
            missing -= covered
    return {"parse_math": False, "usetex": False, "fontfamily": families}
