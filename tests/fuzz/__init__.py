"""Random kernels checked against a plain interpreter. See README.md."""
