"""Downloads, against a server on loopback that misbehaves as it is told to."""

import hashlib
import io
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from zipfile import ZipFile, ZipInfo

import pytest
import yaml
from graph import Workspace, wait_for

from capstudy.data import archives
from capstudy.data.archives import Archive, download, unpack
from capstudy.data.scenes import draw_scenes
from capstudy.data.settings import SceneSettings
from capstudy.errors import InputError

CONTENT = bytes(range(256)) * 40


class Flaky(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        start = int(self.headers["Range"].removeprefix("bytes=").rstrip("-"))
        server.starts.append(start)
        start *= server.knows_ranges
        self.send_response(206 if server.knows_ranges else 200)
        self.send_header("Content-Length", len(server.content) - start)
        self.end_headers()
        self.wfile.write(server.content[start:][: server.cuts.pop(0) if server.cuts else None])
        server.may_close.wait()

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    """`cuts` says after how many bytes each connection is dropped."""
    monkeypatch.setattr(archives, "PAUSE", 0)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Flaky) as running:
        running.content, running.cuts, running.starts, running.knows_ranges = CONTENT, [], [], True
        running.may_close = threading.Event()
        running.may_close.set()
        threading.Thread(target=running.serve_forever).start()
        yield running
        running.may_close.set()
        running.shutdown()


def described(server, content=CONTENT, **more):
    checksum = f"sha256:{hashlib.sha256(content).hexdigest()}"
    return Archive(
        url=f"http://127.0.0.1:{server.server_port}/set.zip",
        size=len(content),
        checksum=checksum,
        **more,
    )


@pytest.mark.parametrize(
    ("knows_ranges", "starts"), [(True, [0, 3000, 3000, 7000]), (False, [0, 3000, 0, 4000])]
)
def test_dropped_connections_are_resumed(server, tmp_path, knows_ranges, starts):
    server.cuts, server.knows_ranges = [3000, 0, 4000], knows_ranges
    download(described(server), tmp_path / "set.zip")
    assert server.starts == starts
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"set.zip": CONTENT}


def test_a_later_run_goes_on_where_the_last_gave_up(server, tmp_path):
    server.cuts = [5000, *[0] * 5]
    with pytest.raises(InputError, match=r"Run again to resume.*data=PATH"):
        download(described(server), tmp_path / "set.zip")
    assert not (tmp_path / "set.zip").exists()
    download(described(server), tmp_path / "set.zip")
    assert (server.starts[-1], (tmp_path / "set.zip").read_bytes()) == (5000, CONTENT)


@pytest.mark.parametrize(
    ("served", "message"), [(CONTENT[::-1], "is not the file"), (b"<html>Moved", "has 11 bytes")]
)
def test_a_wrong_file_is_refused_and_not_kept(server, tmp_path, served, message):
    server.content = served
    with pytest.raises(InputError, match=message):
        download(described(server), tmp_path / "set.zip")
    assert not any(path.stat().st_size for path in tmp_path.iterdir())


@pytest.mark.parametrize("name", ["../escaped", "/absolute", "a\\..\\..\\escaped"])
def test_an_archive_that_leads_outside_is_refused_whole(server, tmp_path, name):
    with ZipFile(tmp_path / "set.zip", "w") as packed:
        packed.writestr("fine", "")
        packed.writestr(ZipInfo(name), "")
    with pytest.raises(InputError, match="outside its folder"):
        unpack(described(server), tmp_path / "set.zip", tmp_path / "set")
    assert [path.name for path in tmp_path.iterdir()] == ["set.zip"]


@pytest.mark.slow
def test_a_study_without_a_folder_fetches_its_data_once(server, tmp_path):
    draw_scenes(SceneSettings(train=6, val=2, test=2), tmp_path / "source")
    with ZipFile(buffer := io.BytesIO(), "w") as packed:
        packed.writestr("unwanted.csv", "image,caption")
        for path in (tmp_path / "source").rglob("*"):
            packed.write(path, path.relative_to(tmp_path))
    server.content, server.cuts = buffer.getvalue(), [0, 2000]
    workspace = Workspace(tmp_path / "work")
    workspace.write_study({"extends": "demo", "data": {"name": "mine"}})
    entry = {
        "terms": "Free.",
        "archives": [described(server, server.content, only="source/*").plain()],
    }
    (workspace.folder / "config/downloads.yaml").write_text(yaml.safe_dump({"mine": entry}))

    target = "results/tiny/references/test.json"
    for looking in ("--dry-run", "-S", "-D", "--touch"):
        said = workspace.snakemake(target, looking, check=False).stdout
        assert "which a real run fetches" in said
    assert not server.starts

    # The first run is killed while a connection hangs, which leaves the download's lock behind.
    server.may_close.clear()
    with workspace.running(*workspace.command(target)):
        wait_for(lambda: server.starts)
    server.may_close.set()
    assert "--unlock" in workspace.snakemake(target, check=False).stdout
    workspace.snakemake("--unlock")
    workspace.snakemake(target)
    assert (workspace.folder / target).read_text().count("image_id") == 10
    assert not workspace.pending(target)
    assert server.starts == [0, 0, 2000]
    assert not [*workspace.folder.rglob("*.zip"), *workspace.folder.rglob("unwanted.csv")]
