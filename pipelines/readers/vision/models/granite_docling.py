"""granite-docling-258M, which is small enough to run on a CPU. It is trained mostly on English."""

from pipelines.readers.vision.adapter import Adapter
from pipelines.readers.vision.formats.doctags import parse_doctags

ADAPTER = Adapter(
    model="ibm-granite/granite-docling-258M",
    pixels=2_000_000,  # A4 at 144 dpi.
    prompt=lambda: "Convert this page to docling.",
    engine={"max_model_len": 8192},
    sampling={
        "temperature": 0.0,
        "max_tokens": None,
        "skip_special_tokens": False,  # The tags are special tokens.
        "stop": ["</doctag>"],
        "include_stop_str_in_output": True,
    },
    parse=parse_doctags,
    tensor_parallel_sizes=(1,),
    weights_gb=0.6,
    card_gb=4,
    page_cache_mb=60,
)
