"""The loggers hold what metrics.jsonl holds, after a resume too."""

import csv
import json
import os
import struct
import subprocess
import unittest

from harness import StudyTest

TENSORBOARD_READER = """
import json, sys
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
events = EventAccumulator(sys.argv[1]).Reload()
print(json.dumps([(each.step, tag, each.value)
                  for tag in events.Tags()["scalars"] for each in events.Scalars(tag)]))
"""


def masked_crc32c(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
    crc ^= 0xFFFFFFFF
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) % 2**32)


def fields(message):
    """The (number, value) pairs of a protocol buffer."""
    stream = iter(message)

    def varint():
        byte = next(stream)
        return byte if byte < 128 else byte - 128 + 128 * varint()

    for key in stream:
        size = {1: 8, 5: 4}.get(key & 7) or varint()
        yield key >> 3, size if key & 7 == 0 else bytes(next(stream) for _ in range(size))


class Loggers(StudyTest):
    def setUp(self):
        super().setUp()
        # It ends between two lines, so resuming has to take its last records back.
        self.netkiln("run", "a.yaml", "logging.loggers=[csv, tensorboard]", "training.steps=130",
                     "--out", "r")
        self.netkiln("resume", "r", "training.steps=200")
        self.netkiln("verify", "r")
        lines = (self.folder / "r/metrics.jsonl").read_text().splitlines()
        self.records = [json.loads(line) for line in lines]
        self.assertEqual(len(self.records), 20)
        self.scalars = sorted(
            (each["step"], f"{each['split']}/{name}", *struct.unpack("f", struct.pack("f", value)))
            for each in self.records for name, value in each.items()
            if name not in ("step", "epoch", "split"))

    def test_csv(self):
        with open(self.folder / "r/metrics.csv") as file:
            rows = [{name: cell if name == "split" else float(cell)
                     for name, cell in row.items() if cell} for row in csv.DictReader(file)]
        self.assertEqual(rows, self.records)

    def test_event_file(self):
        [file] = (self.folder / "r/tensorboard").glob("events.out.tfevents.*")
        data, scalars = file.read_bytes(), []
        while data:
            end = 12 + struct.unpack("<Q", data[:8])[0]
            self.assertEqual(data[8:12], masked_crc32c(data[:8]))
            self.assertEqual(data[end:end + 4], masked_crc32c(data[12:end]))
            event, data = dict(fields(data[12:end])), data[end + 4:]
            for _, value in fields(event.get(5, b"")):
                (_, tag), (_, number) = fields(value)
                scalars.append((event[2], tag.decode(), *struct.unpack("<f", number)))
        self.assertEqual(sorted(scalars), self.scalars)

    @unittest.skipUnless("PEERS" in os.environ, "PEERS names no Python with TensorBoard")
    def test_tensorboards_own_reader(self):
        read = subprocess.check_output([os.environ["PEERS"] + "/bin/python", "-c",
                                        TENSORBOARD_READER, self.folder / "r/tensorboard"])
        self.assertEqual(sorted(map(tuple, json.loads(read))), self.scalars)
