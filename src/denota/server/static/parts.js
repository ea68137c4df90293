// Pieces that several views share.

import { counted, fill, h, percent, route } from "./dom.js";
import { api } from "./http.js";

export const pictureUrl = (file) => `/api/pictures/${file}`;

/** An entity's picture, or its initial on a colour of its own. */
export function tile({ label, picture }) {
  if (picture) return h("img.tile", { src: pictureUrl(picture), alt: "", loading: "lazy" });
  const letters = [...label];
  const element = h("span.tile", { "aria-hidden": true }, letters[0]?.toUpperCase());
  element.style.setProperty(
    "--hue",
    letters.reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)) % 360, 0),
  );
  return element;
}

export function meter(share) {
  const bar = h(`i.${share >= 0.85 ? "high" : share >= 0.55 ? "middle" : "low"}`);
  bar.style.width = percent(share);
  return h("span.meter", h("span", bar), percent(share));
}

export const entityLink = ({ iri, label }) => h("a", { href: route("entity", iri), title: iri }, label);

/** An entity with its picture and gloss, and its scores where it has any. */
export function card(entity, ...extras) {
  const parts = Object.entries(entity.scores ?? {});
  return h(
    "li.card",
    tile(entity),
    h(
      ".words",
      h("strong", entityLink(entity)),
      entity.gloss && h("p", entity.gloss),
      parts.length > 0 &&
        h(
          "p.scores",
          parts.map(([name, score]) => h("span", `${name.replace("_", " ")} `, h("b", score.toFixed(2)))),
        ),
    ),
    h(".side", entity.score !== undefined && meter(entity.score), extras),
  );
}

/** Gives a function that shows a job's progress in `place`. */
export function progressIn(place) {
  const [bar, words, began] = [h("progress"), h("span.quiet"), Date.now()];
  fill(place, h(".job", { role: "status" }, bar, words));
  return ({ stage, done, total }) => {
    if (done) bar.value = done / total;
    else bar.removeAttribute("value");
    const part = total ? `: ${done.toLocaleString("en")} of ${total.toLocaleString("en")}` : "";
    words.textContent = `${stage}${part} · ${Math.round((Date.now() - began) / 1000)} s`;
  };
}

export function savedCollections(title, kind, collections) {
  const item = ({ name, rows, linked }) =>
    h(
      "a.panel",
      { href: route(kind, name) },
      h("strong", name),
      h("span.quiet", `${counted(rows, "row")}, ${linked.toLocaleString("en")} with an entity`),
    );
  return collections.length > 0 && h("section", h("h2", title), h(".grid", collections.map(item)));
}

export function mayReplace(name, collections) {
  const taken = collections.some((saved) => saved.name === name);
  return !taken || confirm(`Replace what is saved as “${name}”? Your decisions on it are kept.`);
}

export function unusedName(stem, collections) {
  for (let number = 1; ; number++) {
    if (!collections.some(({ name }) => name === `${stem} ${number}`)) return `${stem} ${number}`;
  }
}

/** A box that lists entities as one types. Arrow keys move, and Enter or a click calls `choose`. */
export function entitySearch(placeholder, choose) {
  const input = h("input", { type: "search", placeholder, "aria-label": placeholder, autocomplete: "off" });
  const list = h("ul.cards.found");
  let [found, at, answered] = [[], 0, Promise.resolve()];

  function draw() {
    fill(
      list,
      found.map((entity) => card(entity)),
    );
    [...list.children].forEach((item, position) => {
      item.classList.toggle("current", position === at);
      item.onclick = (event) => {
        event.preventDefault();
        choose(found[position]);
      };
    });
  }

  async function look() {
    const text = input.value;
    const answer = text.trim() ? await api(`search?${new URLSearchParams({ text, limit: 8 })}`) : [];
    if (text !== input.value) return;
    [found, at] = [answer, 0];
    draw();
    if (text.trim() && !found.length) fill(list, h("li.quiet", "No entity has such a name."));
  }

  input.oninput = () => (answered = look());
  input.onkeydown = async (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && found.length) {
      event.preventDefault();
      at = (at + step + found.length) % found.length;
      draw();
    } else if (event.key === "Enter") {
      await answered; // A quick typist must get what they typed, not an earlier answer.
      if (found[at]) choose(found[at]);
    } else if (event.key === "Escape") {
      input.value = "";
      input.blur();
      look();
    }
  };
  return h(".search", input, list);
}
