"""Several processes, on the CPU: each launcher gives the results of one process."""

import json

import pytest
import torch
import transformers
from safetensors.torch import load_file

from dtels.app.cli import main
from dtels.data_modules.corpora.benchmark import write_benchmark
from dtels.data_modules.sample import sample_split
from dtels.model.checkpoint.folder import WEIGHTS, load_decoder
from dtels.train.config import read_config
from dtels.train.trainer import PATIENCE, build_trainer

from .processes import DTELS, TORCHRUN, finish, free_port, in_a_process, start
from .tiny import history, read_rows

TWO_RANKS = ("--trainer.accumulate_grad_batches=1", "--trainer.accelerator=cpu")


@pytest.fixture(scope="module")
def shared(train_arguments, tmp_path_factory):
    """Three validation topics, which two ranks cannot share evenly."""
    data, topics = tmp_path_factory.mktemp("uneven"), sample_split("train")
    write_benchmark(data / "train", topics[:1])
    write_benchmark(data / "val", topics[1:])
    return [*train_arguments, f"--data={data}", "--model.dropout=0", "--model.activation_checkpointing=true"]


@pytest.fixture(scope="module")
def assert_as_on_one(shared, tmp_path_factory):
    alone = tmp_path_factory.mktemp("alone")
    assert main([*shared, f"--output={alone}"]) == 0

    def check(folder):
        for one, two in zip(history(alone), history(folder), strict=True):
            assert two == pytest.approx(one, abs=1e-4)
        assert len(read_rows(folder / "timelines/epoch-2.jsonl")) == 9
        torch.testing.assert_close(*(load_file(run / "last" / WEIGHTS) for run in (alone, folder)), atol=1e-4, rtol=0)

    return check


@pytest.mark.parametrize("strategy", ["ddp", "fsdp"])
def test_torchrun_trains_and_validates_as_one_process(shared, assert_as_on_one, tmp_path, strategy):
    options = ("--trainer.devices=2", f"--trainer.strategy={strategy}", f"--output={tmp_path}")
    _, err = in_a_process([*TORCHRUN, *shared, *TWO_RANKS, *options])
    assert ("Rank 1 holds 50% of the base" in err) == (strategy == "fsdp")
    assert_as_on_one(tmp_path)


def slurm(arguments):
    """Two processes with the environment of a job on two nodes."""
    job = {"SLURM_NTASKS": "2", "SLURM_NTASKS_PER_NODE": "1", "SLURM_NNODES": "2", "SLURM_LOCALID": "0"}
    job |= {"SLURM_JOB_NAME": "dtels", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free_port())}
    return [start(arguments, **job, SLURM_PROCID=n, SLURM_NODEID=n) for n in "01"]


def test_two_nodes_with_slurms_environment_train_as_one_process(shared, assert_as_on_one, tmp_path):
    options = ("--trainer.devices=1", "--trainer.num_nodes=2", "--trainer.strategy=ddp", f"--output={tmp_path}")
    for node in slurm([*DTELS, *shared, *TWO_RANKS, *options]):
        finish(node)
    assert_as_on_one(tmp_path)


def test_accelerate_shards_topics_and_writes_the_output_of_one_process(cli, run_folder, sample, tmp_path):
    command = ("summarize", sample / "train", "--granularity=5", "--checkpoint", run_folder / "best", "--format=jsonl")
    launch = ("-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes=2", "--main_process_ip=127.0.0.1")
    out, _ = in_a_process([*launch, f"--main_process_port={free_port()}", *DTELS, *command])
    assert out == cli(*command).out
    assert len(out.splitlines()) == 4


def test_four_bit_weights_train_and_their_checkpoint_decodes_on_them(cli, refused, train_arguments, sample, tmp_path):
    four_bit = (*train_arguments, "--model.four_bit=true", f"--output={tmp_path}")
    assert "choose one" in refused(*four_bit, "--trainer.strategy=fsdp")
    assert cli(*four_bit).code == 0
    assert all(weights.any() for name, weights in load_file(tmp_path / "last" / WEIGHTS).items() if "lora_B" in name)
    assert json.loads((tmp_path / "last/dtels.json").read_text("utf-8"))["four_bit"]
    assert torch.uint8 in {weights.dtype for weights in load_decoder(tmp_path / "last").lm.engine.model.parameters()}
    assert cli("summarize", sample / "test", "--checkpoint", tmp_path / "last").code == 0


@pytest.mark.parametrize("launcher", ["lightning", "torchrun", "slurm"])
def test_the_default_settings_run_on_two_devices_under_each_launcher(tiny_model, tiny_nli, sample, tmp_path, launcher):
    tiny = (f"--model.name={tiny_model}", f"--validation.nli_model={tiny_nli}", "--trainer.max_steps=1")
    command = ("train", f"--data={sample}", f"--output={tmp_path}", *tiny, "--trainer.accelerator=cpu")
    if launcher == "slurm":
        nodes = slurm([*DTELS, *command, "--trainer.devices=1", "--trainer.num_nodes=2"])
    else:
        nodes = [start([*(TORCHRUN if launcher == "torchrun" else DTELS), *command, "--trainer.devices=2"])]
    for node in nodes:
        finish(node)
    assert "Entailment: nli" in (tmp_path / "last/README.md").read_text("utf-8")
    assert history(tmp_path)[-1]["step"] == 1


@pytest.mark.parametrize("strategy", ["auto", "ddp", "fsdp"])
def test_ranks_wait_long_for_each_other(strategy):
    settings, _ = read_config(
        ["--data.path=sample", *TWO_RANKS, "--trainer.devices=2", f"--trainer.strategy={strategy}"]
    )
    assert build_trainer(settings).strategy._timeout == PATIENCE


def test_an_export_of_a_four_bit_checkpoint_has_the_weights_that_it_was_trained_on(cli, train_arguments, tmp_path):
    assert cli(*train_arguments, "--model.four_bit=true", "--trainer.max_epochs=1", f"--output={tmp_path}").code == 0
    assert cli("export", tmp_path / "last", "--output", tmp_path / "merged").code == 0
    ids, merged = torch.tensor([[3, 4, 5]]), transformers.AutoModelForCausalLM.from_pretrained(tmp_path / "merged")
    trained = load_decoder(tmp_path / "last", dtype=torch.float32).lm.engine.model
    torch.testing.assert_close(merged(ids).logits, trained(ids).logits, atol=0.03, rtol=0)
