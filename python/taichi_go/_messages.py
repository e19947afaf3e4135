"""Encodes the records of `_schema` for calls through gopy, which carries only text. Go's side is bindings/schema."""

import binascii
import marshal
from typing import Any

from taichi_go._schema import MARSHAL_VERSION


def pack(record: Any) -> str:
    """Return the message for a record."""
    return binascii.b2a_base64(marshal.dumps(record, MARSHAL_VERSION), newline=False).decode()


def unpack(message: str) -> Any:
    """Return the record in a message."""
    return marshal.loads(binascii.a2b_base64(message))
