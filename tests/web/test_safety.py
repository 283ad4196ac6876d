"""The guards, on an app in this process. Nothing here opens a socket."""

import shlex

import pytest
from fastapi.testclient import TestClient

from biocalor.cli import main, shortcut
from biocalor.errors import InputError
from biocalor.learning.model_file import BUNDLED
from biocalor.web import guard
from biocalor.web.app import create_app
from biocalor.web.guard import Access
from biocalor.web.problems import Refusal
from biocalor.web.shelf import Shelf

TOKEN = "a-token-for-tests-only"
MODEL = (BUNDLED / "hhv-network.biocalor").read_bytes()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("guarded") / "models"


@pytest.fixture(scope="module")
def client(folder):
    return TestClient(create_app(folder), "http://127.0.0.1:8765")


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"host": "localhost:8765", "origin": "http://localhost:8765"}, 200),
        ({"host": "[::1]:8765"}, 200),
        ({"host": "other.example"}, 403),
        ({"host": "localhost.other.example"}, 403),
        ({"host": "["}, 403),
        ({"origin": "http://other.example"}, 403),
        ({"origin": "http://127.0.0.1:9000"}, 403),
        ({"origin": "null"}, 403),
        ({"sec-fetch-site": "cross-site"}, 403),
    ],
)
def test_a_foreign_host_or_origin_is_refused(client, headers, status):
    assert client.get("/api/models", headers=headers).status_code == status


def test_pages_may_load_only_from_the_server(client):
    policy = client.get("/").headers["content-security-policy"]
    assert "default-src 'none'; script-src 'self';" in policy
    assert "connect-src 'self';" in policy


def test_serving_beyond_loopback_needs_a_real_token(monkeypatch, capsys):
    monkeypatch.delenv("BIOCALOR_TOKEN", raising=False)
    monkeypatch.setattr("biocalor.web.server.run", lambda *_, **__: pytest.fail("it would have listened"))
    assert main(["serve", "--host", "0.0.0.0"]) == 2
    assert "needs a token" in capsys.readouterr().err
    for arguments in (("", None), ("0.0.0.0", ""), ("0.0.0.0", "short"), ("127.0.0.1", None, ("lab.example",))):
        with pytest.raises(InputError, match="token"):
            Access(*arguments)


def test_the_token_opens_the_server(folder):
    client = TestClient(create_app(folder, Access("0.0.0.0", TOKEN, ("lab.example",))), "http://lab.example")
    for path in ("/", "/?token=wröng", "/api/models", "/openapi.json", "/static/app.js"):
        assert client.get(path, headers={"authorization": "Bearer wrong"}).status_code == 401
    bearer = {"authorization": f"Bearer {TOKEN}"}
    assert client.get("/api/models", headers=bearer).status_code == 200
    assert client.get("/api/models", headers={**bearer, "host": "other.example"}).status_code == 403
    signed_in = client.get(f"/?token={TOKEN}")
    assert TOKEN not in str(signed_in.url)
    assert "HttpOnly" in signed_in.history[0].headers["set-cookie"]
    assert client.get("/api/models").status_code == 200


def test_uploads_have_a_limit_with_or_without_a_length(client, monkeypatch):
    monkeypatch.setattr(guard, "MAX_UPLOAD_BYTES", 1_000_000)
    monkeypatch.setattr(guard, "MAX_JSON_BYTES", 1_000_000)
    replies = [
        client.post("/api/files", files={"file": ("big.csv", b"1" * 1_000_001)}),
        client.post("/api/hhv/predict", content=iter([b" " * 600_000] * 2)),
    ]
    assert [(reply.status_code, "limit of 1 MB" in reply.json()["message"]) for reply in replies] == [(413, True)] * 2


@pytest.mark.parametrize(
    "name", ["../out", "..\\out", "a/b", "C:out", "..", ".hidden", "NUL", "com1.x", "a\n", "x" * 61]
)
def test_model_names_cannot_leave_their_folder(client, folder, name):
    assert client.post("/api/models", files={"file": ("m", MODEL)}, data={"name": name}).status_code == 422
    assert client.post("/api/hhv/train", json={"table": [], "save_as": name}).status_code == 422
    assert list(folder.parent.rglob("*")) == [folder]


def test_no_request_names_a_path(client, tmp_path):
    (table := tmp_path / "private.csv").write_text("carbon,hydrogen\n50,6\n")
    (model := tmp_path / "private.biocalor").write_bytes(MODEL)
    rows = [{"carbon": 50}]
    for path, body, status in [
        ("hhv/predict", {"table": str(table)}, 410),
        ("hhv/predict", {"table": rows, "model": str(model)}, 404),
        ("hhv/predict", {"table": rows, "model": str(model.with_suffix(""))}, 404),
        ("fuel/grade", {"table": rows, "limits": str(table)}, 410),
        ("torrefaction/predict", {"table": rows, "runs": str(table)}, 410),
        ("nir/convert", {"spectra": [str(tmp_path)]}, 410),
    ]:
        assert client.post(f"/api/{path}", json=body).status_code == status
    assert client.get("/static/%2e%2e/app.py").status_code == 404
    assert client.post("/api/files", files={"file": ("../../a.csv", b"1")}).json()[0]["name"] == "a.csv"


def test_only_a_whole_model_is_stored(client, folder):
    assert "damaged" in client.post("/api/models", files={"file": ("m.biocalor", MODEL[:-50])}).json()["message"]
    assert not list(folder.iterdir())


def test_a_full_shelf_drops_what_was_used_longest_ago():
    shelf = Shelf(10, "gone")
    first, second = shelf.put("first", 4), shelf.put("second", 4)
    shelf.get(first)
    third = shelf.put("third", 4)
    assert [shelf.get(first), shelf.get(third)] == ["first", "third"]
    with pytest.raises(Refusal):
        shelf.get(second)


def test_launchers_quote_their_command():
    command = ["/my apps/py", "100% $HOME's"]
    assert shlex.split(shortcut.launcher(command, "darwin")[1].splitlines()[-1]) == ["exec", *command]
    assert '"/my apps/py" "100%% $HOME\'s"\r\n' in shortcut.launcher(command, "win32")[1]
    assert 'Exec="/my apps/py" "100%% \\\\$HOME\'s"\n' in shortcut.launcher(command, "linux")[1]


def test_a_shortcut_replaces_only_its_own_kind(tmp_path, monkeypatch):
    monkeypatch.delenv("BIOCALOR_TOKEN", raising=False)
    monkeypatch.setattr("platformdirs.user_desktop_path", lambda: tmp_path)
    monkeypatch.setattr("biocalor.web.server.run", lambda *_, **__: None)
    assert [main(["serve", "--shortcut", "--port", port]) for port in ("8001", "8002")] == [0, 0]
    [path] = tmp_path.iterdir()
    assert "8002" in path.read_text("utf-8")
    path.write_text("the user's own")
    assert main(["serve", "--shortcut"]) == 2
    assert path.read_text() == "the user's own"
