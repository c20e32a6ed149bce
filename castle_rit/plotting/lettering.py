"""Text in pictures. Names are never parsed as mathematics, and get a font with their letters."""

import textwrap
from collections.abc import Iterable
from functools import cache
from typing import Any

lazy from matplotlib import font_manager, rcParams
lazy from matplotlib.ft2font import LoadFlags

# In letters: a line of a name, and one of a title.
LINE_LENGTH = 22
TITLE_LENGTH = 64


def whole(name: object) -> str:
    return textwrap.fill(str(name), LINE_LENGTH)


def wrapped(name: object) -> str:
    """For an axis, which cannot grow. Long names tend to differ at an end, so the middle goes."""
    lines = whole(name).splitlines()
    return "\n".join([*lines[:2], f"…{lines[-2]}", lines[-1]] if len(lines) > 4 else lines)


def titled(text: str) -> str:
    return textwrap.fill(text, TITLE_LENGTH)


def percent(chance: float) -> str:
    """Rounding never makes a chance look certain or impossible."""
    text = f"{chance:.0%}"
    return {"100%": ">99%", "0%": "<1%"}.get(text, text)


def width_of(text: str) -> float:
    """In ems, set in DejaVu Sans. Few text fonts are wider."""
    return max((sum(map(_advance, line)) for line in text.splitlines()), default=0)


@cache
def _advance(letter: str) -> float:
    font = font_manager.get_font(font_manager.findfont("DejaVu Sans"))
    if not font.get_char_index(ord(letter)):
        return 1
    return font.load_char(ord(letter), LoadFlags.NO_SCALE).horiAdvance / font.units_per_EM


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
