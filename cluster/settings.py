"""`ray_config.yaml` as frozen, typed settings. The defaults stand in that file and nowhere else."""

import difflib
import os
import re
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Literal, get_args
from unicodedata import normalize
from urllib.parse import quote

import yaml
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    field_validator,
)

from cluster.errors import UsageError
from cluster.hub import is_folder

Lane = Literal["text", "ocr", "standard", "dense"]
Pool = Literal["text", "ocr", "standard", "dense", "candidate"]  # Whatever has replicas that read pages.
Quality = Literal["fast", "balanced", "best"]
Port = Annotated[int, Field(ge=1, le=65535)]
Url = Annotated[str, Field(pattern=r"^https?://")]
Share = Annotated[float, Field(ge=0, le=1)]

LANES: tuple[Lane, ...] = get_args(Lane)  # Cheapest first.
VISION_LANES: tuple[Lane, ...] = ("standard", "dense")
VISION_POOLS: tuple[Pool, ...] = (*VISION_LANES, "candidate")

_ORIGIN = r"https?://(?:[a-z0-9._-]+|\[[0-9a-f:]+\])(?::[0-9]+)?"


def _anchored(model: str) -> str:
    """Workers have another current folder."""
    return os.path.abspath(os.path.expanduser(model)) if is_folder(model) else model


def _codes(typed: object) -> object:
    """A list may be typed as words. YAML takes Norwegian's code for false."""
    items = typed.replace(",", " ").split() if isinstance(typed, str) else typed
    return ["no" if item is False else str(item).lower() for item in items] if isinstance(items, list) else items


def absolute(place: str) -> str:
    """A path as any process will understand it. An s3:// address is that already."""
    return place if "://" in place else os.path.abspath(os.path.expanduser(place))


def _listed(typed: object) -> object:
    return [typed] if isinstance(typed, str) else typed or []


def base_url(text: str) -> str:
    """An address to which paths can be added."""
    if not (parts := re.fullmatch(rf"({_ORIGIN})(/[^?#]*)?", text.strip(), re.IGNORECASE | re.ASCII)):
        raise ValueError("give an address such as https://example.org/iiif, with no password, ? or #")
    return parts[1].lower() + quote(parts[2] or "", safe="/%:@+,=").rstrip("/")


def _origin(text: str) -> str:
    """As a browser sends it."""
    origin = text.lower().removesuffix("/")
    if origin != "*" and not re.fullmatch(_ORIGIN, origin):
        raise ValueError('give a site such as https://example.org, with no path, or "*" for every site')
    return origin.removesuffix(":443" if origin.startswith("https") else ":80")


Model = Annotated[str, AfterValidator(_anchored)]
Place = Annotated[str, Field(min_length=1), AfterValidator(absolute)]
Places = Annotated[tuple[Place, ...], BeforeValidator(_listed)]
Origin = Annotated[str, AfterValidator(_origin)]
CorpusName = Annotated[str, AfterValidator(lambda name: normalize("NFC", name))]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class ClusterSettings(Section):
    address: str | None
    cpus: PositiveInt | None
    dashboard: bool
    dashboard_port: Port | None
    metrics_port: Port | None


class IiifSettings(Section):
    url: Annotated[str, AfterValidator(base_url)] | None
    origins: Annotated[tuple[Origin, ...], BeforeValidator(_listed)]
    public: Annotated[tuple[CorpusName, ...], BeforeValidator(_listed)]


class ServeSettings(Section):
    host: str
    port: Port | None
    replicas: PositiveInt
    keys_file: Place | None
    tls_certificate: Place | None
    tls_key: Place | None
    requests_per_minute: PositiveInt | None
    questions_at_once: PositiveInt | None
    questions_queued: NonNegativeInt
    iiif: IiifSettings
    corpora: Places
    roots: Places | dict[str, Places]
    warm_lanes: Annotated[tuple[Lane, ...], BeforeValidator(_codes)]
    jobs_at_once: PositiveInt
    jobs_queued: PositiveInt
    parses_at_once: PositiveInt

    def roots_of(self, corpus: str) -> tuple[str, ...]:
        return self.roots.get(corpus, ()) if isinstance(self.roots, dict) else self.roots


class ReadingSettings(Section):
    quality: Quality
    languages: Annotated[tuple[str, ...], BeforeValidator(_codes)]
    low_confidence: Share
    max_pixels: Annotated[int, Field(ge=100_000)]


class OcrSettings(Section):
    first: bool | None
    max_replicas: PositiveInt | None


class VisionSettings(Section):
    adapter: str
    model: Model | None
    revision: str | None
    endpoint: Url | None
    api_key_variable: str | None
    engine_factory: Annotated[str, Field(pattern=r"^[\w.]+:\w+$")] | None
    self_test: bool
    max_replicas: PositiveInt | None
    pages_in_flight: PositiveInt | None
    engine: dict[str, Any]
    sampling: dict[str, Any]

    @field_validator("engine")
    @classmethod
    def _whole_parallel_size(cls, engine: dict[str, Any]) -> dict[str, Any]:
        size = engine.get("tensor_parallel_size")
        if not isinstance(size, int) or size < 1:
            raise ValueError("tensor_parallel_size should be a whole number from 1")
        return engine

    @property
    def tensor_parallel_size(self) -> int:
        return int(self.engine["tensor_parallel_size"])


