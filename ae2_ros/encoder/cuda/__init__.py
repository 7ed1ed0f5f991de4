"""The encoder on an NVIDIA GPU, through ONNX Runtime's CUDA provider."""
