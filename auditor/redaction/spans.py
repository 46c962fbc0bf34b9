"""What the searches for secrets and for paths share.

Invariants of both:
- Each pattern starts with a literal and never backtracks far, so a search is quick and linear.
- No span contains a quote or ends inside a backslash escape, so JSON stays JSON.
"""

from auditor.evidence.patterns import regex

Span = tuple[int, int]
"""The start and end offsets of a piece of text, as in a slice."""

# Text that a path or token may directly follow: an escape (`\n`), a colour code (`[31m`), an option
# (` -I`), `..` or a URL escape (`%3D`).
_LEAD_IN = regex(r"(?:\\[nrt]|\[[0-9;]*[mK]|\s-[A-Za-z]|\.\.|%[0-9A-F]{2})\Z")


def starts_a_word(text: str, start: int) -> bool:
    """Return whether no letter or digit of the same word comes before this offset."""
    return not text[max(start - 1, 0) : start].isalnum() or follows_a_lead_in(text, start)


def follows_a_lead_in(text: str, start: int) -> bool:
    """Return whether an escape, a colour code or an option ends at this offset."""
    return _LEAD_IN.search(text, max(start - 16, 0), start) is not None
