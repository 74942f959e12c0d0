"""Python runs this at its start. It hides any other module of this name, so it runs that one too."""

import importlib.machinery
import importlib.util
import os
import sys

import softwarp_hooks

softwarp_hooks.watch_imports()

_others = [folder for folder in sys.path if not os.path.exists(os.path.join(folder, "softwarp_hooks"))]
_hidden = importlib.machinery.PathFinder.find_spec(__name__, _others)
if _hidden and _hidden.loader:
    sys.modules[__name__] = importlib.util.module_from_spec(_hidden)
    _hidden.loader.exec_module(sys.modules[__name__])
