"""Trains the portable cases and hashes their results.

hashes.py --check COMMAND...   compares with hashes.json; COMMAND is netkiln, perhaps in an emulator
hashes.py --write COMMAND...   rewrites hashes.json, and raises the arithmetic's version if it must
"""

import hashlib
import json
import math
import pathlib
import re
import struct
import subprocess
import sys
import tempfile
import typing

import yaml

HERE = pathlib.Path(__file__).resolve().parent
STORED = HERE / "hashes.json"
VERSION_FILE = HERE.parents[1] / "framework/archive/platform.cpp"
VERSION = re.compile(r"(?<=constexpr int portable_version = )\d+")

Hashes = dict[str, dict[str, str]]


def cases() -> dict[str, typing.Any]:
    return yaml.safe_load((HERE / "cases.yaml").read_text())


def write_array(path: pathlib.Path, shape: tuple[int, ...], values: list[float]) -> None:
    kind, code = ("<i8", "q") if isinstance(values[0], int) else ("<f4", "f")
    header = repr({"descr": kind, "fortran_order": False, "shape": shape}).ljust(117) + "\n"
    path.write_bytes(b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header.encode()
                     + struct.pack(f"<{len(values)}{code}", *values))


def write_data(folder: pathlib.Path) -> None:
    """Every value is a byte of a hash over 64, and so exact."""
    for name, shape, share in (("rows", (64, 7), 1), ("sparse", (64, 520), 0.1),
                               ("images", (9, 8, 7, 3), 1)):
        noise = hashlib.shake_128(name.encode()).digest(2 * math.prod(shape))
        values = [(value - 128) / 64 if chance < 256 * share else 0.0
                  for value, chance in zip(noise[::2], noise[1::2])]
        write_array(folder / f"{name}.npy", shape, values)
        if name == "images":
            write_array(folder / "photos.npy", shape, [value / 4 + 0.5 for value in values])
        if name == "rows":
            write_array(folder / "signs.npy", (64,), [int(value > 0) for value in values[::7]])
    for name, rows in (("classes", 64), ("few_classes", 9)):
        write_array(folder / f"{name}.npy", (rows,), [row % 3 for row in range(rows)])
    write_sequences(folder)


def write_sequences(folder: pathlib.Path) -> None:
    noise = hashlib.shake_128(b"sequences").digest(400)
    text = "".join("abcdefghijk "[value % 12] for value in noise)
    (folder / "text.txt").write_text(text)
    (folder / "sentences.csv").write_text("sentence,class\n" + "".join(
        f"{text[20 * row:][:3 + noise[row] % 17]},{'xyz'[row % 3]}\n" for row in range(16)))
    (folder / "tags.conll").write_text("\n".join("".join(
        f"w{value % 5} {['O', 'B-a', 'I-a', 'B-b', 'O'][value % 5]}\n"
        for value in noise[20 * row:][:3 + row % 5]) for row in range(16)))
    (folder / "series.csv").write_text("day,a,b\n" + "".join(
        f"{day},{noise[day] / 64},{noise[day + 60] / 64}\n" for day in range(60)))
    (folder / "shops.csv").write_text("when,shop,sales\n" + "".join(
        f"{2020 + row % 3}-{1 + row % 12:02}-{1 + row % 28:02} {noise[row] % 24}:30,s{row % 23},"
        f"{noise[row + 60] / 64}\n" for row in range(60)))


def digest(*parts: typing.Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def result_of(run: pathlib.Path) -> str:
    """Of the numbers alone, so that a change in a file's layout is no change of arithmetic."""
    model = (run / "model.safetensors").read_bytes()
    start = 8 + int.from_bytes(model[:8], "little")
    header = json.loads(model[8:start])
    decisions = header.pop("__metadata__", {})
    tensors = {name: model[start + entry["data_offsets"][0]:start + entry["data_offsets"][1]].hex()
               for name, entry in header.items()}
    records = list(map(json.loads, (run / "metrics.jsonl").read_text().splitlines()))
    return digest({**tensors, **decisions}, records)


def compute(command: list[str], *options: str) -> Hashes:
    hashes = {}
    with tempfile.TemporaryDirectory() as temporary:
        folder = pathlib.Path(temporary)
        write_data(folder)
        for name, case in cases().items():
            (folder / f"{name}.yaml").write_text(yaml.safe_dump(case))
            done = subprocess.run(
                [*command, "run", folder / f"{name}.yaml", "training.arithmetic=portable", "--out",
                 folder / name, "--quiet", *options], capture_output=True, text=True)
            if done.returncode != 0:
                raise RuntimeError(f"the case {name} failed:\n{done.stderr}")
            hashes[name] = {"case": digest(case), "result": result_of(folder / name)}
    return hashes


def stored() -> Hashes:
    return json.loads(STORED.read_text()) if STORED.exists() else {}


def write(now: Hashes) -> None:
    moved = [name for name, old in stored().items()
             if name in now and now[name]["case"] == old["case"] and now[name] != old]
    if moved:
        source = VERSION_FILE.read_text()
        VERSION_FILE.write_text(VERSION.sub(lambda found: str(int(found[0]) + 1), source))
        print(f"The bytes of {', '.join(moved)} changed, so the version in {VERSION_FILE} rose.")
    STORED.write_text(json.dumps(now, indent=2) + "\n")


def main(arguments: list[str]) -> int:
    if len(arguments) < 2 or arguments[0] not in ("--check", "--write"):
        print(__doc__, file=sys.stderr)
        return 2
    now = compute(arguments[1:])
    if arguments[0] == "--write":
        write(now)
    wrong = [name for name in now if now[name] != stored().get(name)]
    print(f"other bytes in {', '.join(wrong)}" if wrong else f"{len(now)} hashes agree")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
