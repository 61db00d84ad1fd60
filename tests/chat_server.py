"""A scripted server on this machine that speaks OpenAI's chat completions API."""

import base64
import io
import json
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

from PIL import Image


def completion(text, finish_reason="stop", **message):
    message = {"role": "assistant", "content": text, **message}
    return 200, {"choices": [{"index": 0, "message": message, "finish_reason": finish_reason}]}, {}


def failure(status, message="no", code=None, **headers):
    return status, {"error": {"message": message, "code": code}}, headers


@contextmanager
def chat_server(script, port=0):
    """`script` takes a request, and gives a status, a body and headers."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            picture, prompt = body["messages"][0]["content"]
            data = base64.b64decode(picture["image_url"]["url"].partition(",")[2])
            request = SimpleNamespace(
                body=body,
                prompt=prompt["text"],
                image=Image.open(io.BytesIO(data)),
                key=self.headers["Authorization"],
                headers=str(self.headers),
                time=time.monotonic(),
            )
            requests.append(request)
            status, reply, headers = script(request)
            # The client may have stopped waiting.
            with suppress(OSError):
                self.send_response(status)
                for name, value in {"Content-Type": "application/json", **headers}.items():
                    self.send_header(name.replace("_", "-"), value)
                self.end_headers()
                self.wfile.write(json.dumps(reply).encode())

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", port), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield SimpleNamespace(
                url=f"http://127.0.0.1:{server.server_port}/v1", requests=requests
            )
        finally:
            server.shutdown()
