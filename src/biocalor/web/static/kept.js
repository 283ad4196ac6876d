// Samples kept for comparison. They stay in this browser, with their inputs and their answers.
import { button, card, el, fill, placeholder } from "./dom.js";
import { figure } from "./figures.js";
import { downloadButton, estimate, titled } from "./results.js";
import { ANALYSES } from "./forms/sample.js";
import { table, th } from "./tables.js";
import { BASES, spoken } from "./words.js";

const KEY = "biocalor kept samples";
const ENERGIES = ["hhv_dry", "lhv_dry", "hhv_ar", "lhv_ar"];
const listeners = [];
const stored = () => JSON.parse(localStorage.getItem(KEY) ?? "[]");
const tell = () => listeners.forEach((listener) => listener(stored()));
addEventListener("storage", tell);

function store(samples) {
  localStorage.setItem(KEY, JSON.stringify(samples));
  tell();
}

export const keep = (sample) => store([...stored(), sample]);

export function onKept(listener) {
  listeners.push(listener);
  listener(stored());
}

function chart(samples) {
  const part = (end) => samples.map(({ row }) => row[`predicted_hhv_dry${end}`]);
  const [x, y] = [part(""), samples.map((_, at) => at)];
  const error_x = {
    array: part("_high").map((high, at) => high - x[at]),
    arrayminus: part("_low").map((low, at) => x[at] - low),
  };
  const ticktext = samples.map(({ row }) => row.sample.slice(0, 40).replaceAll("&", "&amp;").replaceAll("<", "&lt;"));
  const yaxis = { tickvals: y, ticktext, range: [samples.length - 0.5, -0.5], zeroline: false, automargin: true };
  const title = { text: "Gross value with its 90% interval", x: 0.01, font: { size: 15 } };
  const layout = {
    title,
    yaxis,
    xaxis: { title: { text: "MJ/kg, dry" } },
    height: 140 + 36 * samples.length,
    margin: { t: 45, b: 55, r: 20 },
  };
  return figure({
    data: [{ type: "scatter", mode: "markers", x, y, error_x, marker: { size: 9, color: "#1f6f5c" } }],
    layout,
  });
}

/** The kept samples side by side. `load(inputs)` puts one back in the form. */
export function comparison(load) {
  const node = el("div");
  onKept((samples) => {
    if (!samples.length) return fill(node, placeholder("Press “Keep” on a result to compare it with others here."));
    const line = (label, cell) => [
      el("th", { scope: "row" }, label),
      samples.map((sample, at) => el("td.number", cell(sample, at))),
    ];
    const energy =
      (name) =>
      ({ row }) => {
        const { value, interval } = estimate(row, name, 2);
        return [value, el("small", interval)];
      };
    const content =
      (name) =>
      ({ inputs }) =>
        name in (inputs.fuel ?? {}) ? `${inputs.fuel[name]} ${inputs.unit.replace("fraction", "")}` : "–";
    const actions = ({ inputs, row }, at) => [
      button("Load", () => load(inputs), { className: "quiet", ariaLabel: `Load ${row.sample}` }),
      button("Remove", () => store(samples.toSpliced(at, 1)), {
        className: "quiet",
        ariaLabel: `Remove ${row.sample}`,
      }),
    ];
    const lines = [
      ...ENERGIES.map((name) => line(`${spoken(name)} (MJ/kg)`, energy(name))),
      line("Kind of fuel", ({ row }) => row.fuel_type_used ?? "–"),
      line("Pellet class", ({ row }) => row.pellet_class),
      line("Model", ({ row }) => row.model),
      line(
        "Basis",
        ({ inputs }) =>
          BASES[inputs.basis] +
          (inputs.ultimate_basis ? `; elements ${BASES[inputs.ultimate_basis].toLowerCase()}` : ""),
      ),
      ...["moisture", ...ANALYSES].map((name) => line(spoken(name), content(name))),
      line("Actions", actions),
    ];
    const options = () => ({ body: samples.map(({ row }) => row) });
    const saves = el(
      "div.downloads",
      el("span.hint", "Download"),
      downloadButton("Excel", "export/xlsx", { options }),
      downloadButton("CSV", "export/csv", { options }),
    );
    const sheet = table("Kept samples", [th("Sample"), samples.map(({ row }) => th(row.sample, true))], lines);
    sheet.classList.add("whole");
    fill(node, card(null, titled("Side by side", saves), chart(samples), sheet));
  });
  return node;
}
