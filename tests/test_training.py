import json
import os
import shutil
from dataclasses import replace

import filelock
import peft
import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

from dtels.data_modules.corpora.benchmark import write_benchmark
from dtels.data_modules.corpora.splits import split
from dtels.data_modules.sample import sample_split
from dtels.data_modules.text.granularity import Granularity
from dtels.model.checkpoint.folder import WEIGHTS, load_decoder
from dtels.model.decoding import Decoding
from dtels.model.method import run_method
from dtels.model.prior.prior import shipped_prior
from dtels.model.prompts.prompter import PromptFormat
from dtels.train.examples.batches import BatchStream, collate
from dtels.train.examples.maker import ExampleMaker, Mix
from dtels.train.gpu_check import SHAPES, Shape, check_device
from dtels.train.module import TimelineModule
from dtels.train.settings import Optimization

from .processes import in_a_process
from .tiny import history, read_rows


@pytest.fixture(scope="module")
def module(tiny_model):
    module = TimelineModule(str(tiny_model), dropout=0.0, activation_checkpointing=True)
    module.load(torch.float32, PromptFormat(), Decoding(), Optimization())
    return module


@pytest.fixture(scope="module")
def examples(module, flood):
    return list(ExampleMaker(flood, shipped_prior().story(flood), module.prompter, Mix(), 100, seed=0))


def test_a_run_validates_before_training_and_after_each_epoch(run_folder):
    rows = history(run_folder)
    assert [(row["epoch"], row["step"]) for row in rows] == [(0, 0), (1, 2), (2, 4)]
    for prefix in ("val", "evidence"):
        assert {f"{prefix}/{m}_{level}" for m in ("info", "granu", "fact") for level in ("N", 10, 5)} <= rows[2].keys()
    assert not any("coherence" in name for name in rows[2])
    best = json.loads((run_folder / "best/dtels.json").read_text("utf-8"))["metrics"]
    assert best == max(rows[1:], key=lambda row: row["val/score"])
    assert "train/loss" in (run_folder / "logs/version_0/metrics.csv").read_text()


def test_a_checkpoint_is_an_adapter_without_pickles_that_plain_peft_loads(run_folder):
    assert {path.suffix for path in (run_folder / "last").iterdir()} == {".json", ".safetensors", ".yaml", ".md"}
    assert all("lora_" in name for name in load_file(run_folder / "last" / WEIGHTS))
    ids = torch.tensor([[3, 4, 5]])
    plain = peft.AutoPeftModelForCausalLM.from_pretrained(str(run_folder / "last"))
    ours = load_decoder(run_folder / "last", dtype=torch.float32).lm.engine.model
    torch.testing.assert_close(plain(ids).logits, ours(ids).logits)


def test_a_checkpoint_decodes_what_its_validation_did(run_folder):
    timelines = run_method(
        load_decoder(run_folder / "last", dtype=torch.float32), "lora", sample_split("val")[0], ["N", 10, 5]
    )
    validated = read_rows(run_folder / "timelines/epoch-2.jsonl")
    assert [[n.summary for n in t.nodes] for t in timelines] == [
        [n["summary"] for n in r["timeline"]] for r in validated
    ]


def test_examples_cover_every_step_count_and_words(module, examples):
    assert {example.step for example in examples} == {"date", "merge", "write", "count"}
    merges = [module.prompter.template.decode(example.ids) for example in examples if example.step == "merge"]
    assert all(any(f"粒度：{count}个节点" in text for text in merges) for count in (3, 5, 7, 10, 12, 20))
    assert any("个节点" not in text for text in merges)
    assert not any("粒度" in module.prompter.template.decode(e.ids) for e in examples if e.step == "date")


def test_a_written_example_is_the_inference_prompt_then_the_line_and_the_end_token(module, examples, flood):
    tokenizer = module.prompter.template.tokenizer
    story = shipped_prior().story(flood)
    prompts = [module.prompter.write(flood.title, Granularity("5", 5), event) for event in story.pool(5).events]
    example = next(e for e in examples if e.step == "write" and "5个节点" in tokenizer.decode(e.ids))
    assert example.ids[: -example.answer_tokens] in prompts
    assert tokenizer.decode(example.ids[: -example.answer_tokens]).endswith("assistant\n<think>\n\n</think>\n\n")
    batch = collate([example])
    assert batch.answer_ids[-1] == tokenizer.eos_token_id == tokenizer.pad_token_id
    assert batch.answer_weights[-1] > 0


