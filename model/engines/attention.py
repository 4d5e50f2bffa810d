"""Attention over a pack, in blocks that each read only the tokens that they can see, so that time stays linear."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

from dtels.model.engines.packing import Pack

NAME = "dtels_packed"
CPU_BLOCK, GPU_BLOCK = 128, 1024
"""Tokens in a block. Small ones skip more of the pack, and large ones keep a GPU busy."""


class Block(NamedTuple):
    keys: torch.Tensor
    """The tokens that any of the block's tokens can see."""
    visible: torch.Tensor
    """Which of those each can see."""


type Blocks = Callable[[int | None], list[Block]]
"""A pack's blocks for a layer, given how far back that layer sees."""


def can_pack(model: Any) -> bool:
    return bool(model.config._attn_implementation == NAME)


def allow_packing(model: Any) -> Any:
    """Packing needs every layer to obey our mask and position ids. Recurrent or chunked layers do not."""
    config = model.config.get_text_config()
    is_plain = set(getattr(config, "layer_types", None) or ()) <= {"full_attention", "sliding_attention"}
    is_rotary = bool(getattr(config, "rope_parameters", None))
    if is_plain and is_rotary and config._attn_implementation == "sdpa" and model.is_backend_compatible():
        model.set_attn_implementation(NAME)
    return model


def blocks_of(packed: Pack, device: torch.device) -> Blocks:
    parts = -(-len(packed.ids) // (CPU_BLOCK if device.type == "cpu" else GPU_BLOCK))

    @cache
    def blocks(window: int | None) -> list[Block]:
        made = []
        for rows, positions in zip(
            packed.visible.tensor_split(parts), packed.positions[packed.cached :].tensor_split(parts), strict=True
        ):
            if window:
                rows = rows & (packed.positions > positions[:, None] - window)
            keys = rows.any(dim=0).nonzero()[:, 0]
            made.append(Block(keys.to(device), rows[:, keys].to(device)))
        return made

    return blocks


# cuDNN plans anew for every shape, and each pack and each written token has a new one.
@sdpa_kernel([SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH])
def _attend(
    module: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: torch.Tensor | None,
    blocks: Blocks | None = None,
    **options: Any,
) -> tuple[torch.Tensor, None]:
    if blocks is None:
        return sdpa_attention_forward(module, query, key, value, attention_mask, **options)
    (_, heads, _, width), groups = query.shape, key.shape[1]
    outputs, own = [], blocks(options.get("sliding_window"))
    for queries, block in zip(query.tensor_split(len(own), dim=2), own, strict=True):
        # Heads that share their keys are laid end to end, as fused kernels take no mask with grouped heads.
        output = scaled_dot_product_attention(
            queries.reshape(1, groups, -1, width),
            key.index_select(2, block.keys),
            value.index_select(2, block.keys),
            block.visible.repeat(heads // groups, 1),
            dropout_p=options.get("dropout", 0.0),
            scale=options.get("scaling"),
        )
        outputs.append(output.reshape(1, heads, len(block.visible), -1).transpose(1, 2))
    return torch.cat(outputs, dim=1), None


AttentionInterface.register(NAME, _attend)
AttentionMaskInterface.register(NAME, sdpa_mask)
