"""Finds tokens, keys and credentials in a text, by their shape or by where they stand."""

import re
from collections.abc import Iterator

from auditor.evidence.patterns import regex
from auditor.redaction.labelled_values import find_labelled_values, is_placeholder
from auditor.redaction.spans import Span, starts_a_word

# Tokens with a well-known prefix, such as GitHub's `ghp_`, AWS's `AKIA` or a JWT's `eyJ`.
# gitleaks keeps the fullest list of such shapes.
_TOKENS = (
    r"gh[pousr]_[A-Za-z0-9]{20,}+",
    r"github_pat_\w{20,}+",
    r"gl(?:pat|rt|dt)-[\w-]{16,}+",
    r"sk-[\w-]{20,}+",
    r"sk_(?:live|test)_\w{16,}+",
    r"rk_(?:live|test)_\w{16,}+",
    r"whsec_[\w+/=]{24,}+",
    r"SG\.[\w-]{20,24}\.[\w-]{39,}+",
    r"shp(?:at|ca|pa|ss)_[a-fA-F0-9]{32}",
    r"do[opr]_v1_[a-f0-9]{64}",
    r"hv[sb]\.[\w-]{24,}+",
    r"dapi[a-f0-9]{32}",
    r"glsa_\w{32,}+",
    r"sntry[su]_[\w+/=]{40,}+",
    r"AKCp[A-Za-z0-9]{60,}+",
    r"rubygems_[a-f0-9]{48}",
    r"AGE-SECRET-KEY-1[A-Z0-9]{58}",
    r"GOCSPX-[\w-]{24,}+",
    r"pplx-[A-Za-z0-9]{40,}+",
    r"nvapi-[\w-]{40,}+",
    r"r8_[A-Za-z0-9]{32,}+",
    r"xapp-\d-[\w-]{20,}+",
    r"hf_[A-Za-z0-9]{20,}+",
    r"gsk_[A-Za-z0-9]{30,}+",
    r"xai-[A-Za-z0-9]{30,}+",
    r"xox[abeprs]-[\w-]{10,}+",
    r"A(?:KIA|SIA)[A-Z0-9]{16}",
    r"AIza[\w-]{30,}+",
    r"ya29\.[\w-]{20,}+",
    r"npm_[A-Za-z0-9]{30,}+",
    r"pypi-Ag[\w-]{30,}+",
    r"dckr_pat_[\w-]{16,}+",
    r"eyJ[\w-]{8,}+(?:\.[\w-]++){0,2}+",
    r"hooks\.slack\.com/services/[\w/]++",
)
# The `user:password@` in `https://user:password@example.com`. A password may hold a slash, but
# `host:8080/@scope` has a port and no password.
_URL_CREDENTIALS = (
    r":\\?/\\?/((?:[^\s/@\"\\<>]*+@)++)",
    r":\\?/\\?/([\w.%+-]*+:(?!\d{1,5}\\?/)(?:(?:[^\s@\"'\\<>]|\\/){1,200}+@)++)",
)

