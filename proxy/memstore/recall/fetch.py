"""Finds the embedding model's files. `python -m memstore.recall.fetch DIR` downloads them into a folder."""

import os
import shutil
from pathlib import Path

import click

from memstore.recall.options import DEFAULT_MODEL


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
def main(folder: Path) -> None:
    """Download the default embedding model into FOLDER, which --embedding-model can then name."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import hf_hub_download

    for name in ("tokenizer.json", "onnx/model_quantized.onnx"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(hf_hub_download(DEFAULT_MODEL, name), folder / name)


if __name__ == "__main__":
    main()
