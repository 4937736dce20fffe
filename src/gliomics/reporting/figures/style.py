"""The one look of every figure: journal sizes and Okabe and Ito's colour-blind-safe palette."""

import io
import textwrap
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec

import matplotlib
from cycler import cycler
from matplotlib.figure import Figure

BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"
PALETTE = (BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY)
INK, GREY = "#1f2933", "#7b8794"
DIVERGING, SEQUENTIAL = "RdBu_r", "Blues"
WIDTH = 7.0

_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Arial", "Helvetica"],
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": cycler(color=PALETTE),
    "figure.constrained_layout.use": True,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "gliomics",
    "text.parse_math": False,  # a dollar sign in a user's name stays text
}

Arguments = ParamSpec("Arguments")


def drawn(draw: Callable[Arguments, Figure]) -> Callable[Arguments, str]:
    """Run a drawing function in the shared style, and return its figure as SVG."""

    @wraps(draw)
    def as_svg(*args: Arguments.args, **kwargs: Arguments.kwargs) -> str:
        svg = io.StringIO()
        with matplotlib.rc_context(_STYLE):
            draw(*args, **kwargs).savefig(svg, format="svg", dpi=200, metadata={"Date": None, "Creator": None})
        return svg.getvalue()

    return as_svg


def wrapped(label: object, width: int = 40) -> str:
    """A long name on at most two lines, broken at a space, or else an underscore, where that cuts nothing off."""
    text = str(label)
    for sign in " _" if len(text) > width else "":
        if (place := text.rfind(sign, max(len(text) - width, 0), width) + 1) > 0:
            return f"{text[:place].rstrip()}\n{text[place:]}"
    return textwrap.fill(text, width, max_lines=2, placeholder="\N{HORIZONTAL ELLIPSIS}")
