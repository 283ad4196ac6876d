import { about, example, formOf, request } from "../api.js";
import { button, card, el, fill, narrowSplit, tabs } from "../dom.js";
import { text } from "../forms/fields.js";
import { files } from "../forms/files.js";
import { freeName, nameOf, onModels, refreshModels } from "../models.js";
import { optionField } from "../forms/options.js";
import { downloadButton, saved } from "../results.js";
import { table, th } from "../tables.js";
import { task, taskPage } from "../forms/task.js";
import { spoken } from "../words.js";
import { spectraTask } from "./nir.js";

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
      el("td.wraps", el("strong", nameOf(model)), el("small", `${model.description} ${model.error}`)),
      el(
        "td",
        AREAS[model.area] ?? model.kind,
        model.area === "nir" && el("small", model.targets.map(spoken).join(", ")),
      ),
      el(
        "td",
        model.bundled ? "Bundled" : new Date(model.saved).toLocaleDateString(undefined, { dateStyle: "medium" }),
      ),
      el(
        "td.buttons",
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

  const upload = task(null, {
    first: [
      files("file", "Model file", { accept: ".biocalor", paste: false, required: "Choose a .biocalor file." }),
      text("name", "Store it as", { placeholder: "The file’s name" }),
    ],
    action: "Upload",
    async run({ file, name }) {
      const body = formOf([file], "file");
      if (name) body.append("name", name);
      const model = await request("models", { body }).catch((problem) =>
        Promise.reject(Object.assign(problem, { field: problem.field ?? "file" })),
      );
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

const tableOf = (job, hint) => optionField(job, "table", { hint });
const BOMB = "Analyses with measured gross values, a sample in each row.";

export const page = () =>
  tabs("Task", {
    Library: library(),
    "Train: heating value": taskPage("hhv/train", {
      action: "Train",
      title: "The new model",
      first: [tableOf("hhv/train", BOMB), "save_as", "method"],
      waiting: "Five or more of your own bomb results make the model fit your laboratory and your fuels.",
      example: async () => ({
        table: await example("simulated_lab.csv"),
        save_as: freeName("Example lab (simulated)"),
      }),
    }),
    "Train: torrefaction": taskPage("torrefaction/train", {
      action: "Train",
      title: "The new model",
      first: ["table", "feeds", "save_as"],
      waiting: "Runs from your own reactor correct the model for it.",
      example: async () => ({
        table: await example("own_runs.csv"),
        feeds: await example("feeds.csv"),
        save_as: freeName("Example reactor"),
      }),
    }),
    "Study: heating value": taskPage("hhv/study", {
      action: "Run the study",
      title: "Heating value study",
      first: [tableOf("hhv/study", BOMB), "repeats"],
      waiting:
        "The published network against linear regression and the correlations, with its depth, settings and importance.",
      example: async () => ({ table: await example("simulated_lab.csv"), repeats: 5, network: { epochs: 2000 } }),
    }),
    "Study: torrefaction": taskPage("torrefaction/study", {
      action: "Run the study",
      title: "Torrefaction study",
      first: ["table", "preset"],
      waiting: "The published random forests, with feature selection, importance and partial dependence.",
      example: async () => ({ table: await example("simulated_runs.csv"), preset: "paper" }),
    }),
    "Study: NIR": spectraTask("nir/study", {
      action: "Run the study",
      title: "NIR study",
      first: ["spectra", "references", "target"],
      waiting: "PCR, PLS, kernel PLS and SVR, each after the four published pretreatments.",
      example: async () => ({ spectra: await example("nir_simulated.csv"), target: ["ash"] }),
    }),
  });
