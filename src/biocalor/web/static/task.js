// A form that runs one job: its buttons, its progress, its errors and its output.
import { Problem, request, runJob } from "./api.js";
import { button, el, fill, placeholder } from "./dom.js";
import { fieldsIn, fieldsInUse, values } from "./fields.js";
import { refreshModels } from "./models.js";

/** The field that a problem names, or whose file or label its message names. */
function culprit(problem, fields, usual) {
  const named = (name) => name && fields.find((node) => node.fieldName === name);
  const mentioned = (node) => problem.message.includes(`“${node.querySelector("label")?.firstChild?.textContent || node.textContent}”`);
  return (
    named(problem.field) ??
    fields.find((node) => node.isNamedIn?.(problem.message)) ??
    fields.find(mentioned) ??
    named(usual)
  );
}

/**
 * `run(values, long)` gives what to show; `long(path, fields)` runs a background job with progress and cancel.
 * `shared` are further inputs outside the form, `example(long)` fills the inputs, and `blame` names the field that takes
 * an error which names none. A `slow` job's last result stays through edits and errors, since it took long to get.
 */
export function task({ content = [], action, run, example, shared = [], blame, waiting, slow = false }) {
  const output = el("div.stack.output");
  const error = el("p.error", { role: "alert", hidden: true });
  const status = el("p.hint", { role: "status" });
  const bar = el("progress", { ariaLabel: "Progress" });
  const cancel = button("Cancel", () => request(`jobs/${job.id}`, { method: "DELETE" }).catch(report));
  const progress = el("div.progress", { hidden: true }, bar, cancel);
  const tryExample =
    example && button("Try an example", () => example(long).then((ready) => ready !== false && start(), report));
  const submit = el("button.primary", action);
  const form = el(
    "form.stack",
    { noValidate: true },
    content,
    el("div.actions", submit, tryExample),
    error,
    progress,
    status,
  );
  const roots = [...shared, form];
  const stale = el("p.notice", "The inputs have changed since this was calculated.");
  let [turn, job] = [0, null];

  function report(problem, focus = true) {
    if (!(problem instanceof Problem)) reportError(problem);
    const node = culprit(problem, fieldsInUse(roots), blame);
    if (!node) return Object.assign(error, { textContent: problem.message, hidden: false });
    node.complain(problem.message);
    for (let part = node; (part = part.parentElement?.closest("details"));) part.open = true;
    node.scrollIntoView({ block: "nearest" });
    if (focus) node.control.focus();
  }

  function showProgress(state) {
    job = state;
    progress.hidden = false;
    const count = job.total ? `: ${job.done} of ${job.total}` : "…";
    status.textContent = job.state === "waiting" ? "Waiting for an earlier job…" : job.step + count;
    if (job.total) bar.value = job.done / job.total;
    else bar.removeAttribute("value");
  }

  async function long(path, fields) {
    submit.disabled = true;
    if (tryExample) tryExample.disabled = true;
    const answer = await runJob(path, fields, showProgress).finally(() => {
      progress.hidden = true;
      status.textContent = "";
      submit.disabled = false;
      if (tryExample) tryExample.disabled = false;
    });
    if (!answer) status.textContent = "Cancelled. Nothing was saved.";
    if (answer?.model) await refreshModels();
    return answer;
  }

  async function start({ quietly = false } = {}) {
    const mine = ++turn;
    error.hidden = true;
    for (const node of fieldsIn(roots)) node.complain("");
    form.ariaBusy = output.ariaBusy = true;
    try {
      const shown = await run(values(roots), long);
      if (mine !== turn || !shown) return;
      stale.remove();
      if (output.firstChild !== shown) fill(output, shown);
      if (!quietly && output.getBoundingClientRect().top > innerHeight - 120)
        output.scrollIntoView({ behavior: "smooth" });
    } catch (problem) {
      if (mine !== turn) return;
      if (!slow) fill(output, waiting && placeholder(waiting));
      report(problem, !quietly);
    } finally {
      if (mine === turn) form.ariaBusy = output.ariaBusy = false;
    }
  }

  const answered = () => output.childElementCount > 0 && !output.querySelector(":scope > .placeholder");
  for (const root of roots) {
    for (const name of ["input", "written"]) {
      root.addEventListener(
        name,
        (event) => answered() && !slow && event.target.type !== "range" && output.prepend(stale),
      );
    }
  }
  form.onsubmit = (event) => {
    event.preventDefault();
    start();
  };
  fill(output, waiting && placeholder(waiting));
  return { form, output, start, answered };
}