def test_a_batch_of_eight_equals_eight_accumulated_and_checkpointing_leaves_gradients(module, examples):
    def gradients(batches):
        module.zero_grad()
        for batch in batches:
            (sum(module.losses(collate(batch))) / len(batches)).backward()
        return {name: p.grad.clone() for name, p in module.named_parameters() if "lora_B" in name}

    eight = [e for step in ("date", "merge", "write", "count") for e in [e for e in examples if e.step == step][:2]]
    together = gradients([eight])
    assert module.lm.is_gradient_checkpointing
    assert len(together) == 14
    assert all(gradient.any() for gradient in together.values())
    torch.testing.assert_close(together, gradients([[example] for example in eight]), atol=1e-5, rtol=1e-4)


def test_our_adapter_and_attention_give_the_gradients_of_plain_peft(module, examples, tiny_model):
    weights = peft.get_peft_model_state_dict(module.lm)
    trained = {name: tensor + 0.05 for name, tensor in weights.items()}
    ours = TimelineModule(str(tiny_model), dropout=0.0)
    ours.load(torch.float32, PromptFormat(), Decoding(), Optimization())
    config = peft.LoraConfig(r=16, lora_alpha=32, target_modules="all-linear")
    plain = TimelineModule(str(tiny_model))
    plain.lm = peft.get_peft_model(transformers.AutoModelForCausalLM.from_pretrained(tiny_model), config)
    plain.prompter, longest = ours.prompter, max(examples, key=lambda example: len(example.ids))
    for one in (ours, plain):
        peft.set_peft_model_state_dict(one.lm, trained)
        sum(one.losses(collate([longest]))).backward()
    gradients = [{name: p.grad for name, p in one.named_parameters() if p.requires_grad} for one in (ours, plain)]
    torch.testing.assert_close(*gradients, atol=1e-5, rtol=1e-3)


def test_a_line_whose_reference_its_sources_do_not_support_is_learned_as_it_stands(module, flood):
    reworded = tuple(replace(node, summary=node.summary + "了") for node in flood.references["5"])
    topic = replace(flood, references={"5": reworded})
    made = ExampleMaker(topic, story := shipped_prior().story(topic), module.prompter, Mix(), 100, seed=0)
    lines = {module.prompter.template.decode(e.ids[-e.answer_tokens :]) for e in made if e.step == "write"}
    assert lines
    assert lines <= {event.text for event in story.pool(5).events}


def test_short_epochs_see_every_example_before_any_twice():
    rows = [{"step": "date", "ids": [number]} for number in range(12)]
    streams = [BatchStream(rows, batch_size=1, epoch_examples=4, seed=0, rank=rank, ranks=2) for rank in (0, 1)]
    assert sorted(int(b.pack.ids[0]) for _ in range(3) for stream in streams for b in stream) == list(range(12))


@pytest.mark.parametrize("killed_at", [0, 3, 4, 7])
def test_a_killed_run_resumes_exactly_and_always_in_train_mode(
    cli, refused, train_arguments, run_folder, tmp_path, monkeypatch, killed_at
):
    step, calls = TimelineModule.training_step, []

    def dying(self, batch, index):
        assert all(part.training for part in self.lm.modules())
        calls.append(index)
        if len(calls) == killed_at + 1:
            raise MemoryError
        return step(self, batch, index)

    monkeypatch.setattr(TimelineModule, "training_step", dying)
    with pytest.raises(MemoryError):
        cli(*train_arguments, f"--output={tmp_path}")
    if killed_at:
        state = torch.load(tmp_path / "resume.ckpt", weights_only=True)["state_dict"]
        assert all("lora_" in name or name == "log_alpha" for name in state)
        assert "another model.rank" in refused(*train_arguments, f"--output={tmp_path}", "--model.rank=2")
    assert cli(*train_arguments, f"--output={tmp_path}").code == 0
    assert len(calls) == 9 + killed_at % 2
    assert history(tmp_path) == history(run_folder)
    torch.testing.assert_close(*(load_file(f / "last" / WEIGHTS) for f in (tmp_path, run_folder)), rtol=0, atol=0)


