// The workflows' messages and column names, in the words of these pages.

export const BASES = { dry: "Dry", ar: "As received", ad: "Air-dried", daf: "Dry, ash-free" };

/** The label of the control that stands for each of the command line's options. */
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

const SWITCHES = ["oxygen_holds_ash", "water_in_elements", "moisture_per_dry_mass", "any_fuel"];
const VALUE = String.raw`(?:"[^"]*"|[^\s=]+=[^\s.,]*)`;
const PHRASES = [
  [/(^|[.:] )the table, row/g, "$1Row"],
  [/^([a-z_]+) \((?:%|g\/kg|fraction|MJ\/kg)\)(?= is )/, (_, name) => spoken(name)],
  [new RegExp(`,? as in --column ${VALUE}`, "g"), ""],
  [
    new RegExp(`(?:pass|with) --column(?: ${VALUE})?`, "g"),
    (text) => `${text[0] === "p" ? "say so " : ""}under “Columns”`,
  ],
  [/ The screen shows the best confirmed; -o FILE has them all\./, ""],
  [/; --view samples gives the reasons/, "; the table “samples” gives the reasons"],
  [/, such as --min-hhv.*/, "."],
  [/ \(or --share\)/, ""],
];

const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const OPTION = /(?:\b([Pp]ass) |(?<=^|[\s(]))--([a-z][a-z-]+)(?: (dry|ar|ad|daf|absorbance|reflectance|percent)\b)?/g;

/** A message with each option of the command line replaced by its control. */
export function plain(message) {
  const text = PHRASES.reduce((sofar, [pattern, words]) => sofar.replace(pattern, words), message);
  return text.replace(OPTION, (_, pass, option, value, at) => {
    const name = option.replaceAll("-", "_");
    const label = `“${LABELS[name] ?? capital(option.replaceAll("-", " "))}”`;
    const verb = pass ? `${SWITCHES.includes(name) ? "tick" : "set"} ` : "";
    const joined = !pass && /--[a-z-]+ \w+ $/.test(text.slice(0, at)) ? "and " : "";
    const words = joined + verb + label + (value ? ` to ${(BASES[value] ?? value).toLowerCase()}` : "");
    return pass === "Pass" ? capital(words) : words;
  });
}

const QUANTITIES = {
  hhv: "Gross value",
  lhv: "Net value",
  o_c: "O/C",
  h_c: "H/C",
  moisture_ar: "Total moisture",
  moisture_ad: "Moisture of the analysis sample",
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
