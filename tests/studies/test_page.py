"""netkiln report, as a file and in a browser."""

import html
import json
import os
import pathlib
import re
import shutil
import subprocess
import unittest

from harness import ODD_NAMES, StudyTest, quoted_values, run_json

CLASSES = ["</script><img src=x onerror=alert(1)>", "=1+1"]
TITLE = "</title></script><b>&amp;"
CLASSIFIER = """\
dataset: {type: csv, path: t.csv, target: kind}
split: {validation: 10, test: 10}
model: {layers: [{type: dense, units: auto}]}
loss: softmax_cross_entropy
metrics: [accuracy]
optimizer: sgd
training: {epochs: 3, batch_size: 8}
"""
# Hovering waits for a frame, which a browser without a screen may never draw.
BEFORE_PAGE = """<script>
errors = [];
onerror = alert = (text) => errors.push(text);
requestAnimationFrame = (callback) => callback();
</script>"""
CHROMIUM_FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
                  "--disable-background-networking", "--disable-component-update", "--disable-sync",
                  *(["--no-sandbox"] if os.geteuid() == 0 else [])]


class Page(StudyTest):
    def report(self, *arguments):
        self.netkiln("report", *arguments, "--out", "r.html")
        return (self.folder / "r.html").read_text()

    def classifier_report(self):
        self.write("t.csv", "x,kind\n" + "".join(f"{x},{CLASSES[x > 20]}\n" for x in range(60)))
        self.write("a.yaml", CLASSIFIER)
        self.groups = self.sweep(quoted_values("name", ODD_NAMES[3:]), "--seeds", 2,
                                 "optimizer.learning_rate=0.01,0.5")
        os.remove(self.folder / "t.csv")
        return self.report("s", "--title", TITLE)

    @staticmethod
    def table(page, kind):
        page = page.replace("<wbr>", "")
        rows = re.search(f'<table class="{kind}">(.*?)</table>', page, re.S)[1].split("</tr>")[:-1]
        return [[html.unescape(cell) for cell in re.findall("<t[dh]\\b[^>]*>([^<]*)</t", row)]
                for row in rows]

    def test_tables_need_neither_a_script_nor_the_data(self):
        page = self.classifier_report()
        results = self.table(page, "results")
        self.assertEqual(results[0][1:4], ["name", "optimizer.learning_rate", "n"])
        self.assertEqual([row[1] for row in results[1:]],
                         [group["parameters"]["name"] for group in self.groups] + ["baseline"])
        self.assertEqual(self.table(page, "differences")[0],
                         ["rank", "name", "optimizer.learning_rate"])

        best = min((run_json(self.folder / "s" / run) for run in self.groups[0]["runs"]),
                   key=lambda info: info["metrics"]["validation"]["loss"])
        heading, *rows = self.table(page, "confusion")
        self.assertCountEqual(heading[1:], CLASSES)
        self.assertEqual(sum(int(cell) for row in rows for cell in row[1:]), 10)
        self.assertAlmostEqual((int(rows[0][1]) + int(rows[1][2])) / 10,
                               best["metrics"]["test"]["accuracy"])
        self.assertIn(best["provenance"]["data"][0]["sha256"], page)
        self.assertIn("Permission is hereby granted", page)
        self.assertEqual(page.count("</script"), 3)

    def test_runs_that_diverged_or_never_started(self):
        self.sweep("optimizer.learning_rate=1e6", status=3)
        self.assertIn("no longer finite", self.report("s"))
        shutil.rmtree(self.runs()[0])
        self.assertEqual(self.table(self.report("s"), "results")[1][-1], "1 pending")
        self.refused(["report", "s", "--out", "a.yaml"], ".html")

    def seen_in_a_browser(self, page):
        reader = (pathlib.Path(__file__).parent / "use_page.js").read_text()
        page = page.replace("<body>", "<body>" + BEFORE_PAGE)
        self.write("used.html", f"{page}<script>{reader}</script>")
        dom = subprocess.run(["chromium", *CHROMIUM_FLAGS, f"--user-data-dir={self.folder}/profile",
                              "--dump-dom", (self.folder / "used.html").as_uri()],
                             capture_output=True, text=True, timeout=180, check=True).stdout
        return json.loads(html.unescape(re.search('<pre id="seen">({.*})</pre>', dom)[1]))

    @unittest.skipUnless(shutil.which("chromium"), "chromium is not installed")
    def test_a_diverged_setting_does_not_stretch_the_axis(self):
        self.sweep("optimizer.learning_rate=0.01,0.02,0.1,1e6")
        self.assertTrue(0.1 <= self.seen_in_a_browser(self.report("s"))["effect_end"] < 1)

    @unittest.skipUnless(shutil.which("chromium"), "chromium is not installed")
    def test_in_a_browser(self):
        seen = self.seen_in_a_browser(self.classifier_report())
        self.assertGreaterEqual(seen.pop("effect_end"), 0.5)
        labels = ["name={}, learning_rate={}".format(*group["parameters"].values())
                  for group in self.groups]
        log = (self.folder / "s" / self.groups[0]["runs"][0] / "metrics.jsonl").read_text()
        first_loss = json.loads(log.splitlines()[0])["loss"]
        tooltip = seen.pop("tooltip")
        self.assertEqual(tooltip[:2], ["epoch 1", f"{labels[0]}, seed 0: {first_loss:.5g}"])
        self.assertEqual(seen, {"errors": [], "fetched": [], "title": TITLE, "toggles": labels,
                                "effects": ["name", "optimizer.learning_rate"],
                                "curve_counts": [8, 6, 7], "scale": "logarithmic"})
