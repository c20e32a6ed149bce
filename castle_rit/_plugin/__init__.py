"""How gCastle finds the package: the start-up hook and the entry points."""
