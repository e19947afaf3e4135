"""The renderer behind `ti.GUI` and `ti.ui`, written as kernels over NumPy arrays.

Positions are in pixels from the lower left corner; the centre of pixel (i, j) is (i + 0.5, j + 0.5). A frame is cut
into vertical bands. Shapes are sorted into the bands they touch, and each band draws its own in order, so threads
never share a pixel and the picture does not depend on their number.

Holding no fields, the renderer outlives `ti.init` and `ti.reset`.
"""
