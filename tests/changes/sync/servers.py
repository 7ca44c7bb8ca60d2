"""A git server on the loopback interface that wants a login, or that never answers."""

import base64
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TOKEN = "sk-let-made-up-for-tests-0123456789"
BASIC = base64.b64encode(f"letta:{TOKEN}".encode()).decode()


class GitServer(ThreadingHTTPServer):
    def __init__(self, root):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.root, self.login, self.hangs = root, BASIC, False
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.asked, self.hung_up = threading.Event(), threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.set()
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        given = self.headers.get("Authorization", "")
        if self.server.hangs:
            self.rfile.read()
            self.server.hung_up.set()
        elif given != f"Basic {self.server.login}":
            # A careless server repeats what it was sent.
            echo = f"bad login {base64.b64decode(given[6:]).decode()} in {given}\n"
            self._answer(401, ['WWW-Authenticate: Basic realm="git"', "Content-Type: text/plain"], echo.encode())
        else:
            self._run_backend(body)

    do_POST = do_GET

    def _run_backend(self, body):
        path, _, query = self.path.partition("?")
        request = {
            "GIT_PROJECT_ROOT": str(self.server.root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REMOTE_USER": "letta",
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
        }
        done = subprocess.run(["git", "http-backend"], input=body, env=os.environ | request, capture_output=True)
        head, _, content = done.stdout.partition(b"\r\n\r\n")
        headers = head.decode().split("\r\n")
        self._answer(int(headers.pop(0).split()[1]) if head.startswith(b"Status") else 200, headers, content)

    def _answer(self, status, headers, content):
        self.send_response(status)
        for header in (*headers, f"Content-Length: {len(content)}"):
            self.send_header(*header.split(": ", 1))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass
