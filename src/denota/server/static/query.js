// A SPARQL editor with examples and a table of results.

import { counted, download, fill, h, showing, submitOnControlEnter } from "./dom.js";
import { api, send } from "./http.js";
import { entityLink } from "./parts.js";

const SHOWN = 1000;
const MOST_BYTES = 50 * 2 ** 20;

function cell(term, prefixes) {
  if (term?.type !== "uri") return term?.type === "triple" ? JSON.stringify(term.value) : term?.value;
  const known = Object.entries(prefixes).findLast(([, start]) => term.value.startsWith(start));
  return entityLink({
    iri: term.value,
    label: known ? `${known[0]}:${term.value.slice(known[1].length)}` : term.value,
  });
}

/** The whole answer, unless it would swamp the browser. */
function limited(response) {
  let bytes = 0;
  const counter = new TransformStream({
    transform(chunk, output) {
      if ((bytes += chunk.length) > MOST_BYTES) throw new Error();
      output.enqueue(chunk);
    },
  });
  return new Response(response.body.pipeThrough(counter)).blob().catch(() => {
    throw new Error("The answer is too large for this page, or was cut short. Add a LIMIT, or use `denota query`.");
  });
}

async function results(query, prefixes, signal) {
  const began = performance.now();
  const headers = {
    "Content-Type": "application/sparql-query",
    Accept: "application/sparql-results+json, text/turtle",
  };
  const response = await send("/sparql", { method: "POST", body: query, headers, signal });
  const blob = await limited(response);
  const [text, took] = [await blob.text(), `${Math.round(performance.now() - began)} ms`];
  const summary = (words, file) =>
    h(
      ".actions",
      h("span.quiet", `${words} in ${took}`),
      h("button.plain", { onclick: () => download(blob, file) }, "Download"),
    );
  if (response.headers.get("Content-Type").startsWith("text/turtle")) {
    return [summary("Triples", "results.ttl"), h("pre.panel", text.slice(0, SHOWN * 200))];
  }
  const answer = JSON.parse(text);
  if (!answer.results) return [summary("Answered", "results.json"), h("h2", answer.boolean ? "Yes" : "No")];
  const [names, rows] = [answer.head.vars, answer.results.bindings];
  const line = (row) =>
    h(
      "tr",
      names.map((name) => h("td", cell(row[name], prefixes))),
    );
  return [
    summary(
      counted(rows.length, "row") + (rows.length > SHOWN ? `, of which the first ${SHOWN} are shown,` : ""),
      "results.json",
    ),
    h(
      ".panel.table",
      h(
        "table",
        h(
          "thead",
          h(
            "tr",
            names.map((name) => h("th", name)),
          ),
        ),
        h("tbody", rows.slice(0, SHOWN).map(line)),
      ),
    ),
  ];
}

export async function queryView(info) {
  const [examples, place, form] = [await api("examples"), h("section"), submitOnControlEnter(h("form.panel"))];
  const editor = h("textarea.code", { rows: 11, spellcheck: false, autofocus: true, "aria-label": "SPARQL query" });
  editor.value = sessionStorage.getItem("query") ?? examples[0];
  editor.oninput = () => sessionStorage.setItem("query", editor.value);
  const show = showing(place);
  let running;
  form.onsubmit = (event) => {
    event.preventDefault();
    running?.abort(); // The server then stops the query.
    running = new AbortController();
    show(() => results(editor.value, info.prefixes, running.signal));
  };
  const example = (query) => {
    const onclick = () => {
      editor.value = query;
      form.requestSubmit();
    };
    return h("button.chip", { onclick }, query.split("\n")[0].slice(2));
  };
  return h(
    ".column",
    h("h1", "Ask the graph"),
    h("p.lead", "SPARQL, with functions that link, tag and compare. The common prefixes are predefined."),
    h(".chips", examples.map(example)),
    fill(
      form,
      editor,
      h(".actions", h("button.primary", "Run"), h("span.quiet.hint", h("kbd", "Ctrl"), h("kbd", "Enter"))),
    ),
    place,
  );
}
