// Paste or upload a list, and watch it being linked.

import { filePicker, fill, h, problem, route, submitOnControlEnter } from "./dom.js";
import { runJob, savedPath } from "./http.js";
import { mayReplace, progressIn, savedCollections, unusedName } from "./parts.js";

const EXAMPLE = "keyboard\nmouse\nmonitor\ndesk_lamp\nsettee\nwooden_chair\ncomputr\nbat\npitcher\ncoffee machine";

export function linkView(info) {
  const terms = h("textarea", { rows: 10, autofocus: true, spellcheck: false, "aria-label": "Terms" });
  terms.placeholder = "One term on each line, or drop a list, table or ontology here";
  const context = h("input", { placeholder: "such as: things in an office" });
  const name = h("input", { placeholder: unusedName("List", info.lists), maxLength: 200 });
  const column = h("input", { placeholder: "found by its heading" });
  const [form, status, fields] = [submitOnControlEnter(h("form.panel")), h("div"), h("fieldset")];

  async function link(body, file, fallbackName) {
    const saveAs = name.value.trim() || fallbackName;
    if (fields.disabled || !mayReplace(saveAs, info.lists)) return;
    const options = new URLSearchParams({ file, context: context.value });
    if (column.value && body instanceof File) options.set("column", column.value);
    fields.disabled = true;
    try {
      await runJob(`${savedPath("lists", saveAs)}?${options}`, { body }, progressIn(status));
      localStorage.setItem(`context:${saveAs}`, context.value);
      if (form.isConnected) location.hash = route("lists", saveAs);
    } catch (error) {
      fill(status, problem(error));
    }
    fields.disabled = false;
  }

  form.onsubmit = (event) => {
    event.preventDefault();
    if (terms.value.trim()) link(terms.value, "pasted.txt", name.placeholder);
    else fill(status, problem(new Error("Type or paste some terms, or choose a file.")));
  };
  fill(
    fields,
    terms,
    h(
      ".fields",
      h("label", "What the list is about", context),
      h("label", "Save as", name),
      h("label", "A table's column", column),
    ),
    h(
      ".actions",
      h("button.primary", "Link"),
      filePicker(form, "Choose a file…", {}, ([file]) => link(file, file.name, file.name)),
      h("button.plain", { type: "button", onclick: () => (terms.value = EXAMPLE) }, "Use an example"),
    ),
  );
  return h(
    ".column",
    h("h1", "What do these terms denote?"),
    h("p.lead", "A list is linked as a whole, so each term helps to settle the sense of the others."),
    fill(form, fields, status),
    savedCollections("Saved lists", "lists", info.lists),
  );
}
