import shutil
from pathlib import Path
from urllib.parse import quote

import pytest
from playwright.sync_api import expect, sync_playwright

from denota import KnowledgeBase

from .conftest import EX, MARKUP

expect.set_options(timeout=120_000)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def page(browser, server):
    """Fails the test if a script throws, an alert opens, or anything is fetched from elsewhere."""
    page, faults = browser.new_page(base_url=server.url), []
    page.set_default_timeout(120_000)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: (dialog.type == "alert" and faults.append(dialog), dialog.accept()))
    page.on("request", lambda sent: "//127.0.0.1:" in sent.url or faults.append(sent.url))
    yield page
    page.close()
    assert faults == []


def paste(page, name, terms):
    page.goto("/")
    page.get_by_label("Terms").fill(terms)
    page.get_by_label("Save as").fill(name)
    page.get_by_role("button", name="Link", exact=True).click()
    expect(page.locator(".queue .current")).to_be_visible()


def saved(page):
    expect(page.get_by_text("All decisions saved")).to_be_visible()


def test_a_list_is_reviewed_by_keyboard_and_downloaded(page, server):
    paste(page, "by keys/1", "kettle\nzzqx\nsettee\nballs\n\nkettle")
    order = page.locator(".queue strong").all_inner_texts()
    links = {link.term: link for link in KnowledgeBase(server.folder).links("by keys/1")}
    assert order == sorted(filter(None, links), key=lambda term: links[term].confidence)
    assert order[0] == "zzqx"

    page.keyboard.type("r/umbre\n")
    expect(page.locator(".detail h2")).to_have_text(order[1])
    page.keyboard.type("axb1")
    expect(page.get_by_text("All 4 reviewed")).to_be_visible()
    saved(page)
    expected = {
        "zzqx": (EX + "Umbrella", "related"),
        order[1]: (links[order[1]].iri, links[order[1]].relation),
        order[2]: (None, None),
        order[3]: (links[order[3]].candidates[0].iri, "broader"),
    }
    reviewed = KnowledgeBase(server.folder).links("by keys/1")
    assert {link.term: (link.iri, link.relation) for link in reviewed if link.reviewed} == expected

    page.keyboard.type("u")
    saved(page)
    page.get_by_role("button", name="Relink the rest").click()
    expect(page.locator("#toast")).to_contain_text("changed")
    page.reload()
    expect(page.get_by_text("3 of 4 reviewed")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_label("Download").select_option("csv")
    assert f"zzqx,{EX}Umbrella" in Path(download.value.path()).read_text()


def test_a_decision_waits_out_a_lost_connection(page, server):
    paste(page, "patient", "kettle")
    page.route("**/api/saved/**", lambda route: route.abort(), times=1)
    page.keyboard.type("n")
    saved(page)
    assert KnowledgeBase(server.folder).links("patient")[0].iri is None


def test_an_upload_is_linked_and_a_bad_one_explained(page, write):
    page.goto("/")
    page.locator("input[type=file]").set_input_files(write("broken.ttl", "<a> <b>"))
    expect(page.get_by_role("alert")).to_contain_text("broken.ttl")
    page.locator("input[type=file]").set_input_files(write("uploaded.ttl", f"<{EX}my#Kettle> a <{OWL_CLASS}> ."))
    expect(page.locator(".detail .card.current")).to_contain_text("boiling water")


OWL_CLASS = "http://www.w3.org/2002/07/owl#Class"


def test_pictures_are_tagged_and_a_batch_reviewed(page, server, sources):
    page.goto("/#/tag")
    page.locator("input[type=file]").set_input_files(sources / "umbrella.png")
    expect(page.locator(".card.current")).to_contain_text("Umbrella")
    expect(page.locator(".card.current .scores")).to_contain_text("picture")
    expect(page.locator(".card.current img")).to_have_js_property("naturalWidth", 400)
    page.locator("input[type=file]").set_input_files([sources / "umbrella.png", sources / "ball.png"])
    expect(page.locator(".detail .subject img")).to_be_visible()
    page.keyboard.type("1n")
    saved(page)
    assert [tag.reviewed for tag in KnowledgeBase(server.folder).tags("Batch 1")] == [True, True]


def test_markup_stays_text_in_every_view(page):
    paste(page, MARKUP, "snare")
    expect(page.locator("h1")).to_have_text(MARKUP)
    page.locator(".offers").get_by_role("link", name=f"Trap {MARKUP}").click()
    expect(page.locator("article .gloss")).to_have_text("</p><script>alert(2)</script>")
    page.get_by_role("link", name="Query").click()
    page.get_by_label("SPARQL query").fill(f"SELECT ?label {{ <{EX}Trap> skos:prefLabel ?label }}")
    page.keyboard.press("Control+Enter")
    expect(page.locator("td")).to_have_text(f"Trap {MARKUP}")


def test_entities_lead_to_their_neighbours(page):
    page.goto("/#/entity")
    page.get_by_role("searchbox").fill("settee")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Furniture").click()
    expect(page.locator("article h1")).to_have_text("Furniture")
    page.goto(f"/#/entity/{quote(EX + 'AC/DC%3F', safe='')}")
    expect(page.locator("article h1")).to_have_text("AC/DC")


@pytest.mark.parametrize(("id", "label"), [("AC/DC%253F", "AC/DC"), ("music#R&B", "Rhythm and blues")])
def test_previews_and_views_take_ids_as_openrefine_encodes_them(page, server, id, label):
    page.goto(f"/reconcile/preview?id={EX}{id}", wait_until="commit")
    expect(page.locator("b")).to_have_text(label)
    page.goto(server.get("/reconcile").json()["view"]["url"].replace("{{id}}", EX + id))
    expect(page.locator("article h1")).to_have_text(label)


def test_the_editor_runs_examples_and_shows_errors(page):
    page.goto("/sparql")
    page.get_by_role("button", name="Link terms").click()
    expect(page.locator("tbody")).to_contain_text("Couch")
    page.get_by_label("SPARQL query").fill("SELECT {")
    page.get_by_role("button", name="Run").click()
    expect(page.get_by_role("alert")).to_contain_text("not a valid SPARQL query")


def test_the_token_in_the_address_lets_the_page_save(page, start):
    server = start("--allow-host", "denota.example")
    page.goto(f"{server.url}/#token={server.token}")
    page.get_by_label("Terms").fill("kettle")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".queue")).to_contain_text("Kettle")


def test_no_view_overflows_a_narrow_screen(page):
    page.set_viewport_size({"width": 360, "height": 700})
    paste(page, "narrow", "snare\n" + "long" * 40)
    for view in ("lists/narrow", "link", "tag", f"entity/{quote(EX + 'Ball', safe='')}", "query", "api"):
        page.goto(f"/#/{view}")
        page.reload()
        expect(page.locator("main h1")).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, view
