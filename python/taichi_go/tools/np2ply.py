"""Point clouds and meshes as PLY files."""

import itertools
import operator
from pathlib import Path
from typing import Any

import numpy as np

from taichi_go import _warnings
from taichi_go._media import image_files, pixels

__all__ = ["PLYWriter"]

_TYPES = {
    "char": "<i1",
    "uchar": "<u1",
    "short": "<i2",
    "ushort": "<u2",
    "int": "<i4",
    "uint": "<u4",
    "float": "<f4",
    "double": "<f8",
}
_CORNERS = {"tri": 3, "quad": 4}


class _Element:
    """The vertices or the faces: a table with one typed column for each channel."""

    def __init__(self, name: str, count: int) -> None:
        self.name, self.count = name, count
        self.channels: dict[str, tuple[str, pixels.Array]] = {}

    def add(self, data_type: str, channels: dict[str, Any]) -> None:
        """Add or replace channels; if one is refused, none is added."""
        if data_type not in _TYPES:
            # Taichi carries on as well, and one of its examples counts on that.
            advice = f"use one of {', '.join(_TYPES)}"
            _warnings.warn(f"PLY has no type {data_type!r}, so the channel is left out: {advice}", UserWarning)
            return
        added = {key: (data_type, self._column(key, data_type, data)) for key, data in channels.items()}
        if repeated := [key for key in added if key in self.channels]:
            _warnings.warn(f"the {self.name} channel {repeated[0]!r} exists already, and is replaced", UserWarning)
        self.channels |= added

    def split(self, key: str, data: Any) -> dict[str, pixels.Array]:
        """Return a channel's columns by name: `key` for a single one, and otherwise `key_1`, `key_2` and so on."""
        values = pixels.as_array(data)
        has_rows = self.count in itertools.accumulate(values.shape[:-1], operator.mul)
        if values.size <= self.count or not has_rows:
            return {key: values}
        return {f"{key}_{number}": column for number, column in enumerate(values.reshape(self.count, -1).T, 1)}

    def _column(self, key: str, data_type: str, data: Any) -> pixels.Array:
        if key.split() != [key]:
            raise ValueError(f"a channel's name is one word, not {key!r}")
        values = pixels.as_array(data).reshape(-1)
        if len(values) != self.count:
            raise ValueError(f"the {self.name} channel {key!r} needs {self.count} values, not {len(values)}")
        dtype = np.dtype(_TYPES[data_type])
        if dtype.kind != "f" and values.size:
            limits = np.iinfo(dtype)
            if not limits.min <= values.min().item() <= values.max().item() <= limits.max:
                raise ValueError(f"the {self.name} channel {key!r} has values that do not fit {data_type}")
            if values.dtype.kind == "f" and (values % 1).any():
                _warnings.warn(f"the {self.name} channel {key!r} has fractions, which {data_type} drops", UserWarning)
        return values.astype(dtype)

    def declarations(self) -> list[str]:
        return [f"property {data_type} {key}" for key, (data_type, _) in self.channels.items()]

    def columns(self) -> list[pixels.Array]:
        return [values for _, values in self.channels.values()]


