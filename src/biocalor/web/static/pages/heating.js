import { about, post } from "../api.js";
import { button, card, el, fill, placeholder, split, tabs } from "../dom.js";
import { choice, write } from "../forms/fields.js";
import { figures } from "../figures.js";
import { comparison, keep } from "../kept.js";
import { madeBy } from "../models.js";
import { optionField } from "../forms/options.js";
import {
  alerts,
  downloads,
  estimateTile,
  onlyRow,
  remarks,
  resultView,
  section,
  sections,
  tile,
  titled,
} from "../results.js";
import { isForFiles, sampleField, sampleForm, sampleRequest } from "../forms/sample.js";
import { badge, table, th } from "../tables.js";
import { task } from "../forms/task.js";
import { capital, fixed, spoken } from "../words.js";

export const lead = "What one fuel gives when burnt. Its kind is enough to start; each analysis narrows the answer.";

const UNITS = { "MJ/kg": 2, "kWh/kg": 3, "kcal/kg": 0, "Btu/lb": 0 };
const EXAMPLE = { fuel: { sample: "Pellets, typical values", moisture: 7.5, ash: 0.4 }, fuel_type: "Spruce pellets" };

function pelletClass({ status, class: sure, best_possible_class: best }) {
  if (status === "error") return "–";
  if (sure === best) return sure === "none" ? "None" : sure;
  return sure && sure !== "none" ? `${sure}, possibly ${best}` : `At best ${best}`;
}

/** A measured gross value takes the place of the model's, which checks it. */
function valueTiles(found, unit) {
  const [scale, decimals] = [1 / about.energy_units[unit], UNITS[unit]];
  return ["lhv_ar", "hhv_ar", "lhv_dry", "hhv_dry"].map((name) => {
    const predicted = found[`predicted_${name}`];
    if (!name.startsWith("hhv") || found.measured_hhv_dry == null || predicted == null) {
      const missing = name.endsWith("_ar") ? "Needs the moisture" : undefined;
      return estimateTile(spoken(name), found, name, unit, decimals, { scale, missing });
    }
    const measured = (found.measured_hhv_dry * predicted) / found.predicted_hhv_dry;
    return tile(
      spoken(name),
      fixed(measured * scale, decimals),
      unit,
      `Measured; the model says ${fixed(predicted * scale, decimals)}`,
    );
  });
}

async function correlations({ model, ...fields }) {
  const answer = await post("hhv/correlations", { ...fields, view: "samples" });
  const found = onlyRow(answer);
  const keys = Object.keys(about.correlations).filter((key) => found[key] != null);
  const outside = (found.outside_range ?? "").split(" ");
  const lines = keys
    .toSorted((a, b) => found[a] - found[b])
    .map((key) => [
      el("td", about.correlations[key]),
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
  return task("hhv/maximize", {
    action: "Find the highest value",
    title: "The best composition",
    first: ["bounds", "any_fuel"],
    shared: [model],
    example: async () => ({
      bounds: { ash: [1, null], carbon: [null, 52], nitrogen: [null, 0.5] },
      model: model.read(),
    }),
  }).panel;
}

export function page() {
  const [sample, model] = [sampleForm(), optionField("hhv/predict", "model")];
  const scheme = optionField("fuel/grade", "scheme", { label: "Pellet class by", hint: undefined });
  const types = async () => resultView(await post("fuel/types?limit=0", {}), "Typical values");
  const views = { Correlations: correlations, Importance: importance, "Kinds of fuel": types };
  const places = Object.fromEntries(Object.keys(views).map((title) => [title, el("div.stack")]));
  let calculated = null;

  async function showView() {
    const [place, view] = [places[below.selected], views[below.selected]];
    const fields = view === types || calculated;
    if (!place || place.fields === fields) return;
    place.fields = fields;
    fill(place, placeholder(fields ? "Calculating…" : "Calculate a sample first."));
    const shown = fields && (await view(fields).catch(({ message }) => el("p.error", { role: "alert" }, message)));
    if (shown && place.fields === fields) fill(place, shown);
  }

  function forget() {
    calculated = null;
    showView();
  }

  async function calculate(inputs, send) {
    const { scheme: graded, ...fields } = sampleRequest(inputs);
    const [answer, grade] = await Promise.all([
      send(fields, ""),
      graded && post("fuel/grade?keep=false", { ...fields, scheme: graded }),
    ]);
    const [found, lot] = [onlyRow(answer, sampleField), grade?.rows[0]];
    calculated = fields;
    showView();

    const tiles = el("div.tiles");
    const unit = choice(
      "shown_in",
      "Show in",
      Object.keys(UNITS).map((name) => [name, name]),
    );
    unit.classList.add("inline");
    unit.write(sessionStorage.getItem("unit"));
    unit.oninput = () => {
      sessionStorage.setItem("unit", unit.read());
      fill(tiles, valueTiles(found, unit.read()));
    };
    unit.oninput();
    const row = { ...found, pellet_class: lot ? pelletClass(lot) : "–", model: model.control.selectedOptions[0].text };
    const keeper = button("Keep", () => {
      keep({ inputs, row });
      keeper.textContent = "Kept";
      keeper.onclick = null;
      below.select("Compare");
    });
    const kind = found.fuel_type_used ? `Taken as ${found.fuel_type_used}. ` : "";
    return card(
      null,
      titled(capital(found.sample), badge(found.status), el("div.downloads", unit, keeper)),
      tiles,
      el("p.hint", `${kind}Under each value is its 90% interval: the true value lies within it nine times in ten.`),
      alerts(answer),
      lot &&
        tile(
          `Class by ${grade.about.scheme}`,
          pelletClass(lot),
          "",
          `${lot.reason ?? lot.notes} This is no certification.`,
        ),
      madeBy(answer),
      el("div.titled", remarks(answer), downloads(answer)),
    );
  }

  const inputs = el("div.stack", sample, el("div.row", model, scheme));
  for (const name of ["input", "written"]) inputs.addEventListener(name, forget);
  const { form, output, start } = task("hhv/predict", {
    action: "Calculate",
    first: [inputs],
    omit: isForFiles,
    run: calculate,
    live: () => sample.querySelector("[data-options=fuel_type]").state() || output.querySelector(".tile"),
    example: async () => ({ ...EXAMPLE, model: model.read() }),
    waiting: "Give the kind of fuel, its moisture and its ash, or try the example.",
  });
  const load = (kept) => {
    write(inputs, kept);
    start();
  };
  const below = tabs(
    "More about this fuel",
    { Compare: comparison(load), ...places, Maximise: maximise(model) },
    showView,
  );
  return split(card(null, form), output, below);
}
