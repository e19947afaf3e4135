"""What `import taichi` finds in a worker that was spawned by a program running on taichi_go. It replaces itself."""

import taichi_go.as_taichi  # noqa: F401
