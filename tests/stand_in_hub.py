"""A Hub on loopback that the real huggingface_hub client talks to, with faults on demand."""

import base64
import hashlib
import json
import re
import socket
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

WRITE_TOKEN, READ_TOKEN = "hf_standInWriteToken", "hf_standInReadToken"

LICENSES = {"mit", "apache-2.0", "cc0-1.0", "cc-by-4.0", "unknown", "other"}  # a part of the Hub's


class Refusal(Exception):
    def __init__(self, status, code="", body=None):
        self.status, self.code, self.body = status, code, body or {"error": code or "refused"}


@dataclass
class Repo:
    private: bool = False
    hardware: str = "cpu-basic"
    commits: dict = field(default_factory=dict)  # sha -> {path: bytes}, oldest first
    tags: dict = field(default_factory=dict)
    variables: dict = field(default_factory=dict)
    secrets: dict = field(default_factory=dict)

    @property
    def head(self):
        return list(self.commits)[-1]

    @property
    def files(self):
        return self.commits[self.head]

    def commit(self, files):
        sha = hashlib.sha1(repr((id(self), len(self.commits), time.time())).encode()).hexdigest()
        self.commits[sha] = files
        return sha

    def resolve(self, revision):
        sha = self.head if revision == "main" else self.tags.get(revision, revision)
        if sha not in self.commits:
            raise Refusal(404, "RevisionNotFound")
        return sha


@dataclass
class Fault:
    request: str  # a pattern for "METHOD path"
    outcome: object  # a status, "stall", "drop" (in mid-request), "drop reply", or a function
    times: int


def is_large(path):
    return path.endswith((".safetensors", ".onnx", ".png"))


def blob_id(content):
    return hashlib.sha1(b"blob %d\0%s" % (len(content), content)).hexdigest()


def sha256(content):
    return hashlib.sha256(content).hexdigest()


