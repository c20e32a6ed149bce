"""The start-up hook. The wheel moves it to the top level, where `startup.pth` imports it.

It reaches `discovery.py` through a search path of its own. Importing `castle_rit` instead would
slow every start of Python, and fix which copy of the package a script gets.
"""

import os
import sys

_folders = (os.path.join(entry, "castle_rit") for entry in sys.path)
# Empty if the checkout of an editable install is gone; Python must still start quietly.
__path__ = [folder for folder in _folders if os.path.isfile(os.path.join(folder, "discovery.py"))]
if __path__:
    __import__(f"{__name__}.discovery").discovery.install()
