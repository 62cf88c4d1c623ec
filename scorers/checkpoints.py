"""A model's files: found, hashed, and checked again wherever they are loaded."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from evenhand.data.digest import digest, file_digest
from evenhand.data.errors import InputError, ScorerError

FILES = ("*.json", "*.safetensors", "*.txt", "*.model", "*.codes", "*.spm")
USE_PYTHON = "To audit it as it runs in production, wrap that code in a python: scorer."


@dataclass(frozen=True)
class Checkpoint:
    """A model's folder, and the hash of every file that loading it reads."""

    model: str
    sha256: str

    @classmethod
    def find(cls, model: str) -> "Checkpoint":
        """Take a folder, or download from the hub."""
        folder = _folder(model)
        files = sorted(path for pattern in FILES for path in folder.glob(pattern))
        if not any(path.suffix == ".safetensors" for path in files):
            raise InputError(
                f"{model} has no .safetensors weights, and evenhand unpickles nothing. "
                "Load it in transformers and call save_pretrained to convert it."
            )
        hashes = [(path.name, file_digest(path)) for path in files]
        if base := cls(model, "").base:  # which could otherwise change unseen
            hashes.append(("base", base.sha256))
        return cls(model, digest(hashes))

    @cached_property
    def base(self) -> "Checkpoint | None":
        """The model that this one is an adapter of, if it is one."""
        if not (adapter := self.read("adapter_config.json")):
            return None
        name = adapter.get("base_model_name_or_path")
        if adapter.get("peft_type") != "LORA" or not name or adapter.get("revision"):
            raise InputError(
                f"{self.model} is not a LoRA adapter of a named model's main branch. {USE_PYTHON}"
            )
        if (_folder(name) / "adapter_config.json").exists():
            raise InputError(f"{self.model} is an adapter of an adapter. {USE_PYTHON}")
        return Checkpoint.find(name)

    @cached_property
    def local(self) -> str:
        """The folder, found again and checked on each machine that runs the model."""
        if Checkpoint.find(self.model) != self:
            raise ScorerError(f"The model {self.model} has changed since this run began.")
        return str(_folder(self.model))

    def __reduce__(self) -> tuple[Any, ...]:
        return _same, (self.model, self.sha256)

    def read(self, name: str) -> dict[str, Any]:
        """One of the model's JSON files; empty if it has none."""
        path = _folder(self.model) / name
        try:
            return dict(json.loads(path.read_bytes())) if path.exists() else {}
        except ValueError:
            raise InputError(f"{path} is not valid JSON.") from None


_known: dict[tuple[str, str], Checkpoint] = {}
_downloads: dict[str, Path] = {}


def _same(model: str, sha256: str) -> Checkpoint:
    return _known.setdefault((model, sha256), Checkpoint(model, sha256))


def _folder(model: str) -> Path:
    if Path(model).expanduser().is_dir():
        return Path(model).expanduser().resolve()
    if model not in _downloads:
        from huggingface_hub import snapshot_download
        from huggingface_hub.utils.tqdm import disable_progress_bars

        try:
            disable_progress_bars()
            found = snapshot_download(model, allow_patterns=list(FILES), ignore_patterns="*/*")
        except Exception as error:
            raise InputError(
                f"{model} is not a folder, and the Hugging Face hub did not give it "
                f"({type(error).__name__})."
            ) from None
        _downloads[model] = Path(found)
    return _downloads[model]
