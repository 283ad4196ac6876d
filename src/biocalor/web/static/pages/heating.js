import { about, post } from "../api.js";
import { button, card, el, fill, placeholder, row, split, tabs } from "../dom.js";
import { check, choice, group, number, write } from "../fields.js";
import { figures } from "../figures.js";
import { comparison, keep } from "../kept.js";
import { modelChoice } from "../models.js";
import { downloads, estimateTile, onlyRow, remarks, rowNotes, section, sections, tile, titled } from "../results.js";
import { ANALYSES, EXAMPLE, sampleField, sampleForm, sampleRequest } from "../sample.js";
import { badge, table, th } from "../tables.js";
import { task } from "../task.js";
import { fixed, spoken } from "../words.js";

export const lead = "What one fuel gives when burnt, from its proximate or ultimate analysis, or both.";

const UNITS = { "MJ/kg": 2, "kWh/kg": 3, "kcal/kg": 0, "Btu/lb": 0 };
const ORIGINS = { wood: "Wood", "non-woody": "Straw, grass, husks" };

function pelletClass(graded) {
  if (graded.status === "error") return "–";
  const [sure, best] = [graded.class, graded.best_possible_class];
  if (sure === best) return sure === "none" ? "None" : sure;
  return ["none", "undecided"].includes(sure) ? `Possibly ${best}` : `${sure}, possibly ${best}`;
}

function valueTiles(found, unit) {
  const options = { scale: 1 / about.energy_units[unit], missing: "Needs the total moisture" };
  return ["hhv_dry", "lhv_dry", "hhv_ar", "lhv_ar"].map((name) =>
    estimateTile(spoken(name), found, name, unit, UNITS[unit], options),
  );
}

async function correlations({ model, ...fields }) {
  const answer = await post("hhv/correlations", { ...fields, view: "samples" });
  const found = onlyRow(answer);
  const names = Object.keys(found);
  const keys = names
    .slice(names.indexOf("outside_range") + 1, names.indexOf("status"))
    .filter((key) => found[key] != null);
  const outside = (found.outside_range ?? "").split(" ");
  const lines = keys
    .toSorted((a, b) => found[a] - found[b])
    .map((key) => [
      el("td", key),
      el("td.number", fixed(found[key], 2)),
      el("td.number", fixed(found[key] - found.predicted_hhv_dry, 2)),
      el("td", outside.includes(key) ? Object.assign(badge("warning"), { textContent: "Outside its range" }) : ""),
    ]);
  const heads = [
    th("Correlation"),
    th("Gross value, dry (MJ/kg)", true),
    th("Less the default model’s", true),
    th("Note"),
  ];
  const summary = `${keys.length} published formulas apply. Their median is ${fixed(found.median_of_correlations, 2)} MJ/kg; the default model gives ${fixed(found.predicted_hhv_dry, 2)}.`;
  const [spread] = await sections(answer);
  return card(
    null,
    titled("Correlations", downloads(answer)),
    el("p", summary),
    figures(spread.figures),
    table("Correlations", heads, lines),
    remarks(answer),
  );
}

async function importance(fields) {
  const answer = await post("hhv/explain", fields);
  const [index, ...rest] = await sections(answer);
  return [
    card(null, titled(index.title, downloads(answer)), el("p", index.text), figures(index.figures), remarks(answer)),
    rest.map(section),
  ];
}

function maximise(model) {
  const bounds = (name) =>
    row(number(`least.${name}`, `${spoken(name)}, least`), number(`most.${name}`, `${spoken(name)}, most`));
  const inputs = el(
    "div.stack",
    group("bounds", "Bounds in wt% of dry fuel; a blank is free", el("div.pairs", ANALYSES.map(bounds))),
    check("any_fuel"),
  );
  const { form, output } = task({
    content: inputs,
    action: "Find the highest value",
    shared: [model],
    blame: "bounds",
    example: async () => write(inputs, { least: { ash: 1 }, most: { carbon: 52, nitrogen: 0.5 } }),
    async run({ least = {}, most = {}, ...rest }) {
      const ends = Object.keys({ ...least, ...most }).map((name) => [name, [least[name] ?? null, most[name] ?? null]]);
      const answer = await post("hhv/maximize", { bounds: Object.fromEntries(ends), ...rest });
      const best = onlyRow(answer);
      const values = el(
        "div.tiles",
        ["hhv_dry", "lhv_dry"].map((name) => estimateTile(spoken(name), best, name, "MJ/kg", 2)),
      );
      const contents = table(
        "Composition",
        ANALYSES.map((name) => th(`${spoken(name)} (%)`, true)),
        [ANALYSES.map((name) => el("td.number", fixed(best[name], 2)))],
      );
      const [chart] = await sections(answer);
      return card(
        null,
        titled("The best composition", downloads(answer)),
        values,
        rowNotes(best),
        contents,
        figures(chart.figures),
        remarks(answer),
      );
    },
  });
  return [card("Maximise within bounds", form), output];
}

