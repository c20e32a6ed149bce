"""Results that several mechanisms ask of one object."""

from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any


class Keeping:
    def kept(self, function: Callable[..., Any], *arguments: Hashable) -> Any:
        """`function(self, *arguments)`, computed once."""
        if (key := (function, *arguments)) not in self._kept:
            self._kept[key] = function(self, *arguments)
        return self._kept[key]

    def forget(self) -> None:
        vars(self).pop("_kept", None)

    @cached_property
    def _kept(self) -> dict[tuple, Any]:
        return {}
