// A job's answer: headline figures, the table, the report's sections and the downloads.
import { download, Problem, request } from "./api.js";
import { button, card, el, more } from "./dom.js";
import { figures } from "./figures.js";
import { badge, cellTable, resultTable } from "./tables.js";
import { counted, fixed } from "./words.js";

/** A button that saves a file, and says beside itself if it cannot. */
export function downloadButton(text, path, { options = () => {}, ...properties } = {}) {
  const error = el("span.error", { role: "alert" });
  const node = button(
    text,
    async () => {
      error.remove();
      node.ariaBusy = true;
      await download(path, options()).catch((problem) =>
        node.after(Object.assign(error, { textContent: problem.message })),
      );
      node.ariaBusy = false;
    },
    { className: "small", ...properties },
  );
  return node;
}

export function downloads({ id }) {
  const formats = Object.entries({ xlsx: "Excel", csv: "CSV", html: "Report" });
  const buttons = formats.map(([format, text]) => downloadButton(text, `results/${id}/download/${format}`));
  return el("div.downloads", { role: "group", ariaLabel: "Download" }, el("span.hint", "Download"), buttons);
}

export const titled = (title, ...beside) => el("div.titled", el("h2", title), beside);

export function tile(label, value, unit, note) {
  return el(
    "div.tile",
    el("span.label", label),
    el("span.value", el("strong", value), unit && ` ${unit}`),
    el("small", note),
  );
}

/** The value of `predicted_NAME` and its interval, as text. */
export function estimate(row, name, decimals, scale = 1) {
  const [value, low, high] = ["", "_low", "_high"].map((end) => row[`predicted_${name}${end}`]);
  const show = (number) => fixed(number == null ? null : number * scale, decimals);
  return { value: show(value), interval: low == null || value == null ? "" : `${show(low)} to ${show(high)}` };
}

export function estimateTile(label, row, name, unit, decimals, { scale, missing = "Cannot be estimated" } = {}) {
  const { value, interval } = estimate(row, name, decimals, scale);
  return tile(label, value, interval && unit, interval || missing);
}

export const rowNotes = (row) =>
  Boolean(row.notes) && el(row.status === "ok" ? "p.hint" : "p.notice", row.notes);

/** The one row of an answer; a row that is an error is thrown, for the field that `blame(notes)` names. */
export function onlyRow(answer, blame = () => null) {
  const [row] = answer.rows;
  if (row.status === "error") throw new Problem(row.notes.replace(/ If it [^.]* header\./, ""), blame(row.notes));
  return row;
}

export function remarks(answer, title = "How this was worked out") {
  const { messages, ...origin } = answer.about;
  const lines = Object.entries(origin).map(([name, value]) => `${name}: ${value}`);
  return more(
    title,
    el(
      "ul.remarks",
      messages.map((message) => el("li", message)),
    ),
    el("p.hint.origin", lines.join(" · ")),
  );
}

/** What was decided about the input that could change the answer, so must be seen without a click. */
const decisions = ({ remarks }) => remarks.guesses.map((message) => el("p.notice", message));

export const sections = (answer) => request(`results/${answer.id}/sections`);

export function section({ title, text, figures: list, table }) {
  return (
    Boolean(text || list.length || table) &&
    card(title, text && el("p", text), figures(list), table && cellTable(title, table))
  );
}

function statuses({ statuses: counts }) {
  const found = Object.entries(counts).filter(([, count]) => count);
  const words = (status, count) => (status === "ok" ? `${count.toLocaleString("en")} OK` : counted(count, status));
  return el(
    "span.counts",
    found.map(([status, count]) => Object.assign(badge(status), { textContent: words(status, count) })),
  );
}

function furtherTables({ id, tables }) {
  const one = (title) => downloadButton(title, `results/${id}/download/csv?${new URLSearchParams({ table: title })}`);
  return (
    tables.length > 0 &&
    more("Further tables as CSV (the Excel file holds them all)", el("div.downloads", tables.map(one)))
  );
}

/** All of an answer. `lead` comes before the table; with `figuresFirst`, so do the report's sections. */
export async function resultView(answer, title, { lead, figuresFirst = false, open = false } = {}) {
  const [rows, parts] = await Promise.all([resultTable(answer), sections(answer)]);
  const said = Object.assign(remarks(answer), { open });
  const head = [
    titled(title, answer.row_count > 1 && statuses(answer), downloads(answer)),
    lead,
    !open && decisions(answer),
  ];
  if (figuresFirst) return [card(null, head, said), parts.map(section), card("Table", rows, furtherTables(answer))];
  return [card(null, head, rows, said, furtherTables(answer)), parts.map(section)];
}

export const saved = (answer) =>
  el("p.success", { role: "status" }, `Saved as “${answer.model}”. It is now among the models to choose from.`);
