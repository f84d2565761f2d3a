"""Download a small Llama-style model from Hugging Face, and save it in llama.cpp's format."""

import argparse
import json
from pathlib import Path

import gguf
import numpy as np
import safetensors
from huggingface_hub import snapshot_download

# GGUF's metadata keys, and the keys of Hugging Face's config.json that hold them.
SHAPE = {
    "context_length": "max_position_embeddings",
    "embedding_length": "hidden_size",
    "feed_forward_length": "intermediate_size",
    "block_count": "num_hidden_layers",
    "attention.head_count": "num_attention_heads",
    "attention.head_count_kv": "num_key_value_heads",
}
CONSTANTS = {"rope.freq_base": "rope_theta", "attention.layer_norm_rms_epsilon": "rms_norm_eps"}


def add_weights(writer: gguf.GGUFWriter, file: Path, layers: int, head_size: int) -> None:
    renamed = gguf.TensorNameMap(gguf.MODEL_ARCH.LLAMA, layers)
    # llama.cpp rotates neighbouring rows of a head, where Transformers rotates rows i and i + n/2.
    paired = np.arange(head_size).reshape(2, -1).T.ravel()
    for name, tensor in sorted(safetensors.deserialize(file.read_bytes())):
        # A bfloat16 is the upper half of a float32.
        bits = np.frombuffer(tensor["data"], "<u2").astype("<u4") << 16
        values = bits.view("<f4").reshape(tensor["shape"])
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            heads = values.reshape(-1, head_size, values.shape[1])
            values = heads[:, paired].reshape(values.shape)
        writer.add_tensor(f"{renamed[name.removesuffix('.weight')]}.weight", values)


def convert(repository: str, target: Path) -> None:
    source = Path(snapshot_download(repository, allow_patterns=["*.json", "*.txt", "model.*"]))
    config = json.loads((source / "config.json").read_bytes())
    writer = gguf.GGUFWriter(target, "llama")
    for key, theirs in SHAPE.items():
        writer.add_uint32(f"llama.{key}", config[theirs])
    for key, theirs in CONSTANTS.items():
        writer.add_float32(f"llama.{key}", config[theirs])

    pieces = list(json.loads((source / "vocab.json").read_bytes()))  # In the order of their ids.
    special = [piece.startswith("<|") and piece.endswith("|>") for piece in pieces]
    writer.add_string("tokenizer.ggml.model", "gpt2")
    writer.add_string("tokenizer.ggml.pre", "smollm")
    writer.add_token_list(pieces)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if s else gguf.TokenType.NORMAL for s in special]
    )
    gguf.SpecialVocab(source, load_merges=True).add_to_gguf(writer)

    head_size = config["hidden_size"] // config["num_attention_heads"]
    add_weights(writer, source / "model.safetensors", config["num_hidden_layers"], head_size)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository")
    parser.add_argument("target", type=Path)
    convert(**vars(parser.parse_args()))
