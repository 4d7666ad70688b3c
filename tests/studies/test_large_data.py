"""Data that stays on the disk: mapped arrays, the cache of conversions, and little memory."""

import mmap
import os
import random
import pathlib
import resource
import shutil
import subprocess
import tempfile

from harness import PROGRAM, StudyTest, run_bytes, run_json
from test_archives import grey_png
from waiting import wait_until
from team import npy_header

MODEL = """\
split: {validation: 500, test: 500}
model: {layers: [{type: dense, units: auto}]}
loss: softmax_cross_entropy
metrics: [accuracy]
optimizer: adam
training: {steps: 30}
"""
LANGUAGE = """\
dataset: {type: text, path: t.txt, tokens: words, context: 16}
split: {validation: 2000}
model: {layers: [{type: embedding, size: 4}, {type: linear, units: auto}]}
loss: softmax_cross_entropy
optimizer: adam
training: {steps: 30}
"""


def limited(kind, megabytes):
    return lambda: resource.setrlimit(kind, (megabytes * 10**6,) * 2)


class LargeData(StudyTest):
    def setUp(self):
        super().setUp()
        self.environment = {**os.environ, "XDG_CACHE_HOME": str(self.folder / "cache")}

    def train(self, out, *arguments, cache_gb="", status=0, **options):
        return self.netkiln("run", "a.yaml", *arguments, "--out", out, "--threads", 2,
                            env={**self.environment, "NETKILN_CACHE_GB": cache_gb}, status=status,
                            **options)

    def kept(self):
        """Each converted file, with what tells whether it has been written again."""
        return {path: path.stat().st_ino for path in self.folder.glob("cache/netkiln/*/*/rows")}

    def assert_same_runs(self, *names):
        for name in names[1:]:
            self.assertEqual(run_bytes(self.folder / name), run_bytes(self.folder / names[0]))
            self.assertEqual((self.folder / name / "encoding.json").read_bytes(),
                             (self.folder / names[0] / "encoding.json").read_bytes())

    def assert_little_memory_changes_nothing(self, conversions):
        self.train("in_memory", cache_gb="0")
        self.assertEqual(self.kept(), {})
        self.train("first", preexec_fn=limited(resource.RLIMIT_DATA, 100))
        kept = self.kept()
        self.assertEqual(len(kept), conversions)
        self.train("second", preexec_fn=limited(resource.RLIMIT_DATA, 100))
        self.assertEqual(self.kept(), kept)
        self.assert_same_runs("in_memory", "first", "second")

    def write_array(self):
        chance = random.Random(0)
        rows = 110_000
        (self.folder / "x.npy").write_bytes(npy_header("|u1", (rows, 1000))
                                            + chance.randbytes(rows * 100) * 10)
        (self.folder / "y.npy").write_bytes(npy_header("|u1", (rows,)) + b"\0\1" * (rows // 2))
        self.write("a.yaml", "dataset: {type: npy, inputs: x.npy, targets: y.npy, scale: 0.004}\n"
                   + MODEL)

    def write_table(self):
        chance = random.Random(0)
        rows = [",".join(map(str, chance.choices(range(10), k=28))) + f",t{row % 7},c{row % 2}\n"
                for row in range(1000)]
        with open(self.folder / "t.csv", "w") as table:
            table.write("".join(f"x{i}," for i in range(29)) + "town,y\n")
            table.writelines(f"{row % 9973},{rows[row % 1000]}" for row in range(1_000_000))
        self.write("a.yaml", "dataset: {type: csv, path: t.csv, target: y}\n" + MODEL)

    def write_pictures(self):
        for number in range(2100):
            (self.folder / "p" / f"c{number % 2}").mkdir(parents=True, exist_ok=True)
            (self.folder / "p" / f"c{number % 2}" / f"{number}.png").write_bytes(grey_png(number))
        self.write("a.yaml", "dataset: {type: image_folder, path: p}\n" + MODEL)

    def test_an_array_is_mapped_and_not_copied(self):
        self.write_array()
        self.assert_little_memory_changes_nothing(0)
        subprocess.run(["gzip", "-1", "x.npy"], cwd=self.folder, check=True)
        self.train("packed", "dataset.inputs=x.npy.gz", cache_gb="0")
        self.assert_same_runs("first", "packed")

    def test_a_table_is_converted_once(self):
        self.write_table()
        self.assert_little_memory_changes_nothing(1)
        shutil.rmtree(self.folder / "cache")

        def without_room():
            limited(resource.RLIMIT_DATA, 100)()
            limited(resource.RLIMIT_FSIZE, 20)()
        failure = self.train("none", status=1, preexec_fn=without_room).stderr
        self.assertRegex(failure, "has no room for(.|\n)*XDG_CACHE_HOME")
        warning = self.train("full", preexec_fn=limited(resource.RLIMIT_FSIZE, 20)).stderr
        self.assertIn("will be converted again next time", warning)
        self.assertLess(sum(path.stat().st_size for path in self.folder.glob("cache/**/*")), 1e6)
        self.assert_same_runs("first", "full")

    def test_a_text_is_cut_into_tokens_once(self):
        chance = random.Random(0)
        words = [f"{'word' * 3}{chr(97 + i % 26)}{chr(97 + i // 26)}" for i in range(300)]
        self.write("t.txt", " ".join(chance.choices(words, k=100_000)) * 45)
        self.write("a.yaml", LANGUAGE)
        self.assert_little_memory_changes_nothing(3)

    def test_the_cache_goes_by_content(self):
        self.write_pictures()
        both = [subprocess.Popen([PROGRAM, "run", "a.yaml", "--out", out], cwd=self.folder,
                                 env=self.environment, stdout=subprocess.DEVNULL,
                                 stderr=subprocess.DEVNULL) for out in ("one", "two")]
        self.assertEqual([process.wait() for process in both], [0, 0])
        kept = self.kept()
        self.assertEqual(len(kept), 1)
        shutil.copytree(self.folder / "p", self.folder / "q")
        self.assertIn("from q", self.train("moved", "dataset.path=q").stderr)
        self.assertEqual(self.kept(), kept)
        [rows] = kept
        os.truncate(rows, rows.stat().st_size - 1)
        self.train("mended")
        # Zeros might change nothing, as the first class's labels may lie there.
        damage = b"\xff" * 4096
        with open(rows, "r+b") as file:
            file.write(damage)
        for remembered in self.folder.glob("cache/netkiln/*/hash-*/hash"):
            remembered.write_text("0" * remembered.stat().st_size)
        self.netkiln("reproduce", "one", env=self.environment)
        self.assertEqual(rows.read_bytes()[:4096], damage, "reproduce used the cache")
        self.assertIn("is damaged", self.train("overwritten").stderr)
        self.netkiln("verify", "overwritten")
        self.train("uncached", cache_gb="0")
        self.assert_same_runs("uncached", "one", "two", "moved", "mended", "overwritten")

        for picture in self.folder.glob("p/c0/1*.png"):
            times = picture.stat()
            picture.write_bytes(grey_png(60_000))
            os.utime(picture, ns=(times.st_atime_ns, times.st_mtime_ns))
        self.train("edited")
        self.train("edited_uncached", cache_gb="0")
        self.assert_same_runs("edited", "edited_uncached")
        self.assertNotEqual(run_bytes(self.folder / "edited"), run_bytes(self.folder / "one"))

    def test_pictures_that_a_table_names_are_kept_under_their_hash(self):
        for folder, conversions in ((".", 1), ("p", 2)):
            (self.folder / folder).mkdir(exist_ok=True)
            for number in range(1100):
                (self.folder / folder / f"{number}.png").write_bytes(grey_png(number))
            self.write("t.csv", "file,y\n" + "".join(f"{folder}/{number}.png,c{number % 2}\n"
                                                     for number in range(1100)))
            self.write("a.yaml", "dataset: {type: csv, path: t.csv, target: y, images: [file], "
                       "size: 250}\n" + MODEL.replace("auto", "auto, inputs: [file]"))
            self.train(f"r{conversions}", "training.steps=2")
            self.assertEqual(len(self.kept()), conversions)
        (self.folder / "p/0.png").write_bytes(grey_png(60_000))
        kept = self.kept()
        self.train("edited", "training.steps=2")
        self.assertNotEqual(self.kept(), kept)

    def test_the_cache_keeps_its_limit_and_can_be_cleared(self):
        self.write_pictures()
        for side in (100, 101, 102):
            self.train(f"r{side}", f"dataset.size={side}", cache_gb="0.05")
        self.assertEqual(sorted(path.stat().st_size // 2100 // 100 for path in self.kept()),
                         [102, 104])
        self.assertRegex(self.netkiln("cache", env=self.environment).stdout, r"data +4\d.* MB +20")
        self.assertRegex(self.netkiln("cache", "--clear", env=self.environment).stdout, "data +0 ")
        self.assertEqual(self.kept(), {})
        self.refused(["cache", "plugin"], "plugins")
        self.assertIn("NETKILN_CACHE_GB", self.train("bad", cache_gb="lots", status=2).stderr)

    def test_a_cache_in_memory_keeps_little(self):
        memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE")
        if memory > 1.9e11 or " /dev/shm tmpfs " not in pathlib.Path("/proc/mounts").read_text():
            self.skipTest("there is no tmpfs, or the memory is too large to limit the cache")
        with tempfile.TemporaryDirectory(dir="/dev/shm") as cache:
            table = self.netkiln("cache", env={**os.environ, "XDG_CACHE_HOME": cache}).stdout
        self.assertNotRegex(table, r"data +0 \S+ +20(\.0)? GB")

    def test_an_array_that_changes_or_shrinks_stops_the_run_and_loses_nothing(self):
        self.write_array()
        original = (self.folder / "x.npy").read_bytes()
        run = ["training.steps=100000", "logging.checkpoint_every=5000 steps",
               "logging.every=5000 steps", "logging.evaluate_every=50000 steps"]
        self.train("whole", *run)

        def disturb(out, path, act):
            process = subprocess.Popen(
                [PROGRAM, "run", "a.yaml", f"dataset.inputs={path}", *run, "--out", out],
                text=True, cwd=self.folder, env=self.environment, stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE)
            wait_until(lambda: list(self.folder.glob(f"{out}/checkpoints/[!.]*")))
            act(path)
            return process.communicate()[1], process.returncode

        def assert_stops(out, path, spoil):
            message, status = disturb(out, path, spoil)
            self.assertRegex(message, "x.npy.*while it was in use")
            self.assertEqual(status, 2)
            self.assertNotEqual(run_json(self.folder / out)["status"], "completed")
            path.write_bytes(original)
            self.netkiln("resume", out, env=self.environment)
            self.assert_same_runs("whole", out)

        def overwrite(path):
            times = path.stat()
            with open(path, "r+b") as file:
                file.seek(1000)
                file.write(bytes(10**7))
            os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))

        def replace(path):
            path.chmod(0o600)
            (self.folder / "new").write_bytes(original)
            os.replace(self.folder / "new", path)

        array = self.folder / "x.npy"
        self.assertEqual(disturb("replaced", array, replace)[1], 0)
        assert_stops("changed", array, overwrite)
        assert_stops("shrunk", array, lambda path: os.truncate(path, 500))
        # On a tmpfs, a further write through a mapping changes none of the file's times.
        has_room = os.path.isdir("/dev/shm") and shutil.disk_usage("/dev/shm").free > 2e8
        with tempfile.TemporaryDirectory(dir="/dev/shm" if has_room else None) as other:
            array = pathlib.Path(shutil.copy(array, other))
            with open(array, "r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
                mapped[:10**7] = original[:10**7]

                def write_through(_):
                    mapped[1000:10**7] = bytes(10**7 - 1000)
                assert_stops("mapped", array, write_through)
