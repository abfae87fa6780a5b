"""Apart from the networks, so that catching an error needs neither OpenCV nor ONNX Runtime."""


class CardFaultError(Exception):
    """CUDA has failed, and will go on failing for as long as this process lives."""
