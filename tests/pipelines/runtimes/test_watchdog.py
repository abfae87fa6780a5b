import subprocess
import sys

HANGS_BESIDE_OTHERS = """
import threading, time
from pipelines.runtimes.watchdog import SharedTimeLimit

limit = SharedTimeLimit(1)
with limit.page():
    pass
time.sleep(1.2)
print("idle", flush=True)

def hang():
    with limit.page():
        time.sleep(60)

threading.Thread(target=hang, daemon=True).start()
for _ in range(300):
    with limit.page():
        time.sleep(0.1)
"""


def test_a_page_that_hangs_ends_the_process_though_other_threads_finish_theirs():
    done = subprocess.run([sys.executable, "-c", HANGS_BESIDE_OTHERS], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "idle\n")
    assert "in hang" in done.stderr
