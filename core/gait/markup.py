"""HTML from parts. Text is escaped unless it is `Markup`."""

from collections.abc import Iterable
from html import escape
from math import isnan

from .figures import Figure, Spread
from .plots import FAINT, INK, LEFT, RIGHT

STYLE = f"""
body {{ font: 15px/1.5 system-ui, sans-serif; color: {INK}; background: white; max-width: 1040px; margin: auto;
  padding: 16px 20px 48px; overflow-wrap: anywhere; print-color-adjust: exact; }}
h1 {{ font-size: 28px; margin: 16px 0 0; }}
h2 {{ font-size: 22px; margin: 40px 0 2px; padding-top: 14px; border-top: 2px solid {INK}; }}
h3 {{ font-size: 18px; margin: 28px 0 4px; }}
h4 {{ font-size: 15px; margin: 24px 0 2px; }}
p, ul {{ margin: 4px 0 10px; }}
ul {{ padding-left: 20px; }}
.aside, small, thead, .tiles dt {{ color: #55626e; }}
.aside {{ font-size: 14px; }}
.notes {{ background: #f6f3e8; border-radius: 6px; padding: 10px 14px 10px 32px; }}
.tiles, .plots {{ display: grid; gap: 10px; margin: 14px 0; }}
.tiles {{ grid-template-columns: repeat(auto-fit, minmax(125px, 1fr)); }}
.tiles div {{ background: #f1f4f7; border-radius: 6px; padding: 10px 14px; }}
.tiles dd {{ margin: 0; font-size: 20px; font-weight: 600; }}
.tiles small {{ display: block; font-size: 13px; font-weight: 400; }}
.plots {{ grid-template-columns: repeat(auto-fill, minmax(210px, 1fr)); }}
.thirds {{ grid-template-columns: repeat(auto-fill, minmax(max(200px, 30%), 1fr)); }}
figure {{ margin: 0; }}
figcaption {{ font-size: 14px; font-weight: 600; }}
svg {{ display: block; width: 100%; height: auto; }}
.wide {{ overflow-x: auto; }}
.wide svg {{ min-width: 760px; }}
table {{ border-collapse: collapse; width: 100%; margin: 8px 0; font-size: 14px; font-variant-numeric: tabular-nums; }}
th, td {{ padding: 4px 10px; border-bottom: 1px solid {FAINT}; text-align: right; overflow-wrap: normal; }}
td {{ white-space: nowrap; }}
th {{ font-weight: 600; vertical-align: bottom; }}
tbody th {{ font-weight: 400; }}
tr > :first-child {{ text-align: left; padding-left: 0; }}
.out {{ color: #76828d; font-style: italic; }}
.left {{ color: {LEFT}; font-weight: 600; }}
.right {{ color: {RIGHT}; font-weight: 600; }}
.terms dt {{ font-weight: 600; }}
.terms dd {{ margin: 0 0 8px; }}
@page {{ margin: 14mm; }}
@media print {{
  body {{ font-size: 12px; padding: 0; }}
  table, .aside, figcaption {{ font-size: 11px; }}
  th, td {{ padding: 2px 6px; }}
  .tiles dd {{ font-size: 16px; }}
  .wide {{ overflow: visible; }}
  .wide svg {{ min-width: 0; }}
  .plots:not(.thirds) {{ grid-template-columns: repeat(4, 1fr); }}
  h2, h3, h4, .aside {{ break-after: avoid; }}
  figure, tr, svg, .tiles, .plots, .terms div {{ break-inside: avoid; }}
  section + section {{ break-before: page; }}
}}
"""


class Markup(str):
    pass


def tag(name: str, *children: str) -> Markup:
    """`name` may go on with classes, as in "ul.notes"."""
    name, *classes = name.split(".")
    opening = f'{name} class="{" ".join(classes)}"' if classes else name
    return Markup(f"<{opening}>{joined(children)}</{name}>")


def joined(parts: Iterable[str]) -> Markup:
    return Markup("".join(part if isinstance(part, Markup) else escape(part) for part in parts))


def bullets(name: str, items: list[str]) -> Markup:
    return tag(name, *(tag("li", item) for item in items)) if items else Markup()


def row(heading: str, cells: Iterable[str], name: str = "tr") -> Markup:
    return tag(name, tag("th", heading), *(tag("td", cell) for cell in cells))


def table(header: Iterable[str], rows: Iterable[Markup]) -> Markup:
    head = tag("thead", tag("tr", *(tag("th", name) for name in header)))
    return tag("div.wide", tag("table", head, tag("tbody", *rows)))


def plot(caption: str, svg: str) -> Markup:
    return tag("figure", tag("figcaption", caption), Markup(svg))


def number(figure: Figure, value: float) -> str:
    return "–" if isnan(value) else f"{value:z.{figure.decimals}f}".replace("-", "−")


def cell(figure: Figure, spread: Spread | None) -> Markup:
    """The mean, the standard deviation and the count."""
    if not spread:
        return Markup("–")
    deviation = "" if isnan(spread.sd) else f" ± {number(figure, spread.sd)}"
    return joined([number(figure, spread.mean), tag("small", f"{deviation} ({spread.n})")])
