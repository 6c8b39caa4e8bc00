"""Records cassettes/demo/ afresh from SmolLM2-360M-Instruct, served by ollama on loopback.

It needs `ollama` on PATH: micromamba create -n ollama -c conda-forge 'ollama=0.24.0=cpu*'
Arguments go to pytest, so a suite's path records that suite alone. The one argument `horizon`
records the demo's search instead. The one argument `images` records SmolVLM's replies to pictures,
which needs the extra `local` and no ollama. The arguments `tools FILE` record the episode of
`explore`, where FILE is SmolLM2-1.7B-Instruct as a GGUF; the shipped one is from Q4_0 weights.
"""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import tenacity
from huggingface_hub import snapshot_download

from pytest_spatial import evaluate
from pytest_spatial.engine.settings.checked import demo_cassettes
from pytest_spatial.engine.settings.models import (
    DEMO_AGENTS,
    DEMO_IMAGES,
    DEMO_MODEL,
    DEMO_PARAMS,
    DEMO_VISION_MODEL,
)

REPOSITORY = "HuggingFaceTB/SmolLM2-360M-Instruct"
CONTEXT = 8192  # the model's own; ollama's default would silently cut a long prompt
# The model's own chat template has no place for tools, so this one offers them in the tags that
# it was trained on. ollama takes the text that opens `if .ToolCalls` as the mark of a call.
AGENT = """
PARAMETER num_ctx 2048
PARAMETER num_thread 1
PARAMETER stop <|im_end|>
TEMPLATE \"""<|im_start|>system
You act by calling functions. These are the tools that you have:
<tools>{{ .Tools }}</tools>

To call one, write only this:
<tool_call>[{"name": "the name", "arguments": {"argument": "value"}}]</tool_call><|im_end|>
{{ range .Messages }}<|im_start|>{{ if eq .Role "tool" }}user{{ else }}{{ .Role }}{{ end }}
{{ .Content }}{{ if .ToolCalls }}<tool_call>{{ "[" }}{{ range $n, $call := .ToolCalls }}
{{- if $n }}, {{ end }}{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}
{{- end }}]</tool_call>{{ end }}<|im_end|>
{{ end }}<|im_start|>assistant
\"""
"""


def main() -> None:
    if sys.argv[1:] == ["images"]:
        _record_images()
        return
    if not shutil.which("ollama") or sys.argv[1:] == ["tools"]:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        os.environ.update(
            OLLAMA_HOST=f"127.0.0.1:{port}",
            OLLAMA_MODELS=str(scratch / "models"),
            OLLAMA_CONTEXT_LENGTH=str(CONTEXT),
            OLLAMA_NO_CLOUD="1",
        )
        with subprocess.Popen(
            ["ollama", "serve"], stderr=subprocess.DEVNULL, stdout=subprocess.DEVNULL
        ) as server:
            try:
                if sys.argv[1:2] == ["tools"]:
                    _record_episodes(scratch, *sys.argv[2:])
                    return
                _create_model(scratch, DEMO_MODEL, f"FROM {_weights(scratch)}\n", "-q", "q8_0")
                (_record_search if sys.argv[1:] == ["horizon"] else _record)(scratch / "cassettes")
            finally:
                server.terminate()


def _weights(scratch: Path) -> Path:
    files = ["*.json", "model.safetensors", "merges.txt"]
    # Copied, since ollama does not follow the links of the hub's cache.
    shutil.copytree(snapshot_download(REPOSITORY, allow_patterns=files), scratch / "weights")
    return scratch / "weights"


def _create_model(scratch: Path, model: str, modelfile: str, *flags: str) -> None:
    (scratch / "Modelfile").write_text(modelfile)
    patient = tenacity.Retrying(stop=tenacity.stop_after_delay(60), wait=tenacity.wait_fixed(0.5))
    patient(subprocess.run, ["ollama", "list"], check=True, capture_output=True)
    name = model.removeprefix("ollama/")
    subprocess.run(["ollama", "create", name, *flags, "-f", scratch / "Modelfile"], check=True)


def _record(folder: Path) -> None:
    """The shipped recordings are replaced only once the new ones are whole."""
    options = {"model": DEMO_MODEL, "preset": "demo", "cassettes": folder, "concurrency": 1}
    flags = [f"--spatial-{name}={value}" for name, value in options.items()]
    flags += [f"--spatial-param={name}={value}" for name, value in DEMO_PARAMS.items()]
    flags += [f"--ignore=suites/test_{benchmark}.py" for benchmark in DEMO_AGENTS]
    subprocess.run(
        [sys.executable, "-m", "pytest", *(sys.argv[1:] or ["suites"]), *flags], check=True
    )
    _ship(folder)


def _record_search(folder: Path) -> None:
    _evaluate("stepgame", DEMO_MODEL, horizon=True, cassettes=folder, concurrency=1)
    _ship(folder, "horizon")


def _record_episodes(scratch: Path, gguf: str) -> None:
    for benchmark, model in DEMO_AGENTS.items():
        _create_model(scratch, model, f"FROM {Path(gguf).resolve()}{AGENT}")
        _evaluate(benchmark, model, preset="demo", cassettes=scratch / "cassettes")
    _ship(scratch / "cassettes")


def _record_images() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for benchmark, (strategy, settings) in DEMO_IMAGES.items():
            options = {"strategy": strategy, "set": settings, "items": 1}
            _evaluate(benchmark, DEMO_VISION_MODEL, preset="demo", cassettes=folder, **options)
        _ship(Path(folder))


def _evaluate(benchmark: str, model: str, **options: object) -> None:
    print(ran := evaluate(benchmark, model, param=DEMO_PARAMS, **options))
    if not ran.complete:
        sys.exit(1)


def _ship(folder: Path, under: str = "") -> None:
    """A replay needs only a picture's digest, so the pictures are left behind."""
    for benchmark in filter(Path.is_dir, folder.glob("*/*")):
        shipped = demo_cassettes() / under / benchmark.relative_to(folder)
        shutil.rmtree(shipped, ignore_errors=True)
        shutil.copytree(benchmark, shipped)


if __name__ == "__main__":
    main()
