"""Compute graphs: lists of kernel launches whose arguments are given later, by name."""

from taichi_go.graph._arguments import Arg, ArgKind
from taichi_go.graph._graphs import Graph, GraphBuilder, Sequential

__all__ = ["Arg", "ArgKind", "Graph", "GraphBuilder", "Sequential"]
