import { button, card, el, fill, placeholder } from "../dom.js";
import { answerOf, onJobs, titleOf } from "../jobs.js";
import { resultView } from "../results.js";
import { table, th } from "../tables.js";
import { capital } from "../words.js";

export const lead =
  "Training, calibrations and studies since biocalor was started. They go on when you close the page.";

export function page() {
  const [list, shown] = [el("div"), el("div.stack.output")];
  const open = (job) => async () => {
    const failed = ({ message }) => el("p.error", { role: "alert" }, message);
    fill(shown, await answerOf(job).then((answer) => resultView(answer, titleOf(job)), failed));
    shown.scrollIntoView({ block: "nearest" });
  };
  const line = (job) => [
    el("td.wraps", titleOf(job), job.message && el("small.error", job.message)),
    el("td", new Date(job.started).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" })),
    el("td", capital(job.state)),
    el("td.number", job.result && button("Open", open(job), { className: "small", ariaLabel: `Open ${titleOf(job)}` })),
  ];
  let states = null;
  onJobs((jobs) => {
    if (states === (states = jobs.map((job) => job.id + job.state).join())) return;
    const heads = [th("Job"), th("Started"), th("State"), th("Result", true)];
    fill(
      list,
      jobs.length
        ? card(null, table("Jobs", heads, jobs.toReversed().map(line)))
        : placeholder("No long job has run yet."),
    );
  });
  return el("div.stack", list, shown);
}
