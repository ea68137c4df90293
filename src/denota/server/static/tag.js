// Tag one text and picture, or save several pictures as a batch.

import { counted, filePicker, fill, h, percent, problem, route, showing, submitOnControlEnter } from "./dom.js";
import { api, runJob, savedPath } from "./http.js";
import { card, progressIn, savedCollections, unusedName } from "./parts.js";

function encoded(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ name: file.name, image: reader.result.split(",")[1] ?? "" });
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
}

function ranking(tag) {
  const verdict = tag.iri ? `${tag.label}, with ${percent(tag.confidence)} confidence` : `No entity: ${tag.problem}`;
  const cards = tag.candidates.map((candidate) => card(candidate));
  if (tag.iri) cards[0].classList.add("current");
  return [h("h2", verdict), h("ol.cards", cards)];
}

export function tagView(info) {
  const text = h("textarea", {
    rows: 4,
    autofocus: true,
    placeholder: "A caption or a description",
    "aria-label": "Text",
  });
  const [form, preview, results] = [submitOnControlEnter(h("form.panel")), h(".drop"), h("section")];
  const show = showing(results, "Working… The first picture takes longer, while its model loads.");
  let picture = null;

  function setPicture(file) {
    picture = file;
    const remove = h("button.plain", { type: "button", onclick: () => setPicture(null) }, "Remove");
    if (file) fill(preview, h("img", { src: URL.createObjectURL(file), alt: file.name }), remove);
    else fill(preview, h("span.quiet", "Drop or paste a picture. Several make a batch to review."));
  }

  async function take(files) {
    if (files.length === 1) {
      setPicture(files[0]);
      return form.requestSubmit();
    }
    const name = unusedName("Batch", info.batches);
    if (!confirm(`Tag ${counted(files.length, "picture")} and save them as “${name}”?`)) return;
    try {
      await runJob(savedPath("batches", name), { json: await Promise.all(files.map(encoded)) }, progressIn(results));
      if (form.isConnected) location.hash = route("batches", name);
    } catch (error) {
      fill(results, problem(error));
    }
  }

  form.onpaste = (event) => event.clipboardData.files.length && take([...event.clipboardData.files]);
  form.onsubmit = (event) => {
    event.preventDefault();
    show(async () => {
      const json = { text: text.value || null, ...(picture && (await encoded(picture))) };
      return ranking(await api("tag", { method: "POST", json }));
    });
  };
  setPicture(null);
  const picker = filePicker(form, "Choose pictures…", { accept: "image/*", multiple: true }, take);
  return h(
    ".column",
    h("h1", "What is this?"),
    h("p.lead", "Give a picture, a text or both."),
    fill(form, h(".pair", preview, text), h(".actions", h("button.primary", "Tag"), picker)),
    results,
    savedCollections("Saved batches", "batches", info.batches),
  );
}
