"""The machine code of one instance of a kernel: an executable for each variant, built on first need."""

import weakref

from taichi_go import _native, _schema
from taichi_go._config import Config
from taichi_go._frontend import Transformed
from taichi_go._launch import backend, perf_map, timings, tuning
from taichi_go._launch.reports import Reporter

_VIEWS_TO_PRINT = {
    "print_ir": "lowered_ir",
    "print_kernel_llvm_ir": "llvm_ir",
    "print_kernel_llvm_ir_optimized": "llvm_ir",
    "print_kernel_asm": "asm",
}


class Maker:
    """Makes executables of a program. It holds no field, so that a trial of other plans keeps none alive."""

    def __init__(
        self, transformed: Transformed, table: _schema.Signature, config: Config, last_stream: bytearray, label: str
    ) -> None:
        self.program, self.table, self.config = transformed.program, table, config
        self._exceptions, self.pack_results = transformed.exceptions, transformed.pack_results
        self._last_stream, self._label = last_stream, label

    def make(
        self, variant: _schema.Variant, warned_lines: set[tuple[str, int]]
    ) -> tuple[_native.Executable, _schema.Code]:
        """Builds a variant. A line in the set gets no more warnings."""
        code, built = backend.build(self.program, variant, self.config)
        if self.config.perf_map:
            perf_map.append(self._label, built["symbols"])
        reporter = Reporter(built["reports"], self._label, self._exceptions, warned_lines)
        executable = _native.Executable(
            body=built["entries"][0],
            loops=list(built["entries"][1:]),
            threads=self.config.cpu_max_num_threads,
            slot_count=self.table["slot_count"],
            stream_slot=self.table["stream_slot"] if self.table["uses_random"] else -1,
            replays=self.table["is_gradient"],
            last_stream=self._last_stream,
            results=[(result["slot"], result["type"][0]) for result in self.table["results"]],
            pack_results=self.pack_results,
            report_count=len(built["reports"]),
            reporter=reporter,
            footprints=[tuple(footprint.values()) for footprint in self.table["footprints"]],
        )
        weakref.finalize(executable, backend.retire, code).atexit = False
        reporter.show_compiler_warnings()
        return executable, built


class Built:
    """One variant's executable, and what timing has found out about it."""

    def __init__(self, maker: Maker, variant: _schema.Variant) -> None:
        start, warned_lines = _native.cycles(), set[tuple[str, int]]()
        with timings.stage(maker.table["kernel"], "back end"):
            self.executable, code = maker.make(variant, warned_lines)
        self._program, self._config = maker.program, maker.config
        self._variant, self._recalled = variant, code["strategies"]
        self.prints = any(report["kind"] in ("print", "overflow", "lap") for report in code["reports"])

        def build(strategies: tuning.Strategies) -> _native.Executable:
            return maker.make({**variant, "strategies": strategies}, warned_lines)[0]

        self._tuner = None
        if any(code["rivals"]):
            self._tuner = tuning.Tuner(self.executable, code["rivals"], build, _native.cycles() - start)
        for view in dict.fromkeys(view for option, view in _VIEWS_TO_PRINT.items() if getattr(maker.config, option)):
            print(self.show(view))

    def show(self, view: str) -> str:
        """Returns a view of the code that runs now."""
        strategies = (self._tuner and self._tuner.strategies) or self._recalled
        return backend.show(self._program, {**self._variant, "strategies": strategies}, self._config, view)
