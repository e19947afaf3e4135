"""Scalar fields as VTK files, for ParaView and its kin."""

import base64
from typing import Any
from xml.etree import ElementTree

import numpy as np

from taichi_go._media import image_files, pixels

__all__ = ["write_vtk"]

_TYPE_NAMES = {"f": "Float", "i": "Int", "u": "UInt"}


def write_vtk(scalar_field: Any, filename: image_files.FileName) -> None:
    """Write a 2-D or 3-D field to `filename`.vtr, as the cells of a rectilinear grid with unit spacing.

    A 2-D field lies in the y-z plane, as in Taichi.
    """
    cells = pixels.as_array(scalar_field)
    if cells.ndim not in (2, 3) or getattr(scalar_field, "shape", cells.shape) != cells.shape:
        raise ValueError(f"write_vtk needs a 2-D or 3-D scalar field, but its values have the shape {cells.shape}")
    cells = cells.astype({"float16": "f4", "bool": "u1"}.get(cells.dtype.name, cells.dtype))
    cells = cells.reshape((1, *cells.shape)[-3:])
    path = image_files.as_path(filename)
    name = path.name.removesuffix(".vtr")
    extent = " ".join(f"0 {length}" for length in cells.shape)

    root = ElementTree.Element(
        "VTKFile", type="RectilinearGrid", version="1.0", byte_order="LittleEndian", header_type="UInt64"
    )
    grid = ElementTree.SubElement(root, "RectilinearGrid", WholeExtent=extent)
    piece = ElementTree.SubElement(grid, "Piece", Extent=extent)
    _add_array(ElementTree.SubElement(piece, "CellData", Scalars=name), name, cells)
    coordinates = ElementTree.SubElement(piece, "Coordinates")
    for axis, length in zip("xyz", cells.shape, strict=True):
        _add_array(coordinates, f"{axis}_coordinates", np.arange(length + 1, dtype=np.float64))
    ElementTree.indent(root)
    ElementTree.ElementTree(root).write(path.with_name(name + ".vtr"), encoding="utf-8", xml_declaration=True)


def _add_array(parent: ElementTree.Element, name: str, values: pixels.Array) -> None:
    data = values.astype(values.dtype.newbyteorder("<")).tobytes(order="F")  # x varies fastest
    kind = f"{_TYPE_NAMES[values.dtype.kind]}{8 * values.itemsize}"
    element = ElementTree.SubElement(parent, "DataArray", Name=name, type=kind, format="binary")
    element.text = base64.b64encode(len(data).to_bytes(8, "little") + data).decode()
