import { example, post } from "../api.js";
import { card, el, more, row, split, tabs } from "../dom.js";
import { basis, check, choice, number, text, when, write } from "../fields.js";
import { files } from "../files.js";
import { freeName, modelChoice, modelName } from "../models.js";
import { resultView, saved } from "../results.js";
import { calibrationSet, spectraField, spectraOptions } from "../spectra.js";
import { task } from "../task.js";
import { LABELS } from "../words.js";

export const lead = "Build a calibration from near-infrared spectra, and use it on every delivery.";

const METHODS = { "": "Best combination", pls: "PLS", pcr: "PCR", kpls: "Kernel PLS", svr: "SVR" };
const USES = { "nir/predict": "The calibration’s properties", "nir/fuel": "Heating value and pellet class", "nir/validate": "Its error on these samples" };
const EXAMPLE_MODEL = "Example calibration (simulated)";
const EXAMPLE_TARGETS = ["hhv", "ash", "moisture"];

function explore(set) {
  const inputs = more("Options", text("pretreatment", "Pretreatment", { placeholder: "snv" }), row(text("colour", "Colour by column"), number("select", "Samples to choose")));
  return task({
    content: inputs,
    action: "Explore",
    shared: [set],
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
    row(choice("method", "Method", METHODS), text("pretreatment", "Pretreatment", { placeholder: "Search for the best" })),
    row(number("components", "Components", { placeholder: "Tuned" }), number("folds", "Folds", { placeholder: "10" })),
  );
  const stated = basis("basis", "Not a fuel property");
  stated.querySelector("label").textContent = "Basis of the references";
  return task({
    content: [row(name, stated), options],
    action: "Calibrate",
    shared: [set],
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
    when(use, ["nir/validate"], files("references", LABELS.references, { hint: "If they are not beside the spectra." })),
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
  let trainExample = false;
  return task({
    content: inputs,
    action: "Predict",
    blame: "spectra",
    waiting: "Each spectrum gets a value, an interval, and a warning if it is unlike the calibration’s samples.",
    async example() {
      trainExample = freeName(EXAMPLE_MODEL) === EXAMPLE_MODEL;
      const [spectra, references] = await Promise.all(["nir_simulated_new.csv", "nir_simulated_new_references.csv"].map(example));
      write(inputs, { model: EXAMPLE_MODEL, spectra, references, use: use.read(), average: true });
      if (trainExample) model.hidden = true; // out of use until there is one to choose
    },
    async run({ use: path, also, ...fields }, long) {
      if (trainExample) {
        trainExample = model.hidden = false;
        const spectra = [await example("nir_simulated.csv")];
        const trained = await long("nir/train", { spectra, target: EXAMPLE_TARGETS, basis: "dry", save_as: EXAMPLE_MODEL });
        if (!trained) return null;
        model.write((fields.model = trained.model));
      }
      return resultView(await post(`${path}?limit=0`, { ...fields, also: also && [also] }), path === "nir/validate" ? "Validation" : "Predictions");
    },
  });
}

export function page() {
  const set = calibrationSet();
  const model = modelChoice("nir", { label: "Calibration", none: "Choose…", required: "Choose a calibration. If there is none, build one first." });
  const panel = (job) => [card(null, job.form), job.output];
  const steps = tabs("Step", { Explore: panel(explore(set)), Calibrate: panel(calibrate(set, model)) });
  const using = predict(model);
  return tabs("Task", {
    "Build a calibration": split(card("Samples", set), steps),
    "Use a calibration": split(card(null, using.form), using.output),
  });
}
