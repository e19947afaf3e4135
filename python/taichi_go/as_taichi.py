"""Importing this module makes `import taichi`, and its submodules, mean taichi_go from then on.

Import it before anything that imports Taichi. Only `taichi.examples` still means the installed Taichi's.
"""

from taichi_go import _alias

_alias.install()
