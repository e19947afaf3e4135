"""Running programs that say `import taichi`, and the old names that they use."""

import importlib
import subprocess
import sys
import textwrap

import pytest

import taichi_go as ti


def python(folder, *arguments, **files):
    for name, text in files.items():
        (folder / f"{name}.py").write_text(textwrap.dedent(text))
    return subprocess.run([sys.executable, *arguments], cwd=folder.parent, capture_output=True, text=True, timeout=60)


def test_run_redirects_a_program_its_libraries_and_its_workers(tmp_path):
    library = """
        import taichi as ti
        from taichi.lang.impl import current_cfg
        from taichi.math import vec2

        @ti.kernel
        def length(v: vec2) -> float:
            return v.norm()

        def where(_):
            return ti.__name__, current_cfg().arch == ti.cpu
    """
    program = """
        import multiprocessing, sys
        import library, taichi.math, taichi_go.math

        if __name__ == "__main__":
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                print(sys.argv[1:], library.length([3, 4]), taichi.math is taichi_go.math, pool.map(library.where, [0]))
            sys.exit(3)
    """
    arguments = ["-m", "taichi_go", "run", tmp_path / "program.py", "--frames", "x"]
    done = python(tmp_path, *arguments, library=library, program=program)
    assert (done.stdout, done.returncode) == ("['--frames', 'x'] 5.0 True [('taichi_go', True)]\n", 3), done.stderr


def test_a_traceback_starts_in_the_program(tmp_path):
    done = python(tmp_path, "-m", "taichi_go", "run", tmp_path / "program.py", program="import taichi.no_such_part")
    assert done.returncode == 1 and "program.py" in done.stderr.splitlines()[1]
    assert "No module named 'taichi.no_such_part'" in done.stderr


def test_examples_stay_the_installed_taichis(tmp_path):
    (tmp_path / "taichi" / "examples").mkdir(parents=True)
    (tmp_path / "taichi" / "__init__.py").write_text("raise SystemExit('the real one was imported')")
    (tmp_path / "taichi" / "examples" / "logo.py").write_text("import taichi\nOWNER = taichi.__name__")
    program = "import taichi_go.as_taichi\nfrom taichi.examples.logo import OWNER\nprint(OWNER)"
    done = python(tmp_path, tmp_path / "program.py", program=program)
    assert done.stdout == "taichi_go\n", done.stderr


def test_it_is_too_late_once_taichi_is_imported(tmp_path):
    done = python(tmp_path, tmp_path / "program.py", taichi="", program="import taichi, taichi_go.as_taichi")
    assert "ImportError: Taichi itself is imported already" in done.stderr


def test_old_names_lead_to_the_real_things(fresh):
    fresh(default_fp=ti.f64)
    assert ti.lang.impl.current_cfg().default_fp is ti.lang.impl.get_runtime().default_fp is ti.f64
    assert ti.lang.matrix.Vector is ti.Vector and ti.lang.ops.sin is ti.sin
    assert isinstance(ti.math.vec2, ti.lang.matrix.VectorType)
    assert isinstance(ti.types.struct(a=int), importlib.import_module("taichi_go.lang.struct").StructType)
    assert ti.experimental.real_func is ti.real_func and ti.imwrite is ti.tools.imwrite
    assert ti.f32 in ti.types.primitive_types.real_types and not ti._lib.core.with_vulkan()
    assert isinstance(ti.ext_arr(), ti.types.NdarrayType) and not hasattr(ti.lang.impl, "no_such_name")


@pytest.mark.parametrize(
    "module, name",
    [
        ("linalg.sparse_solver", "SparseSolver"),
        ("linalg.matrixfree_cg", "MatrixFreeCG"),
        ("math.mathimpl", "clamp"),
        ("profiler.kernel_metrics", "CuptiMetric"),
        ("ui.utils", "check_ggui_availability"),
    ],
)
def test_a_name_is_found_in_the_file_where_taichi_has_it(module, name):
    package = getattr(ti, module.partition(".")[0])
    assert getattr(importlib.import_module(f"taichi_go.{module}"), name) is getattr(package, name)


def test_packages_offer_those_files_as_attributes():
    assert ti.linalg.sparse_cg.SparseCG is ti.linalg.SparseCG and ti._lib.core.GGUI_AVAILABLE
    assert issubclass(ti.ui.utils.GGUINotAvailableException, Exception) and not hasattr(ti.ui, "no_such_name")
    assert ti.ui.scene.SceneV2 is ti.ui.Scene and ti.linalg.TaichiTypeError is ti.TaichiTypeError


def test_taichis_internals_say_that_they_are_not_supported():
    with pytest.raises(ImportError, match="ti.lang.expr is not supported"):
        importlib.import_module("taichi_go.lang.expr")
    with pytest.raises(AttributeError, match="ti.ui.staging_buffer is not supported"):
        _ = ti.ui.staging_buffer
    with pytest.raises(AttributeError, match="Taichi's internals"):
        _ = ti.lang.impl.expr_init
    with pytest.raises(NotImplementedError, match="insert is not supported"):
        ti.ad.Tape().insert(print, ())


def test_the_kind_of_derivative_to_clear_can_be_chosen(fresh):
    x = ti.field(ti.f32, 2, needs_grad=True, needs_dual=True)
    x.grad.fill(1)
    x.dual.fill(2)
    ti.ad.clear_all_gradients(gradient_type=ti.lang.enums.SNodeGradType.DUAL)
    assert (x.grad[1], x.dual[1]) == (1, 0)


@pytest.mark.parametrize("use", [lambda: ti.aot.GfxRuntime140({}, []), lambda: ti.Mesh.load_meta("")])
def test_unsupported_features_say_so_when_used(use):
    with pytest.raises(NotImplementedError, match="is not supported"):
        use()


def test_gpu_only_kernels_can_be_defined(fresh):
    @ti.kernel
    def synchronise():
        ti.simt.block.sync()

    with pytest.raises(NotImplementedError, match="ti.simt.block.sync is not supported"):
        synchronise()
