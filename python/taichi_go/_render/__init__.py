"""The renderer behind `ti.GUI` and `ti.ui`, written as kernels over NumPy arrays.

Positions are in pixels from the lower left corner; the centre of pixel (i, j) is (i + 0.5, j + 0.5).

A frame is cut into vertical bands, one SIMD register wide. Shapes are sorted into the bands they touch. A thread
takes a band and a lane takes one of its columns, down which it draws the band's shapes in order. So no pixel is
shared, every access to the frame is a plain vector load or store, and the picture does not depend on the machine.
For that the rows that a lane visits must depend on the band alone, never on the column.

Holding no fields, the renderer outlives `ti.init` and `ti.reset`.
"""
