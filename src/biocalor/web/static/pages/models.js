import { about, example, formOf, request } from "../api.js";
import { button, card, el, fill, more, narrowSplit, row, tabs } from "../dom.js";
import { check, choice, number, text, when, write } from "../fields.js";
import { files } from "../files.js";
import { BUNDLED, freeName, modelChoice, modelName, onModels, refreshModels } from "../models.js";
import { readingOptions, readingPanels } from "../reading.js";
import { downloadButton, resultView, saved } from "../results.js";
import { calibrationSet } from "../spectra.js";
import { table, th } from "../tables.js";
import { task } from "../task.js";
import { LABELS, spoken } from "../words.js";

export const lead = "Train on your own measurements, repeat the published studies, and keep the models that you make.";

const AREAS = { hhv: "Heating value", torrefaction: "Torrefaction", nir: "NIR", "": "Cannot be opened" };
const pathOf = (model) => `models/${encodeURIComponent(model.name)}`;

/** A model's summary, however it is nested. */
function tree(value) {
  if (value === null || typeof value !== "object")
    return typeof value === "number" ? `${Number(value.toPrecision(5))}` : `${value ?? "–"}`;
  if (!Array.isArray(value))
    return el(
      "dl",
      Object.entries(value).map(([name, entry]) => [
        el("dt", spoken(name.replaceAll(" ", "_")).replaceAll("_", " ")),
        el("dd", tree(entry)),
      ]),
    );
  if (!value.some((entry) => entry && typeof entry === "object")) return value.map(tree).join(", ");
  const names = [...new Set(value.flatMap((entry) => Object.keys(entry ?? {})))];
  return table(
    "Details",
    names.map((name) => th(spoken(name))),
    value.map((entry) => names.map((name) => el("td", tree(entry?.[name])))),
  );
}

function library() {
  const [list, details, error] = [el("div"), el("div"), el("p.error", { role: "alert" })];
  const attempt = (action) => () => {
    error.textContent = "";
    action().catch((problem) => (error.textContent = problem.message));
  };

  function line(model) {
    const quiet = (verb) => ({ className: "quiet", ariaLabel: `${verb} ${model.name}` });
    const show = async () => {
      fill(details, card(`About “${model.name}”`, tree(await request(pathOf(model)))));
      details.scrollIntoView({ behavior: "smooth", block: "nearest" });
    };
    const remove = async () => {
      if (!confirm(`Delete “${model.name}”? This cannot be undone.`)) return;
      await request(pathOf(model), { method: "DELETE" });
      fill(details);
      await refreshModels();
    };
    return [
      el("td", el("strong", model.bundled ? BUNDLED[model.name] : model.name), el("small", model.description)),
      el("td", AREAS[model.area] ?? model.kind, model.area === "nir" && el("small", model.targets.join(", "))),
      el(
        "td",
        model.bundled ? "Bundled" : new Date(model.saved).toLocaleDateString(undefined, { dateStyle: "medium" }),
      ),
      el(
        "td.number",
        button("Details", attempt(show), quiet("Details of")),
        downloadButton("Download", `${pathOf(model)}/file`, quiet("Download")),
        !model.bundled && button("Delete", attempt(remove), quiet("Delete")),
      ),
    ];
  }
  onModels((models) =>
    fill(
      list,
      table(
        "Models",
        ["Model", "For", "Saved"].map((words) => th(words)).concat(th("Actions", true)),
        models.map(line),
      ),
    ),
  );

  const upload = task({
    content: [
      files("file", "Model file", { accept: ".biocalor", paste: false, required: "Choose a .biocalor file." }),
      text("name", "Store it as", { placeholder: "The file’s name" }),
    ],
    action: "Upload",
    blame: "file",
    async run({ file, name }) {
      const body = formOf([file], "file");
      if (name) body.append("name", name);
      const model = await request("models", { body });
      await refreshModels();
      return saved({ model: model.name });
    },
  });
  const folder = el(
    "p.hint.origin",
    `Your models are files in ${about.models_folder}. They may hold your training data.`,
  );
  return narrowSplit(card("Add a model", upload.form, upload.output), card("Models", list, error, folder), details);
}

/** A long job on a table of fuels. `exampleValues()` gives the example's values. */
function tableJob({ path, title, action, source, content, exampleValues, waiting }) {
  const options = readingOptions();
  const reading = readingPanels(source, options, () => {});
  const inputs = el("div.stack", source, content, options);
  const { form, output } = task({
    content: inputs,
    action,
    blame: "table",
    slow: true,
    waiting,
    example: async () => write(inputs, await exampleValues()),
    async run(fields, long) {
      const hidden = fields.network?.hidden?.map(Number);
      const answer = await reading.run(
        path,
        hidden ? { ...fields, network: { ...fields.network, hidden } } : fields,
        long,
      );
      return answer && resultView(answer, title, { lead: answer.model && saved(answer), open: true });
    },
  });
  source.addEventListener("chosen", () => reading.inspect());
  return narrowSplit(card(null, form), reading.panels, output);
}

