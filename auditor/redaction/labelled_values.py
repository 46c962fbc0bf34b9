"""Finds secrets that have no shape of their own, by the name that they are assigned to.

Logs and patches are full of code such as `token = next(tokens)`, which must stay. So the less a
name says, the more its value must look like a secret.
"""

import re
from collections.abc import Iterator

from auditor.evidence.patterns import regex
from auditor.redaction.spans import Span

_LABELS = ("token", "secret", "pass(?:wo?r?d|phrase)?", "pwd?", "key", "credentials?", "signature")
# The rest of the name, as in `SECRET_KEY_BASE` or `API_KEY_2`.
_SUFFIX = r"(?P<suffix>\d{0,4}+(?:_[a-z0-9]{1,16}+){0,3}+)"
# An `&` is part of a value, unless it starts another command or stands for a quote or a bracket.
_BARE = r"(?:[^\s\"'\\<>&]|&(?![&\s]|quot;|lt;|gt;))"
_START_OF_A_PARAMETER = regex(r"[?&][\w.;-]*\Z")
_NEXT_PARAMETER = regex(r"&[\w.;-]{1,40}+=")
# An angle bracket is part of a quoted value, unless it may belong to an XML tag.
_QUOTED = r"[^\r\n\"'\\/]{4,200}+(?=(?P=quote))|[^\r\n\"'\\<>]{4,}+"
# What follows a name: `=VALUE`, `": "VALUE"`, ` => 'VALUE'`, ` VALUE`, or a separate `value` field.
_ASSIGNMENT = (
    r"(?P<field>(?:\\*+[\"'])?,?(?:\s|\\n){0,40}+(?:\\*+[\"'])?value)?(?:\\*+[\"']\]?)?"
    r"(?P<sign>[ \t]{0,60}+(?:=>?|:=?)[ \t]{0,60}+| )(?![:=])"
    rf"(?:(?P<quote>\\*+[\"'])(?P<quoted>{_QUOTED})|(?P<bare>{_BARE}{{4,}}+))"
)
# The content of `<password>VALUE</password>`.
_ELEMENT = r">[ \t]*+(?P<element>[^\r\n\"'\\<>]{4,}+)<\\?/"

# What must come before a label that is also an everyday word.
_PREFIXES = {
    "key": r"(?i:(?:api|access|secret|private|account|auth|master|signing|ssh)[_.-]?)|[A-Z]_",
    "signature": r"[?&-]",
    "pass": r"[A-Z0-9](?<!TO)_|SSH|PG|(?i:(?:db|sql|pg|redis|smtp|mail|ftp|admin|root|user)[_.-]?)",
    "pwd": r"[A-Za-z0-9][_.-]|;\s?|(?i:db|user|admin)",
    "pw": r"[A-Z0-9]_",
}
# A name that ends in one of these describes a secret, and does not hold it.
_ABOUT_A_SECRET = regex(
    r"_(?:files?|paths?|dir|url|uri|endpoint|names?|ids?|types?|count|len|length|size|limit|budget"
    r"|timeout|ttl|rate|age|days|header|field|prefix|env|var|enabled|required|re|regex|pattern"
    r"|hashers|validators|pass|fail)\Z"
)
# A test's status, as in `test_token: PASSED`; a constant; or a placeholder such as `${TOKEN}`.
_PLACEHOLDER = regex(
    r"(?i:pass(?:ed)?|fail(?:ed|ure)?|error|skip(?:ped)?|xfail|xpass|not_observed"
    r"|none|null|true|false)\W*|\$[{(].*|\$[A-Za-z_]+\W*|\$[A-Z][A-Z0-9_]*\W*|%[(\w]\w*[%)]?s?\W*"
    r"|\{.*|\*+\W*|<[\w -]+>"
)
# Letters and digits, with no call and no attribute access.
_LOOKS_RANDOM = regex(r"(?=.*[0-9])(?=.*[a-z])[^.(\[]{6,}")
_NAME_OR_TYPE = regex(r"(?:[a-z]*+[_.][a-z_.]*+|string|bytes);?")
# All that comes before a setting on its line, as in an INI or YAML file.
_START_OF_A_SETTING = regex(r"(?:\A|\n|\\n)[ \t+-]*[\w.-]*\Z")
_END_OF_A_LINE = regex(r"[ \t]*(?:\Z|[\r\n]|\\[rn])")


def find_labelled_values(text: str, lower: str) -> Iterator[Span]:
    """Yield the spans of values whose names mark them as secret. `lower` is the same text."""
    for label in _LABELS:
        pattern = re.compile(rf"(?P<label>{label}){_SUFFIX}(?:{_ELEMENT}|{_ASSIGNMENT})")
        position = 0
        while match := pattern.search(lower, position):
            span = match.span(next(name for name in ("element", "quoted", "bare") if match[name]))
            before = text[max(match.start() - 60, 0) : match.start()]
            if _START_OF_A_PARAMETER.search(before) and (
                end := _NEXT_PARAMETER.search(text, *span)
            ):
                span = span[0], end.start()
            position = span[1]
            if (
                _names_a_secret(match, before)
                and not is_placeholder(text[slice(*span)])
                and _holds_a_secret(text, match, before)
            ):
                yield span
            else:  # It may hold one, as in "the key API_KEY=…". The bound keeps the search linear.
                position = max(match.end("label"), position - 200)


def is_placeholder(value: str) -> bool:
    """Return whether a value only stands for a secret, or is a test's status."""
    return _PLACEHOLDER.fullmatch(value) is not None


def _names_a_secret(match: re.Match[str], before: str) -> bool:
    if re.match(r"pass=\d*[a-z]", match[0]) and re.search(r"(?:\A|\W|\\n)\Z", before):
        return True
    prefix = _PREFIXES.get(match["label"])
    if prefix and not re.search(rf"(?:{prefix})\Z", before):
        return False
    return not _ABOUT_A_SECRET.search(match["suffix"])


def _holds_a_secret(text: str, match: re.Match[str], before: str) -> bool:
    if match["element"]:
        return True
    value, sign = match["quoted"] or match["bare"], match["sign"]
    if sign == " ":  # Only after an option, as in `--token VALUE`.
        return re.search(r"(?:^|\s)--[\w-]*\Z", before) is not None and value[0] != "-"
    is_variable = text[match.start() : match.start() + 2].isupper()
    if match["suffix"] and match["label"] == "token" and not is_variable:  # As in a parser's code.
        return _LOOKS_RANDOM.fullmatch(value) is not None
    if match["quote"]:
        return True
    if re.fullmatch(r"[\d.]+[,}\]]*", value) and text[match.start("sign") - 1] == '"':
        return False  # A number in JSON, where the mark would be a syntax error.
    if match["field"] or (is_variable and sign in ("=", ": ")):
        return True
    if re.search(r"[(),\[]", value) is None and (sign == "=" or _is_a_setting(text, match, before)):
        return True
    return _LOOKS_RANDOM.fullmatch(value) is not None


def _is_a_setting(text: str, match: re.Match[str], before: str) -> bool:
    """Whether a line is `NAME = VALUE` or `NAME: VALUE` alone, and reads like no line of code."""
    if not (_START_OF_A_SETTING.search(before) and _END_OF_A_LINE.match(text, match.end())):
        return False
    value, is_aligned = match["bare"], match["sign"].startswith(("  ", "\t"))
    is_code = _NAME_OR_TYPE.fullmatch(value) or match["label"] in value
    return is_aligned or not (is_code or match["label"] == "token")
