"""Pretrained models: their catalogue, their download and conversion, and ONNX Runtime."""
