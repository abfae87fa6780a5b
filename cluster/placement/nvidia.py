"""What NVIDIA's driver says of this machine. It needs only the standard library, so it works before any install."""

import ctypes
import os
import shutil
import subprocess
from dataclasses import dataclass
from functools import lru_cache

_FIELDS = ("index", "uuid", "memory.total", "driver_version", "compute_cap", "name")
_TIMEOUT_S = 30


@dataclass(frozen=True)
class Card:
    index: str  # In the order of the PCI bus.
    uuid: str
    name: str
    memory_gb: float | None
    driver: str
    capability: tuple[int, int] | None  # CUDA's compute capability.


class DriverError(Exception):
    """nvidia-smi is installed and lists no card. The message is its reason."""


def visible_cards() -> list[Card]:
    """Those that CUDA_VISIBLE_DEVICES leaves to this process. Raises DriverError."""
    program, visible = shutil.which("nvidia-smi"), os.environ.get("CUDA_VISIBLE_DEVICES")
    if program is None or visible == "":
        return []
    cards = _all_cards(program)
    if visible is None:
        return list(cards)
    names = tuple(visible.replace(",", " ").split())
    return [card for card in cards if card.index in names or card.uuid.startswith(names)]


def loadable_cuda() -> int | None:
    """The major version of the libcuda that a process here loads. Asking for it touches no card."""
    version = ctypes.c_int()
    try:
        status = ctypes.CDLL("libcuda.so.1").cuDriverGetVersion(ctypes.byref(version))
    except (OSError, AttributeError):
        return None
    return version.value // 1000 if status == 0 else None


@lru_cache  # A job asks several times, and a driver without persistence mode takes seconds to answer.
def _all_cards(program: str) -> tuple[Card, ...]:
    try:
        rows = _query(program, _FIELDS)
    except DriverError as error:
        if "compute_cap" not in str(error):
            raise
        rows = _query(program, tuple(field for field in _FIELDS if field != "compute_cap"))  # An old driver.
    return tuple(map(_card, rows))


def _query(program: str, fields: tuple[str, ...]) -> list[dict[str, str]]:
    command = [program, f"--query-gpu={','.join(fields)}", "--format=csv,noheader,nounits"]
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=_TIMEOUT_S)
    except subprocess.TimeoutExpired:
        raise DriverError(f"no answer in {_TIMEOUT_S} s") from None
    except OSError as error:
        raise DriverError(error.strerror) from None
    # With one broken card it ends in an error, and still lists the others.
    rows = [line.split(", ", len(fields) - 1) for line in done.stdout.splitlines()]
    rows = [row for row in rows if len(row) == len(fields) and row[0].isdigit()]
    if not rows:
        said = (done.stdout + done.stderr).strip().partition("\n")[0]
        raise DriverError(said.rstrip(".") or f"exit status {done.returncode}")
    return [dict(zip(fields, row, strict=True)) for row in rows]


def _card(row: dict[str, str]) -> Card:
    """A figure that the driver does not know is given as [N/A]."""
    mebibytes = row["memory.total"]
    memory_gb = round(int(mebibytes) / 1024, 1) if mebibytes.isdigit() else None
    major, _, minor = row.get("compute_cap", "").partition(".")
    capability = (int(major), int(minor)) if major.isdigit() and minor.isdigit() else None
    return Card(row["index"], row["uuid"], row["name"], memory_gb, row["driver_version"], capability)
