import { Problem } from "../api.js";
import { el } from "../dom.js";
import { grid } from "../forms/grids.js";
import { optionField, optionFields } from "../forms/options.js";
import { estimateTile, resultView, tile } from "../results.js";
import { task } from "../forms/task.js";
import { fixed } from "../words.js";

export const lead =
  "The cheapest mix of feeds that keeps within your limits, or the properties of a mix that you choose.";

const COLUMNS = {
  Feed: "Feed",
  "Fuel type": "Kind of fuel",
  "Total moisture (%)": "Moisture (%)",
  "Ash (% dry)": "Ash (% dry)",
  "Nitrogen (% dry)": "N (% dry)",
  "Sulfur (% dry)": "S (% dry)",
  "Chlorine (% dry)": "Cl (% dry)",
  "Net calorific value (MJ/kg, as received)": "Net value as received (MJ/kg)",
  "Price per t": "Price per t",
  "Stock (t)": "Stock (t)",
  Share: "Share",
};
const EXAMPLE = {
  table: [
    ["Spruce shavings", "spruce", 10, 0.4, 0.1, 0.01, 0.01, 16.8, 190, 600],
    ["Wheat straw", "straw", 12, 6, 0.6, 0.11, 0.4, 14.6, 80, 800],
    ["Sunflower husk", "sunflower husk", 10, 3.2, 0.8, 0.13, 0.06, "", 120, 250],
    ["Miscanthus", "miscanthus", 14, 3, 0.4, 0.06, 0.15, "", 100, 300],
  ],
  minimum: { lhv: 14.5 },
  maximum: { ash: 2.5, chlorine: 0.1 },
  tonnes: 800,
};

function headline(mix) {
  const moist = "predicted_lhv_ar" in mix;
  return el("div.tiles", [
    mix.cost_per_tonne != null && tile("Cost per tonne", fixed(mix.cost_per_tonne, 2)),
    mix.cost_per_gj != null && tile("Cost per GJ, net", fixed(mix.cost_per_gj, 2)),
    estimateTile(`Net value, ${moist ? "as received" : "dry"}`, mix, moist ? "lhv_ar" : "lhv_dry", "MJ/kg", 2),
    mix.ash_dry != null && tile("Ash, dry", fixed(mix.ash_dry, 2), "%"),
  ]);
}

export function page() {
  const hint = "Leave blank what you lack. With shares, that mix is worked out instead of the cheapest.";
  const typed = grid("table", "Feeds", COLUMNS, { rows: 4, hint, wide: true });
  const source = optionField("fuel/blend", "table", {
    label: "Or a table of feeds",
    required: false,
    hint: "With prices or shares.",
  });
  const { panel } = task("fuel/blend", {
    action: "Find the mix",
    first: [
      typed,
      [source, optionField("fuel/blend", "minimum")],
      el("div.row.four", optionFields("fuel/blend", ["tonnes", "per", "chance", "model"])),
    ],
    example: async () => EXAMPLE,
    async run(fields, send) {
      if (!fields.table) throw new Problem("Enter the feeds, or give a table of them.", "table");
      const answer = await send(fields, "").catch((problem) => {
        problem.field ??= /No mix/.test(problem.message) ? "minimum" : null;
        throw problem;
      });
      return resultView(answer, "The mix", headline(answer.rows.at(-1)));
    },
  });
  return el("div.stack", panel);
}
