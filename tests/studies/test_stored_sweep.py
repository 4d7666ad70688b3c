"""The sweep in format1/ was begun by netkiln 0.1.0 and interrupted. Never make it anew.

Its table has copied rows, codes with leading zeros and a rare first class, which today's defaults
would each read in another way.
"""

import json
import shutil

from harness import SOURCE, StudyTest, run_bytes, run_json

RATE = "optimizer.learning_rate"


class StoredSweep(StudyTest):
    def setUp(self):
        super().setUp()
        shutil.copytree(SOURCE / "tests/studies/format1", self.folder, dirs_exist_ok=True)
        self.stored = self.runs("sweep")

    def go_on(self, *arguments, **options):
        return self.netkiln("sweep", "fruit.yaml", *arguments, "--out", "sweep", **options)

    def test_it_opens(self):
        self.assertRegex(self.netkiln("compare", "sweep").stdout,
                         r"(?s)0.01 +2 +0.3370.*1 interrupted, 1 pending.*no baseline")
        self.netkiln("plot", "sweep")
        self.netkiln("report", "sweep", "--out", "page.html")
        self.assertRegex(self.netkiln("evaluate", "sweep", "--data", ".").stderr,
                         "(?s)not finished.*" + self.stored[1].name)
        self.netkiln("pack", "sweep", "--with-data", "--data", ".", "--out", "sweep.tar.gz")
        self.netkiln("verify", "sweep.tar.gz")

    def test_it_can_be_halved_and_refitted(self):
        self.go_on(RATE + "=0.01,0.1,1e-6", "--halving", "--refit")
        record = self.record("sweep")
        self.assertEqual([each["status"] for each in record["groups"]],
                         [{"completed": 2}, {"completed": 2}, {"dropped": 2}])
        self.assertEqual(record["refit"]["status"], "completed")

    def test_the_same_command_finishes_it_as_that_release_would(self):
        finished = [(run / "run.json").read_bytes() for run in self.stored[:2]]
        self.assertIn("2 of 4 runs to train", self.go_on().stderr)
        self.assertEqual([(run / "run.json").read_bytes() for run in self.stored[:2]], finished)
        self.assertEqual(run_json(self.stored[2])["provenance"]["resumes"][0]["step"], 1646)
        self.assertEqual(len(self.runs("sweep")), 4)
        # What netkiln 0.1.0 gave when it finished this sweep.
        fast = self.record("sweep")["groups"][1]
        self.assertAlmostEqual(fast["metrics"]["validation"]["loss"]["mean"], 0.36902, 4)
        self.assertAlmostEqual(fast["metrics"]["validation"]["f1"]["mean"], 0.83871, 4)
        self.assertIn("0 of 4 runs to train", self.go_on().stderr)
        loose = json.loads(self.netkiln("compare", *self.runs("sweep"), "--json").stdout)["groups"]
        self.assertEqual(list(loose[0]["parameters"]), ["dataset.path", RATE])

    def test_a_new_value_joins_it_with_its_split_and_encoding(self):
        self.assertIn("2 of 4 runs to train", self.go_on(RATE + "=0.03").stderr)
        self.netkiln("run", self.stored[0] / "config.yaml", RATE + "=0.03",
                     "dataset.path=table.csv", "--out", "alone")
        [joined] = self.folder.glob("sweep/runs/seed-0_*")
        self.assertEqual(run_bytes(joined), run_bytes(self.folder / "alone"))

    def test_a_changed_experiment_gets_todays_defaults(self):
        self.assertIn("not reused", self.go_on("training.steps=50").stderr)
        self.netkiln("run", "fruit.yaml", "training.steps=50", RATE + "=0.1", "--out", "alone")
        self.assertIn(run_bytes(self.folder / "alone"),
                      [run_bytes(run) for run in self.runs("sweep")])

    def test_runs_that_read_other_rows_are_not_joined(self):
        info = run_json(self.stored[0])
        info["metrics"]["train"]["rows"] -= 1
        (self.stored[0] / "run.json").write_text(json.dumps(info))
        self.assertIn("39 rows in its train split", self.go_on(status=2).stderr)
        self.assertEqual(self.runs("sweep"), self.stored)
