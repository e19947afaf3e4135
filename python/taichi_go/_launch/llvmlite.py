"""Does what Go asks of LLVM through llvmlite, where there is no libLLVM. Go's side is bindings/llvmlite.go.

Only llvmlite's public Python API is used: its C functions change between releases.
"""

import functools
import itertools
import marshal
import os
import re
from typing import Any

from taichi_go import _forks, _schema

REQUIREMENT = "llvmlite>=0.48,<0.51"
_TESTED_VERSIONS = ((0, 48), (0, 49), (0, 50))
_PASSES = {"sroa": "add_sroa_pass", "dce": "add_dead_code_elimination_pass", "simplifycfg": "add_simplify_cfg_pass"}
# A JIT keeps a record of all that it ever loaded, and is freed with the last of its code.
_LINKS_FOR_EACH_JIT = 64


@functools.cache
def channel() -> list[Any]:
    """Return the state for `_native.HOST_ERRAND`, which is never freed. Raise ImportError without a usable llvmlite."""
    version = _forks.import_module("llvmlite").__version__
    if tuple(map(int, re.findall(r"\d+", version)[:2])) not in _TESTED_VERSIONS:
        raise ImportError(f"llvmlite {version} is not one of the tested releases")
    try:
        return [_Engine(_forks.import_module("llvmlite.binding")).answer, None, None]
    except OSError as error:
        raise ImportError(f"llvmlite does not load: {error}") from None


class _Engine:
    def __init__(self, llvm: Any) -> None:
        llvm.initialize_all_targets()
        llvm.initialize_all_asmprinters()
        self._llvm = llvm
        self._machine = functools.cache(self._new_machine)
        self._triple = llvm.get_process_triple()
        # llvmlite has only the older of LLVM's two linkers for COFF's system, and that one is sound only for ELF.
        self._has_jitlink = llvm.get_object_format(self._triple) != "COFF"
        if not self._has_jitlink:
            self._triple += "-elf"
        self._jit: Any = None
        self._numbers = itertools.count()
        self._loaded: dict[int, Any] = {}

    def answer(self, message: bytes) -> bytes:
        request: _schema.LlvmRequest = marshal.loads(message)
        try:
            reply = getattr(self, f"_{request['kind']}")(request)
        except Exception as error:
            reply = {"error": f"llvmlite could not {request['kind']}: {error}"}
        return marshal.dumps(reply, _schema.MARSHAL_VERSION)

    def _describe(self, _: _schema.LlvmRequest) -> _schema.LlvmReply:
        llvm = self._llvm
        return {
            "description": {
                "path": os.path.dirname(llvm.__file__),
                "version": ".".join(map(str, llvm.llvm_version_info)),
                "major": llvm.llvm_version_info[0],
                "host": {
                    "triple": self._triple,
                    "cpu": llvm.get_host_cpu_name(),
                    "features": llvm.get_host_cpu_features().flatten(),
                },
                "scatters_sections": not self._has_jitlink,
            }
        }

    def _new_machine(self, triple: str, cpu: str, features: str, level: int, is_large: bool) -> Any:
        target = self._llvm.Target.from_triple(triple)
        return target.create_target_machine(cpu, features, level, "pic", "large" if is_large else "small")

    def _compile(self, job: _schema.LlvmRequest) -> _schema.LlvmReply:
        llvm = self._llvm
        machine = self._machine(**job["target"], level=job["level"], is_large=job["large_code_model"])
        header = f'target datalayout = "{machine.target_data}"\ntarget triple = "{job["target"]["triple"]}"\n'
        with llvm.create_context() as context, llvm.parse_assembly(header + job["text"], context) as module:
            module.verify()
            module.get_function(job["entry"]).name = job["symbol"]
            self._optimise(module, machine, job["passes"])
            output = machine.emit_assembly(module).encode() if job["assembly"] else machine.emit_object(module)
        return {"output": output}

    def _optimise(self, module: Any, machine: Any, names: tuple[str, ...]) -> None:
        llvm = self._llvm
        with (
            llvm.create_pipeline_tuning_options() as tuning,
            llvm.create_pass_builder(machine, tuning) as builder,
            llvm.create_new_module_pass_manager() as passes,
        ):
            for name in names:
                getattr(passes, _PASSES[name])()
            passes.run(module, builder)

    def _link(self, request: _schema.LlvmRequest) -> _schema.LlvmReply:
        number, symbol = next(self._numbers), request["symbol"]
        if self._jit is None or number % _LINKS_FOR_EACH_JIT == 0:
            machine = self._machine(self._triple, "", "", 0, not self._has_jitlink)
            self._jit = self._llvm.create_lljit_compiler(machine, use_jit_link=self._has_jitlink)
        library = self._llvm.JITLibraryBuilder().add_object_img(request["object"]).add_current_process()
        for builtin in request["builtins"]:
            library.import_symbol(builtin["name"], builtin["address"])
        code = library.export_symbol(symbol).link(self._jit, f"module{number}")
        self._loaded[code[symbol]] = code
        return {"address": code[symbol]}

    def _unlink(self, request: _schema.LlvmRequest) -> _schema.LlvmReply:
        self._loaded.pop(request["address"]).close()
        return {}
