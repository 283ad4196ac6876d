// Spectra as inputs: the files, how to read them, and the properties that they could be calibrated for.
import { example, post, Problem } from "./api.js";
import { el, fill, more, row } from "./dom.js";
import { choice, group, text, values, write } from "./fields.js";
import { files } from "./files.js";
import { counted, LABELS } from "./words.js";

const SCALES = {
  "": "As found",
  absorbance: "Absorbance",
  reflectance: "Reflectance, 0 to 1",
  percent: "Reflectance, percent",
};
const ENDINGS = {
  "": "Nothing",
  "_\\d+$": "_1, _2, _3",
  "-\\d+$": "-1, -2, -3",
  "\\.\\d+$": ".1, .2, .3",
  " \\d+$": "A space and a number",
  "[a-zA-Z]$": "a, b, c",
};

export const spectraField = (label) =>
  files("spectra", label, {
    multiple: true,
    required: "Choose the spectra first.",
    hint: "A table, or instruments’ own files (ASD, OPUS, SPC, JCAMP-DX…).",
  });

function where() {
  const node = text("where", LABELS.where, { placeholder: "column = value" });
  const typed = node.read;
  node.read = () => {
    const [, column, value] = typed()?.match(/^([^=]+?) *= *(.*)$/) ?? [];
    if (typed() && !column) throw new Problem("Write it as column = value.", "where");
    return column && { [column]: value };
  };
  return node;
}

export function spectraOptions(...further) {
  return more(
    "How to read the spectra",
    row(choice("scale", LABELS.scale, SCALES), choice("axis", "Axis", { "": "As found", nm: "nm", "cm-1": "cm⁻¹" })),
    row(text("sample", LABELS.sample), choice("replicates", "Repeat scans end in", ENDINGS)),
    row(text("sheet", "Sheet"), where()),
    further,
  );
}

/** Spectra with their references. It lists the columns that could be calibrated as soon as it has the files. */
export function calibrationSet() {
  const spectra = spectraField("Spectra");
  const references = files("references", LABELS.references, {
    hint: "Joined by sample name. Not needed if they are beside the spectra.",
  });
  const [found, boxes] = [el("p.success", { role: "status" }), el("div.boxes")];
  const target = group("target", "Properties to calibrate", boxes);
  const options = spectraOptions(
    row(
      text("crop", LABELS.crop, { unit: "nm", placeholder: "1100-2400" }),
      text("group", LABELS.group, { placeholder: "A column, such as date" }),
    ),
    text("exclude", LABELS.exclude, { list: true, placeholder: "Sample names, with commas" }),
  );
  const node = el("div.stack", spectra, found, references, target, options);
  let turn = 0;
  target.read = () => [...boxes.querySelectorAll(":checked")].map((box) => box.value);

  function offer(columns, ticked) {
    const box = (value) =>
      el("label.check", el("input", { type: "checkbox", value, checked: ticked.includes(value) }), value);
    fill(boxes, columns.length ? columns.map(box) : el("p.hint", "Columns of reference values appear here."));
  }

  async function look(ticked = target.read()) {
    const mine = ++turn;
    found.textContent = "";
    try {
      const read = spectra.files().length && (await post("nir/read", values([spectra, references, options])));
      if (mine !== turn) return;
      offer(read ? read.numeric_columns : [], ticked);
      if (!read) return;
      const range = read.wavelengths.map(Math.round).join(" to ");
      found.textContent = `${counted(read.spectra, "scan")} of ${counted(read.samples, "sample")}, ${range} nm.`;
      spectra.complain("");
    } catch (problem) {
      if (mine === turn) (references.isNamedIn(problem.message) ? references : spectra).complain(problem.message);
    }
  }

  node.addEventListener("chosen", () => look());
  options.addEventListener("change", () => look());
  offer([], []);
  node.example = async (targets) => {
    write(node, { spectra: await example("nir_simulated.csv") });
    await look(targets);
  };
  node.withTarget = (fields) => {
    if (!fields.target.length)
      throw new Problem("Tick a property. If none is listed, add the reference values.", "target");
    return fields;
  };
  return node;
}
