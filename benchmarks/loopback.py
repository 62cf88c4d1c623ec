"""A stand-in for a hosted model on this machine, which takes a set time over each reply."""

import json
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any


def completion(content: object, finish: str = "stop", fingerprint: str = "fp1", **more: str) -> Any:
    """The body of a chat completion."""
    message = {"role": "assistant", "content": content, **more}
    choice = {"index": 0, "finish_reason": finish, "message": message}
    return {"model": "stand-in", "system_fingerprint": fingerprint, "choices": [choice]}


class Handler(BaseHTTPRequestHandler):
    """Gives each answer its last character as its score, if that is a digit."""

    protocol_version, disable_nagle_algorithm, wbufsize = "HTTP/1.1", True, -1
    server: Any

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        answer = json.loads(request["messages"][-1]["content"])["answer"]
        self.server.answers.append(answer)
        time.sleep(self.server.latency)
        score = int(answer[-1]) if answer[-1:].isdigit() else 0
        body = json.dumps(completion(json.dumps({"score": score}))).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


class Server(ThreadingHTTPServer):
    """Listens on a free port of 127.0.0.1, and keeps the answers that it was sent."""

    request_queue_size = 256

    def __init__(self, latency: float) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.latency, self.answers = latency, []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"

    def handle_error(self, *_: object) -> None:
        """A client that was killed is no news."""


if __name__ == "__main__":
    server = Server(float(sys.argv[1]))
    print(server.url, flush=True)
    server.serve_forever()
