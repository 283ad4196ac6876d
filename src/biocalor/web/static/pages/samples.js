import { about, example } from "../api.js";
import { card, el, narrowSplit, row } from "../dom.js";
import { choice, number, when, write } from "../fields.js";
import { files } from "../files.js";
import { modelChoice } from "../models.js";
import { readingOptions, readingPanels } from "../reading.js";
import { resultView } from "../results.js";
import { task } from "../task.js";
import { BASES, LABELS } from "../words.js";

export const lead = "A whole sheet of analyses at once, as your laboratory writes it.";

const JOBS = {
  "hhv/predict": "Heating values",
  "fuel/grade": "Pellet classes",
  "hhv/correlations": "Correlations",
  "fuel/convert": "Another basis or unit",
  "torrefaction/predict": "Torrefied products",
};
const SCHEMES = {
  "iso-17225-2": "ISO 17225-2 (wood)",
  "iso-17225-6": "ISO 17225-6 (non-woody)",
  enplus: "ENplus",
  pfi: "PFI",
};
const LEADS = {
  "hhv/predict": "Values are in MJ/kg. Where a row has a measured gross value, its net values come from that.",
  "hhv/correlations": "Gross values in MJ/kg of dry fuel.",
  "fuel/grade": "Values are in MJ/kg. A class rests on these values alone, and is no certification.",
  "torrefaction/predict": "The dry product. Yields are in percent, and heating values in MJ/kg.",
};

export function page() {
  const source = files("table", "Table of analyses", {
    required: "Choose a file, or paste cells with their headers.",
    hint: "Excel, CSV or text; a sample in each row.",
  });
  const [job, options] = [choice("job", "Work out", JOBS), readingOptions()];
  const units = Object.keys(about.energy_units).map((unit) => [unit, unit]);
  const conditions = { placeholder: "From the table" };
  const inputs = el(
    "div.stack",
    source,
    job,
    when(job, ["fuel/grade"], choice("scheme", "Scheme", SCHEMES)),
    when(job, ["fuel/convert"], row(choice("to", "To the basis", BASES), choice("unit", "Energy unit", units))),
    when(job, ["fuel/grade", "fuel/convert"], number("moisture", LABELS.moisture, { unit: "%" })),
    when(job, ["hhv/predict", "fuel/grade", "fuel/convert"], modelChoice("hhv")),
    when(
      job,
      ["torrefaction/predict"],
      row(
        number("temperature", "Temperature", { unit: "°C", ...conditions }),
        number("time", "Time", { unit: "min", ...conditions }),
      ),
      modelChoice("torrefaction"),
    ),
    options,
  );
  const reading = readingPanels(source, options, () => start({ quietly: true }));
  const { form, output, start } = task({
    content: inputs,
    action: "Calculate",
    blame: "table",
    waiting: "Drop a file or paste from Excel, and the results appear here.",
    example: async () =>
      write(inputs, { table: await example("fuels.csv"), job: job.read(), temperature: 270, time: 30 }),
    async run({ job: path, ...fields }) {
      return resultView(await reading.run(`${path}?limit=0`, fields), JOBS[path], {
        lead: LEADS[path] && el("p", LEADS[path]),
      });
    },
  });
  source.addEventListener("chosen", () => source.files().length && start());
  inputs.addEventListener(
    "change",
    (event) => event.target.type !== "file" && source.files().length && start({ quietly: true }),
  );
  return narrowSplit(card(null, form), reading.panels, output);
}
