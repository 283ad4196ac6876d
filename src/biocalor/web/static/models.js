// The list of models, which every page's choice of model follows.
import { request } from "./api.js";
import { choice, setOptions, text } from "./fields.js";

export const BUNDLED = {
  default: "Default",
  network: "The paper’s network",
  torrefaction: "Default",
  forest: "The paper’s forests",
};
const listeners = [];
let models = [];

export async function refreshModels() {
  models = await request("models");
  for (const listener of listeners) listener(models);
}

export function onModels(listener) {
  listeners.push(listener);
  listener(models);
}

/** `none` is the text of an empty first choice. */
export function modelChoice(area, { name = "model", label = "Model", none, ...options } = {}) {
  const node = choice(name, label, {}, options);
  onModels((all) => {
    const pairs = all
      .filter((model) => model.area === area)
      .map((model) => [model.name, model.bundled ? BUNDLED[model.name] : model.name]);
    setOptions(node.control, none ? [["", none], ...pairs] : pairs);
  });
  return node;
}

export const modelName = () => text("save_as", "Name of the new model", { required: "Give the model a name." });

export function freeName(wanted) {
  const taken = new Set(models.map((model) => model.name.toLowerCase()));
  let name = wanted;
  for (let number = 2; taken.has(name.toLowerCase()); number++) name = `${wanted} ${number}`;
  return name;
}
