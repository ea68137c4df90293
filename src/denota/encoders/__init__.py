"""Pretrained models: fetching them, preparing them once for fast inference, and encoding with them.

A model is kept in the user's cache as ONNX with 8-bit weights. It comes from the hub's own ONNX file where there is
one, and is otherwise converted by torch. A prepared model runs without torch.
"""
