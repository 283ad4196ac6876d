// How a fuel table is read: its options, what each column holds, and the question about its basis.
import { about, post } from "./api.js";
import { button, el, fill, more, row } from "./dom.js";
import { basis, fieldsIn, setOptions, text, values } from "./fields.js";
import { readingSwitches } from "./sample.js";
import { table, th } from "./tables.js";
import { BASES, spoken } from "./words.js";

const READING = ["basis", "ultimate_basis", "oxygen_holds_ash", "water_in_elements"];

export function readingOptions() {
  const bases = row(basis("basis", "As found"), basis("ultimate_basis", "The same"));
  return more(
    "How to read the table",
    bases,
    readingSwitches(),
    text("sheet", "Sheet", { placeholder: "Any with analyses" }),
  );
}

function unitsOf(name) {
  const energy = /[hl]hv$/.test(name) && Object.keys(about.energy_units);
  return (
    { temperature: ["°C", "K", "°F"], time: ["min", "h", "s"], sample: [], basis: [] }[name] ??
    (energy || Object.keys(about.mass_units))
  );
}

/** The panels for the file field `source`, read with `options`. `changed()` is called after each correction. */
export function readingPanels(source, options, changed) {
  const [question, list, summary] = [el("div"), el("div"), el("span")];
  const columnsPanel = Object.assign(more(["Columns", summary], list), { hidden: true, className: "card" });
  let [columns, corrected, turn, answered] = [[], new Set(), 0, false];

  /** The `columns` option: every column of each quantity that the user has touched. */
  function overrides() {
    const entries = [...corrected].flatMap((name) => {
      const holding = columns.filter((column) => column.name === name);
      const key = ({ basis: on, unit }) => [name, on && `(${on})`, unit && `(${unit})`].filter(Boolean).join(" ");
      return holding.length ? holding.map((column) => [key(column), column.header]) : [[name, ""]];
    });
    return entries.length ? Object.fromEntries(entries) : undefined;
  }

  function correct(column, part, value) {
    corrected.add(column.name);
    Object.assign(column, part === "name" && { unit: null }, { [part]: value || null });
    corrected.add(column.name).delete(null);
    for (const other of columns) {
      if (other !== column && other.name === column.name && other.basis === column.basis) other.name = null;
    }
    const at = [...list.querySelectorAll("select")].indexOf(document.activeElement);
    showColumns();
    list.querySelectorAll("select")[at]?.focus();
    changed();
  }

  function showColumns() {
    const select = (column, part, label, pairs, disabled) => {
      const known = !column[part] || pairs.some(([value]) => value === column[part]);
      const node = el("select", {
        ariaLabel: `${label} ${column.header}`,
        disabled,
        onchange: () => correct(column, part, node.value),
      });
      setOptions(node, known ? pairs : [...pairs, [column[part], spoken(column[part])]]).value = column[part] ?? "";
      return el("td", node);
    };
    const line = (column) => {
      const plainColumn = !column.name || !unitsOf(column.name).length;
      return [
        el("td", column.header, el("small", column.first_cells.join("; "))),
        select(column, "name", "Quantity in", [
          ["", "No fuel quantity"],
          ...about.quantities.map((name) => [name, spoken(name)]),
        ]),
        select(
          column,
          "basis",
          "Basis of",
          [["", "The table’s"], ...Object.entries(BASES)],
          plainColumn || /^(moisture|temp|time)/.test(column.name),
        ),
        select(
          column,
          "unit",
          "Unit of",
          [["", "As found"], ...unitsOf(column.name ?? "sample").map((unit) => [unit, unit])],
          plainColumn,
        ),
      ];
    };
    fill(
      list,
      table(
        "Columns",
        ["Column", "Read as", "Basis", "Unit"].map((words) => th(words)),
        columns.map(line),
      ),
    );
    summary.textContent = `: ${columns.filter((column) => column.name).length} of ${columns.length} recognised. See and correct`;
    columnsPanel.hidden = false;
  }

  function setReading(picked) {
    for (const node of fieldsIn(options)) if (READING.includes(node.fieldName)) node.write(picked[node.fieldName]);
  }

  function ask(choices) {
    const answer = (picked) => () => {
      setReading(picked);
      options.open = answered = true;
      changed();
    };
    const buttons = choices.map(({ text: words, options: picked }) =>
      button(words[0].toUpperCase() + words.slice(1), answer(picked)),
    );
    const lead = el("p", "The table fits more than one, and the answers differ. The laboratory’s report will say.");
    fill(
      question,
      choices.length > 0 &&
        el(
          "section.card.stack.question",
          el("h2", "Which basis are these analyses on?"),
          lead,
          el("div.actions", buttons),
        ),
    );
  }

  /** Looks at the table anew. The job itself reports a file that cannot be read at all. */
  async function inspect(failed = false) {
    const mine = ++turn;
    const found =
      source.files().length &&
      (await post("fuel/read", { ...values([source, options]), columns: overrides() }).catch(() => null));
    if (mine !== turn) return;
    ask(found?.choices ?? []);
    if (!found) return void (columnsPanel.hidden = !corrected.size);
    if (!corrected.size) columns = found.columns;
    if (!list.contains(document.activeElement)) showColumns();
    columnsPanel.open ||= failed && !found.choices.length;
  }

  for (const name of ["chosen", "written"]) {
    source.addEventListener(name, () => {
      corrected = new Set();
      columnsPanel.hidden = true;
      ask([]);
      if (answered) setReading({}); // the answer for one file says nothing of the next
      answered = false;
    });
  }

  /** Runs a job on the table with the corrections, and then shows how the table was read. */
  async function run(path, fields, send = post) {
    let answer;
    try {
      return (answer = await send(path, { ...fields, columns: overrides() }));
    } finally {
      inspect(answer === undefined || (answer?.statuses.error ?? 0) === answer?.row_count);
    }
  }
  return { panels: [question, columnsPanel], run, inspect };
}
