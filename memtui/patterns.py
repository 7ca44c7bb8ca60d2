"""Regular expressions that are compiled when first used. Compiling them all at import took a tenth of start-up."""

import re
from typing import Any, AnyStr, cast


class _LazyPattern:
    def __init__(self, source: str | bytes, flags: int) -> None:
        self.pattern, self._flags = source, flags

    def __getattr__(self, name: str) -> Any:
        value = getattr(re.compile(self.pattern, self._flags), name)
        setattr(self, name, value)  # the next use does not come here
        return value


def lazy_pattern(source: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """Use it like `re.compile` at the top of a module. Call its own methods: `re.sub` and the like do not take it."""
    return cast(re.Pattern[AnyStr], _LazyPattern(source, flags))
