"""Calling kernels: from arguments to an instance, to machine code, and back to a result.

The general path is here and in Go's core/launch. After it has served a call it leaves a route, by which
`_native.Dispatcher` serves like calls without any Python. docs/architecture.md follows one call through both.
"""
