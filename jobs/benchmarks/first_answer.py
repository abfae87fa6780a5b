"""How soon a long scan that is sent to a warm service gives a cited answer about its first page."""

import statistics
import time
from typing import Any

from jobs.benchmarks.paper import prose, write_scan
from jobs.benchmarks.service import CORPUS, BenchService, running_service

PAGES = 120
SENTENCES = 24  # About 300 words a page.
TRIALS = 3
BELLS = ("Ardle Point", "Brann Head", "Corve Sound")
POLL_S = 0.25
SETTLE_S = 15  # For the last trial's processes to end.


def run() -> dict[str, Any]:
    with running_service() as service:
        _three_pages_s(service, "warm")
        trials = [_trial(service, place) for place in BELLS[:TRIALS]]
    return {"trials": trials, "median_ratio": statistics.median(trial["ratio"] for trial in trials)}


def _trial(service: BenchService, place: str) -> dict[str, Any]:
    first = f"The fog bell was cast in bronze at the foundry of {place}.\n{prose(place, SENTENCES - 1)}"
    scan = write_scan(service.root / f"{place}.pdf", [first, *(prose((place, n), SENTENCES) for n in range(1, PAGES))])
    time.sleep(SETTLE_S)
    three_pages_s = _three_pages_s(service, place)

    def answered() -> dict[str, Any] | None:
        reply = service.api.post(f"{CORPUS}/ask", json={"question": "Where was the fog bell cast?", "doc": scan.name})
        answer: dict[str, Any] = reply.json()
        cited = any(one["page"] == 1 and place in one["quote"] for one in answer.get("citations", ()))
        return answer if cited else None

    start = time.perf_counter()
    job = service.api.put(f"{CORPUS}/uploads/{scan.name}", content=scan.read_bytes()).raise_for_status().json()["job"]
    coverage = service.until(answered, POLL_S)["coverage"]
    answer_s = time.perf_counter() - start
    service.api.post(f"/jobs/{job['id']}/cancel").raise_for_status()
    return {
        "upload_to_answer_s": answer_s,
        "three_pages_s": three_pages_s,
        "ratio": answer_s / three_pages_s,
        "pages_searched": coverage["pages_searched"],
    }


def _three_pages_s(service: BenchService, seed: str) -> float:
    """One after another, with nothing else running."""
    pages = [write_scan(service.root / "page.pdf", [prose((seed, n), SENTENCES)]).read_bytes() for n in range(1, 4)]
    start = time.perf_counter()
    for page in pages:
        service.api.post("/parse", content=page).raise_for_status()
    return time.perf_counter() - start
