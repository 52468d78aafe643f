from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from huggingface_hub import HfApi, hf_hub_download, try_to_load_from_cache
from huggingface_hub.utils import HFValidationError, validate_repo_id  # type: ignore[attr-defined]

from infrastructure.embeddings.loading import Loading

T = TypeVar("T")

_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx")  # int8 first: it is twice as fast
_SIDE_FILES = ("tokenizer.json", "config.json", "1_Pooling/config.json", "sentence_bert_config.json")


@dataclass(frozen=True)
class ModelFiles:
    """A model named by a folder or by its name on the hub."""

    source: str

    @property
    def is_hub_name(self) -> bool:
        try:
            validate_repo_id(self.source)
        except HFValidationError:
            return False
        return not Path(self.source).is_dir()

    @property
    def name(self) -> str:
        return self.source if self.is_hub_name else Path(self.source).resolve().name

    def loading(self, load: Callable[["ModelFiles"], T]) -> Loading[T]:
        # A folder costs nothing to look at again; the hub is asked once a minute.
        return Loading(self.name, lambda: load(self), lambda: bool(self.on_disk()), 60 if self.is_hub_name else 1)

    def on_disk(self) -> Path | None:
        """The weights file; the other files lie in the folder above its own."""
        for file in _WEIGHTS:
            folder = Path(self.source).expanduser()
            found = try_to_load_from_cache(self.source, file) if self.is_hub_name else str(folder / file)
            if isinstance(found, str) and Path(found).is_file():
                return Path(found) if (Path(found).parents[1] / "tokenizer.json").is_file() else None
        return None

    def download(self) -> Path:
        if not self.is_hub_name:
            raise FileNotFoundError(f"the folder does not hold tokenizer.json and {_WEIGHTS[-1]}")
        offered = HfApi().list_repo_files(self.source)
        weights = next((file for file in _WEIGHTS if file in offered), None)
        if weights is None:
            raise FileNotFoundError(f"it has no {_WEIGHTS[-1]}")
        for file in _SIDE_FILES:
            if file in offered:
                hf_hub_download(self.source, file)
        # Last, so that weights on disk mean a whole model.
        return Path(hf_hub_download(self.source, weights))
