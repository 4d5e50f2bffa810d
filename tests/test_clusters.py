"""Several processes, on the CPU: each launcher gives the results of one process."""

import json

import pytest
import torch
from safetensors.torch import load_file

from dtels.app.cli import main
from dtels.data_modules.corpora.benchmark import write_benchmark
from dtels.data_modules.sample import sample_split
from dtels.model.checkpoint.folder import WEIGHTS, load_decoder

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


def test_two_nodes_with_slurms_environment_train_as_one_process(shared, assert_as_on_one, tmp_path):
    job = {"SLURM_NTASKS": "2", "SLURM_NTASKS_PER_NODE": "1", "SLURM_NNODES": "2", "SLURM_LOCALID": "0"}
    job |= {"SLURM_JOB_NAME": "dtels", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free_port())}
    options = ("--trainer.devices=1", "--trainer.num_nodes=2", "--trainer.strategy=ddp", f"--output={tmp_path}")
    nodes = [start([*DTELS, *shared, *TWO_RANKS, *options], **job, SLURM_PROCID=n, SLURM_NODEID=n) for n in "01"]
    for node in nodes:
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
