"""Samples from fixed prompts and seeds, to follow a run by and to show on its card."""

from charlm.model import Model
from charlm.novel.write import continue_novel
from charlm.poem.write import write_poem

PROMPTS = {"poem": "春", "novel": "话说", "lines": ""}


def sample_text(model: Model, seed: int = 0) -> str:
    """The model's own work: a poem here has no tone or rhyme masks, and is not chosen from several."""
    prompt = PROMPTS[model.config.kind]
    if model.config.kind == "poem":
        return write_poem(
            model, prompt, free=True, candidates=1, script=model.config.script, seed=seed
        ).text
    text = "".join(continue_novel(model, prompt, length=60, script=model.config.script, seed=seed))
    return prompt + text.replace("\n", " ")
