"""What runs on a pretrained model store, refuse and export."""

import json
import os
import re
import shutil
import subprocess
import sys
import unittest

from pretrained_harness import PROGRAM, SOURCE, PretrainedTest, run_bytes, run_json, torch

sys.path.insert(0, str(SOURCE / "tests" / "support"))
from test_mpi import command_of  # noqa: E402
from waiting import wait_until  # noqa: E402

if torch:
    import checkpoints
    import numpy as np
    import onnxruntime
    import peft
    import safetensors.torch
    from peer_model import PeerModel

LONG = ["training.steps=300", "training.batch_size=4", "training.shuffle=true",
        "logging.checkpoint_every=7 steps"]


def tensors_of(file):
    return safetensors.torch.load_file(file)


class StoredRuns(PretrainedTest):
    def test_lora_has_the_same_bytes_at_any_thread_count_and_after_a_kill(self):
        self.use("gpt2")
        self.write_experiment(tune="lora")
        whole = self.train(*LONG, "--threads", 1)
        self.assertEqual(run_bytes(self.train(*LONG, "--threads", 3)), run_bytes(whole))
        process = self.start("run", "tune.yaml", *LONG, "--out", "killed")
        wait_until(lambda: list(self.folder.glob("killed/checkpoints/[!.]*")))
        process.kill()
        process.wait()
        self.netkiln("resume", "killed")
        self.assertEqual(run_bytes(self.folder / "killed"), run_bytes(whole))
        stored = [name for file in whole.rglob("*.safetensors") for name in tensors_of(file)]
        self.assertIn("body.h.1.block.qkv.lora_B.weight", stored)
        self.assertEqual([name for name in stored if "body" in name and "lora" not in name], [])

    @unittest.skipUnless(shutil.which("mpirun"), "it needs openmpi-bin")
    def test_each_way_to_tune_has_the_same_bytes_over_mpi(self):
        self.use("bert")
        for tune in ("none", "lora", "all"):
            # The wide layer gives even a frozen body's head two shards.
            self.write_experiment([{"type": "dense", "units": 8192}], tune=tune)
            subprocess.run(command_of((2, PROGRAM, "run", "tune.yaml", "--out", tune)), check=True,
                           cwd=self.folder, capture_output=True, stdin=subprocess.DEVNULL)
            self.assertEqual(run_bytes(self.folder / tune), run_bytes(self.train()))

    def test_cached_outputs_change_no_byte_and_follow_the_weights(self):
        self.use("bert")
        self.write_experiment()
        cache = {**os.environ, "XDG_CACHE_HOME": str(self.folder / "cache")}
        without = run_bytes(self.train(env={**cache, "NETKILN_CACHE_GB": "0"}))
        for _ in range(2):
            self.assertEqual(run_bytes(self.train(env=cache)), without)
            self.assertEqual(len(list(self.folder.glob("cache/netkiln/*/derived-*/rows"))), 1)
        tensors = tensors_of(self.base / "model.safetensors")
        tensors["bert.pooler.dense.bias"] += 1
        safetensors.torch.save_file(tensors, self.base / "model.safetensors")
        self.assertNotEqual(run_bytes(self.train(env=cache)), without)

    def test_a_frozen_body_drops_nothing_and_keeps_its_statistics(self):
        for family in ("bert", "resnet"):
            shutil.rmtree(self.base, ignore_errors=True)
            self.use(family)
            self.write_experiment()
            first = self.train("training.steps=1", "optimizer.learning_rate=0")
            losses = []
            # With starting weights, the body stays in the model that is trained.
            for more in ([], [f"model.weights={first}/model.safetensors"]):
                run = self.train("logging.every=1 step", *more)
                lines = (run / "metrics.jsonl").read_text().splitlines()
                losses.append([json.loads(line)["loss"] for line in lines])
            np.testing.assert_allclose(*losses, rtol=1e-5)

    def test_augmented_images_reach_a_frozen_body(self):
        self.use("resnet")
        self.write_experiment()
        self.assertNotEqual(run_bytes(self.train("training.augment=[random_flip]")),
                            run_bytes(self.train()))

    def test_the_rate_falls_by_depth(self):
        self.use("llama")
        base = tensors_of(self.base / "model.safetensors")
        changes = []
        for decay in (1, 0.5):
            self.write_experiment(tune="all", rate_decay=decay)
            run = self.train("training.steps=1", "optimizer.learning_rate=1")
            tuned = tensors_of(self.exported(run) / "model.safetensors")
            changes.append({name: (tuned[name] - base[name]).norm() for name in base})
        for name, share in {"norm": 1, "layers.1.mlp.up_proj": 1, "layers.0.mlp.up_proj": 0.5,
                            "embed_tokens": 0.25}.items():
            name = f"model.{name}.weight"
            self.assertAlmostEqual(float(changes[1][name] / changes[0][name]), share, 3, name)

    def test_texts_that_the_model_cannot_spell_are_named(self):
        self.use("bert")
        self.write_experiment()
        self.assertNotIn("unknown to", self.netkiln("check", "tune.yaml").stdout)
        self.refused(["predict", self.train(), "--input", "rows.csv", "dataset.context=8"],
                     "belongs to the trained model")
        self.write("rows.csv", "x,label\nสวัสดี ครับ,a\nขอบคุณ มาก,b\n")
        self.assertIn("50% of the tokens of 'x' are unknown",
                      self.netkiln("check", "tune.yaml").stdout)

    def test_an_archive_brings_its_base_and_a_changed_base_is_refused(self):
        self.use("bert")
        self.write_experiment(tune="lora")
        run = self.train()
        self.assertIn("model.safetensors", run_json(run)["provenance"]["bases"][0]["files"])
        self.netkiln("pack", run, "--with-data", "--out", "whole.tar.gz")
        checkpoints.edit_config(self.base, layer_norm_eps=0.1)
        self.refused(["evaluate", run], "config.json", "has changed since the run")
        shutil.rmtree(self.base)
        self.refused(["evaluate", run], "is missing", "--with-data")
        self.assertIn("identical", self.netkiln("reproduce", "whole.tar.gz").stdout)

    def test_a_run_keeps_its_commit_when_the_branch_moves_on(self):
        self.use("bert")
        repository = self.folder / "hub" / "models--some--bert"
        (repository / "refs").mkdir(parents=True)
        hub = {**os.environ, "HF_HUB_CACHE": str(self.folder / "hub"), "NETKILN_OFFLINE": "1"}
        self.write_experiment(**{"from": "some/bert"})
        runs = []
        for commit in ("a" * 40, "b" * 40):
            shutil.copytree(self.base, repository / "snapshots" / commit)
            (repository / "refs" / "main").write_text(commit)
            runs.append(self.train(env=hub))
            checkpoints.edit_config(self.base, layer_norm_eps=0.1)
        self.assertNotEqual(*map(run_bytes, runs))
        self.assertIn("identical", self.netkiln("reproduce", runs[0], env=hub).stdout)

    def test_a_later_run_starts_from_the_tuned_weights_or_is_refused(self):
        self.use("bert")
        self.write_experiment(tune="all")
        first = self.train()
        self.write_experiment()
        later = self.train(f"model.weights={first}/model.safetensors")
        self.assert_close(self.predicted(later, "--layer", "body"),
                          torch.tensor(np.stack(self.predicted(first, "--layer", "body"))), "body")
        self.write_experiment(tune="lora")
        adapted = self.train()
        self.write_experiment()
        self.refused(["check", "tune.yaml", f"model.weights={adapted}/model.safetensors"], "lora_A")


