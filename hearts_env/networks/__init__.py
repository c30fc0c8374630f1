"""Trained networks: checkpoints, the compiled forward pass, ONNX files and PyTorch modules."""
