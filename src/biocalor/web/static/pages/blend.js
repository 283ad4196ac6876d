import { post } from "../api.js";
import { card, el } from "../dom.js";
import { choice, group, number, write } from "../fields.js";
import { files, grid, typedOrFile } from "../files.js";
import { modelChoice } from "../models.js";
import { readingOptions, readingPanels } from "../reading.js";
import { estimateTile, resultView, rowNotes, tile } from "../results.js";
import { task } from "../task.js";
import { BASES, fixed, LABELS } from "../words.js";

export const lead =
  "The cheapest mix of feeds that keeps within your limits, or the properties of a mix that you choose.";

const COLUMNS = {
  ...{
    sample: "Feed",
    "moisture_ar (%)": "Moisture",
    ash: "Ash",
    volatile_matter: "Volatiles",
    fixed_carbon: "Fixed C",
  },
  ...{
    carbon: "C",
    hydrogen: "H",
    nitrogen: "N",
    sulfur: "S",
    oxygen: "O",
    chlorine: "Cl",
    "hhv (MJ/kg)": "Gross value",
  },
  ...{ price: "Price per t", stock: "Stock (t)", share: "Share" },
};
const EXAMPLE = {
  table: [
    ["Spruce shavings", 10, 0.4, 84, 15.6, 50.6, 6.2, 0.1, 0.01, 42.68, 0.01, "", 190, 600],
    ["Wheat straw", 12, 6, 76, 18, 45.8, 5.8, 0.6, 0.11, 41.29, 0.4, "", 80, 800],
    ["Sunflower husk", 10, 3.2, 76.5, 20.3, 49.5, 6, 0.8, 0.13, 40.31, 0.06, "", 120, 250],
    ["Miscanthus", 14, 3, 80, 17, 47.6, 5.9, 0.4, 0.06, 42.89, 0.15, "", 100, 300],
  ],
  minimum: { lhv_ar: 14.5 },
  maximum: { ash: 2.5, chlorine: 0.1 },
  tonnes: 800,
};
const MOST = { moisture: "Moisture", ash: "Ash", nitrogen: "Nitrogen", sulfur: "Sulfur", chlorine: "Chlorine" };

function headline(mix) {
  const moist = "predicted_lhv_ar" in mix;
  const tiles = [
    mix.cost_per_tonne != null && tile("Cost per tonne", fixed(mix.cost_per_tonne, 2)),
    mix.cost_per_gj != null && tile("Cost per GJ, net", fixed(mix.cost_per_gj, 2)),
    estimateTile(`Net value, ${moist ? "as received" : "dry"}`, mix, moist ? "lhv_ar" : "lhv_dry", "MJ/kg", 2),
    mix.ash_dry != null && tile("Ash, dry", fixed(mix.ash_dry, 2), "%"),
  ];
  return [el("div.tiles", tiles), rowNotes(mix)];
}

export function page() {
  const hint =
    "Contents in wt% and gross value in MJ/kg; moisture as received. Leave blank what you lack. With shares, that mix is worked out instead of the cheapest.";
  const typed = el(
    "div.stack",
    grid("table", "Feeds", COLUMNS, { rows: 4, required: "Enter the feeds, or take them from a file.", hint }),
    el("div.row.six", choice("basis", "Basis", { dry: BASES.dry, ar: BASES.ar, daf: BASES.daf })),
  );
  const source = files("table", "Table of feeds", {
    required: "Choose a file, or paste cells with their headers.",
    hint: "Analyses, with a price or a share column, and perhaps a stock.",
  });
  const options = readingOptions();
  const reading = readingPanels(source, options, () => start({ quietly: true }));
  const feeds = typedOrFile("Feeds", typed, [source, options, reading.panels]);
  const limits = [
    number("minimum.lhv_ar", "Net value, least", { unit: "MJ/kg" }),
    Object.entries(MOST).map(([name, words]) => number(`maximum.${name}`, `${words}, most`, { unit: "%" })),
  ];
  const chances = { 0.9: "90%", 0.95: "95%", 0.99: "99%", 0.8: "80%", 0.5: "50% (no margin)" };
  const inputs = el(
    "div.stack",
    feeds,
    group("limits", "Limits: net value and moisture as received, the others dry", el("div.row.six", limits)),
    el(
      "div.row.six",
      number("tonnes", "Amount needed", { unit: "t", large: true }),
      choice("per", "Cheapest per", { tonne: "Tonne", gj: "GJ of net value" }),
      choice("chance", "Chance to meet limits", chances),
      number("moisture", LABELS.moisture, { unit: "%" }),
      modelChoice("hhv"),
    ),
  );
  const { form, output, start } = task({
    content: inputs,
    action: "Find the mix",
    async example() {
      feeds.select("Type in");
      write(inputs, EXAMPLE);
    },
    async run({ chance, ...fields }) {
      const send = fields.table instanceof File ? reading.run : post;
      const answer = await send("fuel/blend", { ...fields, chance: Number(chance) }).catch((problem) => {
        problem.field ??= /\blimits?\b|No mix/.test(problem.message) ? "limits" : "table";
        throw problem;
      });
      return resultView(answer, "The mix", { lead: headline(answer.rows.at(-1)) });
    },
  });
  return el("div.stack", card(null, form), output);
}
