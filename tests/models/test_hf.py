"""Batches, seeds and thinking, on tiny models with random weights and a real tokenizer."""

import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from pytest_spatial.core.conversation.images import Image
from pytest_spatial.core.conversation.llm import Reply, ToolCall, as_messages
from pytest_spatial.core.conversation.tools import offered
from pytest_spatial.core.errors import CallError, Halt
from pytest_spatial.models.adapter import Asked
from pytest_spatial.models.calls.sender import Sender
from pytest_spatial.models.names import adapter_for
from pytest_spatial.models.providers.hf import batching, loading, rows

PROMPTS = ["north", "south of the river", "east and then west", "up", "a b c d e f g", "down!"]
TEMPLATE = (
    "{% for m in messages %}<|{{ m.role }}|>{{ m.content }}<|eot|>{% endfor %}"
    "{% if add_generation_prompt %}<|assistant|>{% if think %}<think>{% endif %}{% endif %}"
)


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    import torch
    import transformers as hf

    letters = [chr(code) for code in range(33, 127)] + ["\u0120", "\u010a"]  # a space, a line
    tokenizer = hf.GPT2Tokenizer(vocab={c: n for n, c in enumerate(letters)}, merges=[])
    special = ["<|eot|>", "<think>", "</think>", "<|user|>", "<|assistant|>"]
    tokenizer.add_tokens(special, special_tokens=True)
    end = tokenizer.convert_tokens_to_ids("<|eot|>")
    sizes = {"vocab_size": len(tokenizer), "eos_token_id": end, "initializer_range": 0.5}
    small = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, **sizes}
    deep = small | {"num_hidden_layers": 3, "intermediate_size": 32, "num_key_value_heads": 1}
    torch.manual_seed(0)
    models = {
        "plain": hf.GPT2LMHeadModel(hf.GPT2Config(n_positions=48, **small)),
        "seq2seq": hf.T5ForConditionalGeneration(
            hf.T5Config(
                d_ff=32, num_layers=1, decoder_start_token_id=0, initializer_factor=3.0, **small
            )
        ),
        "chat": hf.LlamaForCausalLM(hf.LlamaConfig(intermediate_size=32, **small)),
        "deep": hf.LlamaForCausalLM(hf.LlamaConfig(**deep)),
        "windowed": hf.MistralForCausalLM(hf.MistralConfig(sliding_window=16, **deep)),
    }
    found = {kind: tmp_path_factory.mktemp(kind) for kind in models}
    for kind, model in models.items():
        tokenizer.chat_template = TEMPLATE if kind == "chat" else None
        model.save_pretrained(found[kind])
        tokenizer.save_pretrained(found[kind])
    return found


@pytest.fixture
def local(folders, monkeypatch):
    """local(kind, **settings) is a model, which answers its prompts all at once."""

    def local(kind="chat", **settings):
        adapter = adapter_for(f"hf/{folders[kind]}", settings, None, 1)
        sender = Sender(adapter, threading.Event())

        def send(prompt):
            return sender.send(adapter.build(as_messages(prompt), settings))

        def replies(prompts):
            with ThreadPoolExecutor(len(prompts)) as pool:
                replies.sent = list(pool.map(send, prompts))
            return [adapter.read(json.loads(sent.response), Asked()) for sent in replies.sent]

        replies.adapter = adapter
        return replies

    def watched(batch):
        local.batches.append([row.length for row in batch])
        if len(batch) > local.memory:
            raise RuntimeError("CUDA out of memory. Tried to allocate 2.00 GiB")
        generate(batch)

    generate, local.batches, local.memory = batching.generate, [], 99
    monkeypatch.setattr(batching, "generate", watched)
    # A worker of its own waits for quiet, so that the first batch holds every call.
    monkeypatch.setattr(batching, "QUIET", 0.3)
    batching._worker.cache_clear()
    return local


def singly(model, prompts, monkeypatch):
    monkeypatch.setattr(batching, "QUIET", 0)
    return [model([prompt])[0] for prompt in prompts]


