"""What the package does to the process that it is in, and what that may do to it."""

import ctypes
import multiprocessing
import os
import pathlib
import re
import signal
import subprocess
import sys
import threading
import time

from harness import ENDLESS, QUADRATIC, PackageTest, has_logged, netkiln, np, pd, run_bytes, shop
from harness import small_experiment
from waiting import wait_until

#: Large enough for its steps to be shared among threads.
WIDE = {"model.layers.0.units": 2048, "training.batch_size": 128, "training.epochs": 3}


def caught_and_ignored_signals():
    status = pathlib.Path("/proc/self/status").read_text()
    # The C library takes signals 32 and 33 for itself with the first thread.
    return [int(mask, 16) & 0x7FFFFFFF for mask in re.findall(r"Sig(?:Cgt|Ign):\s*(\w+)", status)]


def press_ctrl_c_once(condition):
    """This thread can do so only because the work has released the GIL."""
    def press():
        wait_until(condition)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=press).start()


def train_wide(out):
    run = netkiln.run(small_experiment(target="sold"), WIDE, data=shop(), out=out, threads=2)
    return run.predict(shop())


class Host(PackageTest):
    def test_signals_denormal_numbers_and_openmp_stay_as_they_were(self):
        openmp = ctypes.CDLL("libgomp.so.1")
        self.addCleanup(openmp.omp_set_num_threads, openmp.omp_get_max_threads())
        openmp.omp_set_num_threads(5)
        before = caught_and_ignored_signals()
        train_wide("r")
        netkiln.sweep(QUADRATIC, {"training.steps": [5, 6]})
        self.assertEqual(caught_and_ignored_signals(), before)
        self.assertEqual(openmp.omp_get_max_threads(), 5)
        self.assertGreater(np.float32(1e-38) / np.float32(8), 0)

    def test_ctrl_c_saves_a_checkpoint_from_which_the_run_goes_on(self):
        press_ctrl_c_once(lambda: has_logged("r"))
        with self.assertRaises(KeyboardInterrupt):
            netkiln.run(QUADRATIC, ENDLESS, out="r")
        self.assertIn("netkiln.load('r').resume()", self.shown.getvalue())
        run = netkiln.load("r")
        self.assertEqual((run.status, run.info["saved_step"]), ("interrupted", run.info["steps"]))
        length = {"training.steps": run.info["steps"] + 100}
        self.assertEqual(run.resume(length).status, "completed")
        self.assertEqual(run_bytes("r"), run_bytes(netkiln.run(QUADRATIC, ENDLESS | length).path))

    def test_ctrl_c_stops_a_prediction(self):
        # All the rows would take some minutes.
        experiment = small_experiment(target="sold")
        experiment["model"]["layers"][:1] = [{"type": "dense", "units": 3000}] * 2
        run = netkiln.run(experiment, {"training.steps": 1, "training.epochs": None}, data=shop(20))
        rows = shop(1000).iloc[np.arange(500_000) % 1000]
        rows.to_csv("rows.csv", index=False)
        for data in (rows, "rows.csv"):
            begun = time.process_time()
            press_ctrl_c_once(lambda: time.process_time() > begun + 1)
            with self.assertRaises(KeyboardInterrupt):
                run.predict(data, threads=1)
            self.assertLess(time.process_time(), begun + 20)
        self.assertEqual(len(run.predict(shop(3))), 3)

    def test_ctrl_c_stops_a_sweeps_processes_with_checkpoints(self):
        press_ctrl_c_once(lambda: has_logged("s/runs/*"))
        with self.assertRaises(KeyboardInterrupt):
            netkiln.sweep(QUADRATIC, {"seed": [1, 2]}, overrides=ENDLESS, out="s", jobs=1)
        runs = [netkiln.load(folder) for folder in pathlib.Path("s/runs").glob("[!.]*")]
        self.assertEqual([(run.status, run.info["saved_step"] > 0) for run in runs],
                         [("interrupted", True)])

    def test_the_child_of_a_fork_trains_and_predicts_and_leaves_the_parents_archive(self):
        answers = train_wide("parent")
        self.program("pack", "parent", "--out", "r.tar.gz")
        packed = netkiln.load("r.tar.gz")
        packed.predict(shop(), threads=2)

        def in_child():
            nonlocal packed
            pd.testing.assert_frame_equal(packed.predict(shop(), threads=2), answers)
            del packed
            train_wide("child")

        child = multiprocessing.get_context("fork").Process(target=in_child)
        child.start()
        self.addCleanup(child.kill)
        child.join(120)
        self.assertEqual(child.exitcode, 0)
        self.assertEqual(run_bytes("child"), run_bytes("parent"))
        pd.testing.assert_frame_equal(packed.predict(shop()), answers)

    def test_two_threads_train_at_once(self):
        threads = [threading.Thread(target=train_wide, args=[out]) for out in "ab"]
        for thread in threads:
            thread.start()
        train_wide("c")
        for thread in threads:
            thread.join()
        self.assertEqual([run_bytes("a"), run_bytes("b")], [run_bytes("c")] * 2)

    def test_a_notebook_shows_a_bar_and_its_stop_button_saves(self):
        try:
            from jupyter_client.manager import start_new_kernel
        except ImportError:
            self.skipTest("there is no jupyter_client")
        os.environ.update(IPYTHONDIR=str(self.folder), JUPYTER_DATA_DIR=str(self.folder))
        kernel, client = start_new_kernel(stderr=subprocess.DEVNULL)
        self.addCleanup(kernel.shutdown_kernel, now=True)
        self.addCleanup(client.stop_channels)
        client.execute(f"import netkiln; netkiln.run({QUADRATIC!r}, {ENDLESS}, out='r')")
        shown, is_pressed = "", False
        while (message := client.get_iopub_msg(timeout=120))["msg_type"] != "error":
            shown += message["content"].get("text", "")
            if not is_pressed and "train loss" in shown:
                kernel.interrupt_kernel()
                is_pressed = True
        self.assertEqual(message["content"]["ename"], "KeyboardInterrupt")
        self.assertRegex(shown, r"\r░+ [\d,]+ of 1,000,000,000 steps  train loss 0\.\d+")
        self.assertGreater(netkiln.load("r").info["saved_step"], 0)

    def test_the_module_is_also_the_command(self):
        done = subprocess.run([sys.executable, "-m", "netkiln", "--version"], text=True,
                              capture_output=True)
        self.assertEqual(done.stdout, f"netkiln {netkiln.__version__}\n")

    def test_the_stub_has_every_name_and_each_has_its_help(self):
        stub = pathlib.Path(netkiln.__file__).with_suffix(".pyi").read_text()
        self.assertCountEqual(re.findall(r" as (\w+)", stub), netkiln.__all__)
        for name in netkiln.__all__:
            self.assertTrue(getattr(netkiln, name).__doc__, name)
