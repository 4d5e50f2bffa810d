"""FSDP for LoRA: the frozen base model is sharded over the devices, and the small adapter is replicated as in DDP."""

import logging
from typing import Any

from pytorch_lightning.strategies import DDPStrategy
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import FSDPModule, fully_shard
from torch.distributed.tensor import DTensor
from torch.nn.parallel import DistributedDataParallel

log = logging.getLogger(__name__)


class ShardedBase(DDPStrategy):
    """What `--trainer.strategy fsdp` means. Each rank holds the whole adapter, so saving and resuming are DDP's."""

    def model_to_device(self) -> None:
        module: Any = self.lightning_module
        body = module.lm.get_decoder()
        if not isinstance(body, FSDPModule):
            mesh = init_device_mesh(self.root_device.type, (self.world_size,))
            adapter = {parameter for parameter in body.parameters() if parameter.requires_grad}
            for layer in body.layers:
                fully_shard(layer, mesh=mesh, ignored_params=adapter)
            # The embeddings stay whole: the output layer, which is outside the body, may share them.
            whole = {parameter for parameter in body.parameters() if not isinstance(parameter, DTensor)}
            fully_shard(body, mesh=mesh, ignored_params=whole)
            shards = {name: weights for name, weights in module.named_parameters() if isinstance(weights, DTensor)}
            DistributedDataParallel._set_params_and_buffers_to_ignore_for_model(module, list(shards))
            held = sum(shard.to_local().numel() for shard in shards.values())
            total = sum(shard.numel() for shard in shards.values())
            log.info("Rank %d holds %.0f%% of the base model's layers", self.global_rank, 100 * held / total)
        super().model_to_device()
