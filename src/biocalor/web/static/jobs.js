// Long jobs. The server keeps them, so they outlive a reload; a bar on every page shows those that run.
import { post, Problem, request } from "./api.js";
import { button, el, fill } from "./dom.js";
import { refreshModels } from "./models.js";

const POLL_MS = 300;
const AREAS = { hhv: "Heating value", torrefaction: "Torrefaction", nir: "NIR", fuel: "Fuel" };
const VERBS = { train: "training", study: "study", explore: "exploration", transfer: "transfer" };
const listeners = [];
const awaited = new Map(); // by id: what to call once it has ended
const lines = new Map();
let [jobs, polling] = [[], false];

export const bar = el("div.jobs", { role: "region", ariaLabel: "Running jobs" });
const isOpen = ({ state }) => state === "waiting" || state === "running";
const cancel = ({ id }) => request(`jobs/${id}`, { method: "DELETE" });

export function titleOf({ job, about }) {
  const [area, verb] = job.split(" ");
  return `${AREAS[area]} ${VERBS[verb] ?? verb}${about && `: ${about}`}`;
}

export function onJobs(listener) {
  listeners.push(listener);
  listener(jobs);
}

function showInBar(job) {
  if (!lines.has(job.id) && isOpen(job)) {
    const parts = [el("strong", titleOf(job)), el("progress", { ariaLabel: "Progress" }), el("span.hint")];
    lines.set(
      job.id,
      bar.appendChild(
        el(
          "div.progress",
          parts,
          button("Cancel", () => cancel(job), { className: "small" }),
        ),
      ),
    );
  }
  const line = lines.get(job.id);
  if (!line) return;
  const [title, progress, step] = line.children;
  if (isOpen(job)) {
    step.textContent = job.state === "waiting" ? "Waiting for an earlier job…" : job.step;
    return job.total ? (progress.value = job.done / job.total) : progress.removeAttribute("value");
  }
  lines.delete(job.id);
  if (awaited.has(job.id) || job.state === "cancelled") return line.remove();
  const link = el(
    "a",
    { href: "#jobs", onclick: () => line.remove() },
    job.state === "done" ? "Finished: open it" : "Failed: see why",
  );
  fill(line, title, link);
}

/** Follows the server's jobs for as long as any is open. */
export async function follow() {
  if (polling) return;
  polling = true;
  try {
    do {
      const ended = new Set(jobs.filter((job) => !isOpen(job)).map(({ id }) => id));
      const expected = [...awaited.keys()];
      jobs = await request("jobs");
      if (jobs.some((job) => job.model && !ended.has(job.id))) await refreshModels();
      jobs.forEach(showInBar);
      for (const id of expected) {
        const job = jobs.find((one) => one.id === id) ?? {
          state: "failed",
          message: "biocalor was restarted meanwhile.",
        };
        if (!isOpen(job)) settle(id, job);
      }
      for (const listener of listeners) listener(jobs);
      await new Promise((resume) => setTimeout(resume, POLL_MS));
    } while (awaited.size || jobs.some(isOpen));
  } catch ({ message }) {
    for (const id of [...awaited.keys()]) settle(id, { state: "failed", message });
    lines.clear();
    fill(bar);
  }
  polling = false;
}

function settle(id, job) {
  awaited.get(id)(job);
  awaited.delete(id);
}

export const answerOf = async (job) => ({ ...(await request(`results/${job.result}?limit=0`)), model: job.model });

/** Runs a long job to its end. Gives its answer, or null if it was cancelled. */
export async function runJob(path, fields) {
  const { id } = await post(path, fields);
  const job = await new Promise((resolve) => {
    awaited.set(id, resolve);
    follow();
  });
  if (job.state === "failed") throw new Problem(job.message);
  return job.state === "done" ? answerOf(job) : null;
}
