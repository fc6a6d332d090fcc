"""The test model: SmolLM2-135M-Instruct as a Q8_0 GGUF, converted without torch."""

import json
from pathlib import Path

from tests.support.cache import cached

HUB_NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"


def tiny_model():
    """The GGUF file's path. The first call on a machine downloads and converts the model."""
    return cached("smollm2-135m.gguf", _convert)


def _convert(target):
    import gguf
    from huggingface_hub import snapshot_download

    source = Path(snapshot_download(HUB_NAME, allow_patterns=["*config.json", "tokenizer.json", "model.safetensors"]))
    config = json.loads((source / "config.json").read_bytes())
    unfinished = target.with_suffix(".part")
    writer = gguf.GGUFWriter(unfinished, "llama")
    _add_shape(writer, config)
    _add_tokenizer(writer, config, source)
    _add_weights(writer, config, source)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    unfinished.chmod(0o644)  # containers read it as another user
    unfinished.rename(target)


def _add_shape(writer, config):
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_rope_freq_base(config["rope_theta"])


def _add_tokenizer(writer, config, source):
    from gguf import TokenType

    tokenizer = json.loads((source / "tokenizer.json").read_bytes())
    ids, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    tokens = sorted(ids, key=ids.get)
    control = {added["content"] for added in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([TokenType.CONTROL if token in control else TokenType.NORMAL for token in tokens])
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in merges])
    writer.add_add_bos_token(False)
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_chat_template(json.loads((source / "tokenizer_config.json").read_bytes())["chat_template"])


def _add_weights(writer, config, source):
    import gguf
    import ml_dtypes  # noqa: F401  (importing it lets numpy read bfloat16)
    from safetensors.numpy import load_file

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    half_head = config["hidden_size"] // config["num_attention_heads"] // 2
    q8 = gguf.GGMLQuantizationType.Q8_0
    for key, tensor in load_file(source / "model.safetensors").items():
        name, values = names.get_name(key, try_suffixes=[".weight"]), tensor.astype("float32")
        if key.endswith(("q_proj.weight", "k_proj.weight")):
            # The checkpoint keeps each head's rotary pairs in two halves; llama.cpp wants them interleaved.
            values = values.reshape(-1, 2, half_head, values.shape[1]).swapaxes(1, 2).reshape(values.shape)
        if values.ndim == 1:
            writer.add_tensor(name, values)
        else:
            writer.add_tensor(name, gguf.quantize(values, q8), raw_dtype=q8)
