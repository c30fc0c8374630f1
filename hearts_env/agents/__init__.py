"""Trained play without PyTorch: checkpoints, the `cards` network, ONNX files, shipped weights."""
