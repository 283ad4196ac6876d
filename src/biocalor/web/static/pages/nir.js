import { example, post } from "../api.js";
import { card, el, more, narrowSplit, row, tabs } from "../dom.js";
import { basis, check, choice, number, text, when, write } from "../fields.js";
import { files } from "../files.js";
import { freeName, modelChoice, modelName } from "../models.js";
import { resultView, saved } from "../results.js";
import { calibrationSet, spectraField, spectraOptions } from "../spectra.js";
import { task } from "../task.js";
import { LABELS } from "../words.js";

export const lead = "Build a calibration from near-infrared spectra, and use it on every delivery.";

const METHODS = { "": "Best combination", pls: "PLS", pcr: "PCR", kpls: "Kernel PLS", svr: "SVR" };
const USES = {
  "nir/predict": "The calibration’s properties",
  "nir/fuel": "Heating value and pellet class",
  "nir/validate": "Its error on these samples",
};
const EXAMPLE_MODEL = "Example calibration (simulated)";
const EXAMPLE_TARGETS = ["hhv", "ash", "moisture"];

const CALIBRATION = {
  label: "Calibration",
  none: "Choose…",
  required: "Choose a calibration. If there is none, build one first.",
};

/** Trains the example calibration unless it is stored already. False if the user cancels. */
async function exampleModel(long) {
  if (freeName(EXAMPLE_MODEL) !== EXAMPLE_MODEL) return true;
  const spectra = [await example("nir_simulated.csv")];
  return Boolean(await long("nir/train", { spectra, target: EXAMPLE_TARGETS, basis: "dry", save_as: EXAMPLE_MODEL }));
}

function explore(set) {
  const inputs = more(
    "Options",
    text("pretreatment", "Pretreatment", { placeholder: "snv" }),
    row(text("colour", "Colour by column"), number("select", "Samples to choose")),
  );
  return task({
    content: inputs,
    action: "Explore",
    shared: [set],
    slow: true,
    blame: "spectra",
    example: () => set.example(EXAMPLE_TARGETS),
    waiting: "See the spectra, their groups and outliers, and which samples to send for analysis.",
    async run({ target, ...fields }, long) {
      const answer = await long("nir/explore", fields);
      return answer && resultView(answer, "The spectra", { figuresFirst: true, open: true });
    },
  });
}

function calibrate(set, model) {
  const name = modelName();
  const options = more(
    "Options",
    row(
      choice("method", "Method", METHODS),
      text("pretreatment", "Pretreatment", { placeholder: "Search for the best" }),
    ),
    row(number("components", "Components", { placeholder: "Tuned" }), number("folds", "Folds", { placeholder: "10" })),
  );
  const stated = basis("basis", "Not stated");
  stated.querySelector("label").textContent = "Basis of the references";
  return task({
    content: [row(name, stated), options],
    action: "Calibrate",
    shared: [set],
    slow: true,
    blame: "target",
    waiting: "The calibration is validated on samples that it never saw. You can go on working while it runs.",
    async example() {
      await set.example(EXAMPLE_TARGETS);
      name.write(freeName(EXAMPLE_MODEL));
      stated.write("dry");
    },
    async run(fields, long) {
      const answer = await long("nir/train", set.withTarget(fields));
      if (answer) model.write(answer.model);
      return answer && resultView(answer, "The calibration", { lead: saved(answer), open: true });
    },
  });
}

function predict(model) {
  const use = choice("use", "Work out", USES);
  const inputs = el(
    "div.stack",
    model,
    spectraField("New spectra"),
    use,
    when(
      use,
      ["nir/validate"],
      files("references", LABELS.references, { hint: "If they are not beside the spectra." }),
    ),
    when(
      use,
      ["nir/fuel"],
      modelChoice("nir", { name: "also", label: LABELS.also, none: "None" }),
      row(basis("basis", "As calibrated"), number("moisture", LABELS.moisture, { unit: "%" })),
      choice("origin", "Origin", { wood: "Wood", "non-woody": "Straw, grass, husks" }),
    ),
    when(use, ["nir/predict", "nir/fuel"], check("average", "One row for each sample, the mean of its scans")),
    spectraOptions(),
  );
  return task({
    content: inputs,
    action: "Predict",
    blame: "spectra",
    waiting: "Each spectrum gets a value, an interval, and a warning if it is unlike the calibration’s samples.",
    async example(long) {
      if (!(await exampleModel(long))) return false;
      const [spectra, references] = await Promise.all(
        ["nir_simulated_new.csv", "nir_simulated_new_references.csv"].map(example),
      );
      write(inputs, { model: EXAMPLE_MODEL, spectra, references, use: use.read(), average: true });
    },
    async run({ use: path, also, ...fields }) {
      return resultView(
        await post(`${path}?limit=0`, { ...fields, also: also && [also] }),
        path === "nir/validate" ? "Validation" : "Predictions",
      );
    },
  });
}

function transfer() {
  const inputs = el(
    "div.stack",
    modelChoice("nir", CALIBRATION),
    spectraField("Spectra from the new instrument"),
    files("first", LABELS.first, { multiple: true, hint: "With these, no laboratory values are needed." }),
    files("references", LABELS.references, { hint: "In place of those, to correct slope and bias." }),
    modelName(),
    spectraOptions(),
  );
  return task({
    content: inputs,
    action: "Transfer",
    slow: true,
    blame: "spectra",
    waiting:
      "Scan a few samples on both instruments, under the same names, and the calibration is fitted to the new one.",
    async example(long) {
      if (!(await exampleModel(long))) return false;
      const [spectra, first] = await Promise.all(
        ["nir_simulated_second_instrument.csv", "nir_simulated.csv"].map(example),
      );
      write(inputs, { model: EXAMPLE_MODEL, spectra, first, save_as: freeName("Example transfer (simulated)") });
    },
    async run(fields, long) {
      const answer = await long("nir/transfer", fields);
      return answer && resultView(answer, "The transfer", { lead: saved(answer), open: true });
    },
  });
}

export function page() {
  const set = calibrationSet();
  const model = modelChoice("nir", CALIBRATION);
  const panel = (job) => [card(null, job.form), job.output];
  const steps = tabs("Step", { Explore: panel(explore(set)), Calibrate: panel(calibrate(set, model)) });
  const [using, moving] = [predict(model), transfer()];
  return tabs("Task", {
    "Build a calibration": narrowSplit(card("Samples", set), steps),
    "Use a calibration": narrowSplit(card(null, using.form), using.output),
    "Move it to another instrument": narrowSplit(card(null, moving.form), moving.output),
  });
}
