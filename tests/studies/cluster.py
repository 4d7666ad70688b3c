"""For tests on the cluster that local_cluster.sh starts. They cancel its jobs."""

import os
import subprocess
import unittest

from harness import StudyTest
from waiting import wait_until


def slurm(*command):
    return subprocess.check_output(command, text=True)


def queue(columns="%i"):
    return slurm("squeue", "--noheader", "--array", "--format", columns).splitlines()


@unittest.skipUnless("NETKILN_TEST_CLUSTER" in os.environ, "it needs local_cluster.sh")
class ClusterTest(StudyTest):
    def tearDown(self):
        slurm("scancel", "--partition=short")
        wait_until(lambda: not queue())
