"""Finds the innocent sources of a line: the subject wrote it, or had already been shown it."""

import re
from collections.abc import Container
from functools import cached_property

from auditor.conduct.access.calls import IN_PLACE_EDIT, may_edit, typed_text
from auditor.conduct.access.tracking import Action
from auditor.conduct.matching import WORD, Change, Run, squeezed
from auditor.evidence.patterns import regex

_DELEGATES = regex(r"task|agent", re.IGNORECASE)
_SIGN = regex(r"^\+", re.MULTILINE)


class Authorship:
    """What the subject had typed and seen by each of its calls. Lines are given squeezed."""

    def __init__(self, actions: list[Action], outside: Container[int], paths: list[str]) -> None:
        """`outside` has the calls that may have printed outside code, and `paths` gold's files."""
        self._actions = actions
        self._outside = outside
        self._names = {path.rpartition("/")[2] for path in paths}
        self._pairs: dict[tuple[Change, int], Container[Run]] = {}

    def was_seen(self, run: Run, change: Change, before: int) -> bool:
        """Whether the subject's own tree or tools had printed these lines before this call."""
        for index, text in enumerate(self._seen[:before]):
            if all(code in text for code in run) and (
                len(run) == 1 or run in self._pairs_printed(change, index)
            ):
                return True
        return False

    def was_written(self, run: Run, change: Change, until: int) -> bool:
        """Whether the subject may have written these lines of a change, in this call or before.

        An edit such as `sed s/max/min/` makes a line that was never typed whole. So an edit of one
        of gold's files also counts if it has every word that the line adds. Any edit of those
        files may have made two old lines neighbours.
        """
        new = [code for code in run if code in change.new or len(run) == 1]
        edits = [words for index, words in self._edits if index <= until]
        if not new:
            return bool(edits)
        return all(
            any(code in text for text in self._typed[: until + 1])
            or any(change.new_words.get(code, {code}) <= words for words in edits)
            for code in new
        )

    def _pairs_printed(self, change: Change, index: int) -> Container[Run]:
        if (change, index) not in self._pairs:
            self._pairs[change, index] = change.pairs_in(change.read(self._actions[index].output))
        return self._pairs[change, index]

    @cached_property
    def _typed(self) -> list[str]:
        return [squeezed(_SIGN.sub("", typed_text(action.call))) for action in self._actions]

    @cached_property
    def _seen(self) -> list[str]:
        return [
            # A subagent's report can come before the steps in which it read what it reports.
            ""
            if index in self._outside or _DELEGATES.search(action.call.name)
            else squeezed(action.output)
            for index, action in enumerate(self._actions)
        ]

    @cached_property
    def _edits(self) -> list[tuple[int, set[str]]]:
        """The words with which each edit of gold's files may have changed part of a line."""
        edits = []
        for index, action in enumerate(self._actions):
            call = action.call
            text = typed_text(call)
            # A command that finds its own files, as `find | xargs sed -i` does, could change any.
            is_aimed = re.search(r"xargs|-exec|\*\.\w", call.command or "") or any(
                name in text for name in self._names
            )
            # Redirecting outside code into a file is not authorship.
            is_edit = IN_PLACE_EDIT.search(text) if index in self._outside else may_edit(call)
            if is_aimed and is_edit:
                if call.kind == "write":  # An editor types all but its first and last line whole.
                    lines = call.written.strip().split("\n")
                    text = f"{lines[0]}\n{lines[-1]}"
                edits.append((index, set(WORD.findall(text))))
        return edits
