"""`netkiln download` against a hub on the loopback address, beside the hub's standard client."""

import concurrent.futures
import importlib.util
import os
import pathlib
import random
import subprocess
import sys
import time
import unittest

from hub_server import HubTest

WEIGHTS = random.Random(0).randbytes(300_000)
FILES = {"config.json": {"model_type": "bert"}, "model.safetensors": WEIGHTS,
         "README.md": b"---\ntags: [a]\nlicense: apache-2.0\n---\nlicense: other\n",
         "modules.json": [{"path": ""}, {"path": "1_Pooling"}, {"path": "2_Normalize"}],
         "1_Pooling/config.json": {"pooling_mode_mean_tokens": True}, "onnx/model.onnx": b"unused"}


class Download(HubTest):
    def setUp(self):
        super().setUp()
        self.commit = self.hub.publish("ada/tiny", FILES)
        self.root = self.cache / "models--ada--tiny"
        self.snapshot = self.root / "snapshots" / self.commit

    def download(self, *arguments, status=0, **variables):
        return self.netkiln("download", *(arguments or ["ada/tiny"]), status=status,
                            env={**self.environment, **variables})

    def assert_whole(self):
        self.assertEqual((self.snapshot / "model.safetensors").read_bytes(), WEIGHTS)

    def assert_no_trace(self):
        self.assertFalse(os.path.lexists(self.snapshot / "model.safetensors"))
        self.assertTrue(all(len(blob.name) == 40 for blob in (self.root / "blobs").iterdir()))

    def test_it_fills_the_cache_with_what_is_read_and_only_once(self):
        done = self.download()
        self.assertEqual(done.stdout, f"{self.snapshot}\n")
        self.assertIn("under the licence apache-2.0", done.stderr)
        self.assertEqual((self.root / "refs/main").read_text(), self.commit)
        self.assertEqual({str(file.relative_to(self.snapshot)) for file in self.snapshot.rglob("*")
                          if file.is_symlink() and file.exists()}, {*FILES} - {"onnx/model.onnx"})
        self.assert_whole()
        self.hub.requests.clear()
        self.download("ada/tiny", "--revision", self.commit)
        self.assertEqual(self.hub.requests, [])
        self.download()
        self.assertEqual([request[1] for request in self.hub.requests], ["HEAD"])

    @unittest.skipUnless(importlib.util.find_spec("huggingface_hub"),
                         "PEERS names no Python with huggingface_hub")
    def test_the_standard_client_fills_the_cache_alike_and_reads_ours(self):
        def standard_client(**variables):
            subprocess.run(
                [sys.executable, "-c", "import sys, huggingface_hub as hub\n"
                 "for file in sys.argv[1:]: hub.hf_hub_download('ada/tiny', file)",
                 *({*FILES} - {"onnx/model.onnx"})], check=True,
                env={**self.environment, "HF_ENDPOINT": self.hub.endpoint, **variables})

        def layout(root):
            return {path.relative_to(root): (path.is_symlink() and path.readlink(),
                                             path.read_bytes())
                    for part in ("blobs", "refs", "snapshots") for path in (root / part).rglob("*")
                    if path.is_file()}

        theirs = self.folder / "theirs"
        standard_client(HF_HUB_CACHE=str(theirs))
        self.download(HF_HUB_CACHE=str(theirs), HF_HUB_OFFLINE="1")
        self.download()
        self.assertEqual(layout(self.root), layout(theirs / self.root.name))
        standard_client(HF_HUB_OFFLINE="1")

    def test_main_moves_on_and_the_old_commit_stays(self):
        self.download()
        later = self.hub.publish("ada/tiny", {**FILES, "config.json": {"model_type": "gpt2"}})
        self.assertIn(later, self.download().stdout)
        self.assertIn(self.commit, self.download("ada/tiny", "--revision", self.commit).stdout)
        self.assertEqual(self.hub.downloads(), 1)

    def test_offline_nothing_is_asked(self):
        for variable in "NETKILN_OFFLINE", "HF_HUB_OFFLINE":
            message = self.download(status=2, **{variable: "1"}).stderr
            self.assertIn(f"{variable} forbids", message)
            self.assertIn("netkiln download ada/tiny", message)
        self.assertEqual(self.hub.requests, [])
        self.download(HF_HUB_OFFLINE="false")
        self.hub.requests.clear()
        self.download(NETKILN_OFFLINE="1")
        self.assertEqual(self.hub.requests, [])

    def test_a_hub_that_fails_leaves_the_cache_but_never_hides_a_file(self):
        self.hub.failing = ["config.json"]
        self.assertIn("HTTP 503", self.download(status=1).stderr)
        self.hub.failing = ["modules.json"]
        self.assertIn("has no modules.json", self.download(status=1).stderr)
        self.hub.failing = []
        self.download()
        self.hub.failing = list(FILES)
        self.assertIn("only its cached files are used", self.download().stderr)

    def test_a_file_that_the_listing_has_is_not_taken_for_absent(self):
        self.download()
        (self.snapshot / "modules.json").unlink()
        (self.root / "trees").mkdir()
        (self.root / f"trees/{self.commit}.json").write_text(
            '{"format_version": 1, "files": {"modules.json": {"size": 9}}}')
        self.assertIn("has no modules.json", self.download(status=2, NETKILN_OFFLINE="1").stderr)

    def test_a_cut_download_goes_on_or_leaves_nothing(self):
        self.hub.spoil, self.hub.has_ranges = lambda sent: sent[:120_000], False
        self.assertIn("was cut", self.download(status=1).stderr)
        self.assert_no_trace()
        self.hub.has_ranges = True
        self.download()
        self.assert_whole()

    def test_a_wrong_hash_leaves_nothing(self):
        self.hub.spoil = lambda sent: sent.replace(b"bert", b"burt")
        self.assertIn("config.json of ada/tiny: what came has", self.download(status=1).stderr)
        self.hub.spoil = lambda sent: sent[::-1] if sent == WEIGHTS else sent
        self.assertIn("where the hub gives", self.download(status=1).stderr)
        self.assert_no_trace()

    def test_a_damaged_blob_is_found_and_can_be_fetched_again(self):
        self.download()
        blob = (self.snapshot / "model.safetensors").resolve()
        blob.write_bytes(WEIGHTS[::-1])
        self.assertIn(f"delete '{blob}'", self.download(status=2).stderr)
        blob.unlink()
        self.download()
        self.assert_whole()

    def test_several_at_once_download_once(self):
        self.hub.spoil = lambda sent: time.sleep(0.3 * (sent == WEIGHTS)) or sent
        with concurrent.futures.ThreadPoolExecutor() as pool:
            list(pool.map(lambda _: self.download(), range(3)))
        self.assertEqual(self.hub.downloads(), 1)
        self.assert_whole()

    def test_the_token_goes_to_the_hub_alone(self):
        self.hub.renamed["old"] = "ada/tiny"
        done = self.download("old", HF_TOKEN="made_up")
        self.assertEqual({(is_store, token) for is_store, _, _, token in self.hub.requests},
                         {(False, "Bearer made_up"), (True, None)})
        self.assertNotIn("made_up", done.stdout + done.stderr)
        (self.cache.parent / "token").write_text("logged_in\n")
        self.download()
        self.assertIn("Bearer logged_in", [request[3] for request in self.hub.requests])

    def test_shards_are_fetched_and_no_name_leads_out_of_the_cache(self):
        def publish(second):
            return self.hub.publish("ada/big", {
                "config.json": {}, "a.safetensors": b"one", second: b"two",
                "model.safetensors.index.json": {"weight_map": {"x": "a.safetensors", "y": second}}
            })

        publish("b c.safetensors")
        folder = pathlib.Path(self.download("ada/big").stdout.strip())
        self.assertEqual((folder / "b c.safetensors").read_bytes(), b"two")
        for name in "../../../../out.safetensors", str(self.folder / "out.safetensors"):
            publish(name)
            self.assertIn("not within it", self.download("ada/big", status=2).stderr)
        self.assertIn("neither a folder nor", self.download("ada/../out", status=2).stderr)
        self.download("ada/tiny", "--revision", "../../../out", status=2)
        for header in "X-Repo-Commit", "ETag":
            self.hub.headers = {header: "../../../out"}
            self.assertIn("its answer", self.download(status=1).stderr)
        self.assertEqual(list(self.folder.rglob("out*")), [])

    def test_what_cannot_be_used_is_refused_before_its_weights_come(self):
        self.hub.publish("ada/old", {"config.json": {}, "pytorch_model.bin": WEIGHTS})
        self.hub.publish("ada/own", {**FILES, "config.json": {"auto_map": {}}})
        self.hub.publish("ada/bad", {**FILES, "config.json": b"<html>"})
        for words, phrase in ((["ada/old"], "save_pretrained"), (["ada/own"], "its own code"),
                              (["ada/bad"], "not JSON"), (["ada/none"], "no such model"),
                              (["ada/tiny", "--revision", "v2"], "no revision 'v2'")):
            self.assertIn(phrase, self.download(*words, status=2).stderr)
        self.assertEqual(self.hub.downloads(), 0)
