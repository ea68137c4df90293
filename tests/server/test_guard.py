import pytest

from denota.server.options import is_exposed

REFINE, STRANGER = "http://127.0.0.1:3333", "https://stranger.example"
READS = ["/sparql?query=ASK{}", "/api/info", "/reconcile", "/api/search?text=c"]
SAVE = "/api/saved/lists/guarded"


@pytest.mark.parametrize("path", READS)
@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "stranger.example"},
        {"Host": "localhost.stranger.example:80"},
        {"Origin": STRANGER},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:3334"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "script"},
        {"Sec-Fetch-Site": "same-site", "Referer": "http://127.0.0.1:3334/"},
    ],
)
def test_other_sites_cannot_read(server, path, headers):
    response = server.get(path, headers=headers)
    assert response.status_code == 403
    assert "Access-Control-Allow-Origin" not in response.headers


@pytest.mark.parametrize("path", READS)
def test_an_allowed_site_can_read(server, path):
    response = server.get(path, headers={"Origin": REFINE})
    assert (response.status_code, response.headers["Access-Control-Allow-Origin"]) == (200, REFINE)
    assert server.get(path, headers={"Sec-Fetch-Site": "same-site", "Referer": f"{REFINE}/project"}).ok


def test_a_link_from_elsewhere_opens_the_page(server):
    response = server.get("/", headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"})
    assert response.ok
    assert f"frame-ancestors 'self' {REFINE}" in response.headers["Content-Security-Policy"]


@pytest.mark.parametrize("origin", [REFINE, STRANGER])
def test_no_other_site_can_write(server, origin):
    assert server.put(SAVE, data="chair", headers={"Origin": origin}).status_code == 403
    assert server.post(SAVE, data="chair", headers={"Origin": origin}).status_code in (403, 405)
    assert server.get(SAVE).status_code == 404


def test_an_exposed_server_needs_its_token_to_write(start):
    server = start("--allow-host", "denota.example")
    assert server.get("/api/info", headers={"Host": "denota.example"}).ok
    for shown in ("", "Bearer ", "Bearer wrong", "Bearer é"):
        assert server.put(SAVE, data="chair", headers={"Authorization": shown}).status_code == 401
    assert server.job(SAVE, data="chair", headers={"Authorization": f"Bearer {server.token}"})["state"] == "done"


@pytest.mark.parametrize(
    ("host", "exposed"), [("127.0.0.1", False), ("::1", False), ("localhost", False), ("0.0.0.0", True), ("", True)]
)
def test_which_addresses_are_exposed(host, exposed):
    assert is_exposed({"host": host, "allow_hosts": ()}) == exposed


def test_read_only(start):
    assert start("--read-only").put(SAVE, data="chair").status_code == 403


def test_bodies_are_limited_with_or_without_a_length(server):
    assert server.post("/api/link", data=b" " * (2**20 + 1)).status_code == 413
    assert server.post("/api/link", data=(b" " * 2**16 for _ in range(17))).status_code == 413


def test_bad_options_and_a_taken_port_are_explained(server, cli):
    assert "not an origin" in cli("serve", "--kb", server.folder, "--allow-origin", "127.0.0.1:3333").err
    outcome = cli("serve", "--kb", server.folder, "--port", server.url.rpartition(":")[2])
    assert (outcome.status, "--port" in outcome.err) == (1, True)
