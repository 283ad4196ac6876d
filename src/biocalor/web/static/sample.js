// One fuel's analysis, typed in: the nine fields, their basis, and the sums that should come to 100.
import { Problem } from "./api.js";
import { el, more, row } from "./dom.js";
import { basis, check, choice, fieldsIn, group, number, parseNumber, text, watch } from "./fields.js";
import { spoken } from "./words.js";

const PROXIMATE = ["ash", "volatile_matter", "fixed_carbon"];
const ELEMENTS = ["carbon", "hydrogen", "nitrogen", "sulfur", "oxygen"];
export const ANALYSES = [...PROXIMATE, ...ELEMENTS];

export const EXAMPLE = {
  fuel: {
    ...{ sample: "Spruce pellets (typical values)", moisture: 7.5, ash: 0.4, volatile_matter: 84, fixed_carbon: 15.6 },
    ...{ carbon: 50.6, hydrogen: 6.2, nitrogen: 0.1, sulfur: "<0.02", oxygen: 42.7, chlorine: "<0.01" },
  },
};

export const readingSwitches = () =>
  ["oxygen_holds_ash", "water_in_elements", "moisture_per_dry_mass"].map((name) => check(name));

export function sampleForm() {
  const content = (name) => number(`fuel.${name}`, spoken(name), { below: true });
  const [whole, elements] = [basis("basis"), basis("ultimate_basis", "The same")];
  const unit = choice("unit", "Contents in", { "%": "wt%", "g/kg": "g/kg", fraction: "Fractions" });
  const [proximate, ultimate] = [el("p.sum"), el("p.sum")];
  const total = number("fuel.moisture_ar", "Total moisture as received", {
    hint: "“Moisture” above is the analysis sample’s.",
  });
  const node = el(
    "div.stack",
    text("fuel.sample", "Sample name"),
    row(whole, unit),
    group(
      "proximate",
      "Proximate analysis",
      el("div.row.analysis.four", ["moisture", ...PROXIMATE].map(content)),
      proximate,
    ),
    total,
    group("ultimate", "Ultimate analysis", el("div.row.analysis.five", ELEMENTS.map(content)), ultimate),
    more(
      "More about the analysis",
      row(content("chlorine"), number("fuel.hhv", "Measured gross value", { unit: "MJ/kg" })),
      elements,
      readingSwitches(),
    ),
  );

  const control = (name) => fieldsIn(node).find((one) => one.fieldName === name).control;
  function typed(name) {
    const cell = control(`fuel.${name}`).value.trim();
    const scale = { "%": 1, "g/kg": 0.1, fraction: 100 }[unit.control.value];
    return (cell.startsWith("<") ? parseNumber(cell.slice(1)) / 2 : parseNumber(cell)) * scale;
  }

  function showSum(place, parts, on, waterInside) {
    const moist = ["ar", "ad"].includes(on) && !waterInside;
    const needed = [...parts, ...(on === "daf" ? [] : ["ash"]), ...(moist ? ["moisture"] : [])];
    const sum = needed.reduce((sofar, name) => sofar + (typed(name) || 0), 0);
    const complete = needed.every((name) => name === "sulfur" || !Number.isNaN(typed(name)));
    const miss = complete ? Math.abs(sum - 100) : sum - 100;
    const [level, verdict] =
      miss > 3
        ? ["error", "should be 100"]
        : miss > 1
          ? ["warning", "a little off 100"]
          : complete
            ? ["ok", "closes"]
            : ["open", "so far"];
    const added = [parts === ELEMENTS && on !== "daf" && "ash", moist && "moisture"].filter(Boolean).join(" and ");
    place.className = `sum ${level}`;
    place.textContent = `Sum${added && ` with ${added}`}: ${sum.toFixed(1)}% · ${verdict}`;
  }

  watch(node, () => {
    showSum(proximate, PROXIMATE.slice(1), whole.control.value, false);
    const [on, elementsOn] = [whole.control.value, elements.control.value || whole.control.value];
    total.hidden = on !== "ad" && elementsOn !== "ad";
    const comparable = elementsOn === on || elementsOn === "daf";
    const perDryMass = control("moisture_per_dry_mass").checked;
    [proximate.hidden, ultimate.hidden] = [perDryMass, perDryMass || !comparable];
    showSum(
      ultimate,
      ELEMENTS,
      control("oxygen_holds_ash").checked ? "daf" : elementsOn,
      control("water_in_elements").checked,
    );
  });
  return node;
}

/** A form's values as a request, with the sample as a table of one row. */
export function sampleRequest({ fuel = {}, unit, ...rest }) {
  if (!ANALYSES.some((name) => name in fuel)) {
    throw new Problem("Enter the proximate analysis, the ultimate analysis, or both.", "proximate");
  }
  const header = (name) => (name === "sample" ? name : `${name} (${name === "hhv" ? "MJ/kg" : unit})`);
  const cells = Object.entries({ sample: "Sample", ...fuel }).map(([name, value]) => [header(name), value]);
  return { table: [Object.fromEntries(cells)], ...rest };
}

/** The field, or group of fields, that a row's error is about. */
export function sampleField(notes) {
  const [, name] = notes.match(/^(\w+) \(/) ?? notes.match(/^Dry ([a-z ]+) comes to/) ?? [];
  if (/without the row's (moisture|ash)/.test(notes)) return notes.includes("row's ash") ? "fuel.ash" : "fuel.moisture";
  if (name) return `fuel.${name.replace("gross value", "hhv").replace(" ", "_")}`;
  return /VM|proximate/i.test(notes) ? "proximate" : /C \+ H|ultimate|elements/i.test(notes) ? "ultimate" : null;
}
