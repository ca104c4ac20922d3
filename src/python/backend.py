"""Builds the wheel for pip (PEP 517), with make and the standard library, so that nothing has to be downloaded.

`--config-settings make='CUDA_ARCH=native'` hands words to make.
"""

from __future__ import annotations

import base64
import hashlib
import io
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import zipfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
VERSION = re.findall(r"^VERSION := (.*)", (ROOT / "Makefile").read_text(), re.MULTILINE)[0]
NAME = f"splitred-{VERSION}"
METADATA = f"""Metadata-Version: 2.1
Name: splitred
Version: {VERSION}
Summary: Exact reductions of arrays, with the same bits on any CPU or GPU
Requires-Python: >=3.9
"""
GLIBC = re.compile(r"lib(c|m|dl|rt|pthread)\.so\.")
# Each compiler of kernels takes about a gigabyte.
MOST_JOBS = 16


def make(settings: dict[str, str] | None, *words: str) -> None:
    jobs = min(len(os.sched_getaffinity(0)), MOST_JOBS)
    chosen = shlex.split((settings or {}).get("make", ""))
    if subprocess.run(["make", "-C", ROOT, f"-j{jobs}", f"PYTHON={sys.executable}", *chosen, *words]).returncode:
        sys.exit(
            "splitred: the build failed. It needs a C and a C++ compiler, and the headers of Python, zlib and cJSON "
            "(python3-dev, zlib1g-dev and libcjson-dev). A wheel that was built elsewhere needs none of them."
        )


def tag() -> str:
    """From 3.11 on, tensors.h asks for the stable ABI."""
    python = f"cp3{sys.version_info.minor}"
    abi = "cp311-abi3" if sys.version_info >= (3, 11) else f"{python}-{python}"
    return f"{abi}-{re.sub(r'[-.]', '_', sysconfig.get_platform())}"


def carry_libraries(command: Path, folder: Path) -> None:
    """Copies all that the command links to, but for the C library, to where python.mk has it look."""
    folder.mkdir(parents=True)
    listing = subprocess.run(["ldd", command], check=True, capture_output=True, text=True).stdout
    for name, path in re.findall(r"^\t(lib\S+) => (.*?)(?: \(0x\w+\))?$", listing, re.MULTILINE):
        if path == "not found":
            sys.exit(f"splitred: the command links to {name}; put its folder in LD_LIBRARY_PATH")
        if not GLIBC.match(name):
            shutil.copyfile(path, folder / name)


def write_wheel(path: Path, tree: Path) -> None:
    record = f"{NAME}.dist-info/RECORD"
    lines = [f"{record},,\n"]
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as wheel:
        for file in sorted(filter(Path.is_file, tree.rglob("*"))):
            digest = base64.urlsafe_b64encode(hashlib.sha256(file.read_bytes()).digest()).decode().rstrip("=")
            lines.append(f"{file.relative_to(tree)},sha256={digest},{file.stat().st_size}\n")
            wheel.write(file, file.relative_to(tree))
        wheel.writestr(record, "".join(lines))


def build_wheel(
    wheel_directory: str, config_settings: dict[str, str] | None = None, metadata_directory: str | None = None
) -> str:
    name = f"{NAME}-{tag()}.whl"
    with tempfile.TemporaryDirectory() as temporary:
        built, tree = Path(temporary, "built"), Path(temporary, "tree")
        make(config_settings, f"PYTHON_BUILD={built}", "python", f"{built}/scripts/splitred")
        data, info = tree / f"{NAME}.data", tree / f"{NAME}.dist-info"
        shutil.copytree(built / "splitred", tree / "splitred")
        shutil.copytree(built / "scripts", data / "scripts")
        carry_libraries(built / "scripts/splitred", data / "data/libexec/splitred")
        info.mkdir()
        (info / "METADATA").write_text(METADATA)
        (info / "WHEEL").write_text(f"Wheel-Version: 1.0\nGenerator: splitred\nRoot-Is-Purelib: false\nTag: {tag()}\n")
        write_wheel(Path(wheel_directory, name), tree)
    return name


def build_sdist(sdist_directory: str, config_settings: dict[str, str] | None = None) -> str:
    """The tarball of `make dist`, with what pip looks for at its top."""
    name = f"{NAME}.tar.gz"
    project = (HERE / "pyproject.toml").read_text().replace('["."]', f'["{HERE.relative_to(ROOT)}"]')
    with tempfile.TemporaryDirectory() as temporary:
        make(config_settings, f"DISTDIR={temporary}", "dist")
        with tarfile.open(Path(temporary, name)) as source, tarfile.open(Path(sdist_directory, name), "w:gz") as sdist:
            for member in source:
                sdist.addfile(member, source.extractfile(member))
            for file, text in (("PKG-INFO", METADATA), ("pyproject.toml", project)):
                member = tarfile.TarInfo(f"{NAME}/{file}")
                member.size = len(text)
                sdist.addfile(member, io.BytesIO(text.encode()))
    return name
