"""The comparison of two namespaces, in the words of `auditor compare`."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from auditor.evidence.verdict import Category
from auditor.reports.document import Block, printable
from auditor.reports.figures_canvas import Clean
from auditor.reports.html.catalogue import link
from auditor.reports.html.markup import Node, from_block, tag
from auditor.reports.html.summary import mark
from auditor.study.table import Table


class Compared(NamedTuple):
    conclusion: str
    blocks: Sequence[Block]


def comparison(compared: Compared, tables: Sequence[Table], clean: Clean) -> Iterator[Node]:
    tasks = {cell.row.task for whole in tables for cell in whole.cells}
    categories = set(map(str, Category))

    def decorate(value: str) -> Node:
        if value in categories:
            return tag("span.category", mark(value), value)
        if value in tasks:
            return tag("a", value, href=link(q=printable(clean(value))))
        return value

    for block in compared.blocks:
        yield from_block(block, decorate)
