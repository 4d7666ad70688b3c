"""A model that needs no folder."""

import functools
import json
from pathlib import Path

from ._model import Model
from ._scratch import scratch_folder

# The log, the checkpoints and the figures, which hold some targets, stay behind with the data.
_NEEDED = {"run.json", "config.yaml", "encoding.json", "schema.json", "model.safetensors",
           "plugins", "weights"}


class SavedModel:
    """The files of a run that prediction reads, in memory. It can be pickled."""

    def __init__(self, run: Path):
        names = [file.relative_to(run) for file in sorted(run.rglob("*")) if file.is_file()]
        self._files = {str(name): (run / name).read_bytes()
                       for name in names if name.parts[0] in _NEEDED}
        # The split grows with the rows, and a run opens only with every input that it lists.
        info = json.loads(self._files["run.json"])
        del info["files"]["split.json"]
        self._files["run.json"] = json.dumps(info).encode()

    @functools.cached_property
    def model(self) -> Model:
        with scratch_folder() as folder:
            for name, content in self._files.items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(content)
            return Model(folder)

    def __getstate__(self) -> dict[str, object]:
        return {"_files": self._files}
