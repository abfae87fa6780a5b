# Small models that vLLM's CPU build can run, for the tests marked `vllm`.
lanes:
  use: [standard]
  standard: &granite
    adapter: granite-docling
    pages_in_flight: 2
    self_test: false  # It would cost as much as the page. The test of a real server has it.
    engine: {enforce_eager: true, max_model_len: 4096}
  dense: *granite
answers:
  written: true
  model: HuggingFaceTB/SmolLM2-135M-Instruct
  weights_gb: 0.3
  engine: {dtype: float32, enforce_eager: true, max_model_len: 4096}
