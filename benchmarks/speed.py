"""charlm, with its masks, sampling and ranking, against two peers with random weights of one shape.

python -m benchmarks.speed     needs `pip install transformers gguf`, and llama.cpp on PATH
"""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import gguf
import numpy as np
import torch
from transformers import GPT2Config, GPT2LMHeadModel

import charlm
from charlm.config import Config

ROUNDS = 7


def rate(write: Callable[[int], int]) -> float:
    """The median of characters a second; `write` takes a seed and says how many it wrote."""
    rates = []
    for seed in range(ROUNDS + 1):
        began = time.perf_counter()
        rates.append(write(seed) / (time.perf_counter() - began))
    return float(np.median(rates[1:]))


def transformers_rate(config: Config, rows: int, length: int) -> float:
    sizes = {"n_embd": config.width, "n_layer": config.layers, "n_head": config.heads}
    model = GPT2LMHeadModel(
        GPT2Config(vocab_size=config.vocab_size, bos_token_id=0, eos_token_id=None, **sizes)
    ).eval()
    start = torch.ones(rows, 2, dtype=torch.int64)
    options = {"do_sample": True, "top_k": 40, "temperature": 0.8, "repetition_penalty": 1.2}
    return rate(lambda _: model.generate(start, max_new_tokens=length, **options)[:, 2:].numel())


def _write_gguf(path: Path, config: Config) -> None:
    """A Llama whose three feed-forward matrices weigh what charlm's two do."""
    width, inner = config.width, 2 * config.width
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(1024)
    writer.add_embedding_length(width)
    writer.add_block_count(config.layers)
    writer.add_feed_forward_length(inner)
    writer.add_head_count(config.heads)
    writer.add_layer_norm_rms_eps(1e-6)
    writer.add_vocab_size(config.vocab_size)
    writer.add_tokenizer_model("none")
    block = {f"attn_{name}": (width, width) for name in ("q", "k", "v", "output")}
    block |= {"ffn_gate": (inner, width), "ffn_up": (inner, width), "ffn_down": (width, inner)}
    matrices = dict.fromkeys(("token_embd", "output"), (config.vocab_size, width))
    norms = ["output_norm"]
    for i in range(config.layers):
        matrices |= {f"blk.{i}.{name}": shape for name, shape in block.items()}
        norms += [f"blk.{i}.attn_norm", f"blk.{i}.ffn_norm"]
    rng, q8 = np.random.default_rng(0), gguf.GGMLQuantizationType.Q8_0
    for name, shape in matrices.items():
        weights = rng.normal(0, 0.02, shape).astype(np.float32)
        writer.add_tensor(f"{name}.weight", gguf.quantize(weights, q8), raw_dtype=q8)
    for name in norms:
        writer.add_tensor(f"{name}.weight", np.ones(width, dtype=np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def llama_rate(config: Config, rows: int, length: int) -> float:
    """Q8_0 on every core, with no sampling."""
    with tempfile.TemporaryDirectory() as folder:
        _write_gguf(path := Path(folder, "model.gguf"), config)
        sizes = ["-npp", "2", "-ntg", str(length), "-npl", ",".join([str(rows)] * ROUNDS)]
        command = ["llama-batched-bench", "-m", str(path), "-c", "4096", "-t", str(os.cpu_count())]
        printed = subprocess.check_output(
            [*command, *sizes, "--output-format", "jsonl"], stderr=subprocess.DEVNULL, text=True
        )
    runs = [json.loads(line) for line in printed.splitlines() if line.startswith("{")]
    return float(np.median([run["speed_tg"] for run in runs]))


def compare(task: str, config: Config, rows: int, length: int, write: Callable[[int], int]) -> None:
    own = rate(write)
    peers = {"transformers": transformers_rate, "llama.cpp": llama_rate}
    rates = {name: measure(config, rows, length) for name, measure in peers.items()}
    ratios = "; ".join(f"{name} {other:,.0f} ({own / other:.1f}x)" for name, other in rates.items())
    print(f"{task}: charlm {own:,.0f} characters a second; {ratios}")


if __name__ == "__main__":
    poet, novelist = charlm.load("poem"), charlm.load("novel")

    def poem(seed: int) -> int:
        return 16 * len("".join(charlm.write_poem(poet, candidates=16, seed=seed).lines))

    def novel(seed: int) -> int:
        return len("".join(charlm.continue_novel(novelist, "话说", length=200, seed=seed)))

    compare("200 characters of novel", novelist.config, 1, 200, novel)
    compare("A 七绝 of 16 candidates", poet.config, 16, 28, poem)
