"""The decoder against servers: a real llama.cpp, a real `transformers serve`, and one that answers in vLLM's form."""

import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
import torch
import transformers

from dtels.app.api import Summarizer
from dtels.app.cli import main
from dtels.model.checkpoint.export import load_served_decoder
from dtels.model.checkpoint.folder import load_decoder
from dtels.model.engines.settings import ChatSettings
from dtels.model.method import run_method
from dtels.model.prompts.prompter import Question

from .llama_cpp import llama_server
from .processes import free_port
from .tiny import SMALL_MODEL, ballot_of, read_rows


@pytest.fixture(scope="module")
def export(run_folder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("export") / "merged"
    assert main(["export", str(run_folder / "last"), "--output", str(folder)]) == 0
    return folder


@pytest.fixture(scope="module")
def local(run_folder):
    return load_decoder(run_folder / "last", dtype=torch.float32)


def assert_scores_agree(served, local, flood):
    windows = local.lm.prompter.windows(ballot_of("event", flood))
    theirs, ours = (np.concatenate(decoder.lm.margins(windows)) for decoder in (served, local))
    np.testing.assert_allclose(theirs, ours, atol=2e-3)


def test_an_export_is_the_adapted_model_and_not_the_base(export, local, tiny_model):
    ids = transformers.AutoTokenizer.from_pretrained(export)("大桥通车", return_tensors="pt").input_ids
    merged, base = (
        transformers.AutoModelForCausalLM.from_pretrained(path)(ids).logits for path in (export, tiny_model)
    )
    torch.testing.assert_close(merged, local.lm.engine.model(ids).logits, atol=1e-4, rtol=0)
    assert (merged - base).abs().max() > 0.01


def test_llama_cpp_gives_the_local_scores_words_and_timelines(cli, export, local, run_folder, sample, flood, tmp_path):
    with llama_server(export, tmp_path) as server:
        served = load_served_decoder(export, ChatSettings(url=server.url))
        assert_scores_agree(served, local, flood)
        template = local.lm.prompter.template
        questions = [Question(template.turn(article.title)) for article in flood.articles]
        theirs, ours = ([template.decode(ids) for ids in d.lm.engine.write(questions, 1)] for d in (served, local))
        whole = [index for index, answer in enumerate(ours) if answer and "\ufffd" not in answer]
        assert whole
        assert [theirs[index] for index in whole] == [ours[index] for index in whole]
        levels = (
            "--granularity=5",
            "--granularity=10",
            "--granularity=coarse",
            f"--output={tmp_path / 'served.jsonl'}",
        )
        result = cli("summarize", sample / "test", *levels, "--checkpoint", export, "--url", server.url)
        assert result.code == 0, result.err
    assert [[node["summary"] for node in row["timeline"]] for row in read_rows(tmp_path / "served.jsonl")] == [
        [node.summary for node in row.nodes] for row in run_method(local, "lora", flood, [5, 10, "coarse"])
    ]


def test_a_server_that_runs_the_base_model_is_refused(refused, export, tiny_model, sample, tmp_path):
    with llama_server(tiny_model, tmp_path) as server:
        assert "base model" in refused("summarize", sample / "test", "--checkpoint", export, "--url", server.url)


def test_a_server_that_stops_part_way_loses_no_finished_topic(cli, refused, export, sample, tmp_path, monkeypatch):
    port, timelines, done = free_port(), Summarizer.timelines, []
    url = f"--url=http://127.0.0.1:{port}/v1"
    command = ("summarize", sample / "train", "--granularity=2", "--checkpoint", export, url, "--retries=0")

    def stopping(self, topic, *rest):
        made = timelines(self, topic, *rest)
        done.append(topic.id)
        if len(done) == 2:
            server.kill()
            server.wait()
        return made

    monkeypatch.setattr(Summarizer, "timelines", stopping)
    with llama_server(export, tmp_path, port) as server:
        assert f"{port}/v1 failed: Connection error" in refused(*command, "--output", tmp_path / "all.jsonl")
    with llama_server(export, tmp_path, port):
        assert cli(*command, "--output", tmp_path / "all.jsonl").code == 0
    assert [row["id"] for row in read_rows(tmp_path / "all.jsonl")] == done


def test_a_server_without_log_probabilities_is_refused_with_the_reason(refused, export, sample, server):
    options = ("--checkpoint", export, "--url", server, "--model", SMALL_MODEL, "--retries=0")
    assert "log-probabilities" in refused("summarize", sample / "test", *options)


def test_an_export_and_a_checkpoint_are_told_apart(refused, export, run_folder, sample):
    summarize = ("summarize", sample / "test", "--checkpoint")
    assert "give its checkpoint" in refused(*summarize, export)
    assert "dtels export" in refused(*summarize, run_folder / "best", f"--url=http://127.0.0.1:{free_port()}/v1")


@pytest.mark.parametrize("after_bias", [False, True])
def test_answers_in_vllms_form_with_log_probabilities_from_before_or_after_the_bias(export, local, flood, after_bias):
    model, tokenizer = transformers.AutoModelForCausalLM.from_pretrained(export), local.lm.prompter.template.tokenizer

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            raw = model(torch.tensor([asked["prompt"]])).logits[0, -1].detach()
            biased = raw.clone()
            biased[[int(token) for token in asked["logit_bias"]]] += 100
            reported = (biased if after_bias else raw).log_softmax(0)
            tokens = [*reported.topk(asked["logprobs"]).indices, biased.argmax()]
            top = {tokenizer.decode([token]): reported[token].item() for token in tokens}
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [{"logprobs": {"top_logprobs": [top]}}]}).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        served = load_served_decoder(export, ChatSettings("merged", f"http://127.0.0.1:{server.server_port}/v1"))
        assert_scores_agree(served, local, flood)
        server.shutdown()


def test_an_export_does_not_pass_on_the_base_models_sampling_settings(cli, run_folder, tiny_model, tmp_path):
    base = shutil.copytree(tiny_model, tmp_path / "base")
    (base / "generation_config.json").write_text('{"repetition_penalty": 1.1, "eos_token_id": [1, 0]}')
    assert cli("export", run_folder / "last", "--model", base, "--output", tmp_path / "merged").code == 0
    settings = json.loads((tmp_path / "merged/generation_config.json").read_text())
    assert (settings["eos_token_id"], "repetition_penalty" in settings) == ([1, 0], False)
