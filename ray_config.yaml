# Pecia's settings. This file holds the defaults. To change some, write only those keys in a file
# of your own and pass it with --config. An unknown key is an error.

cluster:
  address: null         # A running Ray cluster to join, as with --address. null starts one on this machine.
  cpus: null            # Cores for the embedded cluster. null takes all.
  dashboard_port: null  # The embedded cluster's dashboard. null takes 8265, or a free port if that is taken.

serve:
  port: null            # The question API, as with --port. null takes 8000, or a free port if that is taken.

reading:
  quality: balanced     # fast, balanced or best, as with --quality: how readily a page goes to a costlier lane.
  languages: []         # ISO 639-1 codes, as with --language, for scripts that the default OCR model lacks.
  low_confidence: 0.85  # A reading below this goes to the next lane, or else is counted as low in confidence.
  max_pixels: 16000000  # No page is rendered larger, whatever its size on paper.

lanes:
  use: null             # As with --lanes. null takes text and ocr, and the other two where there are GPUs and vLLM.

  ocr:
    max_replicas: null  # One core each. null allows one for every core of the cluster.

  # The two vision lanes have the same keys.
  standard:
    adapter: granite-docling  # How pages are shown to the model, and how its replies are parsed.
    model: null         # A hub id or a local folder. null takes the adapter's own model.
    revision: null      # A hub branch, tag or commit. null takes the main branch.
    endpoint: null      # An OpenAI-compatible server, such as http://host:8000/v1, in place of Pecia's own vLLM.
    api_key_variable: null  # The environment variable that holds that server's key.
    self_test: true     # At start, each replica reads a known page, and refuses to serve if it gets it wrong.
    max_replicas: null  # null shares the cluster's GPUs between the two lanes.
    gpus: null          # For each replica. null takes tensor_parallel_size, or half a card if there is only one.
    pages_in_flight: 32 # For each replica. vLLM batches them.
    engine:             # Any of vLLM's engine arguments, over the adapter's.
      tensor_parallel_size: 1
    sampling: {}        # Any of vLLM's sampling parameters, over the adapter's.

  dense:
    adapter: granite-docling
    model: null
    revision: null
    endpoint: null
    api_key_variable: null
    self_test: true
    max_replicas: null
    gpus: null
    pages_in_flight: 16
    engine:
      tensor_parallel_size: 1
    sampling: {}

autoscaling:
  idle_s: 60            # A lane gives its replicas back after its backlog has been empty for this long.

search:
  # A new corpus records its embedder and keeps to it, whatever this says later.
  embedder:
    model: intfloat/e5-small-v2  # A sentence-transformers model: a hub id or a local folder.
    revision: null
    query_prefix: "query: "      # What the model expects in front of questions and of passages.
    passage_prefix: "passage: "
  indexers: null        # Processes that embed and seal. null takes one for every four cores, and at least two.

limits:
  shard_pages: 16       # Pages of one document that are surveyed and scheduled together.
  page_timeout_s: 60    # Parsing or rendering one page for longer than this is killed.
  lane_timeout_s: 900   # A lane's time for one page.
  attempts: 2           # Tries at a page that hangs or crashes, before it is failed.
