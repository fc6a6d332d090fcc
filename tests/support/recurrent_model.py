"""A Mamba model of random weights. Like a hybrid model, it cannot go back in what it has read."""

import gguf
import numpy as np

from tests.support.cache import cached
from tests.support.tiny_model import counting_model

WIDTH, INNER, STATE, KERNEL, RANK = 32, 64, 16, 4, 2


def recurrent_model():
    return cached("recurrent.gguf", _make)


def _make(target):
    source = gguf.GGUFReader(counting_model())
    writer = gguf.GGUFWriter(target.with_suffix(".part"), "mamba")
    for key, field in source.fields.items():
        if key.startswith("tokenizer."):
            writer.add_key_value(key, field.contents(), *field.types)
    writer.add_context_length(8192)
    writer.add_block_count(1)
    writer.add_embedding_length(WIDTH)
    writer.add_feed_forward_length(0)
    writer.add_head_count(0)
    writer.add_ssm_conv_kernel(KERNEL)
    writer.add_ssm_inner_size(INNER)
    writer.add_ssm_state_size(STATE)
    writer.add_ssm_time_step_rank(RANK)
    writer.add_layer_norm_rms_eps(1e-5)
    shapes = {
        "token_embd.weight": (len(source.fields["tokenizer.ggml.tokens"].data), WIDTH),
        "output_norm.weight": (WIDTH,),
        "blk.0.attn_norm.weight": (WIDTH,),
        "blk.0.ssm_in.weight": (2 * INNER, WIDTH),
        "blk.0.ssm_conv1d.weight": (INNER, KERNEL),
        "blk.0.ssm_conv1d.bias": (INNER,),
        "blk.0.ssm_x.weight": (RANK + 2 * STATE, INNER),
        "blk.0.ssm_dt.weight": (INNER, RANK),
        "blk.0.ssm_dt.bias": (INNER,),
        "blk.0.ssm_a": (INNER, STATE),
        "blk.0.ssm_d": (INNER,),
        "blk.0.ssm_out.weight": (WIDTH, INNER),
    }
    chance = np.random.default_rng(0)
    for name, shape in shapes.items():
        writer.add_tensor(name, -chance.uniform(0, 0.1, shape).astype(np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    target.with_suffix(".part").rename(target)
