// What the chosen spectra hold: how many, the properties to calibrate, and the instruments to choose between.
import { post } from "../api.js";
import { el } from "../dom.js";
import { fieldsIn, ticks } from "./fields.js";
import { optionsOf } from "./options.js";
import { counted } from "../words.js";

const OPTIONS = Object.keys(optionsOf("nir/read"));

export const targets = () => ticks("target", "Property", "Columns of reference values appear here.");

/** Tells of the files in the form's fields of spectra as soon as they are chosen. */
export function describeSpectra(form) {
  const fields = Object.fromEntries(fieldsIn(form).map((node) => [node.fieldName, node]));
  for (const [name, where] of [
    ["spectra", "where"],
    ["first", "first_where"],
  ]) {
    if (fields[name]) describe(fields, fields[name], fields[where], form);
  }
  return form;
}

function describe(fields, source, where, form) {
  const found = source.appendChild(el("p.success", { role: "status" }));
  let [turn, asked] = [0, []];

  async function look() {
    const given = OPTIONS.map((name) => ({ spectra: source, where })[name] ?? fields[name]);
    const state = given.flatMap((node) => node?.state() ?? []).flat();
    if (state.length === asked.length && state.every((one, at) => one === asked[at])) return;
    const mine = ++turn;
    [asked, found.textContent] = [state, ""];
    if (!source.files().length) return fields.target?.offer?.([]);
    try {
      const read = await post("nir/read", Object.fromEntries(OPTIONS.map((name, at) => [name, given[at]?.read()])));
      if (mine !== turn) return;
      const kinds = Object.entries(read.instruments);
      const several = kinds.map(
        ([column, names]) => ` “${column}” has ${names.join(", ")}: “${where.label}” picks one.`,
      );
      const range = read.wavelengths.map(Math.round).join(" to ");
      found.textContent = `${counted(read.spectra, "scan")} of ${counted(read.samples, "sample")}, ${range} nm.${several.join("")}`;
      if (kinds.length) {
        where.suggest(0, Object.keys(read.instruments)).suggest(1, Object.values(read.instruments).flat());
        where.closest("details")?.setAttribute("open", "");
      }
      fields.target?.offer?.(read.numeric_columns);
    } catch ({ message }) {
      if (mine === turn) (fields.references?.isNamedIn(message) ? fields.references : source).complain(message);
    }
  }
  for (const name of ["chosen", "change", "written"]) form.addEventListener(name, look);
}
