# Pecia's settings. This file holds the defaults. To change some, write only those keys in a file
# of your own and pass it with --config. An unknown key is an error.

cluster:
  address: null         # A running Ray cluster to join, as with --address. null starts one on this machine.
  cpus: null            # Cores for the embedded cluster. null takes all.
  dashboard_port: null  # The embedded cluster's dashboard. null takes 8265, or a free port if that is taken.
  metrics_port: null    # The embedded cluster's Prometheus metrics. null takes any free port.

serve:
  port: null            # The question API, as with --port. null takes 8000, or a free port if that is taken.
  replicas: 1           # Of the question API.

reading:
  quality: balanced     # fast, balanced or best, as with --quality: how readily a page goes to a costlier lane.
  languages: []         # ISO 639-1 codes, as with --language, for scripts that the default OCR model lacks.
  low_confidence: 0.85  # A reading below this goes to the next lane, or else is counted as low in confidence.
  max_pixels: 16000000  # No page is rendered larger, whatever its size on paper.

lanes:
  use: null             # As with --lanes. null takes text, ocr, and each vision lane that has an endpoint or fits a GPU.

  ocr:
    max_replicas: null  # null allows one for each core, or four for each GPU that no vision lane needs.

  # The vision lanes have the same keys.
  standard:
    adapter: lightonocr-3-small  # How pages are shown to the model, and how its replies are parsed.
    model: null         # A hub id or a local folder. null takes the adapter's own model.
    revision: null      # A hub branch, tag or commit. null takes the adapter's, or else the main branch.
    endpoint: null      # An OpenAI-compatible server, such as http://host:8000/v1, in place of Pecia's own vLLM.
    api_key_variable: null  # The environment variable that holds that server's key.
    engine_factory: null    # module:function that makes an engine of your own, in place of both.
    self_test: true     # At start, each replica reads a known page, and refuses to serve if it gets it wrong.
    max_replicas: null  # null allows as many as leave the other lanes room for one.
    pages_in_flight: 32 # For each replica. vLLM batches them.
    engine:             # Any of vLLM's engine arguments, over the adapter's.
      tensor_parallel_size: 1
    sampling: {}        # Any of vLLM's sampling parameters, over the adapter's.

  dense:
    adapter: lightonocr-3-large
    model: null
    revision: null
    endpoint: null
    api_key_variable: null
    engine_factory: null
    self_test: true
    max_replicas: null
    pages_in_flight: 16
    engine:
      tensor_parallel_size: 1
    sampling: {}

  # A model on trial. It reads some of a lane's pages as well, for `pecia compare`. Its readings are never searched.
  candidate:
    lane: standard
    share: 0            # From 0, which is no trial, to 1.
    adapter: deepseek-ocr-2
    model: null
    revision: null
    endpoint: null
    api_key_variable: null
    engine_factory: null
    self_test: true
    max_replicas: 1
    pages_in_flight: 16
    engine:
      tensor_parallel_size: 1
    sampling: {}

autoscaling:
  idle_s: 60            # A lane gives its replicas back after its backlog has been empty for this long.
  # Set this where Ray's autoscaler adds GPU nodes. Lanes are then fitted to the nodes below, not to those that are up.
  elastic: false
  gpu_nodes:
    max_nodes: 8
    cpus: 16
    gpus: 1
    gpu_memory_gb: 24
    idle_minutes: 5     # Ray's autoscaler removes a node that has had no work for this long.

search:
  # A new corpus records its embedder and keeps to it, whatever this says later, until `pecia reindex`.
  embedder:
    model: ibm-granite/granite-embedding-107m-multilingual  # A sentence-transformers model: a hub id or a folder.
    revision: null
    query_prefix: ""    # What the model expects in front of questions and of passages, such as "query: " for E5.
    passage_prefix: ""
  reranker: cross-encoder/ms-marco-MiniLM-L6-v2  # A cross-encoder: a hub id or a local folder. null for none.
  rerank_depth: 10      # Passages that it reads for each question.
  indexers: null        # Processes that embed and seal. null takes one on a GPU, or else one for every four cores.

answers:
  written: null         # null writes answers where there is an endpoint or room on a GPU, and else quotes them.
  model: Qwen/Qwen3-4B-Instruct-2507  # An instruction model: a hub id, a local folder, or its name at the endpoint.
  revision: null
  weights_gb: 8         # Of that model, to fit it beside the lanes.
  endpoint: null        # An OpenAI-compatible server, in place of Pecia's own vLLM.
  api_key_variable: null
  engine:               # Any of vLLM's engine arguments.
    max_model_len: 8192
  sampling:             # Any of vLLM's sampling parameters.
    temperature: 0
    max_tokens: 400

limits:
  shard_pages: 16       # Pages of one document that are surveyed and scheduled together.
  page_timeout_s: 60    # Parsing or rendering one page for longer than this is killed.
  lane_timeout_s: 900   # A lane's time for one page.
  attempts: 2           # Tries at a page that hangs or crashes, before it is failed.
