"""The report: one Markdown file, with no secret in it."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

HIDDEN = "[hidden]"
LONGEST_LINE = 1000
SHORTEST_SECRET = 6  # Anything shorter is a switch, as in TOKENIZERS_PARALLELISM=false.
_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSW|CREDENTIAL", re.IGNORECASE)
_SECRET_SHAPES = re.compile(
    r"(?<=://)[^/\s]+(?=@)"  # A URL's user and password.
    r"|(?<=Bearer )\S+"
    r"|(?<=Signature=)[^&\s]+"  # Of a signed URL, such as a model's download.
    r"|\bhf_[A-Za-z0-9]{20,}"  # The hub's token, which may come from a file.
    r"|\b[0-9a-f]{64}\b"  # Ray's token.
)
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")


@dataclass(frozen=True)
class Outcome:
    name: str
    fault: str | None = None
    seconds: float = 0.0
    output: str = ""
    log: str = ""

    @property
    def verdict(self) -> str:
        return f"FAILED: {self.fault}" if self.fault else "passed"


def write_report(file: Path, outcomes: Sequence[Outcome], finished: bool) -> None:
    failed = [outcome.name for outcome in outcomes if outcome.fault]
    if not finished:
        summary = "**The check did not finish.** It was in the step after the last one below."
    elif failed:
        summary = f"**Failed:** {', '.join(failed)}."
    else:
        summary = "**Every step passed.**"
    lines = ["# Pecia's GPU check", "", summary, "", "| step | result | seconds |", "|---|---|---|"]
    for outcome in outcomes:
        verdict = outcome.verdict.replace("|", r"\|")
        lines.append(f"| {outcome.name} | {verdict} | {outcome.seconds:.0f} |")
    for outcome in outcomes:
        if outcome.output or outcome.log:
            lines += ["", f"## {outcome.name}", "", _fenced(outcome.output)]
        if outcome.log:
            lines += ["", "The end of the job's log:", "", _fenced(outcome.log)]
    # Lines are cut only now, since half a secret would no longer be found.
    text = redacted(_COLOUR.sub("", "\n".join(lines)), os.environ)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("".join(f"{line[:LONGEST_LINE]}\n" for line in text.split("\n")), "utf-8")


def redacted(text: str, environment: Mapping[str, str]) -> str:
    values = [value for name, value in environment.items() if _SECRET_NAME.search(name)]
    parts = [part for value in values for part in re.split(r"[\s,]+", value)]  # A variable may list several keys.
    for secret in sorted({*values, *parts}, key=len, reverse=True):
        if len(secret) >= SHORTEST_SECRET:
            text = text.replace(secret, HIDDEN)
    if home := environment.get("HOME", "").rstrip("/"):
        text = text.replace(f"{home}/", "~/")
    return _SECRET_SHAPES.sub(HIDDEN, text)


def _fenced(text: str) -> str:
    longest = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * max(3, longest + 1)
    return f"{fence}text\n{text}\n{fence}"
