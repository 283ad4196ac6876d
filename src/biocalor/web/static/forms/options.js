// A job's options as fields, drawn from its schema, so that a page has whatever the command line has.
import { about, Problem, schemas } from "../api.js";
import { el, row } from "../dom.js";
import { check, choice, fieldsIn, folded, number, text } from "./fields.js";
import { files } from "./files.js";
import { bounds, limits, pairs } from "./grids.js";
import { modelChoice, modelChoices } from "../models.js";
import { BASES, capital } from "../words.js";

const CHOICES = {
  ...BASES,
  ...{ pls: "PLS", pcr: "PCR", kpls: "Kernel PLS", svr: "SVR", pds: "PDS", "filtered-pds": "Filtered PDS" },
  ...{ "slope-bias": "Slope and bias", gj: "GJ of net value", nm: "nm", "cm-1": "cm⁻¹", paper: "As published" },
  ...{ dmy: "Day, month, year", mdy: "Month, day, year", ymd: "Year, month, day", percent: "Reflectance in percent" },
  ...{ adapt: "Adapt the default", network: "A new neural network", linear: "A new straight line" },
  ...{ forest: "New random forests", severity: "A new severity model", target: "The property’s own" },
  ...{ "_\\d+$": "_1, _2, _3", "-\\d+$": "-1, -2, -3", "\\.\\d+$": ".1, .2, .3", " \\d+$": "A space and a number" },
  "[a-zA-Z]$": "a, b, c",
};
// Python and the command line take several spellings of these, so their schemas say only that they are text.
const OFFERED = {
  scheme: about.schemes,
  origin: { wood: "Wood", "non-woody": "Straw, grass, husks" },
  unit: Object.fromEntries(Object.keys(about.energy_units).map((unit) => [unit, unit])),
};
const PAIRS = {
  columns: ["Read as", "Column"],
  where: ["Column", "Value"],
  first_where: ["Column", "Value"],
  ...Object.fromEntries(["shares", "min_share", "max_share"].map((name) => [name, ["Feed", "Percent"]])),
};

const referred = ({ $ref }) => schemas.components.schemas[$ref.split("/").pop()];
export const routeOf = (job) => schemas.paths[`/api/${job}`].post;

/** Each option by name, with a group's members as group.name. */
export const optionsOf = (job) => described(referred(routeOf(job).requestBody.content["application/json"].schema));

function described({ properties, required = [] }, prefix = "", group) {
  const entries = Object.entries(properties).flatMap(([name, outer]) => {
    const inner = outer.anyOf?.find(({ type }) => type !== "null") ?? outer;
    if (inner.$ref) return Object.entries(described(referred(inner), `${name}.`, outer["x-group"]));
    const facts = { takes: outer["x-takes"], hint: outer["x-help"], group: group ?? outer["x-group"] };
    const option = { ...inner, ...facts, label: outer.title, usual: outer.default, required: required.includes(name) };
    return [[prefix + name, option]];
  });
  return Object.fromEntries(entries);
}

function control(path, option) {
  const { label, hint, takes, type, usual, required } = option;
  const name = path.split(".").pop();
  const needed = required && (takes?.endsWith("model") ? "Choose a model." : `Give the ${label.toLowerCase()} first.`);
  if (takes === "table" || takes === "spectra") {
    return files(path, label, { multiple: true, required: needed, hint: hint?.replace(/,? or folders of them/, "") });
  }
  if (takes) {
    const area = takes.replace(" model", "");
    if (type === "array") return modelChoices(area, path, label);
    return modelChoice(area, { name: path, label, required: needed, optional: !required && !/model$/.test(name) });
  }
  if (type === "boolean") return check(path, label, { hint, usual });
  const listed = option.enum ?? (option.const && [option.const]);
  const offered = listed ? Object.fromEntries(listed.map((one) => [one, CHOICES[one] ?? capital(one)])) : OFFERED[name];
  if (offered)
    return choice(path, label, usual ? offered : { "": OFFERED[name] ? "None" : "Automatic", ...offered }, {
      hint: OFFERED[name] ? undefined : hint,
      usual,
    });
  if (type === "number" || type === "integer") {
    return number(path, label, { hint, placeholder: usual ?? "", whole: type === "integer" });
  }
  if (type === "array")
    return text(path, label, { hint, list: option.items.type === "integer" ? wholeNumber : String });
  if (type === "object" && option.additionalProperties.type === "array") return bounds(path, label, { hint });
  if (type === "object") {
    return pairs(path, label, PAIRS[name] ?? ["Name", "Value"], {
      numeric: option.additionalProperties.type === "number",
    });
  }
  const suggestions = name === "fuel_type" ? about.fuel_types.map(capital) : undefined;
  return text(path, label, { hint, placeholder: usual ?? "", required: needed, suggestions });
}

function wholeNumber(typed, name) {
  if (!/^\d+$/.test(typed)) throw new Problem(`“${typed.slice(0, 20)}” is not a whole number.`, name);
  return Number(typed);
}

/** The field of one option. The least and the most of each quantity share one. */
export function optionField(job, name, changes = {}) {
  const options = optionsOf(job);
  return name === "minimum" ? limits() : control(name, { ...options[name], ...changes });
}

/** Fields for the named options; a list of names stands in one row, and an element stays as it is. */
export const optionFields = (job, names) =>
  names.map((name) => {
    if (Array.isArray(name)) return row(optionFields(job, name));
    return typeof name === "string" ? optionField(job, name) : name;
  });

/** A job's options that `wanted` and that `present` lacks, folded under their headings. */
export function otherOptions(job, present, wanted = () => true) {
  const have = new Set(fieldsIn(present).flatMap((node) => node.fieldNames));
  const groups = new Map([["More options", []]]);
  for (const [name, option] of Object.entries(optionsOf(job))) {
    if (have.has(name) || name === "maximum" || !wanted(name, option)) continue;
    const title = option.group ?? "More options";
    groups.set(title, [...(groups.get(title) ?? []), optionField(job, name)]);
  }
  const sections = [...groups].filter(([, fields]) => fields.length).map(([title, fields]) => folded(title, fields));
  return el("div.stack.folds", sections);
}
