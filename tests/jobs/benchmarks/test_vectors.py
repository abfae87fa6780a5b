from jobs.benchmarks.vectors import run


def test_a_small_run_compares_the_same_chunks():
    result = run(documents=20, chunks_per_document=10, dimension=16, queries=5)
    assert (result["chunks"], result["recall_at_10"]) == (200, 1)
    assert result["merged_peak_memory_gb"] > 0
