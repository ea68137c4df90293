// Review a saved list or batch by keyboard, the least certain first.

import { decisionQueue, settled } from "./decisions.js";
import { counted, download, fill, h, toast } from "./dom.js";
import { api, runJob, savedPath, send } from "./http.js";
import { card, entitySearch, meter, pictureUrl, progressIn } from "./parts.js";

const NO_REVIEW = { accepted: null, relation: "same", rejected: [], unlinkable: false };
const RELATIONS = { same: "is the same as", broader: "is a kind of", related: "is related to" };
const LISTED = 150; // Rows drawn on each side of the current one.

const isDecided = ({ review, iri }) =>
  Boolean(review.accepted || review.unlinkable || (review.rejected.length && !iri));
const hasReview = ({ review }) => Boolean(review.accepted || review.unlinkable || review.rejected.length);
const titleOf = (row) => row.text || row.note || `Row ${row.row}`;
const chosenIn = (row) => row.candidates.find(({ iri }) => iri === row.iri);

export async function reviewView(info, kind, name, firstRow) {
  const path = savedPath(kind, name);
  const [view, list, detail, tally] = [h(".review"), h("ol.queue"), h("section.panel.detail"), h(".tally")];
  const [status, job] = [h("span.quiet", { role: "status" }), h("div")];
  let rows, current, relation, search;
  const history = [];

  async function load(wanted) {
    await settled();
    const all = await api(path);
    const firsts = new Map(all.toReversed().map((row) => [row.key, row]));
    rows = [...firsts.values()].filter((row) => row.text?.trim() || row.note || row.picture);
    rows.sort((a, b) => isDecided(a) - isDecided(b) || a.confidence - b.confidence || a.row - b.row);
    select(rows.find(({ key }) => key === all[wanted - 1]?.key) ?? rows[0]);
  }

  const queue = decisionQueue(path, {
    status: (words) => (status.textContent = words),
    refused(error) {
      toast(`Not saved: ${error.message}`);
      load(current.row);
    },
    saved(changed) {
      for (const fresh of changed) {
        const row = rows.find((other) => other.row === fresh.row);
        const differs = row && ["iri", "confidence", "evidence"].some((field) => row[field] !== fresh[field]);
        if (row) Object.assign(row, fresh);
        if (differs && row === current) select(row);
      }
      drawList();
    },
  });

  function select(row) {
    [current, relation] = [row, row?.relation ?? "same"];
    drawList();
    drawDetail();
  }

  function decide(review, shown) {
    if (info.read_only) return toast("This server is read-only.");
    Object.assign(current, shown, { review: { ...NO_REVIEW, ...review } });
    history.push(current.key);
    queue(current);
    const at = rows.indexOf(current);
    select([...rows.slice(at), ...rows].find((row) => !isDecided(row)) ?? current);
  }

  function accept(entity) {
    if (!entity) return;
    if (!current.candidates.some(({ iri }) => iri === entity.iri)) current.candidates.unshift(entity);
    const review = {
      accepted: entity.iri,
      relation,
      rejected: current.review.rejected.filter((iri) => iri !== entity.iri),
    };
    decide(review, { iri: entity.iri, relation: kind === "lists" ? relation : null, confidence: 1, evidence: null });
  }

  function reject(unlinkable) {
    if (!current.iri && !unlinkable) return;
    const rejected = [...current.review.rejected, current.iri].filter(Boolean);
    decide({ rejected, unlinkable }, { iri: null, relation: null, confidence: 0, evidence: null });
  }

  function undo() {
    const latest = history.map((key) => rows.find((row) => row.key === key)).findLast((row) => row && hasReview(row));
    const row = hasReview(current) ? current : latest;
    if (!row) return;
    row.review = NO_REVIEW;
    queue(row);
    select(row);
  }

  function relate(to) {
    if (kind !== "lists") return;
    relation = to;
    drawDetail();
  }

  const move = (step) => select(rows[rows.indexOf(current) + step] ?? current);
  const commands = {
    a: () => accept(chosenIn(current)),
    x: () => reject(false),
    n: () => reject(true),
    u: undo,
    j: () => move(1),
    k: () => move(-1),
    "/": () => search.querySelector("input").focus(),
    ...Object.fromEntries(Object.keys(RELATIONS).map((to) => [to[0], () => relate(to)])),
    ...Object.fromEntries([..."1234567890"].map((digit, at) => [digit, () => accept(current.candidates[at])])),
  };
  Object.assign(commands, { ArrowDown: commands.j, ArrowUp: commands.k, Enter: commands.a });

  view.keys = (event) => {
    const command = commands[event.key.length === 1 ? event.key.toLowerCase() : event.key];
    const taken = event.target.matches(event.key === "Enter" ? "input, select, button, a" : "input, select");
    if (!command || !current || taken || event.ctrlKey || event.metaKey || event.altKey || job.firstChild) return;
    event.preventDefault();
    // A key that is held down may scroll through rows, but must not decide them unseen.
    if (!event.repeat || command === commands.j || command === commands.k) command();
  };

  function drawList() {
    const [at, decided] = [rows.indexOf(current), rows.filter(isDecided).length];
    const words =
      decided === rows.length ? `All ${rows.length} reviewed. Well done!` : `${decided} of ${rows.length} reviewed`;
    fill(tally, h("progress", { max: rows.length || 1, value: decided }), h("span", words));
    const start = Math.max(0, at - LISTED);
    const [before, after] = [start, rows.length - at - LISTED];
    const skip = (count, to) => count > 0 && h("li.quiet", { onclick: () => select(rows[to]) }, `${count} more…`);
    fill(list, skip(before, start - 1), rows.slice(start, at + LISTED).map(listed), skip(after, at + LISTED));
    const item = list.querySelector(".current");
    if (
      item &&
      (item.offsetTop < list.scrollTop || item.offsetTop + item.offsetHeight > list.scrollTop + list.clientHeight)
    ) {
      list.scrollTop = item.offsetTop - list.clientHeight / 3;
    }
  }

  function listed(row) {
    const mark = row.review.accepted ? h("span.mark.yes", "✓ accepted") : h("span.mark.no", "✕ no entity");
    const target = chosenIn(row)?.label ?? "no entity";
    const choose = () => {
      select(row);
      detail.scrollIntoView({ block: "nearest" });
    };
    return h(
      row === current ? "li.current" : "li",
      { onclick: choose },
      row.picture && h("img.tile", { src: pictureUrl(row.picture), alt: "", loading: "lazy" }),
      h(
        ".words",
        h("strong", titleOf(row)),
        h("span.quiet", `→ ${target}`, row.relation && row.relation !== "same" && ` (${row.relation})`),
      ),
      isDecided(row) ? mark : row.iri && meter(row.confidence),
    );
  }

  const button = (key, label, options = {}, style = "") =>
    h(`button${style}`, { onclick: commands[key], ...options }, h("kbd", key.toUpperCase()), label);

  function offered(entity, at) {
    const isChosen = entity.iri === current.iri;
    const choose = h("button", { onclick: () => accept(entity), "aria-label": `Choose ${entity.label}` });
    const item = card(isChosen ? { ...entity, score: current.confidence } : entity, choose);
    fill(choose, at < 10 && h("kbd", String((at + 1) % 10)), "Choose");
    item.classList.toggle("current", isChosen);
    item.classList.toggle("rejected", current.review.rejected.includes(entity.iri));
    return item;
  }

  function drawDetail() {
    if (!current) return fill(detail, h("p.quiet", "There is nothing to review."));
    search = entitySearch("Search for another entity ( / )", accept);
    const relations = Object.entries(RELATIONS).map(([to, words]) =>
      button(to[0], words, { "aria-pressed": to === relation }),
    );
    return fill(
      detail,
      h(
        ".subject",
        current.picture && h("img", { src: pictureUrl(current.picture), alt: "The tagged picture" }),
        h("div", h("h2", titleOf(current)), current.text && current.note && h("p.quiet", current.note)),
        kind === "lists" && h(".choices", { role: "group", "aria-label": "Relation" }, relations),
      ),
      current.evidence && h("p.evidence", current.evidence),
      h(
        ".actions",
        button("a", "Accept", { disabled: !current.iri }, ".primary"),
        button("x", "Reject", { disabled: !current.iri }),
        button("n", "Nothing fits"),
        button("u", "Undo", {}, ".plain"),
        h("span.quiet.hint", h("kbd", "J"), h("kbd", "K"), "move"),
      ),
      search,
      h("ol.cards.offers", current.candidates.map(offered)),
    );
  }

  async function relink() {
    const context = prompt(
      "What is the list about? This may stay empty.",
      localStorage.getItem(`context:${name}`) ?? "",
    );
    if (context === null) return;
    localStorage.setItem(`context:${name}`, context);
    const onProgress = progressIn(job);
    try {
      await settled();
      const before = new Map(rows.map((row) => [row.key, row.iri]));
      await runJob(`relinked/${encodeURIComponent(name)}?${new URLSearchParams({ context })}`, {}, onProgress);
      await load();
      toast(`${counted(rows.filter((row) => before.get(row.key) !== row.iri).length, "other link")} changed.`);
    } finally {
      fill(job);
    }
  }

  async function exportAs({ target }) {
    const format = target.value;
    target.value = "";
    target.blur();
    await settled();
    const response = await send(`/api/export/${kind}/${encodeURIComponent(name)}?${new URLSearchParams({ format })}`);
    download(await response.blob(), response.headers.get("Content-Disposition").split('"')[1]);
  }

  const formats = Object.entries({ "": "Download…", ...info.formats[kind] });
  const tools = h(
    ".actions",
    status,
    kind === "lists" &&
      h("button", { onclick: relink, title: "Let your decisions inform the other terms" }, "Relink the rest"),
    h(
      "select",
      { onchange: exportAs, "aria-label": "Download" },
      formats.map(([value, label]) => h("option", { value }, label)),
    ),
  );
  await load(Number(firstRow));
  return fill(view, h(".heading", h("h1", name), tally, tools), job, h(".panes", list, detail));
}
