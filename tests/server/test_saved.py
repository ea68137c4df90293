"""Saved work over HTTP: uploads, conflicts, history, and what a reader without the token sees."""

from denota import KnowledgeBase

from .conftest import EX

TABLE = "term,price,owner\nsettee,10,x@example.org\n"


def test_a_list_saved_again_from_its_file_forgets_the_upload(server, write):
    server.job("/api/saved/lists/stock.csv", data=TABLE)
    KnowledgeBase(server.folder).link_file(write("stock.csv", TABLE.replace("10", "99")), save=True)
    assert server.job("/api/relinked/stock.csv")["state"] == "done"
    assert ",99," in server.get("/api/export/lists/stock.csv").text


def test_an_upload_outlives_relinking_and_a_dump(start, own, tmp_path):
    server = start()
    ontology = "<urn:x:Settee> a <http://www.w3.org/2002/07/owl#Class> ; <urn:x:note> 'kept' ."
    server.job("/api/saved/lists/o.ttl?context=at+home", data=ontology)
    server.job("/api/relinked/o.ttl")
    assert server.get("/api/saved").json()[0]["options"] == {"context": "at home"}
    own.dump(tmp_path / "kb.nq")
    KnowledgeBase.build(tmp_path / "restored", tmp_path / "kb.nq").export(None, tmp_path / "o.ttl", name="o.ttl")
    assert "kept" in (tmp_path / "o.ttl").read_text()


def test_a_stale_decision_is_refused_and_one_can_be_undone(server):
    path = "/api/saved/lists/shared"
    server.job(path, data="settee\n")
    (seen,) = server.get(path).json()
    first = {"row": 1, "based_on": seen["version"], "accepted": EX + "Chair", "author": "a colleague"}
    (decided,) = server.patch(path, json=[first]).json()
    assert server.rows("SELECT ?e { <urn:denota:term:shared:settee> owl:sameAs ?e }") == [{"e": EX + "Chair"}]
    assert server.patch(path, json=[first]).json() == [decided]
    refused = server.patch(path, json=[{"row": 1, "based_on": seen["version"], "unlinkable": True}])
    assert (refused.status_code, "a colleague" in refused.text) == (409, True)
    (undone,) = server.patch(path, json=[{"row": 1, "based_on": decided["version"], "undo": True}]).json()
    assert (undone["iri"], undone["review"]) == (seen["iri"], seen["review"])
    assert [entry["state"] for entry in server.get("/api/history/lists/shared").json()] == ["undone", "undoes"]


def test_a_list_is_renamed_and_deleted(server):
    server.job("/api/saved/lists/before", data="settee\n")
    assert server.put("/api/renamed/lists/before", json={"name": "after"}).status_code == 204
    assert [server.get(f"/api/saved/lists/{name}").status_code for name in ("before", "after")] == [404, 200]
    assert [server.delete("/api/saved/lists/after").status_code for _ in range(2)] == [204, 404]
    assert server.rows("SELECT * { ?list dn:name 'after' }") == []


def test_a_reader_without_the_token_sees_no_other_columns_or_paths(start, own, write):
    own.link_file(write("saved.csv", TABLE), save=True)
    server, token = start(DENOTA_TOKEN="word"), {"Authorization": "Bearer word"}
    server.job("/api/saved/lists/uploaded.csv", data=TABLE, headers=token)
    paths = ["/api/saved", "/sparql?query=SELECT*{?s ?p ?o}"]
    paths += [f"/api/{route}/lists/{name}.csv" for route in ("saved", "export") for name in ("saved", "uploaded")]
    for response in map(server.get, paths):
        assert response.status_code == 200
        assert "x@example.org" not in response.text and str(own.folder.parent) not in response.text
    assert "x@example.org" in server.get(paths[-1], headers=token).text
    assert server.delete("/api/saved/lists/saved.csv").status_code == 401


def test_no_request_runs_a_lists_own_query_file(server, write):
    query = write("mine.rq", "SELECT ?term ?entity { ?entity skos:prefLabel ?term }")
    KnowledgeBase(server.folder).link(["Couch"], name="queried", candidates=query, save=True)
    assert "option candidates" in server.job("/api/relinked/queried")["stage"]
