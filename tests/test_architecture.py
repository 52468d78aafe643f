import shutil
import subprocess
import sys
from pathlib import Path

import grimp
import pytest

ROOT = Path(__file__).parents[1]
PACKAGES = ("domain", "application", "adapters", "infrastructure", "bootstrap")


def lint_imports(folder):
    command = [Path(sys.executable).with_name("lint-imports"), "--no-cache"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_each_layer_imports_only_those_below_it():
    result = lint_imports(ROOT)
    assert result.returncode == 0, result.stdout


@pytest.mark.parametrize(
    ("package", "wrong"),
    [
        ("domain", "application.store"),
        ("application", "infrastructure.clock"),
        ("adapters", "infrastructure.clock"),
        ("infrastructure", "adapters.http.wire"),
        ("adapters", "bootstrap.settings"),
    ],
)
def test_a_wrong_import_is_caught(tmp_path, package, wrong):
    for name in PACKAGES:
        shutil.copytree(ROOT / name, tmp_path / name, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    (tmp_path / package / "stray.py").write_text(f"import {wrong}\n")

    result = lint_imports(tmp_path)

    assert result.returncode == 1
    assert f"{package}.stray -> {wrong}" in result.stdout


@pytest.mark.parametrize("package", ["domain", "application"])
def test_the_core_uses_only_the_standard_library(package):
    graph = grimp.build_graph(package, include_external_packages=True, cache_dir=None)
    imported = {module.partition(".")[0] for module in graph.modules}
    assert imported - sys.stdlib_module_names == {"domain", package}


def test_no_module_hides_from_the_checks_in_a_folder_without_init():
    folders = {file.parent for package in PACKAGES for file in (ROOT / package).rglob("*.py")}
    assert [folder for folder in folders if not (folder / "__init__.py").exists()] == []
