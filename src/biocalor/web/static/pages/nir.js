import { example } from "../api.js";
import { tabs } from "../dom.js";
import { runJob } from "../jobs.js";
import { freeName } from "../models.js";
import { optionsOf } from "../forms/options.js";
import { describeSpectra, targets } from "../forms/spectra.js";
import { taskPage } from "../forms/task.js";

export const lead = "Build a calibration from near-infrared spectra, use it on every delivery, and keep it alive.";

const MODEL = "Example calibration (simulated)";
const TRAINING = { target: ["hhv", "ash", "moisture"], basis: "dry" };
const known = async () => [await example("nir_simulated.csv")];
const fresh = async () => ({ spectra: await example("nir_simulated_new.csv") });
const analysed = async () => ({ ...(await fresh()), references: await example("nir_simulated_new_references.csv") });

/** An example that needs the example calibration, which is trained unless it is stored already. */
const withModel =
  (values, name = "model") =>
  async () => {
    const ready =
      freeName(MODEL) !== MODEL || (await runJob("nir/train", { spectra: await known(), ...TRAINING, save_as: MODEL }));
    return ready && { [name]: MODEL, ...(await values()) };
  };

export function spectraTask(job, settings) {
  const first = settings.first.map((name) => (name === "target" ? targets() : name));
  return describeSpectra(taskPage(job, { ...settings, first }));
}

const use = () => ({
  Predict: spectraTask("nir/predict", {
    action: "Predict",
    title: "Predictions",
    first: ["model", "spectra", "average"],
    omit: (name) =>
      name === "fuel" || (name in optionsOf("nir/fuel") && !(name in optionsOf("nir/select")) && name !== "average"),
    waiting: "Each spectrum gets a value, an interval, and a warning if it is unlike the calibration’s samples.",
    example: withModel(async () => ({ ...(await fresh()), average: true })),
  }),
  "To fuel": spectraTask("nir/fuel", {
    action: "Predict",
    title: "Fuels",
    first: ["model", "spectra", "average", ["moisture", "scheme"]],
    waiting: "From each spectrum to its net value, its class and, if you like, its torrefied product.",
    example: withModel(async () => ({ ...(await fresh()), average: true, scheme: "ENplus" })),
  }),
  "Convert files": spectraTask("nir/convert", {
    action: "Convert",
    title: "Spectra",
    first: ["spectra"],
    waiting: "Instruments’ own files as one table of absorbance, to download.",
    example: fresh,
  }),
});

const build = () => ({
  Explore: spectraTask("nir/explore", {
    action: "Explore",
    title: "The spectra",
    first: ["spectra", "references"],
    waiting: "See the spectra, their groups and outliers, and which samples to send for analysis.",
    example: async () => ({ spectra: await known() }),
  }),
  Calibrate: spectraTask("nir/train", {
    action: "Calibrate",
    title: "The calibration",
    first: ["spectra", "references", "target", "save_as", "basis"],
    waiting: "The calibration is validated on samples that it never saw.",
    example: async () => ({ spectra: await known(), ...TRAINING, save_as: freeName(MODEL) }),
  }),
  "Look inside": taskPage("nir/explain", {
    action: "Show",
    title: "Inside the calibration",
    first: ["model"],
    waiting: "The wavelengths that matter, with loadings, leverage and residuals.",
    example: withModel(() => ({})),
  }),
  Equation: taskPage("nir/equation", {
    action: "Show",
    title: "The equation",
    first: ["model"],
    waiting: "A PLS or PCR calibration as an intercept and a coefficient for each wavelength.",
  }),
});

const maintain = () => ({
  Validate: spectraTask("nir/validate", {
    action: "Validate",
    title: "Validation",
    first: ["model", "spectra", "references"],
    waiting: "Bias, slope and error on new samples that the lab has analysed.",
    example: withModel(analysed),
  }),
  "Pick samples": spectraTask("nir/select", {
    action: "Pick",
    title: "Samples to analyse",
    first: ["model", "spectra", "count"],
    waiting: "The samples whose analysis would teach the calibration most.",
    example: withModel(async () => ({ ...(await fresh()), count: 3 })),
  }),
  "Add samples": spectraTask("nir/train", {
    action: "Update",
    title: "The updated calibration",
    first: ["start", "spectra", "references", "save_as"],
    waiting: "A new calibration from the old one’s samples and these, with old against new.",
    example: withModel(
      async () => ({ ...(await analysed()), save_as: freeName("Example update (simulated)") }),
      "start",
    ),
  }),
  "Another instrument": spectraTask("nir/transfer", {
    action: "Transfer",
    title: "The transfer",
    first: ["model", "spectra", "first", "save_as"],
    waiting:
      "Scan a few samples on both instruments, under the same names, and the calibration is fitted to the new one.",
    example: withModel(async () => ({
      spectra: await example("nir_simulated_second_instrument.csv"),
      first: await known(),
      save_as: freeName("Example transfer (simulated)"),
    })),
  }),
});

export const page = () => tabs("Task", { ...use(), ...build(), ...maintain() });
