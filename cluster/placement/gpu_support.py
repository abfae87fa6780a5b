"""Which of this machine's cards torch can use, and whether vLLM could start on them, without importing either.

A fault is a lower-case clause that gives the cause and then the cure.
"""

import os
import runpy
import shutil
import subprocess
import sysconfig
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from cluster.placement.nvidia import Card, DriverError, loadable_cuda, visible_cards

GPU_EXTRA_CUDA = 13  # What torch and vLLM in the gpu extra are built for.
# By CUDA's major version. The drivers are from NVIDIA's table of minor version compatibility.
LEAST_DRIVER = {12: 525, 13: 580}
LEAST_CAPABILITY = {13: (7, 5)}


@dataclass(frozen=True)
class CardSupport:
    usable: tuple[Card, ...] = ()
    unusable: tuple[Card, ...] = ()
    fault: str | None = None


def card_support(cuda: int | None) -> CardSupport:
    """For a torch that is built for this major version of CUDA, or for none."""
    try:
        cards = visible_cards()
    except DriverError as error:
        return CardSupport(
            fault=f"nvidia-smi lists no GPU ({error}); reinstall NVIDIA's driver, or restart the machine"
        )
    faults = {card: fault for card in cards if (fault := _card_fault(card, cuda))}
    usable = tuple(card for card in cards if card not in faults)
    return CardSupport(usable, tuple(faults), "; and ".join(dict.fromkeys(faults.values())) or None)


def torch_cuda() -> int | None:
    """The major version of CUDA that the installed torch is built for. Importing torch would take seconds."""
    spec = find_spec("torch")
    if spec is None or spec.origin is None:
        return None
    version = runpy.run_path(str(Path(spec.origin).with_name("version.py"))).get("cuda")
    return int(version.partition(".")[0]) if version else None


def compiler_fault() -> str | None:
    """Triton builds a Python extension before it runs vLLM's first kernel. This looks where Triton does."""
    compiler = os.environ.get("CC") or shutil.which("gcc") or shutil.which("clang")
    if compiler is None:
        return "vLLM needs a C compiler, and there is none; install gcc, or name one in CC"
    scheme = sysconfig.get_default_scheme().replace("posix_local", "posix_prefix")  # Debian's own has no headers.
    headers = Path(sysconfig.get_path("include", scheme))
    command = [compiler, "-fsyntax-only", f"-I{headers}", "-x", "c", "-"]
    try:
        done = subprocess.run(command, input="#include <Python.h>\n", capture_output=True, text=True, errors="replace")
    except OSError as error:
        return f"vLLM needs a C compiler, and {compiler} does not run ({error.strerror}); name another in CC"
    if done.returncode == 0:
        return None
    if not (headers / "Python.h").exists():
        package = f"python{sysconfig.get_python_version()}-dev"
        return (
            f"vLLM needs Python.h, which is not in {headers}; install Python's headers ({package} on Debian or Ubuntu)"
        )
    cause = next((line for line in done.stderr.splitlines() if "error" in line), f"exit status {done.returncode}")
    return f"vLLM needs a C compiler, and {compiler} fails on Python.h ({cause}); install the C library's headers"


def _card_fault(card: Card, cuda: int | None) -> str | None:
    """What a new install would not mend comes first."""
    wanted = cuda or GPU_EXTRA_CUDA
    least = LEAST_CAPABILITY.get(wanted)
    if least and card.capability and card.capability < least:
        return (
            f"the {card.name} has compute capability {_dotted(card.capability)}, and CUDA {wanted} needs "
            f"{_dotted(least)}; use a newer card"
        )
    if _driver_is_too_old(card.driver, wanted):
        return f"NVIDIA's driver is {card.driver}, and CUDA {wanted} needs {LEAST_DRIVER[wanted]} or later; upgrade it"
    if cuda is None:
        return "the installed torch is built without CUDA; `make install-gpu` replaces it"
    return None


def _driver_is_too_old(driver: str, cuda: int) -> bool:
    branch = driver.partition(".")[0]
    if not branch.isdigit() or int(branch) >= LEAST_DRIVER.get(cuda, 0):
        return False
    return (loadable_cuda() or 0) < cuda  # NVIDIA's cuda-compat package puts a newer libcuda over an older driver.


def _dotted(capability: tuple[int, int]) -> str:
    return f"{capability[0]}.{capability[1]}"
