"""charlm, with its masks and sampling, against two peers with random weights of one shape.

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
from charlm.decode.loop import decode
from charlm.decode.reader import Reader
from charlm.model.config import Architecture
from charlm.model.load import Model
from charlm.model.prefix import poem_prefix
from charlm.model.source import configured
from charlm.poem.beam_groups import in_beam_groups
from charlm.poem.constraint import PoemConstraint
from charlm.poem.regulated import RegulatedRules
from charlm.poem.write import POEM_SAMPLING
from charlm.prosody.books import PINGSHUI
from charlm.prosody.forms import FORMS
from charlm.text.script import BLANK

ROUNDS = 9
Rate = Callable[[int], float]  # characters a second, in a round with the given seed


def timed(write: Callable[[int], int]) -> Rate:
    """`write` takes a seed and says how many characters it wrote."""

    def rate(seed: int) -> float:
        write(seed + ROUNDS)  # the contestant before has emptied the processor's caches
        began = time.perf_counter()
        return write(seed) / (time.perf_counter() - began)

    return rate


def transformers(sizes: Architecture, rows: int, length: int) -> Rate:
    shape = {"n_embd": sizes.width, "n_layer": sizes.layers, "n_head": sizes.heads}
    model = GPT2LMHeadModel(
        GPT2Config(vocab_size=sizes.vocab_size, bos_token_id=0, eos_token_id=None, **shape)
    ).eval()
    start = torch.ones(rows, 2, dtype=torch.int64)
    options = {"do_sample": True, "top_k": 40, "temperature": 0.8, "repetition_penalty": 1.2}
    return timed(lambda _: model.generate(start, max_new_tokens=length, **options)[:, 2:].numel())


def _write_gguf(path: Path, sizes: Architecture) -> None:
    """A Llama whose three feed-forward matrices weigh what charlm's two do."""
    width, inner = sizes.width, round(sizes.expansion * sizes.width * 2 / 3 / 32) * 32
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(1024)
    writer.add_embedding_length(width)
    writer.add_block_count(sizes.layers)
    writer.add_feed_forward_length(inner)
    writer.add_head_count(sizes.heads)
    writer.add_head_count_kv(sizes.shared_heads)
    writer.add_layer_norm_rms_eps(1e-6)
    writer.add_vocab_size(sizes.vocab_size)
    writer.add_tokenizer_model("none")
    block = dict.fromkeys(("attn_q", "attn_output"), (width, width))
    block |= dict.fromkeys(("attn_k", "attn_v"), (sizes.shared_heads * sizes.head_size, width))
    block |= {"ffn_gate": (inner, width), "ffn_up": (inner, width), "ffn_down": (width, inner)}
    matrices = dict.fromkeys(("token_embd", "output"), (sizes.vocab_size, width))
    norms = ["output_norm"]
    for i in range(sizes.layers):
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


def llama(sizes: Architecture, rows: int, length: int, path: Path) -> Rate:
    """Q8_0 on every core, with no sampling."""
    _write_gguf(path, sizes)
    command = ["llama-batched-bench", "-m", str(path), "-c", "4096", "-t", str(os.cpu_count())]
    command += ["-npp", "2", "-ntg", str(length), "-npl", f"{rows},{rows}"]

    def rate(_: int) -> float:
        printed = subprocess.check_output(
            [*command, "--output-format", "jsonl"], stderr=subprocess.DEVNULL, text=True
        )
        return float(json.loads(printed[printed.rindex("{") :])["speed_tg"])

    return rate


def compare(sizes: Architecture, rows: int, length: int, tasks: dict[str, Rate]) -> None:
    """All take turns in every round, so that a machine's slow spells fall on all alike."""
    with tempfile.TemporaryDirectory() as folder:
        peers = {
            "transformers": transformers(sizes, rows, length),
            "llama.cpp": llama(sizes, rows, length, Path(folder, "model.gguf")),
        }
        every = tasks | peers
        rounds = [[rate(seed) for rate in every.values()] for seed in range(ROUNDS)]
    rates = dict(zip(every, np.median(rounds, axis=0), strict=True))
    for task in tasks:
        ratios = (f"{peer} {rates[peer]:,.0f} ({rates[task] / rates[peer]:.1f}x)" for peer in peers)
        print(f"{task}: charlm {rates[task]:,.0f} characters a second; {'; '.join(ratios)}")


if __name__ == "__main__":
    poet, novelist = charlm.load(configured("poem")), charlm.load(configured("novel"))

    def novel(seed: int) -> int:
        return len("".join(charlm.continue_novel(novelist, "话说", length=200, seed=seed)))

    def candidates(seed: int) -> int:
        form = FORMS["七绝"]
        blanks = BLANK * form.size
        rules = RegulatedRules(poet, form, blanks, PINGSHUI)

        def grow(model: Model, rows: int, rng: np.random.Generator) -> int:
            constraint = PoemConstraint(model, form.shape, blanks, rules, rows)
            reader = Reader(model, poem_prefix(model.vocab, form), [])
            return sum(len(tokens) for tokens, _ in decode(reader, constraint, POEM_SAMPLING, rng))

        return sum(in_beam_groups(grow, poet, 16, np.random.default_rng(seed)))

    def poem(seed: int) -> int:
        return 16 * len("".join(charlm.write_poem(poet, candidates=16, seed=seed).lines))

    compare(novelist.config.architecture, 1, 200, {"200 characters of novel": timed(novel)})
    tasks = {"16 candidates for a 七绝": timed(candidates), "The same, ranked": timed(poem)}
    compare(poet.config.architecture, 16, 28, tasks)