_WORD = r"[^\s\"'\\<>]"
# The rest of one command, as far as an option of it.
_THEN = r"\b(?:[^\r\n|\\]|\\(?!n)|\\\r?\n){0,400}?"
# An option's value, with or without quotes.
_ARGUMENT = rf"(?:\\*+[\"']([^\r\n\"'\\<>]++)|((?!-){_WORD}++))"
# The secret is the group that matches. These are searched in the text as it is.
_IN_COMMANDS = (
    rf"curl{_THEN} (?:-[A-Za-z]{{0,4}}[uU] ?|--(?:proxy-)?user[ =])(?:\\*+[\"'])?({_WORD}++)",
    rf" login{_THEN} -p[ =]?{_ARGUMENT}",
    rf"twine upload{_THEN} -p ?{_ARGUMENT}",
    rf"mongo(?:sh|dump|restore)?{_THEN} -p ?{_ARGUMENT}",
    rf"mysql(?:dump|admin)?{_THEN} -p{_ARGUMENT}",
    rf"mariadb{_THEN} -p{_ARGUMENT}",
    rf"sshpass -p ?{_ARGUMENT}",
    rf"redis-cli{_THEN} -a {_ARGUMENT}",
    rf"wandb login {_ARGUMENT}",
    rf"echo (?:-n )?{_ARGUMENT}[\\\"']*+ ?\| ?\w++ (?:\w++ )?login\b",
    rf"config(?:ure)? set \S{{0,100}}?(?i:token|secret|password)\w*+ {_ARGUMENT}",
)
# These are searched in a lower-case copy: HTTP headers, `"auth": "VALUE"` in Docker's
# configuration, a `.netrc` entry, and SQL that sets a password.
_IN_ANY_CASE = (
    r"bearer ([\w.~+/=-]{16,}+)",
    r"authorization[\\\"']*+[:=] ?[\\\"']*+(?:basic|bearer|token|apikey|bot) ([\w.~+/=-]++)",
    r"authorization[\\\"']*+: ?[\\\"']*+([\w.~+/=-]{20,}+)",
    r"\"auth\\*+\": ?\\*+\"([\w+/=]{12,}+)",
    rf"login {_WORD}++(?:\s|\\n){{1,20}}+password ({_WORD}++)",
    r"identified by '([^\r\n\"'\\<>]++)'",
    r"password '([^\s\"'\\<>]++)';",
)
# The header `Cookie: a=1; b=2`, or the same as an option of curl.
_COOKIES = (
    r"cookie(?:[\\\"']*+: ?|(?<=--cookie)[ =])[\\\"']*+((?:[\w.-]++=[^\s;\"'\\<>]*+(?:; ?)?)++)",
    rf"curl{_THEN} -b [\\\"']*+((?:[\w.-]++=[^\s;\"'\\<>]*+(?:; ?)?)++)",
)
_COOKIE_VALUE = regex(r"([\w.-]++)=([^\s;]++)")
_COOKIE_ATTRIBUTES = ("path", "domain", "expires", "max-age", "samesite")
# A private key: its BEGIN line, its body and, unless the text was cut off, its END line.
_PEM = (
    r"(-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,6}-----)"
    r"((?:[^-]|-(?!----[A-Z])){0,16384}+)(-----END [A-Z ]{0,50}-----)?"
)
# A run of base64, as group 1. An escape such as `\n` is matched first so that it is left out.
_BASE64 = r"\\+[nrt]|([A-Za-z0-9/](?:[A-Za-z0-9+/=]|\\/)*+)"


def find_secrets(text: str) -> Iterator[Span]:
    """Yield the spans of tokens, passwords and private keys. They are unordered and may overlap."""
    for pattern in _TOKENS:
        for match in re.finditer(pattern, text):
            if starts_a_word(text, match.start()):
                yield match.span()
    for pattern in _URL_CREDENTIALS:
        for match in re.finditer(pattern, text):
            if match[1] not in ("git@", "@"):
                yield match.start(1), match.end(1) - 1
    for match in re.finditer(_PEM, text):
        yield from _private_key(match)
    # Searching a lower-case copy is many times quicker than ignoring case. It has the same length.
    lower = text.encode("ascii", "replace").lower().decode()
    yield from _last_groups(_IN_COMMANDS, text)
    yield from _last_groups(_IN_ANY_CASE, lower)
    for start, end in _last_groups(_COOKIES, lower):
        cookies = _COOKIE_VALUE.finditer(lower, start, end)
        yield from (cookie.span(2) for cookie in cookies if cookie[1] not in _COOKIE_ATTRIBUTES)
    yield from find_labelled_values(text, lower)


def _last_groups(patterns: tuple[str, ...], text: str) -> Iterator[Span]:
    for pattern in patterns:
        for match in re.finditer(pattern, text):
            group = match.lastindex or 0
            if not is_placeholder(match[group]):
                yield match.span(group)


def _private_key(match: re.Match[str]) -> Iterator[Span]:
    """A key's BEGIN and END lines and its body, but not a diff's signs or a string's escapes."""
    yield match.span(1)
    body = re.compile(_BASE64).finditer(match.string, *match.span(2))
    runs = [run.span(1) for run in body if run[1]]
    long = [(start, end) for start, end in runs if end - start >= (16 if match[3] else 40)]
    yield from long
    if match[3]:
        yield match.span(3)
        if long:
            yield runs[-1]  # The body's last line may be short.