@pytest.mark.parametrize("kind", ["chat", "plain", "seq2seq"])
@pytest.mark.parametrize("sampling", [{}, {"temperature": 1.5, "top_p": 0.9, "seed": 7}])
def test_a_reply_is_the_same_whatever_its_batch_holds(local, monkeypatch, kind, sampling):
    # The plain model's context ends first, at another token for each prompt.
    model = local(kind, max_tokens=60, stop=["#", "ab"], **sampling)
    together = model(PROMPTS)
    assert len(local.batches[0]) == len(PROMPTS)
    assert together == singly(model, PROMPTS, monkeypatch)
    assert len({reply.text + reply.thinking for reply in together}) > 2
    assert not any("#" in reply.text for reply in together)


def test_a_greedy_reply_is_that_of_plain_generate(local):
    model = local(max_tokens=20)
    (reply,), loaded = model(["north"]), model.adapter._loaded
    inputs = loaded.tokenizer.apply_chat_template(
        as_messages("north"), add_generation_prompt=True, return_tensors="pt"
    )
    new = loaded.model.generate(**inputs, max_new_tokens=20)[0, reply.prompt_tokens :]
    assert (reply.completion_tokens, reply.finish_reason) == (20, "length")
    assert reply.thinking + reply.text == loaded.tokenizer.decode(new, skip_special_tokens=True)


@pytest.mark.parametrize("kind", ["deep", "windowed"])
def test_shared_examples_are_read_once_and_change_no_reply(local, kind):
    model, read = local(kind, max_tokens=80, stop=["#", "7"]), []
    loaded, prompts = model.adapter._loaded, [f"{'An example. ' * 8}{p}" for p in PROMPTS * 2]
    embedding = loaded.model.get_input_embeddings()
    with embedding.register_forward_pre_hook(lambda _, given: read.append(given[0].shape)):
        replies = model(prompts)
    shares = sum(n * length for n, length in read if length > 1) < 2 * len(prompts[0])
    assert shares == (kind == "deep")
    assert len(local.batches) > 1 or not shares
    for prompt, reply in zip(prompts, replies, strict=True):
        row = rows.row_of(loaded, model.adapter.build(as_messages(prompt), model.adapter.params))
        inputs = loaded.tokenizer(row.text, return_tensors="pt")
        whole = loaded.model.generate(**inputs, max_new_tokens=reply.completion_tokens)
        row.new = whole[0, len(row.prompt) :].tolist()
        assert row.reply() == reply


def test_draws_differ_by_seed_and_without_one(local):
    def texts(**seed):
        return {reply.text for reply in local(max_tokens=12, temperature=2, **seed)(["up"] * 3)}

    assert len(texts()) == 3
    assert len(texts(seed=1) | texts(seed=2)) == 2


def test_a_beam_search_runs_alone(local):
    replies = local(max_tokens=5, num_beams=2)(PROMPTS[:2])
    assert [len(batch) for batch in local.batches] == [1, 1]
    assert [reply.completion_tokens for reply in replies] == [5, 5]


def test_prompts_are_grouped_by_length(local):
    local(max_tokens=2)(["a" * n for n in (10, 300, 20, 320)])
    assert sorted(map(sorted, local.batches)) == [[13, 23], [303, 323]]


def test_a_long_reply_leaves_an_idle_batch(local, monkeypatch):
    model = local(max_tokens=400, temperature=2, seed=1)
    together = model(PROMPTS)
    assert len(local.batches[0]) == len(PROMPTS) > len(local.batches[-1])
    assert together == singly(model, PROMPTS, monkeypatch)


def test_a_batch_that_runs_out_of_memory_is_halved(local, monkeypatch):
    model, prompts = local(max_tokens=8, temperature=1, seed=3), [*"abcdefgh"]
    local.memory = 3
    together = model(prompts)
    assert [len(batch) for batch in local.batches] == [8, 4, 2, 2, 2, 2]
    assert together == singly(model, prompts, monkeypatch)
    local.memory = 0
    with pytest.raises(CallError, match="out of memory on one call alone"):
        model(["a"])


def test_loading_is_no_part_of_the_latency(local, monkeypatch):
    clock, load, late = time.perf_counter, loading.load, []
    monkeypatch.setattr(time, "perf_counter", lambda: clock() + sum(late))
    monkeypatch.setattr(loading, "load", lambda *given: late.append(1000) or load(*given))
    model = local(max_tokens=1)
    model(["up"])
    assert late == [1000]
    assert model.sent[0].seconds < 1000


