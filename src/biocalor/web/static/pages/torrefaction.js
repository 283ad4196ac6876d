import { card, el, fill, row, split, tabs } from "../dom.js";
import { folded, setOptions, slider, write } from "../forms/fields.js";
import { figure } from "../figures.js";
import { grid } from "../forms/grids.js";
import { onKept } from "../kept.js";
import { madeBy } from "../models.js";
import { optionField, optionsOf, otherOptions } from "../forms/options.js";
import {
  alerts,
  downloads,
  estimate,
  estimateTile,
  findings,
  onlyRow,
  remarks,
  rowTiles,
  section,
  sections,
  titled,
} from "../results.js";
import { ANALYSES, isForFiles, sampleField, sampleForm, sampleRequest } from "../forms/sample.js";
import { table, th } from "../tables.js";
import { task } from "../forms/task.js";
import { spoken } from "../words.js";

export const lead = "What a feed becomes when roasted, and how hot and how long to roast it.";

const PINE = {
  fuel: {
    ...{ sample: "Pine, typical values", moisture: 45, ash: 0.4, volatile_matter: 84, fixed_carbon: 15.6 },
    ...{ carbon: 50.6, hydrogen: 6.2, nitrogen: 0.1, sulfur: 0.01, oxygen: 42.68 },
  },
  fuel_type: "Pine",
  measured: { value: 20.3, kind: "hhv_dry" },
};
const RUN_COLUMNS = {
  "Temperature (°C)": "Temp. (°C)",
  "Time (min)": "Time (min)",
  "Mass yield (%)": "Mass yield (%)",
  "Product gross calorific value (MJ/kg, dry)": "Gross value (MJ/kg)",
  "Product ash (% dry)": "Ash (%)",
  "Product volatile matter (% dry)": "Volatiles (%)",
};
const SETTLED_MS = 400;

const productTiles = (product) => [
  estimateTile("Mass yield", product, "mass_yield", "%", 1),
  estimateTile("Energy yield", product, "energy_yield", "%", 1),
  estimateTile("Gross value, dry", product, "hhv_dry", "MJ/kg", 2),
  estimateTile("Net value, dry", product, "lhv_dry", "MJ/kg", 2),
];

function productTable(product) {
  const names = [...ANALYSES, "fuel_ratio", "o_c", "h_c"].filter((name) => product[`predicted_${name}`] != null);
  const line = (name) => {
    const content = ANALYSES.includes(name);
    const { value, interval } = estimate(product, name, content ? 2 : 3);
    return [
      el("td", spoken(name) + (content ? " (%)" : " (by mass)")),
      el("td.number", value),
      el("td.number", interval),
    ];
  };
  return table(
    "The dry product",
    [th("The dry product"), th("Predicted", true), th("90% interval", true)],
    names.map(line),
  );
}

/** The product at the sliders' conditions. It is built once, and then redrawn in place as they move. */
function liveView() {
  const [head, tiles, notes, plots, caption, rest] = [
    "div",
    "div.tiles",
    "div.stack",
    "div.figures",
    "p.hint",
    "div.stack",
  ].map((kind) => el(kind));
  const node = card(null, head, tiles, plots, caption, notes, rest);
  let [drawn, mapped] = [null, false];

  function moveStars(product) {
    const [map, diagram] = mapped ? plots.children : [];
    const change = (ratio) => product[`predicted_${ratio}`] / drawn[`predicted_${ratio}`];
    map?.moveLastPoint(() => [product.temperature, product.time]);
    diagram?.moveLastPoint((x, y) => [x * change("o_c"), y * change("h_c")]);
    return node;
  }

  node.show = async (answer) => {
    const product = onlyRow(answer, sampleField);
    fill(
      head,
      titled(`${product.sample} at ${product.temperature} °C for ${product.time} min`, answer.id && downloads(answer)),
    );
    fill(tiles, productTiles(product));
    fill(notes, alerts(answer));
    fill(rest, productTable(product), madeBy(answer), remarks(answer));
    if (!answer.sections) return moveStars(product);
    const [part] = answer.sections;
    [drawn, mapped] = [product, part.figures[0]?.data[0].type === "contour"];
    caption.textContent = [part.text, ...answer.remarks.findings].join(" ");
    if (node.isConnected && plots.childElementCount === part.figures.length) {
      await Promise.all(part.figures.map((content, at) => plots.children[at].update(content)));
    } else {
      fill(plots, part.figures.map(figure));
    }
    return node;
  };
  return node;
}