class Checkpoints(PretrainedTest):
    def assert_gives_what_the_peer_does(self, **options):
        self.write_experiment(**options)
        self.assert_close(self.predicted(self.train(), "--layer", "body"),
                          PeerModel(self.base).pooled(self.rows), "pooled")

    def test_shards_and_short_floats(self):
        self.use("gpt2", max_shard_size="8KB")
        shards = sorted(self.base.glob("model-*.safetensors"))
        self.assertGreater(len(shards), 1)
        for file, kind in zip(shards, (torch.float16, torch.bfloat16)):
            narrow = {name: values.to(kind) for name, values in tensors_of(file).items()}
            safetensors.torch.save_file(narrow, file, {"format": "pt"})
        self.assert_gives_what_the_peer_does()

    def test_the_manuals_own_family(self):
        self.use("qwen2")
        self.write_experiment()
        self.refused(["check", "tune.yaml"], "no family for the architecture 'qwen2'", "llama")
        manual = (SOURCE / "docs" / "families.md").read_text()
        self.write("qwen2.yaml", re.search(r"```yaml\n(families:.*?)```", manual, re.S)[1])
        self.assert_gives_what_the_peer_does(family="qwen2.yaml")

    def test_what_is_not_implemented_is_refused_by_name(self):
        self.use("llama")
        self.write_experiment(tune="lora", lora={"targets": ["q_prog"]})
        self.refused(["check", "tune.yaml"], "'q_prog'", "did you mean 'q_proj'")
        self.write_experiment()
        config = (self.base / "config.json").read_text()
        for change, phrase in [({"rope_parameters": {"rope_type": "yarn"}}, "rope_type: yarn"),
                               ({"sliding_window": 4}, "sliding_window: 4"),
                               ({"hidden_act": "relu9"}, "relu9"),
                               ({"num_hidden_layers": 1}, "no layer uses: 'model.layers.1."),
                               ({"num_hidden_layers": 3}, "lacks the tensor 'layers.2."),
                               ({"intermediate_size": 8}, "is 24×16")]:
            checkpoints.edit_config(self.base, **change)
            self.refused(["check", "tune.yaml"], phrase)
            (self.base / "config.json").write_text(config)


