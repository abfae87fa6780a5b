"""Questions from ever more clients, while a job reads a scan by OCR."""

import asyncio
import time
from collections import defaultdict
from contextlib import AsyncExitStack
from itertools import count
from typing import Any

import httpx
import numpy as np

from cluster.errors import PeciaError
from jobs.benchmarks.paper import prose, write_scan, write_typed
from jobs.benchmarks.service import CORPUS, PATIENCE_S, running_service

CLIENTS = (1, 2, 4, 8, 16, 32, 64, 128)
STEP_S = 15
DOCUMENTS = 200
SCAN_PAGES = 1000
SENTENCES = 24
NO_REPLY = 599


def run() -> dict[str, Any]:
    with running_service() as service:
        typed = service.root / "typed"
        typed.mkdir()
        for number in range(DOCUMENTS):
            write_typed(typed / f"{number}.pdf", prose(number, SENTENCES))
        scan = write_scan(service.root / "scan.pdf", [prose(page % 20, SENTENCES) for page in range(SCAN_PAGES)])
        first = service.submit(typed)
        service.until(lambda: service.job(first).state == "done")
        job = service.submit(scan)
        service.until(lambda: (progress := service.job(job).progress) and progress.coverage.pages_searched > 4)
        steps = [asyncio.run(_step(service.api.base_url, clients)) for clients in CLIENTS]
        if service.job(job).state != "running":
            raise PeciaError("the benchmark's job ended before the questions did")
    return {"steps": steps}


async def _step(url: httpx.URL, clients: int) -> dict[str, float]:
    """Each client asks a new question as soon as it has an answer, or has waited as long as a refusal told it to."""
    seconds: dict[int, list[float]] = defaultdict(list)  # By status.
    numbers = count()

    async def client(api: httpx.AsyncClient) -> None:
        while (asked := time.perf_counter()) < start + STEP_S:
            try:
                reply = await api.post(f"{CORPUS}/ask", json={"question": prose((clients, next(numbers)), 1)})
            except httpx.TransportError:
                reply = httpx.Response(NO_REPLY)
            seconds[reply.status_code].append(time.perf_counter() - asked)
            if reply.status_code == 429:
                await asyncio.sleep(min(float(reply.headers["Retry-After"]), start + STEP_S - time.perf_counter()))

    async with AsyncExitStack() as stack:
        # One each, since a shared pool of a hundred connections costs more than the service does. Plain loopback.
        apis = [
            httpx.AsyncClient(base_url=url, timeout=PATIENCE_S, trust_env=False, verify=False) for _ in range(clients)
        ]
        start = time.perf_counter()
        await asyncio.gather(*[client(await stack.enter_async_context(api)) for api in apis])
    return {
        "clients": clients,
        "answers_per_s": len(seconds[200]) / (time.perf_counter() - start),
        **{f"p{share}_s": float(np.percentile(seconds[200], share)) for share in (50, 95, 99)},
        "refused_429": len(seconds[429]),
        "refusal_p95_s": float(np.percentile(seconds[429] or [0], 95)),
        "other_errors": sum(len(times) for status, times in seconds.items() if status not in (200, 429)),
    }
