import json
import os
import shutil
from collections import Counter
from dataclasses import replace

import filelock
import numpy as np
import peft
import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

from dtels.app.api import Summarizer
from dtels.data_modules.corpora.benchmark import write_benchmark
from dtels.data_modules.corpora.splits import split
from dtels.data_modules.sample import sample_split
from dtels.data_modules.storage.predictions import timeline_row
from dtels.data_modules.text.granularity import Granularity
from dtels.model.checkpoint.folder import WEIGHTS, load_decoder, save_checkpoint
from dtels.model.checkpoint.manifest import Manifest
from dtels.model.decoder import Decoder
from dtels.model.decoding import Decoding
from dtels.model.engines.devices import fast_dtype
from dtels.model.events.distinct import Distinct
from dtels.model.events.story import Story
from dtels.model.method import run_method
from dtels.model.prior.prior import shipped_prior
from dtels.model.prompts.ballots import KINDS
from dtels.model.prompts.format import PromptFormat
from dtels.train import validator
from dtels.train.examples.batches import MARKS_PER_EXAMPLE, BatchStream, collate
from dtels.train.examples.maker import Example, ExampleMaker, Mix
from dtels.train.examples.reward import reward_targets
from dtels.train.gpu_check import SHAPES, Shape, check_device
from dtels.train.module import TimelineModule
from dtels.train.settings import Optimization
from dtels.train.targets import align

from .processes import free_port, in_a_process
from .tiny import ballot_of, history, read_rows


@pytest.fixture(scope="module")
def module(tiny_model):
    module = TimelineModule(str(tiny_model), dropout=0.0, activation_checkpointing=True)
    module.load(torch.float32, PromptFormat(), Decoding(), Optimization())
    return module


@pytest.fixture(scope="module")
def examples(module, flood):
    return list(ExampleMaker(flood, Story(flood, shipped_prior()), module.prompter, Mix(), Decoding(), seed=0))


def test_a_run_validates_before_training_and_after_each_epoch(run_folder):
    rows = history(run_folder)
    assert [(row["epoch"], row["step"]) for row in rows] == [(0, 0), (1, 2), (2, 4)]
    for prefix in ("val", "evidence"):
        assert {
            f"{prefix}/{m}_{level}"
            for m in ("info", "granu", "fact", "repeats", "first", "last")
            for level in ("N", 10, 5)
        } <= rows[2].keys()
    assert not any("coherence" in name for name in rows[2])
    best = json.loads((run_folder / "best/dtels.json").read_text("utf-8"))["metrics"]
    assert best == max(rows, key=lambda row: (row["val/score"], row["step"] > 0))
    assert "train/loss" in (run_folder / "logs/version_0/metrics.csv").read_text()


def test_a_checkpoint_is_an_adapter_without_pickles_that_plain_peft_loads(run_folder):
    assert {path.suffix for path in (run_folder / "last").iterdir()} == {".json", ".safetensors", ".yaml", ".md"}
    assert all("lora_" in name for name in load_file(run_folder / "last" / WEIGHTS))
    ids = torch.tensor([[3, 4, 5]])
    plain = peft.AutoPeftModelForCausalLM.from_pretrained(str(run_folder / "last"))
    ours = load_decoder(run_folder / "last", dtype=torch.float32).lm.engine.model
    torch.testing.assert_close(plain(ids).logits, ours(ids).logits)


def test_examples_cover_every_step_count_and_words(module, examples):
    assert {example.step for example in examples} == {*KINDS, "write", "count"} - {"same", "day"}
    merges = [module.prompter.template.decode(example.ids) for example in examples if example.step == "merge"]
    assert all(any(f"粒度：{count}个节点" in text for text in merges) for count in (3, 5, 7, 10))
    assert any("个节点" not in text for text in merges)
    assert not any("粒度" in module.prompter.template.decode(e.ids) for e in examples if e.step in ("event", "same"))


def test_a_written_example_is_the_inference_prompt_then_the_line_and_the_end_token(module, examples, flood):
    tokenizer = module.prompter.template.tokenizer
    prompts = [module.prompter.write(flood, Granularity("5", 5), o.event) for o in ballot_of("merge", flood).options]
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
            (sum(module.losses(collate(batch)).values()) / len(batches)).backward()
        return {name: p.grad.clone() for name, p in module.named_parameters() if "lora_B" in name}

    eight = [e for step in ("event", "merge", "write", "count") for e in [e for e in examples if e.step == step][:2]]
    together = gradients([eight])
    assert module.lm.is_activation_checkpointing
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
        sum(one.losses(collate([longest])).values()).backward()
    gradients = [{name: p.grad for name, p in one.named_parameters() if p.requires_grad} for one in (ours, plain)]
    torch.testing.assert_close(*gradients, atol=1e-5, rtol=1e-3)


