"""The README of a checkpoint."""

import yaml

from dtels.model.checkpoint.manifest import Manifest

CARD = """---
{header}---

# A dtels timeline summarizer

A LoRA adapter for `{base_model}` that picks and words the events of a timeline at a given granularity.

    dtels summarize articles.jsonl --topic TOPIC --granularity 10 --checkpoint THIS_FOLDER

`peft.AutoPeftModelForCausalLM.from_pretrained` loads the adapter alone. The prompts are in `dtels.json`.

## Data

Trained on `{data}`. Weights trained on DTELS-Bench (CC BY-NC-SA 4.0) are for non-commercial use only,
and so is the prior that ships with dtels, which every checkpoint uses.

## Validation

Entailment: {entailment}. `evidence/` is the prior alone on the same topics.

| Metric | Value |
|---|---|
{metrics}

## Config

```yaml
{config}```
"""


def model_card(manifest: Manifest, entailment: str, config: str) -> str:
    header = {"library_name": "peft", "base_model": manifest.base_model, "language": ["zh"], "tags": ["lora", "dtels"]}
    return CARD.format(
        header=yaml.safe_dump(header, allow_unicode=True),
        base_model=manifest.base_model,
        data=yaml.safe_load(config)["data"]["path"],
        entailment=entailment,
        metrics="\n".join(f"| {name} | {value:.4g} |" for name, value in manifest.metrics.items()),
        config=config,
    )
