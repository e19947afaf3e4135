"""Decides whether the result of a parallel loop depends on how it is scheduled."""

from collections import defaultdict

from ..scalars import require

IN_ORDER_LIMIT = 512
"""Up to this many iterations, a loop whose order can be observed runs in order."""

READ, WRITE, FETCH = "read", "write", "fetch"
"""Kinds of access. FETCH is an atomic whose result is used; one whose result is dropped is named by its operator."""


class Memory:
    """Cells of one type. While a parallel loop runs, `log` has (cell, iteration, kind, operand) for each access."""

    def __init__(self, dtype, cells):
        self.dtype, self.cells = dtype, cells
        self.log = []
        self.written = set()
        """Every cell that has been stored to or updated, if the memory is shared."""
        self.spilled = set()
        """Cells reached by an index outside its axis, which the compiler's proofs may ignore."""

    def check(self, in_order):
        written = {cell for cell, _, kind, _ in self.log if kind != READ}
        accesses = defaultdict(list)
        for access in self.log if written else ():
            if access[0] in written:
                accesses[access[0]].append(access)
        for cell, history in accesses.items():
            if len(history) > 1:
                self._check_cell(cell, history, in_order and cell not in self.spilled)
        self.forget()

    def is_changed(self):
        return any(kind != READ for _, _, kind, _ in self.log)

    def forget(self):
        self.log.clear()
        self.spilled.clear()

    def _check_cell(self, cell, history, in_order):
        _, iterations, kinds, operands = zip(*history)
        kinds = {"+" if kind == "-" else kind for kind in kinds}
        shared = len(set(iterations)) > 1
        require(
            not shared or cell not in self.spilled or len(kinds) == 1 and WRITE in kinds and len(set(operands)) == 1,
            "a race through a spilled index",
        )
        if len(kinds) == 1 and not kinds & {WRITE, FETCH}:
            if self.dtype.is_float and kinds & {"+", "*"}:
                require(kinds == {"+"} and self._sums_exactly(operands), "rounding that depends on order")
        elif shared and not in_order:
            require(kinds == {WRITE} and len(set(operands)) == 1, "a race")

    def _sums_exactly(self, operands):
        """Each operand of an atomic is logged as (old value, amount)."""
        terms = [operands[0][0], *(amount for _, amount in operands)]
        return all(term * 16 % 1 == 0 for term in terms) and sum(map(abs, terms)) * 16 < 1 << self.dtype.precision
