"""Stored pickles name `torch_function` in this module."""

from taichi_go._frameworks import torch_function

__all__ = ["torch_function"]
