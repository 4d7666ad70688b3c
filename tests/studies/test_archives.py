"""What a run hashes and packs, and what stays on the machine."""

import hashlib
import json
import os
import random
import shutil
import signal
import struct
import tarfile
import zlib

from harness import NO_PROGRAMS, StudyTest, has_logged, run_json
from waiting import wait_until

MODEL = """\
split: {validation: 0.25}
model: {layers: [{type: dense, units: auto}]}
loss: softmax_cross_entropy
optimizer: adam
training: {steps: 6}
"""
TEXT_MODEL = """\
split: {validation: 0.2}
model: {layers: [{type: embedding, size: 4}, {type: linear, units: auto}]}
loss: softmax_cross_entropy
optimizer: adam
training: {steps: 3}
"""


def grey_png(level):
    def chunk(kind, data):
        return struct.pack(f">I{len(data) + 4}sI", len(data), kind + data, zlib.crc32(kind + data))
    return (b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", struct.pack(">IIBBBBB", 2, 1, 8, 0, 0, 0, 0))
            + chunk(b"IDAT", zlib.compress(bytes([0, *divmod(level, 256)]), 0))
            + chunk(b"IEND", b""))


class Archives(StudyTest):
    def put(self, name, content):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_bytes(content)
        return content

    def table(self, name, cells):
        return self.put(name, ("file,y\n" + "".join(
            f"{cell},c{row % 2}\n" for row, cell in enumerate(cells))).encode())

    def use_table(self, options=""):
        self.write("a.yaml", "dataset: {type: csv, path: d/t.csv, target: y, images: [file]"
                   + options + "}\n" + MODEL.replace("auto", "auto, inputs: [file]"))

    def contents(self, archive):
        with tarfile.open(self.folder / archive) as tar:
            return {each.name: tar.extractfile(each).read() for each in tar if each.isfile()}

    def assert_packs(self, read, *originals):
        """Runs a.yaml, which must read exactly the files with these contents."""
        self.netkiln("run", "a.yaml", "--out", "r")
        self.netkiln("verify", "r")
        self.netkiln("report", "r", "--out", "r.html")
        self.netkiln("pack", "r", "--out", "plain.tar.gz")
        for content in [*self.contents("plain.tar.gz").values(),
                        (self.folder / "r.html").read_bytes()]:
            self.assertNotIn(b"patient", content)
        self.netkiln("pack", "r", "--out", "r.tar.gz", "--with-data")
        self.assertCountEqual([content for name, content in self.contents("r.tar.gz").items()
                               if name.split("/")[1] == "data"], read)
        for name in originals:
            shutil.rmtree(self.folder / name)
        self.assertNotIn("not checked", self.netkiln("verify", "r.tar.gz").stdout)
        self.assertTrue(self.netkiln("reproduce", "r.tar.gz").stdout.endswith("identical\n"))

    def test_images_outside_the_folder_of_their_table_are_packed(self):
        read = [self.put(f"{'ef'[i % 2]}/{i // 2}/patient.png", grey_png(i * 99))
                for i in range(24)]
        cells = [f"../e/{i // 2}/patient.png" if i % 2 == 0
                 else self.folder / f"f/{i // 2}/patient" for i in range(24)]
        read += [self.put("d/.hidden/patient.png", grey_png(1)),
                 self.table("d/t.csv", cells + [".hidden/patient.png"])]
        self.use_table()
        self.assert_packs(read, "d", "e", "f")
        with tarfile.open(self.folder / "r.tar.gz") as tar:
            tar.extractall(self.folder / "u")
        self.netkiln("run", "u/a/config.yaml", "--out", "again")
        self.assertEqual(run_json(self.folder / "again")["metrics"],
                         run_json(self.folder / "r")["metrics"])

    def test_any_number_of_images_beside_their_table_are_hashed_and_packed(self):
        read = [self.put(f"d/patient{i}.png", grey_png(i * 50)) for i in range(1100)]
        read.append(self.table("d/t.csv", [f"patient{i}.png" for i in range(1100)]))
        self.put("d/unnamed.png", grey_png(1))
        self.put("d/notes.txt", b"private")
        self.use_table()
        self.assert_packs(read)
        self.put("d/notes.txt", b"edited")
        shutil.move(self.folder / "d", self.folder / "moved")
        self.assertNotIn("not checked",
                         self.netkiln("verify", "plain.tar.gz", "--data", "moved").stdout)
        self.netkiln("reproduce", "plain.tar.gz", "--data", "moved")
        shutil.move(self.folder / "moved", self.folder / "d")
        self.put("d/patient1077.png", grey_png(3))
        self.assertIn("is changed", self.netkiln("verify", "r", status=1).stdout)
        self.refused(["resume", "r", "training.steps=9"], "has changed")
        self.refused(["pack", "r", "--with-data", "--out", "no.tar.gz"], "has changed")

    def test_two_tables_whose_images_have_the_same_names(self):
        read = [self.put(f"{side}/images/patient{i}.png", grey_png(i * 99 + ord(side)))
                for side in "de" for i in range(12)]
        names = [f"patient{i}.png" for i in range(12)]
        read += [self.table("d/t.csv", names), self.table("e/t.csv", names[::-1])]
        self.put("d/images/notes.txt", b"private")
        self.use_table(", test_path: e/t.csv")
        self.assert_packs(read, "d", "e")

    def test_a_named_image_folder_gives_only_the_images_that_the_table_names(self):
        read = [self.put(f"e/patient{i}.png", grey_png(i * 99)) for i in range(12)]
        read.append(self.table("d/t.csv", [f"patient{i}" for i in range(12)]))
        self.put("e/unnamed.png", grey_png(1))
        self.use_table(", image_folder: e")
        self.assert_packs(read, "d", "e")

    def test_a_folder_of_classes_gives_only_the_images_of_its_sets(self):
        read = [self.put(f"d/{'train' if i < 16 else 'test'}/c{i % 2}/patient{i}.png",
                         grey_png(i * 99)) for i in range(20)]
        self.put("d/train/c0/notes.txt", b"private")
        self.put("d/spare/1.png", grey_png(1))
        self.write("a.yaml", "dataset: {type: image_folder, path: d}\n" + MODEL)
        self.assert_packs(read)
        self.netkiln("sweep", "a.yaml", "seed=1,2", "--out", "s")
        self.netkiln("pack", "s", "--with-data", "--out", "s.tar.gz")
        self.assertNotIn(b"private", self.contents("s.tar.gz").values())
        self.put("d/train/c0/new.png", grey_png(2))
        self.netkiln("verify", "r", status=1)
        shutil.rmtree(self.folder / "d")
        self.netkiln("reproduce", "s.tar.gz")

    def test_a_folder_of_texts_gives_only_those(self):
        read = [self.put(f"d/{i}.txt", f"text {i} of some words\n".encode() * 20) for i in range(3)]
        self.put("d/scan.png", grey_png(1))
        self.write("a.yaml", "dataset: {type: text, path: d, context: 8}\n" + TEXT_MODEL)
        self.assert_packs(read, "d")

    def test_folders_of_labelled_texts_give_only_those(self):
        read = [self.put(f"d/c{i % 2}/patient{i}.txt", f"text {i}".encode()) for i in range(20)]
        self.put("d/notes.txt", b"private")
        self.write("a.yaml", "dataset: {type: text_folder, path: d}\n"
                   + MODEL.replace("dense", "token_bag"))
        self.assert_packs(read, "d")

    def test_a_completed_model_outlives_a_lengthening_that_diverges(self):
        self.netkiln("run", "a.yaml", "model.layers=[{type: linear, units: 1}]", "training.steps=5",
                     "optimizer.learning_rate=3", "--out", "r")
        model = (self.folder / "r/model.safetensors").read_bytes()
        kept = "r/checkpoints/earlier-model-5.safetensors"
        self.assertIn(kept, self.netkiln("resume", "r", "training.steps=5000", status=3).stderr)
        self.assertEqual((self.folder / kept).read_bytes(), model)
        self.assertFalse((self.folder / "r/model.safetensors").exists())
        self.netkiln("verify", "r")
        self.netkiln("run", "r/config.yaml", "model.weights=" + kept, "training.steps=1",
                     "--out", "next")

    def test_predict_warns_of_lines_that_get_no_answer(self):
        self.write("t.csv", "x,y\n" + "".join(f"{x},{2 * x}\n" for x in range(60)))
        self.netkiln("run", "a.yaml", "dataset={type: csv, path: t.csv, target: y}", "--out", "r")
        for text, slides in (("x\n5\n\n50\n", True), ("x,y\n5,1\n,\n50,1\n", True),
                             ("x\n5\n50\n\n", False)):
            self.write("new.csv", text)
            said = self.netkiln("predict", "r", "--input", "new.csv").stderr
            self.assertEqual("first line 3; they get no answer" in said, slides, said)

    def test_a_run_that_diverges_after_resuming_keeps_no_earlier_model(self):
        # The weights grow by a ten-thousandth at each step, until they overflow.
        self.write("a.yaml", """\
dataset: {type: inline, inputs: [1], targets: [5]}
model: {layers: [{type: linear, units: 1, bias: false}]}
loss: mse
optimizer: {type: sgd, learning_rate: 1.00005}
training: {steps: 10000000}
logging: {every: 2000 steps}
""")
        self.netkiln("run", "a.yaml", "--out", "whole", status=3)
        process = self.start("run", "a.yaml", "--out", "r")
        wait_until(lambda: has_logged(self.folder / "r"))
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(), 130)
        self.assertTrue((self.folder / "r/model.safetensors").exists())
        self.netkiln("resume", "r", status=3)
        self.assertCountEqual(set(os.listdir(self.folder / "r")) - {"checkpoints"},
                              set(os.listdir(self.folder / "whole")) - {"checkpoints"})
        self.assertIsNone(run_json(self.folder / "r")["saved_step"])
        self.netkiln("verify", "r")

    def test_a_run_keeps_its_byte_pairs_and_needs_no_program(self):
        chance = random.Random(0)
        words = ["".join(chance.choices("abcdef", k=5)) for _ in range(600)]
        self.write("t.txt", " ".join(chance.choices(words, k=3000)))
        self.write("a.yaml", "dataset: {type: text, path: t.txt, tokens: {bpe: 450}, context: 8}\n"
                   + TEXT_MODEL)
        self.netkiln("run", "a.yaml", "--out", "r", env=NO_PROGRAMS)
        self.netkiln("generate", "r", "--prompt", words[0], env=NO_PROGRAMS)
        # Another version would learn other tokens from the same options, as another size does here.
        config = self.folder / "r/config.yaml"
        config.write_text(config.read_text().replace("size: 450", "size: 400"))
        info = run_json(self.folder / "r")
        info["files"]["config.yaml"] = hashlib.sha256(config.read_bytes()).hexdigest()
        self.write("r/run.json", json.dumps(info))
        self.assertIn("size: 400", config.read_text())
        self.assertTrue(self.netkiln("reproduce", "r").stdout.endswith("identical\n"))
