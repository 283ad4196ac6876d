// Tables: plain ones, and a result's rows, which the server sorts, filters and pages.
import { request } from "./api.js";
import { button, el, fill } from "./dom.js";
import { setOptions } from "./forms/fields.js";
import { counted } from "./words.js";

const PAGE = 25;
const STATUSES = { ok: "OK", warning: "Warning", error: "Error" };

export const badge = (status) => el(`span.badge.${status}`, STATUSES[status]);

/** A cell's value, and its interval if it has one. */
export const parts = (text, { interval }) => (interval && text.match(/^(\S+) \((.*)\)$/)?.slice(1)) || [text];

function cell(text, heading) {
  if (heading.name === "status" && Object.hasOwn(STATUSES, text)) return el("td", badge(text));
  if (/^notes$|reason$/.test(heading.name)) return el("td.notes", text);
  const [value, interval] = parts(text, heading);
  return el(
    heading.numeric ? "td.number" : /^\d{4}-\d\d/.test(text) ? "td.date" : "td",
    value,
    interval && el("small", interval),
  );
}

const caption = ({ label, interval }) => [label, interval && el("small", "90% interval")];

/** A table from its header cells and rows of cells. */
export function table(label, heads, rows) {
  const content = el(
    "table",
    el("thead", el("tr", heads)),
    el(
      "tbody",
      rows.map((cells) => el("tr", cells)),
    ),
  );
  return el("div.table", { tabIndex: 0, role: "region", ariaLabel: label }, content);
}

export const th = (content, numeric) => el(numeric ? "th.number" : "th", { scope: "col" }, content);

export function cellTable(label, { headings, rows, total }, head = (heading) => th(caption(heading), heading.numeric)) {
  const shown = table(
    label,
    headings.map(head),
    rows.map((texts) => texts.map((text, at) => cell(text, headings[at]))),
  );
  return [shown, total > rows.length && el("p.hint", `The first ${rows.length} of ${counted(total, "row")}.`)];
}

export async function resultTable(answer) {
  const wanted = { offset: 0, limit: PAGE };
  const [body, pager] = [el("div.paged"), el("div.pager")];
  let turn = 0;

  function head(heading) {
    const sorted = wanted.sort === heading.name;
    const sort = async () => {
      await load({ sort: heading.name, descending: sorted && !wanted.descending });
      body.querySelector("[aria-sort] button")?.focus();
    };
    const node = th(button(caption(heading), sort), heading.numeric);
    if (sorted) node.ariaSort = wanted.descending ? "descending" : "ascending";
    return node;
  }

  async function load(change) {
    Object.assign(wanted, { offset: 0 }, change);
    const mine = ++turn;
    const query = new URLSearchParams(Object.entries(wanted).filter(([, value]) => value));
    try {
      const cells = await request(`results/${answer.id}/cells?${query}`);
      if (mine !== turn) return;
      const { offset } = wanted;
      const end = offset + cells.rows.length;
      fill(body, cellTable("Results", { ...cells, total: 0 }, head));
      [previous.disabled, next.disabled] = [offset === 0, end >= cells.total];
      previous.hidden = next.hidden = cells.total <= PAGE;
      place.textContent =
        cells.total > PAGE ? `${offset + 1} to ${end} of ${counted(cells.total, "row")}` : counted(cells.total, "row");
    } catch (problem) {
      fill(body, el("p.error", { role: "alert" }, problem.message));
    }
  }

  const place = el("span.hint", { role: "status" });
  const previous = button("Previous", () => load({ offset: wanted.offset - PAGE }));
  const next = button("Next", () => load({ offset: wanted.offset + PAGE }));
  const search = el("input", { type: "search", placeholder: "Search", ariaLabel: "Search the rows", maxLength: 200 });
  search.oninput = () => load({ search: search.value });
  const status = el("select", { ariaLabel: "Rows to show", onchange: () => load({ status: status.value }) });
  setOptions(status, { "": "All rows", flagged: "Flagged rows", error: "Errors", ok: "OK rows" });
  const all = el("input", { type: "checkbox", onchange: () => load({ all_columns: all.checked }) });
  const flagged = answer.statuses.ok < answer.row_count && answer.row_count > 1;
  const filters = (answer.row_count > 8 || flagged) && [search, "ok" in answer.statuses && status];
  await load();
  return [el("div.filters", filters, el("label.check", all, "All columns")), body, fill(pager, place, previous, next)];
}
