"""A job whose native code fails on some pages: python -m tests.faulty_pages SOURCE CORPUS SETTINGS"""

import ctypes
import sys
from dataclasses import replace
from pathlib import Path

from cluster.settings import load_settings
from jobs.cli.output.terminal import Terminal
from jobs.running.request import make_request
from jobs.running.single_job import run
from pipelines.pages.steps import Steps

CRASHES_IN_PARSING, HANGS, CRASHES_IN_RENDERING = 2, 4, 1


class FaultySteps(Steps, frozen=True):
    def _survey_page(self, document, shard, page, state):
        if shard.files[0].name == "typed.pdf" and page == CRASHES_IN_PARSING:
            ctypes.string_at(0)
        if shard.files[0].name == "typed.pdf" and page == HANGS:
            ctypes.PyDLL(None).sleep(3600)  # PyDLL keeps the interpreter's lock.
        return super()._survey_page(document, shard, page, state)

    def render(self, shard, page, *rest):
        if page == CRASHES_IN_RENDERING:
            ctypes.string_at(0)
        return super().render(shard, page, *rest)


if __name__ == "__main__":
    from tests.faulty_pages import FaultySteps as Importable

    source, corpus, settings = sys.argv[1:]
    request = replace(make_request([source], load_settings(Path(settings))), steps=Importable)
    sys.exit(run(request, Path(corpus), Terminal()))
