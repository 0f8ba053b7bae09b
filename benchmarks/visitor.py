"""A visitor who speaks Gradio's HTTP protocol: light enough to run by the hundred beside the app."""

import json
import secrets
from collections import deque
from collections.abc import Iterator
from functools import cache
from http.client import HTTPConnection
from typing import Any
from urllib.parse import urlsplit
from urllib.request import urlopen


class Busy(Exception):
    pass


class Refused(Exception):
    pass


@cache
def _described(url: str, path: str) -> Any:
    with urlopen(url + path) as response:
        return json.load(response)


class Visitor:
    def __init__(self, url: str) -> None:
        self.url, self.session = url, secrets.token_hex(6)
        self._config = _described(url, "/config")
        self._props = {c["id"]: c["props"] for c in self._config["components"]}
        self._connection = HTTPConnection(urlsplit(url).netloc, timeout=120)

    def call(self, name: str, **options: object) -> Any:
        """An endpoint's answer. Of a stream, Gradio sends the last in whole."""
        return deque(self.stream(name, **options), 1)[0][0]

    def stream(self, name: str, **options: object) -> Iterator[Any]:
        endpoint = _described(self.url, "/gradio_api/info")["named_endpoints"][f"/{name}"]
        data = [
            options.get(p["parameter_name"], p["parameter_default"]) for p in endpoint["parameters"]
        ]
        return self._send(
            next(d for d in self._config["dependencies"] if d["api_name"] == name), data
        )

    def use(self, elem_id: str, fields: dict[str, object] | None = None) -> dict[str, Any]:
        """What the page sends when this element is used, with `fields` by their elem_ids."""
        names = {number: props.get("elem_id") for number, props in self._props.items()}
        event = next(
            d
            for d in self._config["dependencies"]
            if any(names.get(t) == elem_id for t, _ in d["targets"])
        )
        data = [(fields or {}).get(names[i], self._props[i].get("value")) for i in event["inputs"]]
        values = deque(self._send(event, data), 1)[0]
        return {names[i]: value for i, value in zip(event["outputs"], values, strict=True)}

    def arrive(self, language: str = "zh") -> dict[str, Any]:
        return self.use("arrival", {"arrival": f"{language} {self.url}"})

    def _send(self, event: dict[str, Any], data: list[object]) -> Iterator[Any]:
        body = json.dumps({"fn_index": event["id"], "data": data, "session_hash": self.session})
        connection = self._connection
        try:
            connection.request(
                "POST", "/gradio_api/queue/join", body, {"Content-Type": "application/json"}
            )
            response = connection.getresponse()
            answer = response.read()
            if response.status != 200:
                raise (Busy if response.status == 503 else Refused)(answer.decode())
            connection.request("GET", f"/gradio_api/queue/data?session_hash={self.session}")
            for line in connection.getresponse():
                message = json.loads(line[5:]) if line.startswith(b"data:") else {}
                if message.get("success") is False:
                    raise Refused(message.get("output", {}).get("error") or message)
                if "output" in message:
                    yield message["output"]["data"]
        finally:
            connection.close()
