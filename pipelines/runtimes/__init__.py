"""What runs models and native code: ONNX Runtime, vLLM, and processes that may be killed."""