def test_early_stopping(cli, train_arguments, tmp_path):
    frozen = [
        "--optim.learning_rate=0",
        "--optim.alpha_learning_rate=0",
        "--optim.patience=1",
        "--trainer.max_epochs=9",
    ]
    assert cli(*train_arguments, *frozen, f"--output={tmp_path}").code == 0
    assert len(history(tmp_path)) == 3


def test_a_run_is_never_overwritten_unasked(cli, refused, train_arguments, run_folder, tmp_path):
    assert "holds a finished run" in refused(*train_arguments, f"--output={run_folder}")
    (tmp_path / "config.yaml").write_text("mine")
    (tmp_path / "notes.txt").write_text("mine")
    assert "already holds config.yaml" in refused(*train_arguments, f"--output={tmp_path}")
    with filelock.FileLock(tmp_path / ".lock"):
        assert "another run" in refused(*train_arguments, f"--output={tmp_path}", "--run.overwrite=true")
    assert cli(*train_arguments, f"--output={tmp_path}", "--run.overwrite=true").out == f"{tmp_path / 'best'}\n"
    assert (tmp_path / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--config=nope"], "not one of brief, cpu"),
        (["--model.rnak=3"], "rnak"),
        (["--model.rank=many"], "model.rank"),
        (["--data.batch_size=0"], "data.batch_size"),
        (["--data=/no/such/folder"], "/no/such/folder"),
        (["--prompt.yes=当然可以保留"], "prompt.yes"),
        (["--trainer.accelerator=abacus"], "abacus"),
    ],
)
def test_mistakes_in_a_config(refused, train_arguments, tmp_path, arguments, cause):
    assert cause in refused(*train_arguments, f"--output={tmp_path}", *arguments)


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
@pytest.mark.parametrize("config", [[], ["--config=qwen3-8b"], ["--config=qwen3-0.6b"]])
def test_a_model_that_does_not_fit_is_refused_before_any_download(refused, sample, tmp_path, config, monkeypatch):
    monkeypatch.setattr(TimelineModule, "load", None)
    assert refused("train", *config, f"--data={sample}", f"--output={tmp_path}").endswith("use --config cpu")


def test_a_damaged_checkpoint_is_an_error(refused, run_folder, sample, tmp_path):
    folder = shutil.copytree(run_folder / "best", tmp_path / "best")
    summarize = ("summarize", sample / "test", "--checkpoint")
    assert "did you mean" in refused(*summarize, run_folder)
    save_file(dict(list(load_file(folder / WEIGHTS).items())[1:]), tmp_path / "fewer")
    (tmp_path / "fewer").replace(folder / WEIGHTS)
    assert "is missing" in refused(*summarize, folder)
    os.truncate(folder / WEIGHTS, 100)
    assert "cut short" in refused(*summarize, folder)
    (folder / "dtels.json").write_text('{"format_version": 99}')
    assert "format version 99" in refused(*summarize, folder)


def test_wandb_needs_no_key_and_no_input_and_gets_curves_config_and_timelines(train_arguments, tmp_path):
    in_a_process(
        ["-m", "dtels.app", *train_arguments, f"--output={tmp_path}", "--run.wandb_project=x"], HOME=str(tmp_path)
    )
    [run] = (tmp_path / "wandb").glob("offline-run-*")
    logged = next(run.glob("*.wandb")).read_bytes()
    assert all(name in logged for name in (b"val/info_10", b"train/loss", b"max_candidates"))
    tables = [json.loads(path.read_text("utf-8"))["data"] for path in run.glob("files/media/table/*.json")]
    assert sorted(table[0][0] for table in tables) == [0, 1, 2]


