// The list of models, which every choice of model follows.
import { about, request } from "./api.js";
import { el } from "./dom.js";
import { changed, choice, setOptions, ticks } from "./forms/fields.js";

const BUNDLED = {
  default: "Default",
  network: "The paper’s network",
  torrefaction: "Default",
  forest: "The paper’s forests",
};
const listeners = [];
let models = [];

export const nameOf = (model) => (model.bundled ? BUNDLED[model.name] : model.name);

export async function refreshModels() {
  const known = new Set(models.map(({ name }) => name));
  models = await request("models");
  for (const listener of listeners) listener(models, known.size ? models.find(({ name }) => !known.has(name)) : null);
}

/** `listener(models, added)` hears of the list now, and after each change. */
export function onModels(listener) {
  listeners.push(listener);
  listener(models, null);
}

/**
 * With `optional`, none need be chosen. Where a calibration is applied, a new one is chosen as soon as it is made.
 * The correlations are heating value models too.
 */
export function modelChoice(area, { name = "model", label = "Model", optional, ...options } = {}) {
  const node = choice(name, label, {}, options);
  const none = optional ? [["", "None"]] : area === "nir" ? [["", "Choose…"]] : [];
  const formulas = area === "hhv" && !optional ? Object.entries(about.correlations) : [];
  // The default is left unsaid, since naming a model overrules the predictions that a table already holds.
  const valueOf = (model) => (!optional && model.bundled && nameOf(model) === "Default" ? "" : model.name);
  node.version = () => models.find((model) => model.name === node.control.value)?.checksum;
  onModels((all, added) => {
    const own = all.filter((model) => model.area === area).map((model) => [valueOf(model), nameOf(model)]);
    setOptions(node.control, [...none, ...own, ...formulas]);
    if (added?.area === "nir" && options.required && !node.closest("[data-job='nir/transfer']")) node.write(added.name);
    changed(node, "written");
  });
  return node;
}

export function modelChoices(area, name, label) {
  const node = ticks(name, label, "There is no calibration yet.");
  onModels((all) => node.offer(all.filter((model) => model.area === area).map((model) => model.name)));
  return node;
}

/** The models that made an answer, each with its error. */
export function madeBy({ about: origin, model: made }) {
  function line(sum) {
    const same = models.filter(({ name, checksum }) => checksum && sum.includes(checksum) && (!made || name === made));
    const model = same.find(({ name }) => origin.model === `${name}.biocalor`) ?? same[0];
    return model && `Model: ${nameOf(model)}. ${model.error}`;
  }
  const sums = Object.keys(origin).filter((key) => key.endsWith("checksum"));
  const lines = sums.map((key) => line(origin[key])).filter(Boolean);
  if (!lines.length && origin.model) lines.push(`Model: ${origin.model}.`);
  return lines.map((text) => el("p.hint.made-by", text));
}

export function freeName(wanted) {
  const taken = new Set(models.map((model) => model.name.toLowerCase()));
  let name = wanted;
  for (let number = 2; taken.has(name.toLowerCase()); number++) name = `${wanted} ${number}`;
  return name;
}