export function page() {
  const [sample, model] = [sampleForm(), modelChoice("hhv")];
  const views = { Correlations: correlations, Importance: importance };
  const places = { Correlations: el("div.stack"), Importance: el("div.stack") };
  let calculated = null;

  async function showView() {
    const [place, fields] = [places[below.selected], calculated];
    if (!place || place.fields === fields) return;
    place.fields = fields;
    fill(place, placeholder(fields ? "Calculating…" : "Calculate a sample first."));
    const shown =
      fields &&
      (await views[below.selected](fields).catch((problem) =>
        el("p.error", { role: "alert" }, problem.message),
      ));
    if (shown && place.fields === fields) fill(place, shown);
  }

  async function calculate({ origin, ...inputs }) {
    const fields = sampleRequest(inputs);
    calculated = null;
    showView();
    const [answer, grade] = await Promise.all([
      post("hhv/predict", fields),
      post("fuel/grade?keep=false", { ...fields, origin }),
    ]);
    const [found, [graded]] = [onlyRow(answer, sampleField), grade.rows];
    calculated = fields;
    showView();

    const tiles = el("div.tiles");
    const unit = choice(
      "shown_in",
      "Show in",
      Object.keys(UNITS).map((name) => [name, name]),
    );
    unit.classList.add("inline");
    unit.control.value = sessionStorage.getItem("unit") ?? "MJ/kg";
    unit.oninput = () => {
      sessionStorage.setItem("unit", unit.read());
      fill(tiles, valueTiles(found, unit.read()));
    };
    unit.oninput();
    const labels = {
      basis: inputs.basis,
      ultimate_basis: inputs.ultimate_basis ?? inputs.basis,
      pellet_class: pelletClass(graded),
    };
    const kept = {
      inputs: { ...inputs, origin },
      row: { ...found, ...labels, model: model.control.selectedOptions[0].text },
    };
    const keeper = button("Keep", () => {
      keep(kept);
      Object.assign(keeper, { textContent: "Kept", disabled: true });
      below.select("Compare");
    });
    const reasons = graded.notes.replace(found.notes, "").trim();
    const grading = tile(
      `Pellet class by ${grade.about.scheme}`,
      pelletClass(graded),
      "",
      `${reasons} On these values alone; this is no certification.`,
    );
    const messages = [...new Set([...answer.about.messages, ...grade.about.messages])];
    return card(
      null,
      titled(found.sample, badge(found.status), el("div.downloads", unit, keeper)),
      tiles,
      el("p.hint", "Under each value is its 90% interval: the true value lies within it nine times in ten."),
      found.measured_hhv_dry != null &&
        el(
          "p.success",
          `Your measured gross value is ${fixed(found.measured_hhv_dry, 2)} MJ/kg, dry. The net values and the class come from it; the gross values above are the model’s.`,
        ),
      rowNotes(found),
      grading,
      el("div.titled", remarks({ about: { ...answer.about, messages } }), downloads(answer)),
    );
  }

  const inputs = el("div.stack", sample, row(model, choice("origin", "Origin", ORIGINS)));
  const { form, output, start } = task({
    content: inputs,
    action: "Calculate",
    run: calculate,
    example: async () => write(inputs, { ...EXAMPLE, model: model.read() }),
    waiting: "Type in an analysis and press Calculate, or try the example.",
  });
  const load = (kept) => {
    write(inputs, kept);
    if (!model.read()) model.write();
    start();
  };
  const below = tabs(
    "More about this fuel",
    { Compare: comparison(load), ...places, Maximise: maximise(model) },
    showView,
  );
  return split(card(null, form), output, below);
}
