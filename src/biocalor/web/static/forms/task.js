// A form that runs one job: its fields, its buttons, its errors and its result.
//
// The one rule for state: a result belongs to the inputs and models that made it. It is marked stale whenever the
// fields in use differ from those, and is fresh again if they are put back.
import { post, Problem } from "../api.js";
import { button, card, el, fill, narrowSplit, placeholder } from "../dom.js";
import { changed, fieldsIn, fieldsInUse, values, write } from "./fields.js";
import { runJob } from "../jobs.js";
import { optionFields, otherOptions, routeOf } from "./options.js";
import { readingPanels } from "./reading.js";
import { resultView } from "../results.js";

const fileNumbers = new WeakMap();
let filesSeen = 0;

function fingerprint(roots) {
  const numbered = (_, value) => {
    if (!(value instanceof File)) return value;
    if (!fileNumbers.has(value)) fileNumbers.set(value, ++filesSeen);
    return fileNumbers.get(value);
  };
  return JSON.stringify(
    fieldsInUse(roots).map((node) => [node.state(), node.version?.()]),
    numbered,
  );
}

/** The field that a problem names, or whose file or label its message names. */
function culprit({ field, message }, fields) {
  return (
    fields.find((node) => node.fieldNames.includes(field) && (node.state().length || !node.control.matches("table"))) ??
    fields.find((node) => node.fieldNames.includes(field)) ??
    fields.find((node) => node.isNamedIn?.(message)) ??
    fields.find((node) => message.includes(`“${node.label}”`))
  );
}

/**
 * `first` are the options and elements that stand in view; the job's other options are drawn below them, unless
 * `omit(name, option)`. `shared` are further inputs outside the form. `example()` gives an example's values.
 * `run(values, send)` gives what to show, if that is not the whole answer under `title`; `send(fields, query)` runs the
 * job. While `live()`, it runs again whenever a field is left changed.
 */
export function task(job, { action, title, first = [], shared = [], omit = () => false, example, run, waiting, live }) {
  const inputs = el("div.stack", job ? optionFields(job, first) : first);
  if (job) inputs.append(otherOptions(job, [inputs, ...shared], (name, option) => !omit(name, option)));
  const slow = Boolean(job) && "202" in routeOf(job).responses;
  const roots = [...shared, inputs];
  const result = el("div.stack.result", waiting && placeholder(waiting));
  const stale = el(
    "p.notice.stale",
    { role: "status", hidden: true },
    "Out of date: the inputs or the model have changed since.",
  );
  const error = el("p.error", { role: "alert", hidden: true });
  const status = el("p.hint", { role: "status" });
  const submit = el("button.primary", action);
  const undo = button("Undo", () => putBack(), { hidden: true, className: "quiet", ariaLabel: "Undo the example" });
  const tryExample = example && button("Try an example", () => loadExample().catch(report));
  const form = el(
    "form.stack",
    { noValidate: true, "data-job": job ?? "" },
    inputs,
    el("div.actions", submit, tryExample, undo),
    error,
    status,
  );
  form.shared = shared;
  const reading = readingPanels(job, roots, () => (slow ? mark() : start({ quietly: true })));
  const output = el("div.stack.output", reading.panels, stale, result);
  let [turn, madeFrom, putBack] = [0, null, null];

  function mark() {
    stale.hidden = madeFrom === null || madeFrom === fingerprint(roots);
    result.classList.toggle("outdated", !stale.hidden);
  }

  function show(content, from) {
    if (result.firstChild !== content) fill(result, content);
    madeFrom = from;
    mark();
  }

  function report(problem, focus = true) {
    if (!(problem instanceof Problem)) reportError(problem);
    const node = culprit(problem, fieldsInUse(roots));
    if (!node) return Object.assign(error, { textContent: problem.message, hidden: false });
    node.complain(problem.message);
    for (let part = node; (part = part.parentElement?.closest("details"));) part.open = true;
    if (focus) node.control.focus();
  }

  async function loadExample() {
    const given = await example();
    if (!given) return;
    const before = fieldsIn(roots).map((node) => [node, node.state()]);
    if (undo.hidden) {
      putBack = () => {
        for (const [node, state] of before) node.restore(state);
        for (const [node] of before) changed(node, "written");
        undo.hidden = true;
        tryExample.focus();
      };
    }
    write(roots, given);
    undo.hidden = false;
    await start();
  }

  async function send(fields, query = "limit=0") {
    if (!slow) return post(`${job}?${query}`, fields);
    submit.disabled = true;
    status.textContent = "Running. You can go on working, or reload the page: the job is listed under Jobs.";
    const answer = await runJob(job, fields).finally(() => ([submit.disabled, status.textContent] = [false, ""]));
    if (!answer) status.textContent = "Cancelled. Nothing was saved.";
    return answer;
  }

  async function whole(fields) {
    const answer = await send(fields);
    return answer && resultView(answer, title);
  }

  async function start({ quietly = false } = {}) {
    if (submit.disabled) return;
    const [mine, from] = [++turn, fingerprint(roots)];
    error.hidden = true;
    for (const node of fieldsIn(roots)) node.complain("");
    form.ariaBusy = output.ariaBusy = true;
    try {
      const fields = values(roots);
      if (await reading.asks()) return mine === turn && (show(null, null), quietly || reading.focus());
      const shown = mine === turn && (await (run ?? whole)(fields, send));
      if (mine !== turn || !shown) return;
      show(shown, from);
      if (!quietly && output.getBoundingClientRect().top > innerHeight - 120) output.scrollIntoView();
    } catch (problem) {
      if (mine !== turn) return;
      if (!slow) show(waiting && placeholder(waiting), null); // a slow job's result stays, since it took long to get
      report(problem, !quietly);
      reading.open();
    } finally {
      if (mine === turn) form.ariaBusy = output.ariaBusy = false;
    }
  }

  const inView = () => form.checkVisibility();
  for (const root of roots) {
    for (const name of ["input", "written"])
      root.addEventListener(name, ({ target }) => target.type !== "range" && mark());
    root.addEventListener("input", () => (undo.hidden = true));
    root.addEventListener(
      "change",
      ({ target }) => live?.() && !target.files && target.type !== "range" && inView() && start({ quietly: true }),
    );
  }
  for (const root of shared) {
    root.addEventListener("keydown", ({ key, target }) => {
      if (key === "Enter" && target.type === "text" && inView()) start();
    });
  }
  form.onsubmit = (event) => {
    event.preventDefault();
    start();
  };
  return { form, output, start, answered: () => madeFrom !== null, panel: [card(null, form), output] };
}

/** A task with its form beside its result. */
export function taskPage(job, settings) {
  const { form, output } = task(job, settings);
  return narrowSplit(card(null, form), output);
}
