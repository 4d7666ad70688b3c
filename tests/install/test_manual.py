"""Follows the README and the tutorial as a reader would."""

import os
import pathlib
import re
import subprocess
import tempfile
import unittest

PROGRAM = pathlib.Path(os.environ["NETKILN_PROGRAM"])
SOURCE = pathlib.Path(__file__).resolve().parents[2]
TEXT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
TICKETS = "body,topic\n" + "".join(
    f"{start} {thing} {end},{topic}\n"
    for topic, things in (("billing", ("the invoice", "my refund")),
                          ("delivery", ("the parcel", "my shipment")))
    for thing in things
    for start in ("I have a question about", "Please tell me more about", "What has happened to")
    for end in ("from last week", "that I asked for", "of this month", "you wrote to me about"))
NUMBER = r"\d+\.\d+"


def hub_cache():
    cache = os.environ.get("XDG_CACHE_HOME") or pathlib.Path.home() / ".cache"
    home = os.environ.get("HF_HOME") or pathlib.Path(cache, "huggingface")
    return pathlib.Path(os.environ.get("HF_HUB_CACHE") or pathlib.Path(home, "hub"))


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", (SOURCE / page).read_text(), re.S | re.M)


class Manual(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory(prefix="a reader ")
        self.addCleanup(scratch.cleanup)
        self.folder = pathlib.Path(scratch.name)

    def follow(self, steps):
        """Saves each YAML block under the name in its first line, runs each shell block, and looks
        for each text block in the output before it. Returns the last output."""
        environment = {**os.environ, "PATH": f"{PROGRAM.parent}:{os.environ['PATH']}",
                       "NETKILN_OFFLINE": "1", "XDG_CACHE_HOME": str(self.folder / "cache"),
                       "HF_HUB_CACHE": str(hub_cache())}
        output = ""
        for language, text in steps:
            if language == "yaml":
                (self.folder / text.split()[1]).write_text(text)
            elif language == "text":
                for line in text.splitlines():
                    self.assert_shows(output, line.lstrip("*≈"))
            else:
                done = subprocess.run(["bash", "-ec", text], cwd=self.folder, env=environment,
                                      stdin=subprocess.DEVNULL, capture_output=True, text=True)
                self.assertEqual(done.returncode, 0, text + done.stderr)
                output = done.stdout
        return output

    def assert_shows(self, output, text):
        """Another CPU rounds otherwise, which may change the figures and the rank of a tie."""
        pattern = f"({NUMBER})".join(map(re.escape, re.split(NUMBER, text)))
        found = re.search(pattern, output)
        if found is None:
            self.fail(f"the page shows\n{text}\nbut the command wrote\n{output}")
        for shown, written in zip(re.findall(NUMBER, text), found.groups()):
            self.assertAlmostEqual(float(shown), float(written), delta=0.05, msg=output)

    def test_the_readme_trains_and_reproduces(self):
        # bare_debian.sh and bare_bundle.sh run the commands that build and install netkiln.
        steps = [(language, text) for language, text in blocks("README.md")
                 if not text.startswith(("./dev", "python3")) and "--pretrained" not in text]
        self.assertIn("identical", self.follow(steps).splitlines()[-1])

    def test_the_readme_fine_tunes(self):
        if not (hub_cache() / ("models--" + TEXT_MODEL.replace("/", "--"))).is_dir():
            self.skipTest(f"the hub's cache has no {TEXT_MODEL}")
        (self.folder / "tickets.csv").write_text(TICKETS)
        self.follow(step for step in blocks("README.md") if "--pretrained" in step[1])
        self.assertEqual(len((self.folder / "topics.csv").read_text().splitlines()),
                         len(TICKETS.splitlines()))

    def test_the_tutorial(self):
        self.assertIn("identical", self.follow(blocks("docs/tutorial.md")).splitlines()[-1])
