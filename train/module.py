"""The LightningModule: a LoRA adapter that learns to answer ballots and to write lines."""

from pathlib import Path
from typing import Any

import peft
import pytorch_lightning as pl
import torch
import transformers
from torch.nn import functional

from dtels.data_modules.errors import InputError
from dtels.model.checkpoint.folder import load_weights
from dtels.model.checkpoint.manifest import Manifest
from dtels.model.decoder import Decoder
from dtels.model.decoding import Decoding
from dtels.model.engines.adapter import with_adapter
from dtels.model.engines.attention import can_pack
from dtels.model.engines.local import LocalEngine, logits_at
from dtels.model.engines.pretrained import context_length, load_lm, load_tokenizer, portable_name
from dtels.model.engines.remembering import Remembering
from dtels.model.engines.tuned import Head, TunedModel, Weight
from dtels.model.prior.prior import Prior
from dtels.model.prompts.ballots import KINDS
from dtels.model.prompts.chat_template import ChatTemplate
from dtels.model.prompts.format import PromptFormat
from dtels.model.prompts.prompter import Prompter
from dtels.train.examples.batches import Batch
from dtels.train.settings import Optimization

FORM_WEIGHT = 0.1


class TimelineModule(pl.LightningModule):
    def __init__(
        self,
        name: str = "Qwen/Qwen3-4B-Instruct-2507",
        rank: int = 16,
        dropout: float = 0.05,
        activation_checkpointing: bool = True,
        initial_alpha: float = 0.0,
        four_bit: bool = False,
        start: str | None = None,
    ) -> None:
        """A causal LM with a LoRA adapter on every linear layer.

        Args:
            name: A Hugging Face causal LM, or a folder that holds one.
            rank: The adapter's rank.
            dropout: On the adapter's inputs. A mixture of experts gets none.
            activation_checkpointing: Recompute activations in the backward pass, to save memory.
            initial_alpha: The LM's first weight beside the prior: at 0, training starts exactly at the prior.
            four_bit: Hold the base weights in 4 bits, in training and with the checkpoint. It needs the `4bit` extra.
            start: Go on from this checkpoint, which must have the same base model and rank.
        """
        super().__init__()
        if rank < 1 or initial_alpha < 0 or not 0 <= dropout < 1:
            raise InputError(
                "model.rank must be above 0, model.initial_alpha not below 0, and model.dropout from 0 to 1"
            )
        self.name, self.activation_checkpointing = portable_name(name), activation_checkpointing
        self.four_bit, self.start = four_bit, Path(start) if start else None
        self.lora = peft.LoraConfig(
            task_type="CAUSAL_LM", r=rank, lora_alpha=2 * rank, lora_dropout=dropout, target_modules="all-linear"
        )
        self.weights = torch.nn.Parameter(torch.tensor([Weight(initial_alpha)] * len(KINDS), dtype=torch.float32))

    def load(
        self,
        dtype: torch.dtype,
        prompt: PromptFormat,
        decoding: Decoding,
        optim: Optimization,
        device: torch.device | str = "cpu",
    ) -> None:
        """Fetch the base model. This is apart from `__init__` so that cheap checks can come before a download.

        Weights are quantised on their `device`. Others wait on the CPU until Lightning places or shards them.
        """
        base = load_lm(self.name, dtype, device if self.four_bit else "cpu", self.four_bit)
        self.adapt(load_tokenizer(self.name), base, prompt, decoding, optim)

    def adapt(self, tokenizer: Any, base: Any, prompt: PromptFormat, decoding: Decoding, optim: Optimization) -> None:
        self.decoding, self.optim = decoding, optim
        self.prompter = Prompter(ChatTemplate(tokenizer), prompt, context_length(base.config))
        if self.activation_checkpointing:
            # transformers 5.17, which `make check-gpu` supports, has only the older name.
            enable = getattr(base, "activation_checkpointing_enable", None) or base.gradient_checkpointing_enable
            enable({"use_reentrant": False})
        if any(".experts." in name and weights.ndim == 3 for name, weights in base.named_parameters()):
            self.lora.lora_dropout = 0.0  # PEFT cannot drop the inputs of fused experts.
        self.lm = with_adapter(base, self.lora).train()
        self.can_pack = can_pack(base)
        if self.start:
            head = Manifest.read(self.start).head
            load_weights(self.start, self.lm)
            self.weights.data = torch.tensor([head.get(kind, Weight()) for kind in KINDS])

    @property
    def head(self) -> Head:
        return dict(zip(KINDS, map(Weight._make, self.weights.tolist()), strict=True))

    def decoder(self, prior: Prior) -> Decoder:
        engine = Remembering(LocalEngine(self.lm, self.prompter.template.end))
        return Decoder(prior, self.decoding, TunedModel(engine, self.prompter, self.head))

    def losses(self, batch: Batch) -> dict[str, torch.Tensor]:
        """The adapter learns margins that mend the prior's scores, and the head learns how far to trust them.

        `form` keeps `no` among the likeliest tokens at a mark, so that a server reports it with the options.
        """
        places, each = batch.marks.unique(return_inverse=True)
        logits = logits_at(self.lm, batch.pack, torch.cat([places, batch.answer_places]))
        at_marks, at_answers = logits.split([len(places), len(batch.answer_places)])
        margins = at_marks[each, batch.words] - at_marks[each, self.prompter.no]
        alpha, bias = self.weights[batch.kinds].T

        def error(opinions: torch.Tensor) -> torch.Tensor:
            scores = batch.prior + opinions
            return (
                functional.binary_cross_entropy_with_logits(scores, batch.targets, reduction="sum") * batch.mark_weight
            )

        writing = functional.cross_entropy(at_answers, batch.answer_ids, reduction="none")
        return {
            "scoring": error(margins),
            "head": error(alpha * margins.detach() + bias),
            "form": -FORM_WEIGHT * batch.mark_weight * at_marks.log_softmax(1)[:, self.prompter.no].sum(),
            "writing": (writing * batch.answer_weights).sum(),
        }

    def training_step(self, batch: Batch, batch_index: int) -> torch.Tensor:
        torch.manual_seed(batch.seed)  # Dropout then depends on the batch alone, so a resumed run is exact.
        losses = self.losses(batch)
        if not (loss := torch.stack(list(losses.values())).sum()).isfinite():
            advice = "lower --optim.learning_rate, or use --trainer.precision bf16-mixed or 32-true"
            raise InputError(f"the loss is not a number at step {self.global_step}; {advice}")
        self.log("train/loss", loss, prog_bar=True)
        self.log_dict({f"train/{name}_loss": value for name, value in losses.items()})
        self.log("train/alpha", self.weights[KINDS.index("merge"), 0])
        self.log("train/learning_rate", self.trainer.optimizers[0].param_groups[0]["lr"])
        return loss

    def validation_step(self, share: list[int], batch_index: int) -> None:
        """Nothing to do for each batch: the `Validator` callback decodes whole topics."""

    def configure_optimizers(self) -> Any:
        groups: list[dict[str, Any]] = [
            {"params": [parameter for parameter in self.lm.parameters() if parameter.requires_grad]},
            {"params": [self.weights], "lr": self.optim.alpha_learning_rate, "weight_decay": 0.0},
        ]
        optimizer = torch.optim.AdamW(
            groups, self.optim.learning_rate, weight_decay=self.optim.weight_decay, foreach=True
        )
        steps = int(self.trainer.estimated_stepping_batches)
        schedule = transformers.get_cosine_schedule_with_warmup(optimizer, int(self.optim.warmup * steps), steps)
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}

    def _learned(self) -> set[str]:
        return {name for name, parameter in self.named_parameters() if parameter.requires_grad}

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        """Keep the frozen base model out of the resume state."""
        checkpoint["state_dict"] = {name: checkpoint["state_dict"][name] for name in sorted(self._learned())}

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        if missing := self._learned() - checkpoint["state_dict"].keys():
            raise InputError(f"{self.trainer.ckpt_path}: the weight {min(missing)} is missing")
        checkpoint["state_dict"] = self.state_dict() | checkpoint["state_dict"]
