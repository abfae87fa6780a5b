"""Checks that each extra resolves on each Python, pinned and unpinned, with one build of each runtime.

It asks the package index for metadata, and installs nothing.
"""

import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterable
from itertools import product
from pathlib import Path

TOP = Path(__file__).parents[1]
EXTRAS = ("cpu", "gpu")
PYTHONS = ("3.11", "3.12", "3.13")
PLATFORM = "x86_64-manylinux_2_31"  # The oldest for which all that vLLM needs has wheels.
PURE_SOURCE = "bagit"  # For tests only. It has no wheel, and needs no compiler.

# Builds of one of these share an import name, so the last to be installed overwrites the others.
RUNTIMES = {
    "ONNX Runtime": r"onnxruntime(-gpu|-openvino|-training)?",
    "FAISS": r"faiss-(cpu|gpu.*)",
    "OpenCV": r"opencv(-contrib)?-python(-headless)?",
}
CUDA_LIBRARY = re.compile(r"(nvidia-.+?)(?:-cu(\d+))?")
CUDA = "13"
# vLLM asks for both of its builds. They lie in folders of their own, and it loads one.
SIDE_BY_SIDE = "nvidia-cutlass-dsl-libs"


def clashes(packages: Iterable[str]) -> list[str]:
    builds: dict[str, list[str]] = defaultdict(list)
    found = []
    for package in packages:
        for runtime, pattern in RUNTIMES.items():
            if re.fullmatch(pattern, package):
                builds[runtime].append(package)
        library = CUDA_LIBRARY.fullmatch(package)
        if library and library[1] != SIDE_BY_SIDE:
            builds[library[1]].append(package)
            if library[2] not in (None, CUDA):
                found.append(f"{package} is not for CUDA {CUDA}")
    for runtime, names in builds.items():
        if len(names) > 1:
            found.append(f"{runtime} comes as {' and '.join(names)}")
    return found


def problems(extra: str, python: str, pinned: bool) -> list[str]:
    pins = TOP / "constraints" / f"{extra}.txt"
    command = [sys.executable, "-m", "uv", "pip", "compile", "--quiet", "--no-header", "--no-annotate"]
    command += ["pyproject.toml", "--extra", extra, "--only-binary", ":all:", "--no-binary", PURE_SOURCE]
    command += ["--python-version", python, "--python-platform", PLATFORM]
    if pinned:
        command += ["--extra", "dev", "--constraint", str(pins)]
    done = subprocess.run(command, cwd=TOP, capture_output=True, text=True)
    if done.returncode:
        return [done.stderr.strip()]
    packages = _names(done.stdout)
    found = clashes(packages)
    # The CPU pins are of an installed environment, whose torch may have come without CUDA's libraries.
    if pinned and extra == "gpu":
        listed = _names(pins.read_text())
        found += [f"{package} has no pin; run `make constraints`" for package in packages if package not in listed]
    return found


def _names(requirements: str) -> list[str]:
    return [line.partition("==")[0] for line in requirements.splitlines()]


def main() -> int:
    failed = False
    for extra, python, pinned in product(EXTRAS, PYTHONS, (True, False)):
        found = problems(extra, python, pinned)
        print(f"{extra} on Python {python}, {'pinned' if pinned else 'unpinned'}: {'; '.join(found) or 'ok'}")
        failed = failed or bool(found)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
