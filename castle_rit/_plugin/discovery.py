"""Entry-point discovery for gCastle, which has none.

`install` gives `castle.algorithms` and `castle.metrics` a module-level `__getattr__` and `__dir__`
that resolve the entry-point groups of the same names. `startup.py` runs it whenever gCastle is
imported, so it imports nothing but `sys` until a name is asked for.
"""

import sys
lazy import warnings
lazy from collections.abc import Sequence
lazy from importlib.machinery import ModuleSpec
lazy from importlib.metadata import EntryPoint, entry_points
lazy from types import ModuleType

GROUPS = ("castle.algorithms", "castle.metrics")
# Marks our finder and the modules it extended. This file can be loaded under two names, so a
# class check would miss its twin.
MARK = "_resolves_entry_points"


def install() -> None:
    """Extend gCastle's modules now if they are imported, and otherwise when they are."""
    for group in GROUPS:
        if group in sys.modules:
            _extend(sys.modules[group])
    if not any(hasattr(finder, MARK) for finder in sys.meta_path):
        sys.meta_path.insert(0, _Finder())


class _Finder:
    """Lets the other finders locate a gCastle module, and extends it once it has run."""

    _resolves_entry_points = True

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in GROUPS:
            return None
        others = (f for f in sys.meta_path if f is not self and hasattr(f, "find_spec"))
        spec = next(filter(None, (f.find_spec(name, path, target) for f in others)), None)
        if spec is None or spec.loader is None:
            return spec
        execute = spec.loader.exec_module

        def execute_and_extend(module: ModuleType) -> None:
            execute(module)
            if module.__name__ in GROUPS:  # a loader may serve other modules too
                _extend(module)

        spec.loader.exec_module = execute_and_extend  # type: ignore[method-assign]
        return spec


def _declared(group: str) -> dict[str, EntryPoint]:

    try:
        return {entry.name: entry for entry in entry_points(group=group)}
    except (TypeError, ValueError) as error:
        warnings.warn(f"An installed package has unreadable entry points: {error}", stacklevel=3)
        return {}


def _extend(module: ModuleType) -> None:
    namespace, group = vars(module), module.__name__
    if MARK in namespace:
        return
    host_getattr = namespace.get("__getattr__")
    host_dir = namespace.get("__dir__", namespace.keys)
    host_all = namespace.pop("__all__", None) or [name for name in namespace if name[0] != "_"]

    # Python calls this only for a name that the module lacks, so a built-in always wins.
    def resolve(name: str) -> object:
        if name == "__all__":
            ours = [key for key in _declared(group) if key not in host_all and hasattr(module, key)]
            return [*host_all, *ours]
        if host_getattr is not None:
            try:
                return host_getattr(name)
            except AttributeError:
                pass
        entry = None if name.startswith("_") else _declared(group).get(name)
        if entry is None:
            raise AttributeError(f"module {group!r} has no attribute {name!r}")
        try:
            namespace[name] = entry.load()
        except Exception as error:
            # An AttributeError keeps hasattr() and inspect working, but `from ... import` hides
            # its text, hence the warning.
            message = f"The plugin {name} ({entry.value}) failed to load: {error!r}"
            warnings.warn(message, stacklevel=2)
            raise AttributeError(message) from error
        return namespace[name]

    namespace["__getattr__"] = resolve
    namespace["__dir__"] = lambda: sorted({*host_dir(), *_declared(group)})
    namespace[MARK] = True
