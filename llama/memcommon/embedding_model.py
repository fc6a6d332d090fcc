"""Finds the embedding model's files. `python -m memcommon.embedding_model DIR` downloads them into a folder."""

import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import click

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
NO_MODEL = "none"

_TOKENIZER = "tokenizer.json"
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")  # in order of preference


class ModelFiles(NamedTuple):
    tokenizer: Path
    weights: Path


def find_model(model: str) -> ModelFiles:
    """The files of a folder or of a Hugging Face name. The network is used only if they are not on this machine."""
    folder = Path(model).expanduser()
    if folder.is_dir() or model.startswith(("/", ".", "~")):
        weights = next((folder / name for name in _WEIGHTS if (folder / name).is_file()), None)
        if weights is None or not (folder / _TOKENIZER).is_file():
            raise FileNotFoundError(f"{folder} must be a folder with {_TOKENIZER} and one of {', '.join(_WEIGHTS)}")
        return ModelFiles(folder / _TOKENIZER, weights)
    with suppress(FileNotFoundError):
        return _from_hub(model, offline=True)
    return _from_hub(model, offline=False)


def _from_hub(model: str, *, offline: bool) -> ModelFiles:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError

    tokenizer = hf_hub_download(model, _TOKENIZER, local_files_only=offline)
    for name in _WEIGHTS:
        with suppress(EntryNotFoundError):
            return ModelFiles(Path(tokenizer), Path(hf_hub_download(model, name, local_files_only=offline)))
    raise FileNotFoundError(f"none of {', '.join(_WEIGHTS)} could be fetched")


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
def main(folder: Path) -> None:
    """Download the default embedding model into FOLDER, which --embedding-model can then name."""
    try:
        files = find_model(DEFAULT_MODEL)
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(files.tokenizer, folder / _TOKENIZER)
        shutil.copyfile(files.weights, folder / _WEIGHTS[-1])
    except OSError as error:
        raise click.ClickException(f"cannot fetch {DEFAULT_MODEL}: {error}") from error


if __name__ == "__main__":
    main()
