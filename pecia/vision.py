"""What an adapter for another vision model is made of. docs/models.md has an example."""

from pipelines.readers.vision.adapter import Adapter
from pipelines.readers.vision.elements import WHOLE_PAGE, Element
from pipelines.readers.vision.formats.markdown import markdown_elements

__all__ = ["WHOLE_PAGE", "Adapter", "Element", "markdown_elements"]