def test_one_folder_is_split_by_a_seed_and_topics_that_share_articles_stay_together():
    topics = [*sample_split("train"), *sample_split("val")]
    twins = [replace(topic, id=f"{topic.id}-again") for topic in topics]
    held_out = [frozenset(topic.id for topic in split(topics + twins, seed)["val"]) for seed in (0, 0, 1, 2, 3)]
    assert held_out[0] == held_out[1]
    assert len(set(held_out)) > 1
    assert all(ids == {min(ids), f"{min(ids)}-again"} for ids in held_out)


@pytest.mark.parametrize("conditioning", ["auto", "none"])
def test_a_tiny_model_without_the_prior_learns_two_topics_only_if_told_the_granularity(
    cli, train_arguments, tmp_path, conditioning
):
    """Two of the five events are not among the ten, so the model must read the granularity to get both right."""
    topics = []
    for topic in sample_split("train")[:2]:
        fine, ten = topic.references["N"], topic.references["10"]
        five = tuple(node for node in fine if node not in ten or node in ten[1::3])
        articles = tuple(a for a in topic.articles if a.title in {node.summary for node in fine})
        topics.append(replace(topic, title=topic.id, articles=articles, references={"N": fine, "10": ten, "5": five}))
        assert len(five) == 5
    for name in ("train", "val"):
        write_benchmark(tmp_path / name, topics)
    overfit = [
        f"--prompt.conditioning={conditioning}",
        *(
            "--decoding.prior=off",
            "--decoding.write=false",
            "--model.dropout=0",
            "--model.rank=16",
            "--prompt.window=3",
        ),
        *("--data.mix={counts: [], date: 12, merge: 60, write: 0, count: 0}", "--data.epoch_examples=3000"),
        *("--data.batch_size=6", "--trainer.accumulate_grad_batches=1", "--trainer.max_epochs=1"),
        *("--optim.learning_rate=4e-3", "--optim.warmup=0.05", "--run.save_every=1000"),
    ]
    assert cli(*train_arguments, *overfit, f"--data={tmp_path}", f"--output={tmp_path / 'run'}").code == 0
    decoder = load_decoder(tmp_path / "run/best")
    for topic in topics:
        given = [[(n.date, n.summary) for n in t.nodes] for t in run_method(decoder, "lora", topic, [5, 10])]
        expected = [[(n.date, n.summary) for n in topic.references[level]] for level in ("5", "10")]
        assert (list(map(sorted, given)) == list(map(sorted, expected))) is (conditioning == "auto")


def test_the_device_check_trains_and_decodes_offline():
    result = check_device(Shape(16, 32, 1, 2, 1, 8, vocab_size=22_000), torch.device("cpu"), steps=2)
    assert result["last loss"] < result["first loss"]
    assert result["peak GB"] is None


@pytest.mark.parametrize(("name", "billions"), [("qwen3-0.6b", 0.6), ("qwen3-4b", 4.0)])
def test_the_device_checks_shapes_have_qwens_sizes(name, billions):
    with torch.device("meta"):
        model = transformers.Qwen3ForCausalLM(transformers.Qwen3Config(**vars(SHAPES[name]), tie_word_embeddings=True))
    assert round(model.num_parameters() / 1e9, 1) == billions


def test_a_run_that_ends_within_an_epoch_keeps_what_it_learned(cli, train_arguments, tmp_path):
    assert cli(*train_arguments, f"--output={tmp_path}", "--trainer.max_steps=3").code == 0
    assert [(row["epoch"], row["step"]) for row in history(tmp_path)] == [(0, 0), (1, 2), (2, 3)]
    assert json.loads((tmp_path / "last/dtels.json").read_text("utf-8"))["metrics"]["step"] == 3


def test_a_checkpoint_cannot_make_its_loader_import_a_module(run_folder, tmp_path, monkeypatch):
    folder = shutil.copytree(run_folder / "best", tmp_path / "best")
    (folder / "planted.py").write_text("raise SystemExit('ran')")
    monkeypatch.syspath_prepend(folder)
    config = json.loads((folder / "adapter_config.json").read_text()) | {
        "megatron_config": {"a": 1},
        "megatron_core": "planted",
    }
    (folder / "adapter_config.json").write_text(json.dumps(config))
    assert load_decoder(folder).alpha == load_decoder(run_folder / "best").alpha
