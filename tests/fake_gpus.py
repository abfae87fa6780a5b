"""A machine with NVIDIA's cards, as far as it can be told without using one."""

import os
import sys

A100 = ("NVIDIA A100", 40960, "8.0")
B200 = ("NVIDIA B200", 183359, "10.0")
T4 = ("Tesla T4", 15360, "7.5")
V100 = ("Tesla V100", 32768, "7.0")

_NVIDIA_SMI = """#!{python} -S
import sys
cards = {cards!r}
fields = sys.argv[1].removeprefix("--query-gpu=").split(",")
for field in fields:
    if field not in cards[0]:
        print(f'Field "{{field}}" is not a valid field to query.')
        sys.exit(2)
for card in cards:
    print(", ".join(card[field] for field in fields))
"""
# Enough of each for the doctor's probes.
_TORCH = "from unittest.mock import MagicMock\ncuda, ones = MagicMock(device_count=lambda: 1), MagicMock()\n"
_TRITON = "from unittest.mock import MagicMock\nruntime = MagicMock()\n"


def write_program(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    file.chmod(0o755)


def fake_machine(folder, *cards, driver="580.95.05", cuda="13.0", vllm=True):
    """Returns the variables that put a process on it. A capability is None where the driver is too old to say."""
    rows = []
    for index, (name, mebibytes, capability) in enumerate(cards):
        row = {"index": str(index), "uuid": f"GPU-{index}abc", "name": name, "memory.total": str(mebibytes)}
        rows.append(row | {"driver_version": driver} | ({"compute_cap": capability} if capability else {}))
    write_program(folder / "bin/nvidia-smi", _NVIDIA_SMI.format(python=sys.executable, cards=rows))
    modules = {"torch/__init__.py": _TORCH, "torch/version.py": f"cuda = {cuda!r}\n"}
    if vllm:
        modules |= {"vllm/__init__.py": "", "triton/__init__.py": _TRITON}
    for name, text in modules.items():
        write_program(folder / "modules" / name, text)
    return {"PATH": f"{folder / 'bin'}:{os.environ['PATH']}", "PYTHONPATH": str(folder / "modules")}
