"""A gallery of short programs. `python -m taichi_go example` lists and runs them."""
