"""The dense workloads as calls of OpenBLAS, through NumPy and SciPy, and of OpenCV."""
