// How a job's fuel tables are read: what each column holds, and any question about a basis.
// Corrections and answers are written into the job's own fields, so they stay in view and can be taken back.
import { about, post } from "../api.js";
import { button, el, fill, more } from "../dom.js";
import { changed, fieldsIn, setOptions } from "./fields.js";
import { optionsOf } from "./options.js";
import { table, th } from "../tables.js";
import { BASES, capital, spoken } from "../words.js";

const OPTIONS = Object.keys(optionsOf("fuel/read")).filter((name) => name !== "table");

/** The panels of each of a job's tables of fuels. `settled()` is called after each answer or correction. */
export function readingPanels(job, roots, settled) {
  const options = job && !job.startsWith("nir") ? optionsOf(job) : {};
  const fields = fieldsIn(roots);
  const tables = Object.keys(options).filter((name) => options[name].takes === "table");
  const readers = tables.flatMap((name, at) => {
    const prefix = at ? `${name}_reading.` : "";
    const source = fields.find((node) => node.fieldName === name && node.files);
    const own = Object.fromEntries(OPTIONS.map((one) => [one, fields.find((node) => node.fieldName === prefix + one)]));
    return source && own.columns ? [reader(source, own, settled, `fuel/read?for_heat=${job === "hhv/predict"}`)] : [];
  });
  return {
    panels: readers.map((one) => one.panels),
    asks: async () => (await Promise.all(readers.map((one) => one.inspect()))).some(Boolean),
    focus: () =>
      readers
        .map((one) => one.panels[0].querySelector("button"))
        .find(Boolean)
        ?.focus(),
    open: () => readers.forEach((one) => one.open()),
  };
}

function reader(source, options, settled, path) {
  const [question, list, summary] = [el("div"), el("div"), el("span")];
  const panel = Object.assign(
    more([/table/i.test(source.label) ? "Columns" : `Columns of the ${source.label.toLowerCase()}`, summary], list),
    { hidden: true, className: "card" },
  );
  let [columns, answered, turn] = [[], [], 0];

  function set(name, value) {
    options[name].write(value);
    changed(options[name]);
  }

  /** Naming one column of a quantity hides its others from the reader, so all of them are named. */
  function correct(column, change) {
    const touched = [column.name, change.name].filter(Boolean);
    Object.assign(column, "name" in change && { unit: null }, change, { unknown: "" });
    for (const other of columns) {
      if (other !== column && other.name === column.name && other.basis === column.basis) other.name = null;
    }
    const key = ({ name, basis, unit }) => [name, basis, unit].filter(Boolean).join(" ");
    const kept = Object.entries(options.columns.read() ?? {}).filter(
      ([given]) => !touched.includes(given.split(" ")[0]),
    );
    const stated = touched.flatMap((name) => {
      const holding = columns.filter((one) => one.name === name);
      return holding.length ? holding.map((one) => [key(one), one.header]) : [[name, ""]];
    });
    set("columns", Object.fromEntries([...kept, ...stated]));
    const at = [...list.querySelectorAll("select, input")].indexOf(document.activeElement);
    showColumns();
    list.querySelectorAll("select, input")[at]?.focus();
    settled();
  }

  function line(column) {
    const quantity = about.registry[column.name?.replace(/^product_/, "")] ?? { units: [] };
    const cell = (part, label, pairs, disabled) => {
      const node = el(pairs ? "select" : "input", { ariaLabel: `${label} ${column.header}`, disabled });
      if (pairs) setOptions(node, pairs);
      else Object.assign(node, { type: "text", placeholder: "As in the header" });
      node.value = column[part] ?? "";
      node.onchange = () => correct(column, { [part]: node.value || null });
      return el("td", node);
    };
    const names = about.quantities.map((name) => [name, spoken(name)]).sort((a, b) => a[1].localeCompare(b[1]));
    const units = !quantity.own_words && [["", "As found"], ...quantity.units.map((unit) => [unit, unit])];
    const odd =
      column.unknown &&
      el("small.error", `“${column.unknown}” is not understood: choose its basis or unit, or “Not used”`);
    return [
      el("td", column.header, el("small", column.first_cells.join("; ")), odd),
      cell("name", "Quantity in", [["", "Not used"], ...names]),
      cell(
        "basis",
        "Basis of",
        [["", column.unknown ? "Choose…" : "The table’s"], ...Object.entries(BASES)],
        !quantity.has_basis,
      ),
      cell("unit", "Unit of", units, units?.length < 3),
    ];
  }

  function showColumns() {
    fill(
      list,
      table(
        "Columns",
        ["Column", "Read as", "Basis", "Unit"].map((words) => th(words)),
        columns.map(line),
      ),
    );
    summary.textContent = `: ${columns.filter((column) => column.name).length} of ${columns.length} recognised. See and correct`;
  }

  function ask({ question: words, choices }) {
    const answer = (picked) => () => {
      answered = Object.keys(picked);
      for (const [name, value] of Object.entries(picked)) {
        set(name, name === "columns" ? { ...options.columns.read(), ...value } : value);
      }
      fill(question);
      panel.querySelector("summary").focus();
      settled();
    };
    const lead = el(
      "p",
      "Two readings fit and give different answers. The laboratory’s report will say which is right.",
    );
    const buttons = choices.map(({ text, options: picked }) => button(capital(text), answer(picked)));
    fill(question, words && el("section.card.stack.question", el("h2", words), lead, el("div.actions", buttons)));
  }

  /** Looks at the table anew, and tells whether a question is open. The job itself reports an unreadable file. */
  async function inspect() {
    const mine = ++turn;
    const given = Object.fromEntries(Object.entries(options).map(([name, node]) => [name, node?.read()]));
    const found = source.files().length && (await post(path, { ...given, table: source.files() }).catch(() => null));
    if (mine === turn) {
      ask(found || { choices: [] });
      panel.hidden = !found && !(given.columns && source.files().length);
      if (found && !list.contains(document.activeElement)) {
        columns = found.columns;
        showColumns();
      }
    }
    return Boolean(found?.question);
  }

  source.addEventListener("chosen", () => {
    for (const name of ["columns", ...answered.splice(0)]) set(name); // what held for one file says nothing of the next
    inspect();
  });
  source.addEventListener("written", () => source.files().length || inspect());
  const open = () =>
    (panel.open ||= columns.some(({ unknown }) => unknown) || columns.filter(({ name }) => name).length < 2);
  return { panels: [question, panel], inspect, open };
}
