import { example } from "../api.js";
import { card, el, narrowSplit, tabs } from "../dom.js";
import { optionField, otherOptions } from "../forms/options.js";
import { task } from "../forms/task.js";

export const lead = "A whole sheet, a certificate or a LIMS export at once, as your laboratory writes it.";

const CONDITIONS = { temperature: 270, time: 30 };
const JOBS = {
  "Heating values": ["hhv/predict", ["model"]],
  Convert: ["fuel/convert", [["to", "unit"]], { to: "ar" }],
  Correlations: ["hhv/correlations", []],
  Importance: ["hhv/explain", ["model"]],
  "Torrefied products": ["torrefaction/predict", [["temperature", "time"]], CONDITIONS],
  "Roasting conditions": ["torrefaction/design", [["min_hhv", "min_yield"]], { min_hhv: 21.5 }],
  "Plant balance": ["torrefaction/balance", ["feed_rate", ["temperature", "time"]], { feed_rate: 1000, ...CONDITIONS }],
};

export function page() {
  const hint = "Excel, CSV, or text from a PDF certificate; one file or several.";
  const source = optionField("hhv/predict", "table", { hint });
  const reading = otherOptions("hhv/predict", [source], (_, { group }) => group);
  const tasks = Object.entries(JOBS).map(([title, [job, first, values]]) => {
    const file = job.startsWith("torrefaction") ? "feeds.csv" : "fuels.csv";
    const settings = {
      action: "Calculate",
      title,
      first,
      shared: [source, reading],
      live: () => source.files().length,
    };
    const waiting = "Drop a file or paste from Excel, and the results appear here.";
    return [
      title,
      task(job, { ...settings, waiting, example: async () => ({ table: await example(file), ...values }) }),
    ];
  });
  const current = () => Object.fromEntries(tasks)[forms.selected];
  const update = () => {
    for (const [, { output }] of tasks) output.hidden = output !== current().output;
    if (source.files().length) current().start({ quietly: true });
  };
  const forms = tabs("Work out", Object.fromEntries(tasks.map(([title, { form }]) => [title, form])), update);
  source.addEventListener("chosen", update);
  update();
  return narrowSplit(
    card(null, source, forms, reading),
    el(
      "div",
      tasks.map(([, { output }]) => output),
    ),
  );
}
