# Pecia's settings. This file holds the defaults. To change some, write only those keys in a file
# of your own and pass it with --config. An unknown key is an error.

cluster:
  address: null         # A running Ray cluster to join, as with --address. null starts one on this machine.
  cpus: null            # Cores for the embedded cluster. null takes all.
  dashboard: true       # Whether the embedded cluster has one. `pecia run` starts sooner without; `serve` needs it.
  dashboard_port: null  # Its port. null takes 8265, or a free port if that is taken.
  metrics_port: null    # The embedded cluster's Prometheus metrics. null takes any free port.

serve:
  host: 127.0.0.1       # Where the HTTP API listens, as with --host. Any address but loopback needs keys.
  port: null            # As with --port. null takes 8000, or a free port if that is taken.
  replicas: 1           # Of the HTTP API. The limits on requests hold for each.
  keys_file: null       # API keys, as with --keys. PECIA_KEYS may hold them instead. With neither, none is asked for.
  tls_certificate: null # PEM files. With both, the API speaks HTTPS only.
  tls_key: null
  requests_per_minute: null  # For each key. null sets no limit.
  questions_at_once: null    # null takes one for each core, up to eight.
  questions_queued: 16       # Those that may wait for a turn. Any more get a 429.
  iiif:
    url: null           # The service's address as readers reach it, behind a proxy. null takes each request's own.
    origins: []         # Other sites whose viewers may call the IIIF routes, such as https://library.example, or "*".
    public: []          # Names of the corpora whose IIIF routes need no key.
  # The rest are for `pecia serve` alone.
  corpora: []           # Folders and s3:// prefixes, as with --corpus.
  roots: []             # Where callers may name sources, as with --root: a list, or one under each corpus's name.
  warm_lanes: [ocr]     # These keep one replica while there is no work.
  jobs_at_once: 4
  jobs_queued: 1000     # Unfinished jobs. Any more get a 429.
  parses_at_once: 4     # Calls of /v1/parse. Any more get a 429.

reading:
  quality: balanced     # fast, balanced or best, as with --quality: how readily a page goes to a costlier lane.
  languages: []         # ISO 639-1 codes, as with --language, whose OCR models are fetched and tried first.
  low_confidence: 0.85  # A reading below this goes to the next lane, or else is counted as low in confidence.
  max_pixels: 16000000  # No page is rendered larger, whatever its size on paper.

lanes:
  use: null             # As with --lanes. null takes text, ocr, and each vision lane that has an endpoint or fits a GPU.

  ocr:
    first: null         # Whether OCR reads a scan before a vision model does. null: unless that would leave one idle.
    max_replicas: null  # null allows one for each core, or up to six on a GPU.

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
    pages_in_flight: null  # The most for each replica. null follows its card, up to 256, and is 32 without one.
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
    pages_in_flight: null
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
    pages_in_flight: null
    engine:
      tensor_parallel_size: 1
    sampling: {}

autoscaling:
  idle_s: 60            # A lane gives its replicas back after its backlog has been empty for this long.
  # Set this where Ray's autoscaler adds GPU nodes. Lanes are then fitted to the nodes below, not to those that are up.
  elastic: false
  gpu_nodes:            # `pecia cluster-file` writes them into the file that starts the cluster.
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
  multilingual_reranker: cross-encoder/mmarco-mMiniLMv2-L12-H384-v1  # In its place, for all but English. null for none.
  rerank_depth: 10      # Passages that it reads for each question.
  indexers: null        # Processes that embed and seal. null takes one for every eight GPUs, or else every four cores.
  embed_while_reading: true  # false leaves the cores to reading, and embeds afterwards. Keyword search does not wait.

answers:
  reader: deepset/tinyroberta-squad2  # Picks the words that answer, where none are written. null for none.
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
  file_mb: 20000        # A larger source file fails unread.
  pages: 100000         # So does a document of more pages.
  upload_mb: 5000       # Of a file sent over HTTP.
  parse_mb: 100         # Of a file sent to /v1/parse, whose caller waits for the result.
  parse_pages: 200
  outage_s: 120         # Storage that does not answer is tried for this long, and then the job stops.
