"""A stand-in for the Hugging Face Hub on loopback, with the two routes that a download uses."""

import hashlib
import json
import socket
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import pytest


class StandInHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.revisions = {}
        self.requests = []
        self.refusal = None
        """A status and an error code with which to answer every request."""
        self.after_lookup = lambda: None

    def publish(self, dataset, files, *, branch="main", card=None):
        """Make a commit of `files`, a mapping of names to bytes, and return its hash."""
        commit = hashlib.sha1(repr((dataset, files, card)).encode()).hexdigest()
        revisions = self.revisions.setdefault(dataset, {})
        revisions[commit] = revisions[branch] = commit, files, card
        return commit

    def stop(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, path = self.server, urlsplit(self.path).path
        hub.requests.append(path)
        if hub.refusal:
            return self._refuse(*hub.refusal)
        _, owner, name, *rest = map(unquote, path.removeprefix("/api").strip("/").split("/"))
        dataset, revision = f"{owner}/{name}", rest[1] if rest else "main"
        if dataset not in hub.revisions:
            return self._refuse(404, "RepoNotFound")
        if revision not in hub.revisions[dataset]:
            return self._refuse(404, "RevisionNotFound")
        commit, files, card = hub.revisions[dataset][revision]
        if path.startswith("/api/"):
            siblings = [{"rfilename": file} for file in files]
            info = {"id": dataset, "sha": commit, "siblings": siblings, "cardData": card}
            hub.after_lookup()
            return self._answer(200, {}, json.dumps(info).encode())
        data = files["/".join(rest[2:])]
        etag = f'"{hashlib.sha1(data).hexdigest()}"'
        return self._answer(200, {"X-Repo-Commit": commit, "ETag": etag}, data)

    do_HEAD = do_GET

    def _refuse(self, status, code):
        self._answer(status, {"X-Error-Code": code}, b"{}")

    def _answer(self, status, headers, body):
        self.send_response(status)
        for name, value in {**headers, "Content-Length": str(len(body))}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


def _loopback_only(resolve):
    """Fail the test before it connects, should a library release find some other address."""

    def guarded(host, *args, **kwargs):
        if host not in ("127.0.0.1", "localhost"):
            pytest.fail(f"a test tried to reach {host}")
        return resolve(host, *args, **kwargs)

    return guarded


@contextmanager
def stand_in_hub(monkeypatch, home):
    """Serve, and point this process and its children at the stand-in, with a cache in `home`."""
    from huggingface_hub import constants

    hub = StandInHub()
    threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
    settings = {
        "HF_HOME": str(home),
        "HF_HUB_CACHE": str(home / "hub"),
        "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
        "HF_HUB_DISABLE_TELEMETRY": True,
        "HF_HUB_OFFLINE": False,
    }
    # The library reads its environment once, when it is imported.
    for name, value in settings.items():
        monkeypatch.setenv(name, str(value))
        monkeypatch.setattr(constants, name, value)
    monkeypatch.setenv("HF_ENDPOINT", hub.url)
    template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, hub.url)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "ENDPOINT", hub.url)
    monkeypatch.setattr(socket, "getaddrinfo", _loopback_only(socket.getaddrinfo))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    try:
        yield hub
    finally:
        hub.stop()
