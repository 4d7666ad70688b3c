"""`run`, `check`, `init`, `load`, `generate` and `explain` against the commands of those names."""

import io
import json
import os
import pathlib
import pickle
import shutil

from harness import QUADRATIC, SOURCE, PackageTest, netkiln, np, pd, run_bytes, shop
from harness import small_experiment


class Runs(PackageTest):
    def test_a_run_has_the_bytes_of_the_command_line(self):
        self.program("run", QUADRATIC, "training.steps=500", "--out", "theirs")
        for threads in (1, 3):
            run = netkiln.run(QUADRATIC, {"training.steps": np.int64(500)}, out=f"ours{threads}",
                              threads=threads)
            self.assertEqual(run_bytes(run.path), run_bytes("theirs"))
            self.assertEqual(run.info["provenance"]["threads"], threads)
        self.assertEqual(run.info["files"], netkiln.load("theirs").info["files"] | {
            name: value for name, value in run.info["files"].items() if "checkpoints" in name})
        self.assertIn("identical", self.program("reproduce", run.path).stdout)

    def test_metrics_and_history_are_those_of_the_files(self):
        run = netkiln.run(QUADRATIC, out="q")
        self.assertEqual(run.metrics, json.loads(pathlib.Path("q/run.json").read_text())["metrics"])
        self.assertLess(run.metrics["train"]["loss"], 0.01)
        log = list(map(json.loads, pathlib.Path("q/metrics.jsonl").read_text().splitlines()))
        pd.testing.assert_frame_equal(run.history, pd.DataFrame(log))
        self.assertEqual(run.experiment["training"]["steps"], 1000)
        self.assertIn("completed, 1,000 steps", self.shown.getvalue())

    def test_a_dict_is_a_file_in_the_current_folder(self):
        shutil.copytree(SOURCE / "configs", "configs")
        shutil.copytree(SOURCE / "experiments", "experiments")
        run = netkiln.run({"extends": ["experiments/quadratic.yaml"], "seed": 3}, quiet=True)
        self.assertEqual(run.path.parent, self.folder / "results/experiment")
        self.assertEqual(self.shown.getvalue(), "")
        self.program("run", QUADRATIC, "seed=3", "--out", "theirs")
        self.assertEqual(run_bytes(run.path), run_bytes("theirs"))
        self.assertEqual(run_bytes(netkiln.run(run.experiment).path), run_bytes("theirs"))

    def test_bad_input_has_the_programs_message_and_makes_no_folder(self):
        printed = self.program("run", QUADRATIC, "training.stepz=5", status=2).stderr
        for function in (netkiln.run, netkiln.check):
            with self.refused("did you mean 'steps'") as caught:
                function(QUADRATIC, {"training.stepz": 5})
            self.assertEqual(str(caught.exception), printed.rstrip("\n"))
        self.assertIsInstance(pickle.loads(pickle.dumps(caught.exception)), ValueError)
        self.assertEqual(os.listdir(), [])

    def test_arguments_of_the_wrong_kind_are_refused(self):
        circle = {}
        circle["model"] = circle
        for call, phrase in [
                (lambda: netkiln.run(None), "there is no experiment"),
                (lambda: netkiln.run(7), "must be a path"),
                (lambda: netkiln.run("absent.yaml"), "absent.yaml"),
                (lambda: netkiln.run({}), "model"),
                (lambda: netkiln.run(circle), "cannot be written"),
                (lambda: netkiln.run({"seed": object()}), "it has a value of the type object"),
                (lambda: netkiln.run(QUADRATIC, ["seed=1"]), "must be a dict"),
                (lambda: netkiln.run(QUADRATIC, {"seed": float("nan")}), "a whole number"),
                (lambda: netkiln.run(QUADRATIC, out="a\0b"), "must be a path"),
                (lambda: netkiln.run(QUADRATIC, out="\udcff"), "not UTF-8"),
                (lambda: netkiln.run(QUADRATIC, threads=0), "threads must be"),
                (lambda: netkiln.run(QUADRATIC, data=shop()), "path"),
                (lambda: netkiln.load("absent"), "is not a run")]:
            with self.subTest(phrase), self.refused(phrase):
                call()

    def test_a_run_that_diverges_raises_its_diagnosis(self):
        with self.assertRaisesRegex(netkiln.DivergenceError, "diagnosis: "):
            netkiln.run(QUADRATIC, {"optimizer.learning_rate": 100}, out="wild")
        self.assertEqual(netkiln.load("wild").status, "diverged")

    def test_a_warning_is_pythons_and_points_to_the_caller(self):
        frame = shop()
        frame.loc[:9, "sold"] = "Yes"
        with self.assertWarnsRegex(netkiln.NetkilnWarning, "different classes") as caught:
            netkiln.check(small_experiment(target="sold"), data=frame)
        self.assertEqual(caught.filename, __file__)

    def test_check_prints_as_the_command(self):
        found = netkiln.check(QUADRATIC)
        self.assertEqual(str(found), self.program("check", QUADRATIC).stdout)
        self.assertEqual(found.parameters, 10 + 10 + 10 + 1)
        self.assertEqual(list(found.layers.parameters), [0, 20, 0, 11])

    def test_init_gives_the_commands_experiment(self):
        frame = shop()
        frame.to_csv("shop.csv", index=False)
        self.program("init", "shop.csv", "--target", "sold", "--out", "shop.yaml")
        self.program("run", "shop.yaml", "training.epochs=2", "--out", "theirs")
        self.program("init", "shop.csv", "--target", "sold", "--quick", "--out", "quick.yaml")
        self.assertEqual(str(netkiln.check(netkiln.init("shop.csv", "sold", quick=True))),
                         str(netkiln.check("quick.yaml")))
        for data in (frame, "shop.csv"):
            experiment = netkiln.init(data, "sold")
            self.assertIs(type(experiment["dataset"]["path"]), type(data))
            run = netkiln.run(experiment, {"training.epochs": 2})
            self.assertEqual(run_bytes(run.path), run_bytes("theirs"))

    def test_generate_writes_the_commands_text(self):
        pathlib.Path("book.txt").write_text("the café sells tea - and cake.\n" * 60, "utf-8")
        experiment = small_experiment(type="text", path="book.txt", tokens="characters", context=8)
        experiment["model"]["layers"] = [{"type": "embedding", "size": 8},
                                         {"type": "gru", "units": 16},
                                         {"type": "linear", "units": "auto"}]
        run = netkiln.run(experiment, {"training.epochs": 3}, out="bard")
        printed = self.program("generate", "bard", "--prompt", "café", "--tokens", 40,
                               "--temperature", 1.5, "--top-k", 5, "--seed", 7).stdout
        self.assertEqual(run.generate("café", tokens=40, temperature=1.5, top_k=5, seed=7), printed)
        self.assertEqual("".join(run.predict(["tea - and"]).token), "tea - and")
        with self.refused("temperature must be"):
            run.generate(temperature=-1)
        with self.refused("language model"):
            netkiln.run(QUADRATIC).generate("once")

    def test_explain_gives_the_commands_figures(self):
        run = netkiln.run(small_experiment(target="sold"), data=shop(), out="shop")
        found = run.explain()
        self.assertEqual(list(found.column), ["price", "kind", "noise"])
        printed = json.load(io.StringIO(self.program("explain", "shop", "--json").stdout))
        self.assertEqual(found.to_dict("records"), printed["importance"])

    def test_a_plugin_compiles_and_one_that_comes_in_a_run_needs_trust(self):
        self.program("plugin", "new", "squash")
        self.program("run", "squash.yaml", "--out", "own")
        rows = np.ones((2, 1))
        shutil.rmtree("state")
        stranger = netkiln.load("own")
        self.assertEqual(stranger.status, "completed")
        trusting = netkiln.load("own", trust_plugins=True)
        for call in (lambda: stranger.predict(rows), lambda: netkiln.run("own/config.yaml"),
                     lambda: stranger.resume({"training.steps": 10 ** 4}),
                     lambda: pickle.loads(pickle.dumps(trusting)).predict(rows)):
            with self.refused("--trust-plugins"):
                call()
        answers = trusting.predict(rows)
        with open("squash.cpp", "a") as source:
            source.write("// An edit, which is compiled anew.\n")
        run = netkiln.run("squash.yaml")
        self.assertEqual(run_bytes(run.path), run_bytes("own"))
        pd.testing.assert_frame_equal(run.predict(rows), answers)