function prediction(feed) {
  const sliders = row(
    slider("temperature", "Temperature", { unit: "°C", min: 200, max: 350, step: 1, value: 270 }),
    slider("time", "Time at temperature", { unit: "min", min: 10, max: 180, step: 1, value: 30 }),
  );
  const view = liveView();
  let [moving, busy, behind, settling] = [false, false, false, 0];
  const job = task("torrefaction/predict", {
    action: "Predict",
    first: [sliders],
    shared: [feed],
    omit: isForFiles,
    waiting: "Enter a feed and press Predict, or try the example. Then move the sliders.",
    example: async () => PINE,
    run: async (inputs, send) => view.show(await send(sampleRequest(inputs), moving ? "keep=false" : "sections=true")),
  });

  // One request at a time, always for the latest position. Whole figures and downloads follow once the sliders rest.
  async function follow() {
    behind = busy;
    if (busy) return;
    busy = true;
    await job.start({ quietly: true });
    busy = false;
    sliders.dispatchEvent(new Event("redrawn", { bubbles: true }));
    if (behind) follow();
  }
  sliders.oninput = () => {
    if (!job.answered()) return;
    moving = true;
    clearTimeout(settling);
    settling = setTimeout(() => {
      moving = false;
      follow();
    }, SETTLED_MS);
    follow();
  };
  return job.panel;
}

/** A job that answers for the feed with a few figures, under a title that `titleOf(row)` gives. */
const summarised = (titleOf, further) => async (inputs, send) => {
  const answer = await send(sampleRequest(inputs), "");
  const found = onlyRow(answer, sampleField);
  const [tiles, report] = await Promise.all([rowTiles(answer), sections(answer)]);
  tiles.append(...(further?.(found) ?? []));
  const summary = card(
    null,
    titled(titleOf(found), downloads(answer)),
    tiles,
    findings(answer),
    alerts(answer),
    madeBy(answer),
    remarks(answer),
  );
  return [summary, report.map(section)];
};

function design(feed) {
  const job = "torrefaction/design";
  const limits = Object.keys(optionsOf(job)).filter((name) => /^m(in|ax)_/.test(name));
  const verdict = ({ meets_specification: meets, temperature }) =>
    meets
      ? temperature == null
        ? "The feed needs no roasting"
        : "These conditions meet the specification"
      : "Nothing meets it; this comes nearest";
  return task(job, {
    action: "Find the conditions",
    first: [
      el(
        "div.row.four.ends",
        limits.map((name) => optionField(job, name, { hint: undefined })),
      ),
      ["time", "chance"],
    ],
    shared: [feed],
    omit: isForFiles,
    waiting: "Give one limit or more on the dry product. You get the conditions that just meet them.",
    example: async () => ({ ...PINE, min_hhv: 22 }),
    run: summarised(verdict, (plan) => productTiles(plan).slice(1)),
  }).panel;
}

const balance = (feed) =>
  task("torrefaction/balance", {
    action: "Balance the plant",
    first: [
      el(
        "div.row.three",
        ["feed_rate", "temperature", "time"].map((name) =>
          optionField("torrefaction/balance", name, { hint: undefined }),
        ),
      ),
      ["dryer_heat", "losses"],
    ],
    shared: [feed],
    omit: (name) => isForFiles(name) || name === "moisture",
    waiting: "The flows of product, water and gas, and whether the plant heats itself.",
    example: async () => ({ ...PINE, feed_rate: 1000, temperature: 280, time: 30 }),
    run: summarised(() => "Mass and heat flows"),
  }).panel;

export function page() {
  const job = "torrefaction/predict";
  const sample = sampleForm();
  const kept = el("select", { ariaLabel: "Take a kept sample" });
  onKept((samples) => {
    kept.hidden = !samples.length;
    setOptions(kept, [["", "Take a kept sample…"], ...samples.map(({ row: { sample: name } }, at) => [`${at}`, name])]);
    kept.onchange = () => kept.value && write(sample, samples[kept.value].inputs);
  });
  const hint = "Runs of this feed. Give what you measured of the dry product; one value is enough.";
  const typed = grid("runs", "Own runs", RUN_COLUMNS, { rows: 2, hint, isNamedIn: (text) => /\bRow \d/.test(text) });
  const file = optionField(job, "runs", {
    label: "Or a table of runs",
    hint: "A yield may also be given as kg/h of feed and of product.",
  });
  const reading = otherOptions(job, [], (name) => name.startsWith("runs_reading."));
  const runs = folded("Own runs: correct the model for your reactor", typed, file, reading);
  const feed = el("div.stack", sample, optionField(job, "model"), runs);
  const panels = {
    "Predict the product": prediction(feed),
    "Design to a specification": design(feed),
    "Plant balance": balance(feed),
  };
  return split(card("Feed", kept, feed), tabs("Task", panels));
}
