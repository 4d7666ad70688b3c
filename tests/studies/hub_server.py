"""A hub on the loopback address, with a second server that stands for its store of large files."""

import hashlib
import http.server
import json
import os
import threading
import urllib.parse

from harness import StudyTest


class Handler(http.server.BaseHTTPRequestHandler):
    def log_message(self, *unused):
        pass

    def do_GET(self):
        hub = self.server.hub
        hub.requests.append((self.server is hub.store, self.command, self.path,
                             self.headers["Authorization"]))
        if self.server is hub.store:
            return self.send_file(hub.large[self.path[1:]], {})
        model, _, rest = self.path[1:].partition("/resolve/")
        revision, _, file = map(urllib.parse.unquote, rest.partition("/"))
        if model in hub.renamed:
            return self.answer(307, {"Location": f"/{hub.renamed[model]}/resolve/{rest}"})
        if (model, "main") not in hub.revisions:
            return self.answer(401, {"X-Error-Code": "RepoNotFound"})
        if (model, revision) not in hub.revisions:
            return self.answer(404, {"X-Error-Code": "RevisionNotFound"})
        commit, files = hub.revisions[model, revision]
        known = {"X-Repo-Commit": commit, **hub.headers}
        if file in hub.failing:
            return self.answer(503, {})
        if file not in files:
            return self.answer(404, {**known, "X-Error-Code": "EntryNotFound"})
        content = files[file]
        if file.endswith(".json") or file.endswith(".md"):
            tag = hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()
            return self.send_file(content, {"ETag": f'W/"{tag}"', **known})
        tag = hashlib.sha256(content).hexdigest()
        hub.large[tag] = content
        self.answer(302, {"X-Linked-Etag": f'"{tag}"', "X-Linked-Size": len(content),
                          "Location": f"http://localhost:{hub.store.server_port}/{tag}", **known})

    do_HEAD = do_GET

    def answer(self, status, headers):
        self.send_response(status)
        for name, value in {"Content-Length": 0, **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()

    def send_file(self, content, headers):
        hub, start = self.server.hub, 0
        if self.headers["Range"] and hub.has_ranges:
            start = int(self.headers["Range"][len("bytes="):-1])
            headers["Content-Range"] = f"bytes {start}-{len(content) - 1}/{len(content)}"
        self.answer(206 if start else 200, {"Content-Length": len(content) - start, **headers})
        if self.command == "GET":
            self.wfile.write(hub.spoil(content[start:]))


class Hub:
    def __init__(self):
        self.revisions, self.renamed, self.large = {}, {}, {}
        # Whether it went to the store, its method, its path and its token.
        self.requests = []
        # The ways in which it can misbehave.
        self.spoil, self.has_ranges, self.headers, self.failing = lambda sent: sent, True, {}, []
        self.front, self.store = (http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
                                  for _ in range(2))
        for server in self.front, self.store:
            server.hub = self
            threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        self.endpoint = f"http://127.0.0.1:{self.front.server_port}"

    def close(self):
        for server in self.front, self.store:
            server.shutdown()
            server.server_close()

    def publish(self, model, files):
        """Moves main to a commit of these files, each of which is bytes or JSON."""
        files = {name: content if isinstance(content, bytes) else json.dumps(content).encode()
                 for name, content in files.items()}
        commit = hashlib.sha1(repr(files).encode()).hexdigest()
        self.revisions[model, "main"] = self.revisions[model, commit] = commit, files
        return commit

    def downloads(self):
        return sum(is_store and method == "GET" for is_store, method, *_ in self.requests)


class HubTest(StudyTest):
    """`environment` leads netkiln to `hub`, with an empty cache."""

    def setUp(self):
        super().setUp()
        self.hub = Hub()
        self.addCleanup(self.hub.close)
        self.cache = self.folder / "home/hub"
        self.environment = {
            **{name: value for name, value in os.environ.items()
               if not name.startswith(("HF_", "HUGGING")) and not name.endswith("_OFFLINE")},
            "HF_ENDPOINT": self.hub.endpoint + "/", "HF_HOME": str(self.cache.parent),
            "XDG_CACHE_HOME": str(self.folder / "cache"),
            "no_proxy": "127.0.0.1,localhost"}
