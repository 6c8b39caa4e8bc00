"""Sentence embeddings from all-MiniLM-L6-v2, pooled as sentence-transformers pools them."""

import threading
from functools import cache
from typing import Any

from pytest_spatial.core.system.installation import install_command

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
_WINDOW = 254  # the model reads 256 tokens, two of which mark the ends
# torch uses every core for one text, and the model should be loaded once.
_ONE_AT_A_TIME = threading.Lock()


def embed(text: str) -> list[float]:
    """A unit vector. A long text is read in even windows, and every token counts in the mean."""
    with _ONE_AT_A_TIME:
        loaded = _load()
        if isinstance(loaded, str):
            raise RuntimeError(loaded)
        import torch

        tokenizer, model = loaded
        tokens = tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"]
        windows = max(1, -(-len(tokens) // _WINDOW))
        total = torch.zeros(model.config.hidden_size)
        with torch.inference_mode():
            for at in range(windows):
                part = tokens[at * len(tokens) // windows : (at + 1) * len(tokens) // windows]
                ids = torch.tensor([[tokenizer.cls_token_id, *part, tokenizer.sep_token_id]])
                total += model(input_ids=ids).last_hidden_state[0].sum(0)
        return list((total / total.norm()).tolist())


@cache
def _load() -> tuple[Any, Any] | str:
    """Or why not, which is cached too, so that each case does not wait for the hub anew."""
    try:
        import transformers as hf

        hf.logging.disable_progress_bar()
        return hf.AutoTokenizer.from_pretrained(MODEL), hf.AutoModel.from_pretrained(MODEL).eval()
    except ImportError:
        return f"semantic_coverage needs the extra 'local': run {install_command('local')}"
    except OSError as error:
        return f"cannot load {MODEL}: {error}"
