"""Automatic differentiation of kernels: reverse mode through `Tape`, and forward mode through `FwdMode`."""

from taichi_go.ad._clearing import clear_all_gradients
from taichi_go.ad._custom import grad_for, grad_replaced, no_grad
from taichi_go.ad._forward import FwdMode
from taichi_go.ad._tape import Tape

__all__ = ["FwdMode", "Tape", "clear_all_gradients", "grad_for", "grad_replaced", "no_grad"]