def test_short_epochs_see_every_example_before_any_twice():
    rows = [{"step": "count", "ids": [number]} for number in range(12)]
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
        assert all("lora_" in name or name == "weights" for name in state)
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
        (["--trainer.precision=64"], "trainer.precision"),
        (["--trainer.precision=transformer-engine"], "trainer.precision"),
        (["--trainer.strategy=deepspeed"], "trainer.strategy"),
        (["--trainer.strategy=ddp_spawn"], "trainer.strategy"),
        (["--trainer.accumulate_grad_batches=0"], "accumulate_grad_batches"),
        (["--model.dropout=2"], "model.dropout"),
        (["--optim.learning_rate=-1"], "optim.learning_rate"),
        (["--seed_everything=-1"], "-1"),
        (["--data.mix.counts=[0]"], "data.mix"),
        (["--model.start=/no/such/run"], "not a checkpoint"),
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
            "--prompt.outline=0",
            "--prompt.readout=line",
        ),
        *(
            "--data.mix={counts: [], date: 0, merge: 60, line: 0, write: 0, check: 0, count: 0}",
            "--data.epoch_examples=3000",
        ),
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


@pytest.mark.parametrize(("name", "billions"), [("qwen3-0.6b", 0.6), ("qwen3-4b", 4.0), ("qwen3-8b", 8.2)])
def test_the_device_checks_shapes_have_qwens_sizes(name, billions):
    with torch.device("meta"):
        model = transformers.Qwen3ForCausalLM(transformers.Qwen3Config(**vars(SHAPES[name])))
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
    assert load_decoder(folder).lm.head == load_decoder(run_folder / "best").lm.head


HARSH = ("--model.initial_alpha=30", "--optim.learning_rate=0.02")
"""Settings under which a few steps of a random model change the timelines."""


def test_a_checkpoint_decodes_what_its_validation_did_and_the_base_model_does_not(cli, train_arguments, tmp_path):
    assert cli(*train_arguments, *HARSH, f"--output={tmp_path}").code == 0
    decoder = load_decoder(tmp_path / "last", dtype=torch.float32)

    def decoded():
        return [timeline_row(t) for t in run_method(decoder, "lora", sample_split("val")[0], ["N", 10, 5])]

    assert decoded() == read_rows(tmp_path / "timelines/epoch-2.jsonl")
    with decoder.lm.engine.model.disable_adapter():
        assert decoded() != read_rows(tmp_path / "timelines/epoch-2.jsonl")


def test_best_is_never_worse_than_the_untrained_adapter(cli, train_arguments, tmp_path, monkeypatch):
    end, summary = validator.Validator.on_validation_epoch_end, validator._summary

    def falling(self, *arguments):
        with monkeypatch.context() as patch:
            patch.setattr(validator, "_summary", lambda *some: summary(*some) | {"val/score": -len(self.history)})
            end(self, *arguments)

    monkeypatch.setattr(validator.Validator, "on_validation_epoch_end", falling)
    assert "below the starting point" in cli(*train_arguments, f"--output={tmp_path}").err
    assert not any(
        weights.any() for name, weights in load_file(tmp_path / "best" / WEIGHTS).items() if "lora_B" in name
    )


@pytest.mark.parametrize("precision", ["16-true", "bf16-true"])
def test_half_precision_keeps_the_adapter_and_alpha_whole(cli, train_arguments, tmp_path, precision):
    assert cli(*train_arguments, f"--output={tmp_path}", f"--trainer.precision={precision}").code == 0
    assert len({row["alpha"] for row in history(tmp_path)}) == 3
    assert all(w.dtype == torch.float32 and w.isfinite().all() for w in load_file(tmp_path / "last" / WEIGHTS).values())


def test_a_loss_that_is_not_a_number_ends_the_run(refused, train_arguments, tmp_path, monkeypatch):
    monkeypatch.setattr(TimelineModule, "losses", lambda *_: {"scoring": torch.tensor(torch.nan)})
    assert "not a number at step 0" in refused(*train_arguments, f"--output={tmp_path}")


def test_a_checkpoint_whose_weights_are_not_numbers_is_refused(refused, run_folder, sample, tmp_path):
    folder = shutil.copytree(run_folder / "last", tmp_path / "last")
    save_file(
        {name: tensor * torch.nan for name, tensor in load_file(run_folder / "last" / WEIGHTS).items()},
        folder / WEIGHTS,
    )
    assert "not a number" in refused("summarize", sample / "test", "--checkpoint", folder)


