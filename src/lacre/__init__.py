"""Lacre: one study in; an honest score and a registered model out.

The public names are listed in `__init__.pyi`. Each loads on first use, so that parsing a DAG or
printing `--help` imports nothing heavy.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
