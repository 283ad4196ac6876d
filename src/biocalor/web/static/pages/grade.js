import { example } from "../api.js";
import { taskPage } from "../forms/task.js";

export const lead =
  "Which class each lot is in, or whether it keeps a contract, and why. The report has a sheet for each lot.";

export const page = () =>
  taskPage("fuel/grade", {
    action: "Grade",
    title: "Lots",
    first: ["table", "scheme", "minimum"],
    waiting: "Give the lab’s results, and either a scheme or your contract’s limits.",
    example: async () => ({ table: await example("lots.csv"), scheme: "ENplus" }),
  });
