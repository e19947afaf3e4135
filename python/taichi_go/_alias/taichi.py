"""What `import taichi` finds in a worker that was spawned by a program running on taichi_go. It replaces itself."""

from taichi_go import _alias

_alias.install()