@pytest.mark.parametrize(
    ("think", "written", "said", "thought"),
    [
        (False, "<think>left?</think>right<|user|><|eot|>", "right", "left?"),
        (False, "Answer: left", "Answer: left", ""),
        (True, "left?</think>right<|eot|>", "right", "left?"),
        (True, "Answer: left", "", "Answer: left"),
    ],
)
def test_thinking_is_split_off_before_special_tokens_go(folders, think, written, said, thought):
    loaded = loading.load("hf/tiny", str(folders["chat"]), None, None)
    body = {"messages": as_messages("Use <think>"), "chat_template_kwargs": {"think": think}}
    row = rows.row_of(loaded, body)
    row.new = loaded.tokenizer(written)["input_ids"]
    assert (row.reply().text, row.reply().thinking) == (said, thought)


def test_the_dtype_is_part_of_a_request_and_the_device_is_not(local):
    model = local(max_tokens=1, dtype="bfloat16", device="cpu")
    model(["up"])
    assert str(model.adapter._loaded.model.dtype) == "torch.bfloat16"
    assert {"dtype", "device"} & {*model.adapter.build([], model.adapter.params)} == {"dtype"}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"dtype": "int4"}, "dtype= is one of"),
        ({"device": "gpu"}, "cannot use device=gpu"),
        ({"device": "cuda:99"}, "cannot use device=cuda:99"),
        ({"chat_template_kwargs": "think"}, "is a JSON object"),
        ({"colour": "red"}, "colour"),
    ],
)
def test_a_wrong_setting_stops_the_run(local, monkeypatch, settings, message):
    with pytest.raises(Halt, match=message):
        singly(local(max_tokens=1, **settings), ["up"], monkeypatch)


def test_a_model_of_text_takes_no_images(local):
    import PIL.Image

    picture = Image.from_pixels(PIL.Image.new("RGB", (4, 4)))
    with pytest.raises(Halt, match="takes no images"):
        local()([[{"role": "user", "content": [picture, "What is this?"]}]])


def test_transformers_logging_is_left_as_it_was_found(local):
    from transformers import logging

    before = logging.get_verbosity()
    assert before != logging.ERROR
    local(max_tokens=2)(PROMPTS)
    assert (logging.get_verbosity(), logging.set_tqdm_hook(None)) == (before, None)
    assert logging.is_progress_bar_enabled()


def test_the_tokenizers_end_token_ends_a_reply_too(local):
    model = local(max_tokens=6)
    (rambling,) = model(["north"])
    tokenizer = model.adapter._loaded.tokenizer
    tokenizer.eos_token = tokenizer.tokenize(rambling.text)[0]
    (ended,) = model(["north"])
    assert (rambling.cut_off, ended.cut_off, ended.completion_tokens) == (True, False, 1)


TOOLED = (
    "{{ tools | tojson if tools }}{% for m in messages %}<|{{ m.role }}|>{{ m.content }}"
    "{% for c in m.tool_calls or [] %}<tool_call>{{ c.function | tojson }}</tool_call>{% endfor %}"
    "<|eot|>{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)


@pytest.mark.parametrize("family", ["llama", "qwen3"])  # transformers reads the second itself
def test_tools_go_through_the_chat_template(local, family):
    def move(steps: int):
        """Walk."""

    adapter = local().adapter
    loaded, call = adapter._loaded, ToolCall("move", {"steps": 2})
    turns = [*as_messages("Go"), Reply("", tool_calls=[call]).message]
    body = adapter.build(turns, offered({"tools": [move]}))
    with pytest.raises(Halt, match="no place for them"):
        rows.row_of(loaded, body)
    loaded.tokenizer.chat_template = TOOLED.replace("c.function | tojson", "c.function.name")
    with pytest.raises(Halt, match="cannot read"):
        rows.row_of(loaded, body)
    loaded.tokenizer.chat_template, loaded.model.config.model_type = TOOLED, family
    row = rows.row_of(loaded, body)
    written = '<tool_call>{"name": "move", "arguments": {"steps": 2}}</tool_call>'
    assert ("Walk." in row.text, written in row.text) == (True, True)

    def reply(text):
        row.new = [*loaded.tokenizer.encode(text), row.ends[0]]
        return row.reply()

    both = reply(f"<think>{{}}</think>Off I go.{written}\n{written}")
    assert (both.text, both.tool_calls) == ("Off I go.", (call, call))
    assert [each.name for each in reply(written.replace("2}", "")).tool_calls] == [""]
    assert (reply("north").text, reply("north").tool_calls) == ("north", ())
