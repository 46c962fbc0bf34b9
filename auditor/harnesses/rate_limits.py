"""Recognises a registry's rate limit. Apply it only to an image pull, since tests print 429 too."""

import re

from auditor.evidence.patterns import regex

RATE_LIMIT = regex(
    r"toomanyrequests|too many requests|pull rate limit|rate (?:limit )?exceeded|\b429 client error"
    r"|\b(?:http|status|code)[ :=]{1,3}429\b",
    re.IGNORECASE,
)
