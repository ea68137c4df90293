"""Token merging (Bolya and colleagues, 2023): at each layer, the patches that are most alike become one.

Sky, wall and fur take up most patches of a photograph, so two fifths of the work go with little change to the vector.
That suits a stored picture, which is one of several for its entity, but not the one being tagged.
"""

from collections.abc import Callable
from typing import Any

import torch
from timm.models.vision_transformer import Block, VisionTransformer

_MERGED = 0.8  # The share of the patches that is gone after the last layer.


def with_merged_patches(visual: Any) -> Callable[[Any], Any]:
    """The encoder of an open_clip picture tower, which merges if it is built as SigLIP's is."""
    trunk = getattr(visual, "trunk", None)
    plain = isinstance(trunk, VisionTransformer) and all(type(block) is Block for block in trunk.blocks)
    if not (trunk and plain and trunk.attn_pool is not None and trunk.num_prefix_tokens == 0):
        return visual

    def encode(pixels: Any) -> Any:
        states = trunk.norm_pre(trunk._pos_embed(trunk.patch_embed(pixels)))
        sizes = torch.ones_like(states[..., :1])
        merged = round(states.shape[1] * _MERGED / len(trunk.blocks))
        for block in trunk.blocks:
            attended, keys = _attend(block.attn, block.norm1(states), sizes)
            states, sizes = _merge(states + block.ls1(attended), sizes, keys, merged)
            states = states + block.ls2(block.mlp(block.norm2(states)))
        return visual.head(trunk.head(trunk.fc_norm(trunk.attn_pool(trunk.norm(states), _bias(sizes)))))

    return encode


def _bias(sizes: Any) -> Any:
    """A patch that stands for several draws as much attention as they would have."""
    return sizes.log()[:, None, None, :, 0]


def _attend(attention: Any, states: Any, sizes: Any) -> tuple[Any, Any]:
    queries, keys, values = attention.qkv(states).unflatten(-1, (3, attention.num_heads, -1)).permute(2, 0, 3, 1, 4)
    scores = (attention.q_norm(queries) * attention.scale) @ attention.k_norm(keys).mT + _bias(sizes)
    return attention.proj(attention.norm((scores.softmax(-1) @ values).transpose(1, 2).flatten(2))), keys.mean(1)


def _merge(states: Any, sizes: Any, keys: Any, count: int) -> tuple[Any, Any]:
    """Of every other patch, the `count` with the closest partner among the rest are averaged into that partner."""
    keys = torch.nn.functional.normalize(keys, dim=-1)
    similarity, partners = (keys[:, ::2] @ keys[:, 1::2].mT).max(-1)
    order = similarity.argsort(-1, descending=True)
    moved = torch.nn.functional.one_hot(partners.gather(1, order[:, :count]), keys.shape[1] // 2).mT.to(states.dtype)

    def summed(values: Any) -> Any:
        ordered = values[:, ::2].gather(1, order[..., None].expand(-1, -1, values.shape[-1]))
        return torch.cat([ordered[:, count:], values[:, 1::2] + moved @ ordered[:, :count]], 1)

    return summed(states * sizes) / summed(sizes), summed(sizes)
