"""Small parts that many tests build on."""

import csv
import datetime as dt
import json
from pathlib import Path

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"

# Like Qwen3's, this template opens the answer with an empty thought when thinking is off.
TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n"
    "{% if enable_thinking is false %}<think>\n\n</think>\n\n{% endif %}{% endif %}"
)


def build_qwen3(folder):
    """A random Qwen3 with a byte-level vocabulary, whose end token is also its pad token."""
    import tokenizers
    import torch
    import transformers

    from dtels.data_modules import sample
    from dtels.model.prompts.format import PromptFormat

    bpe = tokenizers.ByteLevelBPETokenizer()
    text = [Path(sample.__file__).with_suffix(".yaml").read_text("utf-8"), *[str(PromptFormat()), "yes", "no"] * 20]
    bpe.train_from_iterator(text, 1500, special_tokens=["<|im_start|>", "<|im_end|>"], show_progress=False)
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizers.Tokenizer.from_str(bpe.to_str()),
        eos_token="<|im_end|>",
        pad_token="<|im_end|>",
        chat_template=TEMPLATE,
    )
    tokenizer.add_tokens(["<think>", "</think>"])
    tokenizer.save_pretrained(folder)
    torch.manual_seed(0)
    config = transformers.Qwen3Config(
        vocab_size=len(tokenizer),
        hidden_size=64,
        intermediate_size=128,
        num_hidden_layers=2,
        num_attention_heads=4,
        num_key_value_heads=2,
        head_dim=16,
        max_position_embeddings=1024,
        initializer_range=0.1,
        eos_token_id=tokenizer.eos_token_id,
    )
    transformers.Qwen3ForCausalLM(config).save_pretrained(folder)
    return folder


def day(number):
    return dt.date(2024, 3, 1) + dt.timedelta(number - 1)


def read_rows(path):
    return [json.loads(line) for line in Path(path).read_text("utf-8").splitlines()]


def history(folder):
    with (folder / "metrics.csv").open() as file:
        return [{name: float(value) for name, value in row.items() if value} for row in csv.DictReader(file)]


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), "utf-8")
    return path


def ballot_of(kind, topic, count=5):
    """A ballot over all the topic's events."""
    from dtels.data_modules.text.granularity import Granularity
    from dtels.model.events.distinct import Distinct
    from dtels.model.events.story import Story
    from dtels.model.prior.prior import shipped_prior
    from dtels.model.prompts.ballots import Ballot, Option

    events = Distinct.by_prior(Story(topic, shipped_prior())).events
    stated = Granularity(str(count), count) if kind == "merge" else None
    return Ballot(kind, topic, [Option(event, 0) for event in events], events[:3], stated, count, count)
