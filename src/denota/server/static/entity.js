// Find an entity, and see what is known of it.

import { h, problem, route } from "./dom.js";
import { api } from "./http.js";
import { entityLink, entitySearch, meter, pictureUrl, tile } from "./parts.js";

const NAMES = 40;
const section = (title, items, list) => items.length > 0 && h("section", h("h2", title), list);

function neighbours({ predicate, label, inward, values, more }) {
  const chips = values.map((value) => h("span.chip", value.iri ? entityLink(value) : value));
  return [h("dt", { title: predicate }, inward ? `is ${label} of` : label), h("dd.chips", chips, more && "and more")];
}

function use({ kind, name, row, text, relation, confidence }) {
  return h(
    "li.card",
    h(
      ".words",
      h("strong", h("a", { href: route(kind, name, row) }, text ?? `Row ${row}`)),
      h("p", `${relation ?? "tag"}, in ${name}`),
    ),
    meter(confidence),
  );
}

function described(entity) {
  const { iri, label, glosses, pictures, links } = entity;
  const names = entity.names.slice(1);
  const onTheWeb = /^https?:\/\//.test(iri);
  return h(
    "article.panel",
    h(
      ".subject",
      tile({ label, picture: pictures[0] }),
      h("div", h("h1", label), onTheWeb ? h("a.iri", { href: iri }, iri) : h("span.iri", iri)),
    ),
    glosses.map((gloss) => h("p.gloss", gloss)),
    section(
      "Pictures",
      pictures,
      h(
        ".gallery",
        pictures.map((file) => h("img", { src: pictureUrl(file), alt: label, loading: "lazy" })),
      ),
    ),
    section(
      "Other names",
      names,
      h(
        ".chips",
        names.slice(0, NAMES).map((name) => h("span.chip", name)),
        names.length > NAMES && `and ${names.length - NAMES} more`,
      ),
    ),
    section("Neighbours", entity.neighbours, h("dl", entity.neighbours.map(neighbours))),
    section("Saved links and tags", links, h("ul.cards", links.map(use))),
  );
}

export async function entityView(info, ...parts) {
  const iri = parts.join("/"); // OpenRefine leaves the slashes of an id unencoded.
  const search = entitySearch("Search by name or IRI", (entity) => (location.hash = route("entity", entity.iri)));
  if (iri) return h(".column", search, await api(`entity?${new URLSearchParams({ iri })}`).then(described, problem));
  search.querySelector("input").autofocus = true;
  return h(
    ".column",
    h("h1", "Look around"),
    h("p.lead", `Names, glosses, pictures and neighbours in ${info.name}.`),
    search,
  );
}
