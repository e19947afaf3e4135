"""Holds the place of the C extension of this name, which Python prefers once it is built."""

raise ImportError("taichi_go's extensions are not built for this Python. Run `make build`, or install it with pip.")