class PLYWriter:
    """Collects channels of `num_vertices` vertices and `num_faces` faces ("tri" or "quad"), and writes them.

    Positions are required, and so are the faces' indices if there are faces. Adding a channel again replaces it.
    """

    def __init__(
        self, num_vertices: int, num_faces: int = 0, face_type: str = "tri", comment: str = "created by PLYWriter"
    ) -> None:
        if num_vertices < 1 or num_faces < 0:
            raise ValueError(f"cannot write {num_vertices} vertices and {num_faces} faces")
        if face_type not in _CORNERS:
            raise ValueError(f"face_type is 'tri' or 'quad', not {face_type!r}")
        self.num_vertices, self.num_faces = num_vertices, num_faces
        self.face_type, self.comment = face_type, comment
        self._vertices, self._faces = _Element("vertex", num_vertices), _Element("face", num_faces)
        self._corners: pixels.Array | None = None

    def add_vertex_channel(self, key: str, data_type: str, data: Any) -> None:
        """Add a value for each vertex, as char, uchar, short, ushort, int, uint, float or double.

        Several values for each vertex become the channels `key_1`, `key_2` and so on.
        """
        self._vertices.add(data_type, self._vertices.split(key, data))

    def add_vertex_pos(self, x: Any, y: Any, z: Any) -> None:
        """Add positions."""
        self._vertices.add("float", {"x": x, "y": y, "z": z})

    def add_vertex_normal(self, nx: Any, ny: Any, nz: Any) -> None:
        """Add normals."""
        self._vertices.add("float", {"nx": nx, "ny": ny, "nz": nz})

    def add_vertex_vel(self, vx: Any, vy: Any, vz: Any) -> None:
        """Add velocities."""
        self._vertices.add("float", {"vx": vx, "vy": vy, "vz": vz})

    def add_vertex_color(self, r: Any, g: Any, b: Any) -> None:
        """Add colours, from 0 to 1."""
        self._vertices.add("float", {"red": r, "green": g, "blue": b})

    def add_vertex_alpha(self, alpha: Any) -> None:
        """Add opacities, from 0 to 1."""
        self._vertices.add("float", {"Alpha": alpha})

    def add_vertex_rgba(self, r: Any, g: Any, b: Any, a: Any) -> None:
        """Add colours and opacities."""
        self._vertices.add("float", {"red": r, "green": g, "blue": b, "Alpha": a})

    def add_vertex_id(self) -> None:
        """Number the vertices."""
        self._vertices.add("int", {"id": np.arange(self.num_vertices)})

    def add_vertex_piece(self, piece: Any) -> None:
        """Add the number of the group to which each vertex belongs."""
        self._vertices.add("int", {"piece": piece})

    def add_faces(self, indices: Any) -> None:
        """Add the vertex numbers of each face in turn."""
        corners, sides = pixels.as_array(indices), _CORNERS[self.face_type]
        if corners.size != self.num_faces * sides:
            raise ValueError(f"{self.num_faces} faces need {self.num_faces * sides} indices, not {corners.size}")
        if corners.size and not 0 <= corners.min() <= corners.max() < self.num_vertices:
            raise ValueError(f"face indices must be from 0 to {self.num_vertices - 1}")
        self._corners = corners.reshape(-1, sides).astype("<i4")

    def add_face_channel(self, key: str, data_type: str, data: Any) -> None:
        """Add a value for each face; the types are those of `add_vertex_channel`."""
        self._faces.add(data_type, self._faces.split(key, data))

    def add_face_id(self) -> None:
        """Number the faces."""
        self._faces.add("int", {"id": np.arange(self.num_faces)})

    def add_face_piece(self, piece: Any) -> None:
        """Add the number of the group to which each face belongs."""
        self._faces.add("int", {"piece": piece})

    def sanity_check(self) -> None:
        """Raise ValueError if something required is missing."""
        if not {"x", "y", "z"} <= self._vertices.channels.keys():
            raise ValueError("the vertices have no positions: call add_vertex_pos")
        if self.num_faces and self._corners is None:
            raise ValueError("the faces have no indices: call add_faces")

    def print_header(self, path: image_files.FileName, _format: str) -> None:
        """Write the header alone, for the format "ascii" or "binary_little_endian"."""
        image_files.as_path(path).write_bytes(self._header(_format))

    def export(self, path: image_files.FileName) -> None:
        """Write a binary file."""
        body = b"".join(np.rec.fromarrays(columns).tobytes() for columns in self._tables())
        image_files.as_path(path).write_bytes(self._header("binary_little_endian") + body)

    def export_ascii(self, path: image_files.FileName) -> None:
        """Write a text file."""
        rows = (row for columns in self._tables() for row in zip(*(c.astype(str) for c in columns), strict=True))
        body = "".join(" ".join(row) + "\n" for row in rows)
        image_files.as_path(path).write_bytes(self._header("ascii") + body.encode())

    def export_frame(self, series_num: int, path: image_files.FileName) -> None:
        """Write one binary file of a series: frame 7 of "cloth.ply" is "cloth_000007.ply"."""
        self.export(_numbered(path, series_num))

    def export_frame_ascii(self, series_num: int, path: image_files.FileName) -> None:
        """Write one text file of a series."""
        self.export_ascii(_numbered(path, series_num))

    def _header(self, encoding: str) -> bytes:
        lines = ["ply", f"format {encoding} 1.0", *(f"comment {line}" for line in self.comment.splitlines())]
        lines += [f"element vertex {self.num_vertices}", *self._vertices.declarations()]
        if self.num_faces:
            lines += [f"element face {self.num_faces}", "property list uchar int vertex_indices"]
            lines += self._faces.declarations()
        return "\n".join([*lines, "end_header\n"]).encode()

    def _tables(self) -> list[list[pixels.Array]]:
        self.sanity_check()
        tables = [self._vertices.columns()]
        if self.num_faces and self._corners is not None:
            lengths = np.full(self.num_faces, self._corners.shape[1], np.uint8)
            tables.append([lengths, *self._corners.T, *self._faces.columns()])
        return tables


def _numbered(filename: image_files.FileName, number: int) -> Path:
    path = image_files.as_path(filename)
    return path.with_name(f"{path.name.removesuffix('.ply')}_{number:06d}.ply")