class StandInHub:
    def __init__(self):
        self.reset()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.hub, self._server.daemon_threads = self, True
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def reset(self):
        self.repos, self.large_files, self.requests, self.faults = {}, {}, [], []
        self.paid_plan = True
        # What a Space reports in turn, and last for good. "STAGE old" names the commit before
        # the head, and "STAGE none" no commit.
        self.stages = ["RUNNING"]

    def model(self, name):
        return self.repos["model", name]

    def space(self, name):
        return self.repos["space", name]

    def put_model(self, name, folder):
        """Commit a folder's files as they are."""
        repo = self.repos.setdefault(("model", name), Repo())
        return repo.commit({p.name: p.read_bytes() for p in folder.iterdir() if p.is_file()})

    def fail(self, request, outcome, times=10**6):
        self.faults.append(Fault(request, outcome, times))

    def fault_for(self, request):
        for fault in self.faults:
            if fault.times and re.search(fault.request, request):
                fault.times -= 1
                return fault.outcome
        return None

    def answer(self, method, path, token, body):
        """JSON to send, or (bytes, headers) for a file."""
        if token not in (None, WRITE_TOKEN, READ_TOKEN):
            raise Refusal(401, body={"error": "Invalid credentials in Authorization header"})
        if match := re.fullmatch("/large/(\\w+)", path):
            assert sha256(body) == match[1]
            self.large_files[match[1]] = body
            return {}
        if path == "/api/whoami-v2" and token:
            role = "write" if token == WRITE_TOKEN else "read"
            return {"name": "me", "orgs": [], "auth": {"accessToken": {"role": role}}}
        if method not in ("GET", "HEAD") and token != WRITE_TOKEN:
            raise Refusal(403 if token else 401)
        if path == "/api/validate-yaml":
            return self._validate(json.loads(body)["content"])
        if path == "/api/repos/create":
            return self._create(json.loads(body))
        match = re.fullmatch(
            r"(?:/api)?(?:/models|/(spaces))?/([^/]+/[^/]+?)(?:\.git/info)?(?:/([^/]+)/?(.*))?",
            path,
        )
        if not match:
            raise Refusal(404)
        space, name, action, rest = match.groups()
        repo = self.repos.get(("space" if space else "model", name))
        if repo is None or (repo.private and not token):
            raise Refusal(404 if token else 401, "RepoNotFound")
        if action in (None, "revision"):
            info = {
                "id": name,
                "sha": repo.resolve(unquote(rest or "main")),
                "private": repo.private,
            }
            return info | {"host": f"https://{name.replace('/', '-')}.hf.space"} if space else info
        if not hasattr(self, f"_{action}"):
            raise Refusal(404)
        return getattr(self, f"_{action}")(repo, unquote(rest), body)

    def _validate(self, card):
        license = re.search(r"(?m)^license: (.*)", card)[1]
        if license not in LICENSES or (license == "other" and "license_name: " not in card):
            raise Refusal(400, body={"errors": [{"message": '"license" must be one of the list'}]})
        return {"errors": [], "warnings": []}

    def _create(self, asked):
        kind, name = asked.get("type", "model"), f"{asked['organization']}/{asked['name']}"
        reply = {"url": f"{self.url}/{'spaces/' * (kind == 'space')}{name}"}
        if (kind, name) in self.repos:
            raise Refusal(409, body=reply)
        hardware = asked.get("hardware", "cpu-basic")
        if kind == "space" and not self.paid_plan and hardware != "zero-a10g":
            raise Refusal(402)
        self.repos[kind, name] = Repo(asked.get("visibility") == "private", hardware)
        self.repos[kind, name].commit({".gitattributes": b"*.safetensors filter=lfs\n"})
        return reply

    def _tree(self, repo, revision, _):
        return [
            {"type": "file", "path": path, "size": len(content), "oid": blob_id(content)}
            | (
                {"lfs": {"oid": sha256(content), "size": 1, "pointerSize": 1}}
                if is_large(path)
                else {}
            )
            for path, content in repo.commits[repo.resolve(revision)].items()
        ]

    def _resolve(self, repo, rest, _):
        revision, path = rest.split("/", 1)
        sha = repo.resolve(revision)
        if path not in repo.commits[sha]:
            raise Refusal(404, "EntryNotFound")
        content = repo.commits[sha][path]
        return content, {"X-Repo-Commit": sha, "ETag": f'"{sha256(content)}"'}

    def _preupload(self, repo, _, body):
        files = []
        for path in (file["path"] for file in json.loads(body)["files"]):
            mode, identify = ("lfs", sha256) if is_large(path) else ("regular", blob_id)
            oid = identify(repo.files[path]) if path in repo.files else None
            files.append({"path": path, "uploadMode": mode, "shouldIgnore": False, "oid": oid})
        return {"files": files}

    def _lfs(self, _repo, _rest, body):
        objects = json.loads(body)["objects"]
        for asked in objects:
            if asked["oid"] not in self.large_files:
                asked["actions"] = {"upload": {"href": f"{self.url}/large/{asked['oid']}"}}
        return {"transfer": "basic", "objects": objects}

    def _commit(self, repo, _, body):
        files = dict(repo.files)
        for line in map(json.loads, body.splitlines()):
            key, value = line["key"], line["value"]
            if key == "header" and value["parentCommit"] != repo.head:
                raise Refusal(412)
            if key == "file":
                assert not is_large(value["path"])
                files[value["path"]] = base64.b64decode(value["content"])
            if key == "lfsFile":
                files[value["path"]] = self.large_files[value["oid"]]
            if key == "deletedFile":
                del files[value["path"]]
        sha = repo.commit(files)
        return {"commitOid": sha, "commitUrl": f"{self.url}/me/repo/commit/{sha}"}

    def _tag(self, repo, revision, body):
        tag = json.loads(body)["tag"]
        if tag in repo.tags:
            raise Refusal(409)
        repo.tags[tag] = repo.resolve(revision)
        return {}

    def _refs(self, repo, *_):
        tags = [
            {"name": t, "ref": f"refs/tags/{t}", "targetCommit": c} for t, c in repo.tags.items()
        ]
        return {"branches": [], "converts": [], "tags": tags}

    def _variables(self, repo, _, body):
        if body:
            repo.variables[json.loads(body)["key"]] = json.loads(body)["value"]
        return {key: {"value": value} for key, value in repo.variables.items()}

    def _secrets(self, repo, _, body):
        assert not body, "charlm never writes a secret"
        return {key: {} for key in repo.secrets}

    def _hardware(self, repo, _, body):
        repo.hardware = json.loads(body)["flavor"]
        return self._runtime(repo)

    def _runtime(self, repo, *_):
        stage = self.stages.pop(0) if len(self.stages) > 1 else self.stages[0]
        stage, _, which = stage.partition(" ")
        named = {} if which == "none" else {"sha": list(repo.commits)[-2 if which else -1]}
        return {"stage": stage, "hardware": {"requested": repo.hardware}} | named


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def _read_body(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return body

    def _serve(self):
        hub, path = self.server.hub, urlsplit(self.path).path
        hub.requests.append(f"{self.command} {path}")
        fault = hub.fault_for(hub.requests[-1])
        if fault == "drop":
            self.rfile.read(10 if self.command in ("POST", "PUT") else 0)
            return self.connection.shutdown(socket.SHUT_RDWR)
        body = self._read_body()
        if fault == "stall":
            return threading.Event().wait(3)
        token = self.headers.get("Authorization", "").removeprefix("Bearer ") or None
        status, headers = 200, {}
        try:
            if isinstance(fault, int):
                raise Refusal(fault, body={"error": f"refused for {token}"})
            if callable(fault):
                fault()
            reply = hub.answer(self.command, path, token, body)
        except Refusal as refusal:
            status, reply = refusal.status, refusal.body
            headers = {"X-Error-Code": refusal.code, "X-Error-Message": reply.get("error", "")}
        if fault == "drop reply":
            return self.connection.shutdown(socket.SHUT_RDWR)
        content, more = reply if isinstance(reply, tuple) else (json.dumps(reply).encode(), {})
        self.send_response(status)
        for name, value in (headers | more | {"Content-Length": len(content)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = _serve