class CandidateSettings(VisionSettings):
    lane: Literal["standard", "dense"]
    share: Share


class LaneSettings(Section):
    use: Annotated[tuple[Lane, ...], BeforeValidator(_codes)] | None
    ocr: OcrSettings
    standard: VisionSettings
    dense: VisionSettings
    candidate: CandidateSettings

    @field_validator("use")
    @classmethod
    def _some_lane(cls, lanes: tuple[Lane, ...] | None) -> tuple[Lane, ...] | None:
        if lanes == ():
            raise ValueError(f"name at least one of {', '.join(LANES)}")
        return lanes

    def vision(self, pool: Pool) -> VisionSettings:
        return {"standard": self.standard, "dense": self.dense, "candidate": self.candidate}[pool]


class GpuNodeSettings(Section):
    max_nodes: PositiveInt
    cpus: PositiveInt
    gpus: PositiveInt
    gpu_memory_gb: PositiveFloat
    idle_minutes: PositiveFloat


class AutoscalingSettings(Section):
    idle_s: PositiveFloat
    elastic: bool
    gpu_nodes: GpuNodeSettings


class EmbedderSettings(Section):
    model: Model
    revision: str | None
    query_prefix: str
    passage_prefix: str


class SearchSettings(Section):
    embedder: EmbedderSettings
    reranker: Model | None
    multilingual_reranker: Model | None
    rerank_depth: PositiveInt
    indexers: PositiveInt | None
    embed_while_reading: bool


class AnswerSettings(Section):
    reader: Model | None
    written: bool | None
    model: Model
    revision: str | None
    weights_gb: PositiveFloat
    endpoint: Url | None
    api_key_variable: str | None
    engine: dict[str, Any]
    sampling: dict[str, Any]


class LimitSettings(Section):
    shard_pages: PositiveInt
    page_timeout_s: PositiveFloat
    lane_timeout_s: PositiveFloat
    attempts: Annotated[int, Field(ge=1, le=10)]
    file_mb: PositiveFloat
    pages: PositiveInt
    upload_mb: PositiveFloat
    parse_mb: PositiveFloat
    parse_pages: PositiveInt
    outage_s: PositiveFloat


class Settings(Section):
    cluster: ClusterSettings
    serve: ServeSettings
    reading: ReadingSettings
    lanes: LaneSettings
    autoscaling: AutoscalingSettings
    search: SearchSettings
    answers: AnswerSettings
    limits: LimitSettings


def load_settings(file: str | os.PathLike[str] | None = None, overrides: Mapping[str, Any] | None = None) -> Settings:
    """The defaults, then `file`, then `overrides`, which is nested like the file."""
    defaults = yaml.safe_load(files("cluster").joinpath("ray_config.yaml").read_bytes())
    tree = _merged(_merged(defaults, _read(Path(file).expanduser()) if file else {}), overrides or {})
    try:
        return Settings.model_validate(tree)
    except ValidationError as error:
        raise UsageError(_explain(error, defaults)) from None


class _Loader(yaml.SafeLoader):
    """PyYAML keeps the last of two equal keys, and would drop the first section without a word."""

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node, seen = super().compose_mapping_node(anchor), set()
        for key, _ in node.value:
            if (name := str(key.value)) in seen:
                raise yaml.MarkedYAMLError(problem=f"{name} comes twice; merge the two", problem_mark=key.start_mark)
            seen.add(name)
        return node


def _read(file: Path) -> Mapping[str, Any]:
    try:
        tree = yaml.load(file.read_bytes(), _Loader)
    except OSError as error:
        raise UsageError(f"cannot read the settings file {file}: {error.strerror}") from None
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise UsageError(f"{file}{line} is not valid YAML: {error.problem}") from None
    except yaml.YAMLError:
        raise UsageError(f"{file} is not UTF-8 text; save it as UTF-8") from None
    if not isinstance(tree, dict | None):
        raise UsageError(f"{file} should hold sections such as `lanes:`, like ray_config.yaml")
    return tree or {}


def _merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        # A section whose keys are all commented out parses as None.
        is_section = isinstance(base.get(key), dict) and isinstance(value, Mapping | None)
        merged[key] = _merged(base[key], value or {}) if is_section else value
    return merged


def _explain(error: ValidationError, defaults: Mapping[str, Any]) -> str:
    fault = error.errors()[0]
    path = [part for part in fault["loc"] if isinstance(part, str)]
    name = ".".join(path)
    if fault["type"] != "extra_forbidden":
        return f"setting {name} cannot be {fault['input']!r}: {fault['msg'].removeprefix('Value error, ')}"
    for part in path[:-1]:
        defaults = defaults[part]
    close = difflib.get_close_matches(path[-1], list(defaults), n=1)
    hint = f"did you mean {close[0]}?" if close else f"the keys there are {', '.join(defaults)}"
    return f"unknown setting {name}; {hint}"
