// Column names in the words of these pages.
import { about } from "./api.js";

const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const capitalised = (words) => Object.fromEntries(Object.entries(words).map(([name, text]) => [name, capital(text)]));

export const BASES = capitalised(about.bases);

export const LABELS = {
  basis: "Basis",
  ultimate_basis: "Basis of the elements",
  oxygen_holds_ash: "Oxygen still holds the ash",
  water_in_elements: "H and O include the moisture",
  moisture_per_dry_mass: "Moisture is per dry mass",
  moisture: "Moisture where missing",
  column: "Columns",
  sheet: "Sheet",
  origin: "Origin",
  runs: "Own runs",
  sample: "Column of sample names",
  group: "Hold out together",
  exclude: "Leave out",
  crop: "Range",
  scale: "Values are",
  target: "Property",
  references: "Reference values",
  any_fuel: "Allow chars and coals",
  first: "The same samples on the first instrument",
  where: "Only rows where",
  also: "Second calibration",
};

const QUANTITIES = {
  ...capitalised(about.labels),
  residual_hhv_dry: "Measured less predicted",
  cost_per_gj: "Cost per GJ",
  share: "Share (%)",
  r2: "R²",
};
const ACRONYMS = /\b(mae|mse|rmse|rmsecv|rmsep|mape|aae|abe|sep|rpd|rer|pls|pcr|hhv|lhv|k?pc\d|t2|r2)\b/g;

/** One of our column names for people. A user's own header, with its capitals or signs, stays as it is. */
export function spoken(header) {
  const [, name, interval = ""] = header.match(/^(.*?)( \(90% interval\))?$/s);
  if (!/^[a-z][a-z0-9_%]*$/.test(name)) return header;
  if (Object.hasOwn(QUANTITIES, name)) return QUANTITIES[name] + interval;
  const [, quantity, basis] = name.match(/^(.*?)(?:_(dry|ar|ad|daf))?$/);
  const words = quantity
    .replaceAll("_", " ")
    .replace(ACRONYMS, (word) => word.toUpperCase().replace(/(?<=^[RT])2/, "²"));
  const known = Object.hasOwn(QUANTITIES, quantity) ? QUANTITIES[quantity] : capital(words);
  return known + (basis ? `, ${BASES[basis].toLowerCase()}` : "") + interval;
}

export const fixed = (value, decimals) => (value == null ? "–" : value.toFixed(decimals));
export const counted = (count, thing) => `${count.toLocaleString("en")} ${thing}${count === 1 ? "" : "s"}`;
