"""The test models, as GGUF files. The first use of each on a machine downloads and converts it, without torch."""

import json
from functools import partial
from pathlib import Path

from tests.support.cache import cached

TINY = "HuggingFaceTB/SmolLM2-135M-Instruct"
CAPABLE = "HuggingFaceTB/SmolLM2-1.7B-Instruct"

_COUNTING_WIDTH = 32


def tiny_model():
    """This model follows simple instructions, and is quick enough for tests."""
    return cached("smollm2-135m.gguf", partial(_convert, TINY))


def capable_model():
    """This model is good enough to judge answers by. At 1.8 GB and 10 tokens a second, it is for benchmarks only."""
    return cached("smollm2-1.7b.gguf", partial(_convert, CAPABLE))


def counting_model():
    """This model has the tiny model's tokens and template, and one layer of random weights.

    llama-server counts, caches and saves its tokens as for any model, at almost no cost in CPU. It writes nonsense,
    so a request dictates the reply: see `dictated`.
    """
    return cached("counting.gguf", _make_counting_model)


def dictated(reply):
    """These request fields make any model give exactly `reply`. llama-server refuses them beside `tools`."""
    return {"grammar": f"root ::= {json.dumps(reply, ensure_ascii=False)}"}


def _convert(hub_name, target):
    import gguf

    source = _download(hub_name, "model.safetensors")
    config = json.loads((source / "config.json").read_bytes())
    writer = gguf.GGUFWriter(None, "llama")
    _add_shape(writer, config)
    _add_tokenizer(writer, config, source)
    _add_weights(writer, config, source)
    _write(writer, target)


def _make_counting_model(target):
    import gguf

    source = _download(TINY)
    config = json.loads((source / "config.json").read_bytes()) | {
        "num_hidden_layers": 1,
        "num_attention_heads": 1,
        "num_key_value_heads": 1,
        "hidden_size": _COUNTING_WIDTH,
        "intermediate_size": _COUNTING_WIDTH,
        "max_position_embeddings": 32768,
    }
    writer = gguf.GGUFWriter(None, "llama")
    _add_shape(writer, config)
    _add_tokenizer(writer, config, source)
    _add_random_weights(writer, config["vocab_size"])
    _write(writer, target)


def _download(hub_name, *weights):
    from huggingface_hub import snapshot_download

    return Path(snapshot_download(hub_name, allow_patterns=["*config.json", "tokenizer.json", *weights]))


def _write(writer, target):
    unfinished = target.with_suffix(".part")
    writer.write_header_to_file(unfinished)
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


def _add_random_weights(writer, vocabulary_size):
    import numpy as np

    random = np.random.default_rng(0)
    rows = {"token_embd": vocabulary_size}
    for part in ("attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"):
        rows[f"blk.0.{part}"] = _COUNTING_WIDTH
    for name, count in rows.items():
        writer.add_tensor(f"{name}.weight", random.normal(0, 0.02, (count, _COUNTING_WIDTH)).astype("float32"))
    for name in ("output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"):
        writer.add_tensor(f"{name}.weight", np.ones(_COUNTING_WIDTH, "float32"))
