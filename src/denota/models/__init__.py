"""Pretrained models: fetching them, preparing them once for fast inference, and encoding with them.

transformers and open_clip load a model, which is then exported to ONNX with 8-bit weights and kept in the user's
cache. From then on nothing imports torch, which saves seconds at every start.
"""
