"""A LoRA adapter on a base model, whose weights and files are PEFT's own."""

from typing import Any

import peft
import torch
from peft.tuners import lora

from dtels.model.engines.attention import allow_packing


class _Linear(lora.Linear):
    """PEFT casts a layer's input to float32 and back, and then scales and adds its output in passes of their own."""

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        rows = x.flatten(0, -2)
        result = self.base_layer(rows)
        if not self.disable_adapters:
            [name] = self.active_adapters
            down, up = (matrices[name].weight.to(result.dtype) for matrices in (self.lora_A, self.lora_B))
            result.addmm_(self.lora_dropout[name](rows).to(result.dtype) @ down.T, up.T, alpha=self.scaling[name])
        return result.unflatten(0, x.shape[:-1])


def with_adapter(base: Any, config: peft.LoraConfig, **options: Any) -> Any:
    config._register_custom_module({torch.nn.Linear: _Linear})
    return peft.get_peft_model(allow_packing(base), config, **options)
