import { example } from "../api.js";
import { taskPage } from "../forms/task.js";

export const lead = "The energy, cost and CO₂ of each load, with totals. The Excel file can go to the supplier.";

export const page = () =>
  taskPage("fuel/deliveries", {
    action: "Settle",
    title: "Loads",
    first: ["loads", "analyses", ["supplier", "price"]],
    waiting: "Give the weighbridge’s loads with their moisture, and the lab’s analyses if you have any.",
    example: async () => ({ loads: await example("loads.csv"), analyses: await example("analyses.csv") }),
  });
