// Building the page. Text only ever becomes text nodes, so no label or gloss can become markup.

/** An element: `h("a.button", {href}, "text")`. Children that are null, false or empty are left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes);
  if (children[0]?.constructor === Object) {
    for (const [name, value] of Object.entries(children.shift())) {
      if (name.includes("-") || name === "role") element.setAttribute(name, value);
      else element[name] = value;
    }
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

export function toast(message) {
  const shown = h("p", message);
  fill(document.querySelector("#toast"), shown);
  setTimeout(() => shown.remove(), 6000);
}

export const problem = (error) => h("p.problem", { role: "alert" }, error.message);
export const percent = (share) => `${Math.round(share * 100)}%`;
export const counted = (number, one, many = `${one}s`) => `${number.toLocaleString("en")} ${number === 1 ? one : many}`;
export const route = (view, ...parts) => ["#", view, ...parts.map(encodeURIComponent)].join("/");

/** Gives a function that shows in `place` what some work gives, or its error. Only the latest work is shown. */
export function showing(place, waiting = "Working…") {
  let latest;
  return async (work) => {
    const mine = (latest = {});
    const slow = setTimeout(() => mine === latest && fill(place, h("p.quiet.working", waiting)), 300);
    const content = await work().catch(problem);
    clearTimeout(slow);
    if (mine === latest) fill(place, content);
  };
}

/** Calls `take` with the files that are dropped on `zone`, or chosen after a click on the button that it gives. */
export function filePicker(zone, label, options, take) {
  const input = h("input", { type: "file", hidden: true, ...options });
  input.onchange = () => {
    if (input.files.length) take([...input.files]);
    input.value = "";
  };
  zone.ondragover = (event) => {
    event.preventDefault();
    zone.classList.add("dragging");
  };
  zone.ondragleave = () => zone.classList.remove("dragging");
  zone.ondrop = (event) => {
    zone.classList.remove("dragging");
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    take([...event.dataTransfer.files]);
  };
  return [input, h("button", { type: "button", onclick: () => input.click() }, label)];
}

export function submitOnControlEnter(form) {
  form.onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  };
  return form;
}

export function download(blob, name) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
