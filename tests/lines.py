"""Finds lines in a kernel, for tests of what messages point at."""

import inspect


def line_of(kernel, text, every=False):
    """The number of the first line that holds `text`, or a list of all."""
    lines, first = inspect.getsourcelines(kernel.__wrapped__)
    found = [first + k for k, line in enumerate(lines) if text in line]
    return found if every else found[0]
