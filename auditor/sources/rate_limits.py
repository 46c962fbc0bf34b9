"""Recognises a registry's rate limit. Use it only on what a pull said: tests print 429 too."""

import re

RATE_LIMIT = re.compile(
    r"toomanyrequests|too many requests|pull rate limit|\b429 client error", re.IGNORECASE
)
