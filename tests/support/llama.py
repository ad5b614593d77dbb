"""llama.cpp's own server on loopback, with a real 135M model. It proves the wire, not coding skill."""

import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
from installed_tools import from_conda, from_pip, once, run

HERE = Path(__file__).parent
WITH_TOOLS = ("--chat-template-file", HERE / "tools.jinja")
"""The model's own template drops tools."""


def _install_server(folder):
    from_conda(folder, "llama.cpp=*=cpu*")


def _convert_model(folder):
    folder.mkdir()
    run(from_pip("gguf", "gguf", "huggingface_hub") / "python", "-P", HERE / "llama_model.py", folder / "model.gguf")


@contextmanager
def llama_server(folder, *options):
    """Yields the base URL."""
    program, model = once("llama", _install_server) / "bin" / "llama-server", once("smollm", _convert_model)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    argv = [program, "-m", model / "model.gguf", "--alias", "smollm", "--host", "127.0.0.1", "--port", str(port)]
    argv += ["-c", "4096", "-np", "1", "-t", "1", "--jinja", "--offline"]
    argv += ["-fa", "off", "-ctk", "f32", "-ctv", "f32", *options]  # Six times as fast after a long prompt, on AVX2.
    with (folder / "llama.log").open("w") as log:
        server = subprocess.Popen(argv, stdout=log, stderr=log, env={"HOME": str(folder)})
    try:
        while not _healthy(port):
            assert server.poll() is None, (folder / "llama.log").read_text()
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        server.kill()
        server.wait()


def _healthy(port):
    with suppress(httpx.TransportError):
        return httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success
    return False
