// A job's answer: headline figures, the table, the report's sections and the downloads.
import { download, Problem, request } from "./api.js";
import { button, card, el, more } from "./dom.js";
import { figures } from "./figures.js";
import { madeBy } from "./models.js";
import { badge, cellTable, parts, resultTable } from "./tables.js";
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
  return {
    value: show(value),
    interval: low == null || value == null ? "" : low === high ? "Measured" : `${show(low)} to ${show(high)}`,
  };
}

export function estimateTile(label, row, name, unit, decimals, { scale, missing = "Cannot be estimated" } = {}) {
  const { value, interval } = estimate(row, name, decimals, scale);
  return tile(label, value, interval && unit, interval || missing);
}

/** The cells of an answer's one row as tiles, all but the `skipped` columns. */
export async function rowTiles(answer, skipped) {
  const { headings, rows } = await request(`results/${answer.id}/cells`);
  const tiles = headings.map((heading, at) => {
    const [value, interval] = parts(rows[0][at], heading);
    return value && heading.numeric && !skipped?.includes(heading.name) && tile(heading.label, value, "", interval);
  });
  return el("div.tiles", tiles);
}

/** The one row of an answer; a row that is an error is thrown, for the field that `blame(notes)` names. */
export function onlyRow(answer, blame = () => null) {
  const [row] = answer.rows;
  if (row.status !== "error") return row;
  const notes = alone(answer.remarks.errors[0]).replace(/ If it [^.]* header\./, "");
  throw new Problem(notes, blame(notes));
}

const alone = (remark) => remark.replace(/^Row 1( \(.*?\))?: /, "");
const SHOWN = 3;

/** What must be seen without a click: errors, cautions and guesses, each said once. */
export function alerts({ remarks: { errors, attention, guesses }, row_count }) {
  const line = (kind) => (text) => el(kind, row_count === 1 ? alone(text) : text);
  const lines = [...errors.map(line("p.notice.failed")), ...attention.map(line("p.notice"))];
  const rest = lines.splice(Math.max(SHOWN, Math.min(errors.length, 2 * SHOWN)));
  return [lines, rest.length > 0 && more(counted(rest.length, "more problem"), rest), guesses.map(line("p.notice"))];
}

export const findings = ({ remarks }) => remarks.findings.map((text) => el("p.finding", text));

export function remarks({ remarks: { details }, about: { messages, ...origin }, row_count }) {
  const lines = Object.entries(origin).map(([name, value]) => `${name}: ${value}`);
  const list = el(
    "ul.remarks",
    details.map((text) => el("li", row_count === 1 ? alone(text) : text)),
  );
  return more("How this was worked out", list, el("p.hint.origin", lines.join(" · ")));
}

export const sections = (answer) => request(`results/${answer.id}/sections`);

export function section({ title, text, figures: list, table }) {
  return (
    Boolean(text || list.length || table) &&
    card(title, text && el("p", text), figures(list), table && cellTable(title, table))
  );
}

function statuses({ statuses: counts }) {
  const found = Object.entries(counts).filter(([, count]) => count);
  const words = (status, count) =>
    status === "ok" ? `${count.toLocaleString("en")} answered` : counted(count, status);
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

/** All of an answer: what needs attention, the findings, `lead`, the table and the report's sections. */
export async function resultView(answer, title, lead) {
  const [rows, report] = await Promise.all([resultTable(answer), sections(answer)]);
  const head = [
    titled(
      title,
      answer.row_count > 1 && answer.statuses.ok !== answer.row_count && statuses(answer),
      downloads(answer),
    ),
    alerts(answer),
  ];
  const body = [answer.model && saved(answer), lead, findings(answer), rows, madeBy(answer)];
  return [card(null, head, body, remarks(answer), furtherTables(answer)), report.map(section)];
}

export function saved({ model, remarks }) {
  const doubtful = remarks?.attention.length > 0;
  const text = doubtful ? "Read the above before you use it." : "It is now among the models to choose from.";
  return el(doubtful ? "p.notice" : "p.success", { role: "status" }, `Saved as “${model}”. ${text}`);
}
