"""The start-up hook. The wheel moves it to the top level, where `startup.pth` imports it.

It does nothing until gCastle is imported. It then reaches `discovery.py` through a search path of
its own: importing `castle_rit` from inside a finder could deadlock with another thread.
"""

import os
import sys

__path__: list[str] = []


class _Trigger:
    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name == "castle" and not __path__:
            folders = (
                os.path.join(entry, "castle_rit", "_plugin")
                for entry in sys.path
                if isinstance(entry, str)
            )
            __path__.extend(f for f in folders if os.path.isfile(os.path.join(f, "discovery.py")))
            if __path__:  # empty if the checkout of an editable install is gone
                __import__(f"{__name__}.discovery").discovery.install()


sys.meta_path.insert(0, _Trigger())
