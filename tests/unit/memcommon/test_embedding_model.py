import pytest

from memcommon.embedding_model import find_model


def test_a_folder_gives_its_smallest_weights(tmp_path):
    (tmp_path / "onnx").mkdir()
    for name in ("tokenizer.json", "onnx/model.onnx", "onnx/model_quantized.onnx"):
        (tmp_path / name).touch()
    assert find_model(str(tmp_path)) == (tmp_path / "tokenizer.json", tmp_path / "onnx/model_quantized.onnx")


@pytest.mark.parametrize("name", ["", "missing"])
def test_a_path_without_a_model_is_not_taken_for_a_name(tmp_path, name):
    with pytest.raises(FileNotFoundError, match=r"must be a folder with tokenizer\.json"):
        find_model(str(tmp_path / name))
