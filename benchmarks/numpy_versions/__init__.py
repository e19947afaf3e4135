"""Plain NumPy: the yardstick for copies, and the reference where no other peer finishes in time."""