@pytest.mark.parametrize("failing", ["load", "training_step"])
def test_an_overwritten_run_is_kept_until_the_new_one_has_taken_a_step(
    cli, train_arguments, run_folder, tmp_path, monkeypatch, failing
):
    def files(folder):
        return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()}

    folder = shutil.copytree(run_folder, tmp_path / "run")
    monkeypatch.setattr(TimelineModule, failing, lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        cli(*train_arguments, f"--output={folder}", "--run.overwrite=true", "--model.rank=2")
    assert files(folder) == files(run_folder)


def test_a_run_does_not_resume_on_changed_data(cli, refused, train_arguments, sample, tmp_path):
    command = (*train_arguments, f"--data={shutil.copytree(sample, tmp_path / 'data')}", f"--output={tmp_path / 'run'}")
    step = TimelineModule.training_step
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            TimelineModule, "training_step", lambda self, *given: step(self, *given) / (self.global_step < 1 or None)
        )
        with pytest.raises(TypeError):
            cli(*command)
    write_benchmark(tmp_path / "data/train", sample_split("train")[1:])
    assert "the data has changed" in refused(*command)


def test_the_adapter_of_a_mixture_of_experts_reloads_with_the_scores_that_it_was_saved_with(tiny_model, tmp_path):
    shape = transformers.AutoConfig.from_pretrained(tiny_model).to_diff_dict()
    shape = {name: value for name, value in shape.items() if name.endswith(("_size", "_heads", "_dim", "_layers"))}
    config = transformers.Qwen3MoeConfig(
        **shape | {"num_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 8}
    )
    transformers.Qwen3MoeForCausalLM(config).save_pretrained(base := shutil.copytree(tiny_model, tmp_path / "base"))
    module = TimelineModule(str(base), activation_checkpointing=False)
    module.load(torch.float32, PromptFormat(), Decoding(), Optimization())
    peft.set_peft_model_state_dict(
        module.lm, {n: w + 0.1 for n, w in peft.get_peft_model_state_dict(module.lm).items()}
    )
    save_checkpoint(
        tmp_path / "saved", module.lm, shipped_prior(), Manifest(str(base), {}, PromptFormat(), Decoding()), {}
    )
    reloaded, ids = load_decoder(tmp_path / "saved", dtype=torch.float32).lm.engine.model, torch.tensor([[3, 4, 5]])
    torch.testing.assert_close(reloaded(ids).logits, module.lm.eval()(ids).logits)


def test_the_private_parts_of_libraries_that_we_call_still_do_their_job(module):
    """The third, DDP's list of parameters to ignore, is held by the test of FSDP."""
    assert module.can_pack  # transformers' `_attn_implementation`
    layers = [layer for layer in module.lm.modules() if isinstance(layer, peft.tuners.lora.LoraLayer)]
    assert {type(layer).__module__ for layer in layers} == {"dtels.model.engines.adapter"}  # `_register_custom_module`


def test_a_prior_that_is_fitted_on_ones_own_topics_finds_the_events_of_another(cli, sample, tmp_path):
    assert cli("data", "fit", sample / "train", "--output", tmp_path / "fitted").code == 0
    [topic] = sample_split("val")
    timeline = Summarizer(tmp_path / "fitted", "evidence").timelines(topic, ["N"])[0]
    assert len({node.summary for node in timeline.nodes} & {node.summary for node in topic.references["N"]}) >= 8


def test_the_losses_are_those_of_the_prior_with_the_margin_and_of_each_next_token(module):
    ids, prompter = [3, 4, 5, 6, 7], module.prompter
    logits = module.lm(torch.tensor([ids])).logits[0]
    losses = module.losses(collate([Example("merge", ids, 2, [2], [1.5], [1.0], [9])]))
    for name, score in {"scoring": 1.5 + logits[2, 9] - logits[2, prompter.no], "head": torch.tensor(1.5)}.items():
        torch.testing.assert_close(losses[name], -torch.nn.functional.logsigmoid(score) / MARKS_PER_EXAMPLE)
    torch.testing.assert_close(losses["writing"], torch.nn.functional.cross_entropy(logits[2:4], torch.tensor(ids[3:])))


@pytest.mark.parametrize(("ending", "is_learned"), [("了", True), ("，另有97人失踪", False)])
def test_a_references_wording_is_learned_only_if_the_sources_support_it(module, flood, ending, is_learned):
    reworded = tuple(replace(node, summary=node.summary + ending) for node in flood.references["N"])
    topic = replace(flood, references={"N": reworded})
    made = ExampleMaker(topic, Story(topic, shipped_prior()), module.prompter, Mix(), Decoding(), seed=0)
    lines = {module.prompter.template.decode(e.ids[-e.answer_tokens :]) for e in made if e.step == "write"}
    assert bool(lines) == is_learned
    assert lines <= {node.summary for node in reworded}


def test_training_starts_exactly_at_the_prior(module, flood):
    decoder = replace(module.decoder(shipped_prior()), settings=Decoding(write=False))
    ours, theirs = (run_method(method, "", flood, ["N", 3, 10]) for method in (decoder, Decoder(shipped_prior())))
    assert ours == theirs


def test_a_run_says_what_the_adapter_changed(cli, train_arguments, tmp_path):
    frozen = ("--optim.learning_rate=0", "--optim.alpha_learning_rate=0", "--trainer.max_epochs=1")
    assert "changed no line or choice" in cli(*train_arguments, *frozen, f"--output={tmp_path / 'a'}").err
    assert "lines, such as “2" in cli(*train_arguments, *frozen, HARSH[0], f"--output={tmp_path / 'b'}").err


def test_validation_turns_written_lines_off_if_they_score_worse(
    cli, train_arguments, run_folder, tmp_path, monkeypatch
):
    def garbling(story, timelines, lm):
        return [
            ([event.node(event.text[::-1]) for event in events], Counter(written=len(events)))
            for _, events in timelines
        ]

    assert Manifest.read(run_folder / "last").decoding.write
    monkeypatch.setattr("dtels.model.decoder.write", garbling)
    assert "so they are not used" in cli(*train_arguments, f"--output={tmp_path}").err
    assert not Manifest.read(tmp_path / "last").decoding.write
    assert history(tmp_path)[-1]["val/writing_gain"] < 0
    assert history(tmp_path)[-1]["val/score"] == history(run_folder)[-1]["val/score"]


def test_the_reward_stage_goes_on_from_a_checkpoint(cli, refused, train_arguments, run_folder, tmp_path):
    reward = (*train_arguments, "--config=reward", f"--model.start={run_folder / 'last'}", f"--output={tmp_path}")
    assert "does not fit" in refused(*reward, "--model.rank=2")
    assert cli(*reward).code == 0
    start, first = history(run_folder)[-1], history(tmp_path)[0]
    assert (first["alpha"], first["val/score"]) == (start["alpha"], start["val/score"])
    assert history(tmp_path)[-1]["alpha"] != start["alpha"]


def test_the_best_sampled_timelines_hold_the_references_events(flood):
    pool = Distinct.by_prior(Story(flood, shipped_prior())).pool(5)
    targets = reward_targets(flood, "5", pool, np.zeros(len(pool)), 64, np.random.default_rng(0))
    is_wanted = align(pool.events, flood.references["5"]).max(axis=1) > 0.5
    assert targets.sum() == pytest.approx(5)
    assert targets[is_wanted].mean() > 1.5 * targets[~is_wanted].mean()


def test_a_checkpoints_files_are_as_open_as_the_umask_says(run_folder):
    assert len({path.stat().st_mode for path in [*(run_folder / "best").iterdir(), run_folder / "metrics.csv"]}) == 1


def test_a_wandb_key_without_a_network_logs_offline(train_arguments, tmp_path):
    command = ["-m", "dtels.app", *train_arguments, f"--output={tmp_path}", "--run.wandb_project=x"]
    closed = f"http://127.0.0.1:{free_port()}"
    in_a_process(
        command, HOME=str(tmp_path), WANDB_API_KEY="0" * 40, WANDB_BASE_URL=closed, WANDB_ERROR_REPORTING="false"
    )
    assert list((tmp_path / "wandb").glob("offline-run-*"))


def test_a_model_in_a_folder_needs_no_network_and_one_too_large_is_refused(refused, run_folder, sample, tmp_path):
    command = ("summarize", sample / "test", "--checkpoint", run_folder / "best")
    out, _ = in_a_process(["-m", "dtels.app", *command], HF_HUB_OFFLINE="1", HF_HOME=str(tmp_path / "empty"))
    assert len(out.splitlines()) == 11
    transformers.Qwen3Config(hidden_size=65536, intermediate_size=10**6).save_pretrained(tmp_path)
    assert "needs about" in refused(*command, "--model", tmp_path)


def test_a_gpu_without_bfloat16_gets_float16(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation: False)
    assert fast_dtype(torch.device("cuda")) == torch.float16