const analyses = () =>
  files("table", "Analyses with measured gross values", {
    required: "Choose a table first.",
    hint: "A sample in each row.",
  });
const runs = () =>
  files("table", "Measured runs", {
    required: "Choose a table first.",
    hint: "The feed’s analysis, temperature, time, and mass_yield or product_ columns.",
  });
const grouping = (placeholder) => text("group", LABELS.group, { placeholder });
const preset = () => choice("preset", "Forest settings", { "": "Tune them (slower)", paper: "As published" });
const network = (...further) =>
  more(
    "The network",
    row(
      text("network.hidden", "Hidden units", { list: true, placeholder: "6, 6" }),
      number("network.epochs", "Epochs", { placeholder: "15000", large: true }),
    ),
    row(
      number("network.learning_rate", "Learning rate", { placeholder: "0.3" }),
      number("network.momentum", "Momentum", { placeholder: "0.4" }),
    ),
    further,
  );

function trainHeating() {
  const method = choice("method", "Method", {
    adapt: "Adapt the default (from 5 samples)",
    network: "A new neural network",
    linear: "A new linear regression",
  });
  return tableJob({
    path: "hhv/train",
    title: "The new model",
    action: "Train",
    source: analyses(),
    content: [modelName(), method, when(method, ["network"], network(check("early_stopping", "Stop early")))].concat(
      more(
        "Options",
        text("inputs", "Input columns", { list: true, placeholder: "With commas" }),
        grouping("The sample name"),
      ),
    ),
    exampleValues: async () => ({
      table: await example("simulated_lab.csv"),
      save_as: freeName("Example lab (simulated)"),
    }),
    waiting: "Your own bomb results make the model fit your laboratory and your fuels.",
  });
}

function trainTorrefaction() {
  const method = choice("method", "Method", {
    adapt: "Adapt the default (from 1 run)",
    forest: "New random forests",
    severity: "A new severity model (many studies)",
  });
  const feeds = files("feeds", "Analyses of the feeds", { hint: "Only if the runs have none; joined by sample name." });
  return tableJob({
    path: "torrefaction/train",
    title: "The new model",
    action: "Train",
    source: runs(),
    content: [
      modelName(),
      method,
      when(method, ["adapt"], feeds, modelChoice("torrefaction", { label: "Model to adapt" })),
      when(method, ["forest"], preset()),
      when(method, ["forest", "severity"], grouping("study")),
    ],
    exampleValues: async () => ({
      table: await example("own_runs.csv"),
      feeds: await example("feeds.csv"),
      save_as: freeName("Example reactor"),
    }),
    waiting: "Runs from your own reactor correct the model for it.",
  });
}

const studyHeating = () =>
  tableJob({
    path: "hhv/study",
    title: "Heating value study",
    action: "Run the study",
    source: analyses(),
    content: [
      number("repeats", "Random splits", { placeholder: "50" }),
      network(),
      more("An outside test set", files("external", "Samples that nothing is trained on")),
    ],
    exampleValues: async () => ({ table: await example("simulated_lab.csv"), repeats: 5, network: { epochs: 2000 } }),
    waiting:
      "The published network against linear regression and the correlations, with its depth, settings and importance.",
  });

const studyTorrefaction = () =>
  tableJob({
    path: "torrefaction/study",
    title: "Torrefaction study",
    action: "Run the study",
    source: runs(),
    content: [preset(), grouping("study")],
    exampleValues: async () => ({ table: await example("simulated_runs.csv"), preset: "paper" }),
    waiting: "The published random forests, with feature selection, importance and partial dependence.",
  });

function studyNir() {
  const set = calibrationSet();
  const { form, output } = task({
    content: set,
    action: "Run the study",
    blame: "spectra",
    slow: true,
    example: () => set.example(["ash"]),
    waiting: "PCR, PLS, kernel PLS and SVR, each after the four published pretreatments.",
    async run(fields, long) {
      const answer = await long("nir/study", set.withTarget(fields));
      return answer && resultView(answer, "NIR study", { open: true });
    },
  });
  return narrowSplit(card(null, form), output);
}

export function page() {
  return tabs("Task", {
    Library: library(),
    "Train: heating value": trainHeating(),
    "Train: torrefaction": trainTorrefaction(),
    "Study: heating value": studyHeating(),
    "Study: torrefaction": studyTorrefaction(),
    "Study: NIR": studyNir(),
  });
}
