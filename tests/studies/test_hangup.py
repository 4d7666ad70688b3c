"""Closing the terminal under a run or a sweep."""

import fcntl
import os
import signal
import subprocess
import termios

from harness import PROGRAM, StudyTest, has_logged, run_bytes, run_json
from waiting import wait_until


def take_terminal():
    signal.signal(signal.SIGHUP, signal.SIG_DFL)
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)


class Hangup(StudyTest):
    def setUp(self):
        super().setUp()
        self.make_slow(0.5)

    def hang_up(self, command, has_begun, whole_group=False):
        """The exit status of a command whose terminal closes, so that writes to it fail."""
        ours, theirs = os.openpty()
        process = subprocess.Popen(command, cwd=self.folder, stdin=theirs, stdout=theirs,
                                   stderr=theirs, start_new_session=True, preexec_fn=take_terminal,
                                   env={**os.environ, "TERM": "xterm"})
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        os.close(theirs)
        wait_until(has_begun)
        os.close(ours)
        if whole_group:  # As a shell passes it on to its jobs.
            os.killpg(process.pid, signal.SIGHUP)
        return process.wait()

    def test_a_run_saves_unless_it_is_under_nohup(self):
        for out, before, status, outcome in (("saved", [], 129, "interrupted"),
                                             ("whole", ["nohup"], 0, "completed")):
            run = self.folder / out
            self.assertEqual(self.hang_up([*before, PROGRAM, "run", "a.yaml", "--out", out],
                                          lambda: has_logged(run)), status)
            self.assertEqual(run_json(run)["status"], outcome)
        self.assertIn("resumed after step", self.netkiln("resume", "saved").stderr)
        self.assertEqual(run_bytes(self.folder / "saved"), run_bytes(self.folder / "whole"))

    def test_a_sweep_saves_unless_it_is_under_nohup(self):
        for out, before, whole_group, status, outcome in (
                ("whole", ["nohup"], True, 0, {"completed": 2}),
                ("leader", [], False, 129, {"interrupted": 1, "pending": 1}),
                ("group", [], True, 129, {"interrupted": 1, "pending": 1})):
            with self.subTest(out):
                command = [*before, PROGRAM, "sweep", "a.yaml", "--seeds=2", "--jobs=1",
                           "--out", out]
                self.assertEqual(self.hang_up(command, lambda: any(map(has_logged, self.runs(out))),
                                              whole_group), status)
                self.assertEqual(self.record(out)["groups"][0]["status"], outcome)
        self.sweep("--seeds", 2, out="group")
        self.assert_same_sweeps("group", "whole")
