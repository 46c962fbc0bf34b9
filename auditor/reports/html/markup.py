"""HTML as a tree. A plain string in it is always text: redacted, then escaped, on the way out."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from typing import TypeAlias, assert_never

from auditor.evidence.patterns import regex
from auditor.reports.blocks import Block, Bullets, Grid, Heading, Paragraph, Verbatim, printable
from auditor.reports.figures.canvas import Clean

_COMMAND = regex(r"`(auditor [a-z -]{1,40})`")
_VOID = frozenset({"input", "link", "meta"})
_PROSE_ATTRIBUTES = frozenset({"aria-label", "title"})


@dataclass(frozen=True, slots=True)
class Raw:
    """Markup that this package made, and that is already safe."""

    html: str


@dataclass(frozen=True, slots=True)
class Element:
    """An HTML element. Build one with `tag`."""

    name: str
    attributes: Mapping[str, str]
    children: Sequence["Node"]


Node: TypeAlias = Element | Raw | str | int | None


def tag(selector: str, *children: Node, **attributes: str) -> Element:
    """Build an element, as in `tag("p.note", "Text", aria_live="polite")`."""
    name, *classes = selector.split(".")
    named = {key.replace("_", "-"): value for key, value in attributes.items()}
    return Element(name, {"class": " ".join(classes), **named} if classes else named, children)


def serialise(node: Node, clean: Clean) -> str:
    """Return the HTML of a tree, with every text redacted by `clean` and escaped."""

    def text(value: str) -> str:
        return escape(printable(clean(value)))

    def parts(node: Node) -> Iterator[str]:
        if isinstance(node, Element):
            yield f"<{node.name}"
            for name, value in node.attributes.items():
                yield f' {name}="{text(value) if name in _PROSE_ATTRIBUTES else escape(value)}"'
            yield ">"
            for child in node.children:
                yield from parts(child)
            yield "" if node.name in _VOID else f"</{node.name}>"
        elif isinstance(node, Raw):
            yield node.html
        elif node is not None:
            yield text(node) if isinstance(node, str) else str(node)

    return "".join(parts(node))


def html_document(head: Element, body: Element, clean: Clean) -> str:
    """Return the text of a whole page."""
    return f"<!doctype html>\n{serialise(tag('html', head, body, lang='en'), clean)}\n"


def html_table(
    headers: Sequence[Node], rows: Iterable[Sequence[Node]], numeric: Sequence[int] = ()
) -> Element:
    """Return a table in a focusable frame, so that a keyboard can scroll a wide one."""

    def row(name: str, values: Sequence[Node]) -> Element:
        kinds = (f"{name}.number" if n in numeric else name for n in range(len(values)))
        return tag("tr", *map(tag, kinds, values))

    body = tag("tbody", *(row("td", values) for values in rows))
    return tag("div.frame", tag("table", tag("thead", row("th", headers)), body), tabindex="0")


def from_block(block: Block, decorate: Callable[[str], Node] = str) -> Element:
    """A block as part of a section. `decorate` may turn a table's value into a mark or a link."""
    match block:
        case Heading():
            return tag(f"h{min(max(block.level + 1, 3), 6)}", block.text)
        case Paragraph():
            return tag("p", *_prose(block.text))
        case Bullets():
            return tag("ul.notes", *(tag("li", *_prose(item)) for item in block.items))
        case Verbatim():
            return tag("pre", *(part for line in block.lines for part in (line, Raw("\n"))))
        case Grid():
            rows = ([decorate(v) if isinstance(v, str) else v for v in row] for row in block.rows)
            return html_table(block.headers, rows, block.numeric)
    assert_never(block)


def _prose(text: str) -> Iterator[Node]:
    """Set the commands that a sentence quotes in backticks as code."""
    for index, part in enumerate(_COMMAND.split(text)):
        yield tag("code", part) if index % 2 else part
