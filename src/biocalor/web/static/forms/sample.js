// One fuel, typed in: what most people know of it first, then any analyses, with the sums that should come to 100.
import { about, Problem } from "../api.js";
import { el, row } from "../dom.js";
import { choice, fieldsIn, folded, group, number, parseNumber, text, watch } from "./fields.js";
import { optionField } from "./options.js";
import { BASES, spoken } from "../words.js";

const PROXIMATE = ["ash", "volatile_matter", "fixed_carbon"];
const ELEMENTS = ["carbon", "hydrogen", "nitrogen", "sulfur", "oxygen"];
export const ANALYSES = [...PROXIMATE, ...ELEMENTS];
const MEASURED = ["lhv_ar", "hhv_ar", "hhv_dry", "lhv_dry", "hhv_ad"];
const HEADERS = { moisture: "Total moisture", moisture_ad: "Moisture of the analysis sample" };

const unitOf = (name, chosen) => (name === "ash" || name.startsWith("moisture") ? "%" : chosen);

/** Whether an option concerns files, which a typed sample has no use for. */
export const isForFiles = (name) => ["table", "columns", "sheet", "encoding"].includes(name);

export function sampleForm() {
  const option = (name, changes) => optionField("hhv/predict", name, { hint: undefined, ...changes });
  const content = (name, label = spoken(name)) => number(`fuel.${name}`, label, { below: true });
  const [whole, elements] = [option("basis", { usual: "dry" }), option("ultimate_basis")];
  const unit = choice("unit", "Further analyses in", { "%": "wt%", "g/kg": "g/kg", fraction: "Fractions" });
  const [proximate, ultimate] = [el("p.sum"), el("p.sum")];
  const analysed = content("moisture_ad", `${HEADERS.moisture_ad} (%)`);
  const kinds = [["", "Choose…"], ...MEASURED.map((name) => [name, spoken(name)])];
  const energyUnits = Object.keys(about.energy_units).map((name) => [name, name]);
  const node = el(
    "div.stack",
    row(text("fuel.sample", "Sample name"), option("fuel_type", { usual: "Such as spruce pellets" })),
    el("div.row.analysis.three", content("moisture", "Moisture (%)"), content("ash", "Ash (%)"), whole),
    el(
      "p.hint",
      "The moisture is that of the fuel as received. The basis is that of the ash and the further analyses.",
    ),
    analysed,
    group(
      "measured",
      "Measured heating value, if you have one",
      el(
        "div.row.analysis.measured",
        number("measured.value", "Value"),
        choice("measured.unit", "Unit", energyUnits),
        choice("measured.kind", "It is the", kinds),
      ),
    ),
    group(
      "analyses",
      "Further analyses narrow the answer",
      el(
        "div.row.analysis.three",
        [...PROXIMATE.slice(1), "chlorine"].map((name) => content(name)),
      ),
      proximate,
      el(
        "div.row.analysis.five",
        ELEMENTS.map((name) => content(name)),
      ),
      ultimate,
    ),
    folded(
      "How the analysis was reported",
      row(unit, elements),
      ["oxygen_holds_ash", "water_in_elements", "moisture_per_dry_mass"].map((name) => option(name)),
    ),
  );

  const control = (name) => fieldsIn(node).find((one) => one.fieldName === name).control;
  function typed(name) {
    const cell = control(`fuel.${name}`).value.trim();
    return (
      (cell.startsWith("<") ? parseNumber(cell.slice(1)) / 2 : parseNumber(cell)) *
      about.mass_units[unitOf(name, unit.control.value)]
    );
  }

  function showSum(place, parts, on, waterInside) {
    const water = !waterInside && { ar: "moisture", ad: "moisture_ad" }[on];
    const needed = [...parts, on !== "daf" && "ash", water].filter(Boolean);
    const sum = needed.reduce((sofar, name) => sofar + (typed(name) || 0), 0);
    const complete = needed.every((name) => name === "sulfur" || !Number.isNaN(typed(name)));
    const miss = complete ? Math.abs(sum - 100) : sum - 100;
    const closing = complete ? ["ok", "closes"] : ["open", "so far"];
    const [level, verdict] =
      miss > 3 ? ["error", "should be 100"] : miss > 1 ? ["warning", "a little off 100"] : closing;
    const added = [on !== "daf" && "ash", water && "moisture"].filter(Boolean).join(" and ");
    place.className = `sum ${level}`;
    place.textContent = parts.some(typed) ? `Sum${added && ` with ${added}`}: ${sum.toFixed(1)}% · ${verdict}` : "";
  }

  watch(node, () => {
    const [on, elementsOn] = [whole.control.value, elements.control.value || whole.control.value];
    analysed.hidden = on !== "ad" && elementsOn !== "ad" && control("measured.kind").value !== "hhv_ad";
    const perDryMass = control("moisture_per_dry_mass").checked;
    [proximate.hidden, ultimate.hidden] = [perDryMass, perDryMass || (elementsOn !== on && elementsOn !== "daf")];
    showSum(proximate, PROXIMATE.slice(1), on, false);
    showSum(
      ultimate,
      ELEMENTS,
      control("oxygen_holds_ash").checked ? "daf" : elementsOn,
      control("water_in_elements").checked,
    );
  });
  return node;
}

const headerOf = (name) => HEADERS[name] ?? spoken(name);

/** A form's values as a request, with the sample as a table of one row. Its headers are words, as messages quote them. */
export function sampleRequest({ fuel: { sample = "Sample", ...contents } = {}, measured = {}, unit, ...rest }) {
  const cells = Object.entries(contents).map(([name, value]) => [`${headerOf(name)} (${unitOf(name, unit)})`, value]);
  if (measured.value !== undefined) {
    if (!measured.kind) throw new Problem("Say whether it is gross or net, and on which basis.", "measured.kind");
    const [kind, basis] = measured.kind.split("_");
    cells.push([
      `${kind === "hhv" ? "Gross" : "Net"} calorific value (${measured.unit}, ${BASES[basis].toLowerCase()})`,
      measured.value,
    ]);
  } else if (!rest.fuel_type && !ANALYSES.some((name) => name in contents)) {
    throw new Problem("Give the kind of fuel, an analysis, or a measured value.", "fuel_type");
  }
  return { table: [Object.fromEntries([["sample", sample], ...cells])], ...rest };
}

/** The field, or group of fields, that a row's error is about. */
export function sampleField(notes) {
  const start = notes.replace(/^Dry /, "").toLowerCase();
  const name = ["moisture_ad", "moisture", "chlorine", ...ANALYSES].find((one) =>
    start.startsWith(headerOf(one).toLowerCase()),
  );
  if (/without the row's/.test(notes)) return notes.includes("row's ash") ? "fuel.ash" : "fuel.moisture";
  if (/ \+ /.test(notes)) return "analyses";
  return name ? `fuel.${name}` : /^(gross|net) /.test(start) ? "measured.value" : null;
}