class Exports(PretrainedTest):
    def test_last_layers_become_the_librarys_own_head(self):
        wide = {"type": "dense", "units": 16}
        for family, after in [("bert", [{"type": "dropout", "rate": 0.1}]), ("resnet", []),
                              ("distilbert", [{**wide, "activation": "relu"}]), ("vit", []),
                              ("roberta", [{**wide, "activation": "tanh"}]), ("dinov2", []),
                              ("timm_resnet", [])]:
            shutil.rmtree(self.base, ignore_errors=True)
            self.use(family)
            self.write_experiment(after, {"calibration": {"scale": 2, "shifts": [0, 1, 0]}})
            run = self.train()
            peer = PeerModel(self.exported(run), with_head=True)
            self.assert_close(self.predicted(run), torch.stack(peer.logits(self.rows)).softmax(1),
                              family)
            self.assertIn("c", peer.config.get("label2id") or peer.config["label_names"])

    def test_a_language_models_adapter_and_tied_head(self):
        self.use("gpt2")
        self.write("story.txt", "the cat sat on the mat and then a dog ran over the road\n" * 20)
        for tune in ("lora", "all"):
            layer = {"type": "pretrained", "from": "base", "output": "logits", "tune": tune}
            self.write("tune.yaml", json.dumps({
                "dataset": {"type": "text", "path": "story.txt", "context": 8},
                "model": {"layers": [layer]}, "loss": "softmax_cross_entropy",
                "optimizer": {"type": "adam", "learning_rate": 0.03}, "training": {"steps": 60}}))
            run = self.train()
            peer = PeerModel(self.exported(run), with_head=True)
            ids = torch.tensor([peer.prepare("the cat sat on", add_special_tokens=False).input_ids])
            wanted = peer.model(ids).logits
            before = PeerModel(self.base, with_head=True).model(ids).logits
            self.assertGreater((wanted - before).abs().max(), 1)
            if tune == "lora":
                adapted = peft.PeftModel.from_pretrained(PeerModel(self.base, True).model,
                                                         self.exported(run, "--adapter"))
                self.assert_close(adapted(ids).logits.detach().numpy(), wanted, "adapter")
            else:
                self.assertEqual(peer.prepare.decode(wanted[0, -1].argmax()), "the")
                self.refused(["export", run, "--format", "huggingface", "--adapter", "--out", "a"],
                             "not tuned with LoRA")

    def test_onnx_has_the_whole_model(self):
        for family in ("roberta", "llama"):
            shutil.rmtree(self.base, ignore_errors=True)
            self.use(family)
            self.write_experiment(tune="lora")
            run = self.train()
            self.netkiln("export", run, "--out", "model.onnx")
            session = onnxruntime.InferenceSession(self.folder / "model.onnx")
            tokens, lengths = session.get_inputs()
            rows = PeerModel(self.base).prepare(self.rows).input_ids
            found = session.run(["output"], {
                tokens.name: [ids + [0] * (tokens.shape[1] - len(ids)) for ids in rows],
                lengths.name: [len(ids) for ids in rows]})[0]
            self.assert_close(self.predicted(run), torch.tensor(found), family)
