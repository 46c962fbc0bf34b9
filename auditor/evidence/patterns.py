"""Regular expressions that are compiled when they are first used.

auditor has hundreds, and one run needs few of them. Compiling them all on import would take a
tenth of the time of a small audit.
"""

import re
from typing import Any, AnyStr, Generic, cast


class _Uncompiled(Generic[AnyStr]):
    def __init__(self, pattern: AnyStr, flags: int) -> None:
        self.pattern: AnyStr = pattern
        self._flags = flags

    def __getattr__(self, name: str) -> Any:
        """Python calls this only for what the object lacks, so once for each method."""
        if name.startswith("_"):
            raise AttributeError(name)
        value = vars(self)[name] = getattr(re.compile(self.pattern, self._flags), name)
        return value


def regex(pattern: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """Use this in place of `re.compile` for a module's constants.

    Call the methods of the result. Functions such as `re.sub` do not accept it.
    """
    return cast("re.Pattern[AnyStr]", _Uncompiled(pattern, flags))
