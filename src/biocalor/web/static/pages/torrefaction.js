import { post } from "../api.js";
import { card, el, fill, more, row, split, tabs } from "../dom.js";
import { choice, group, number, setOptions, slider, write } from "../fields.js";
import { figure } from "../figures.js";
import { files, grid, typedOrFile } from "../files.js";
import { onKept } from "../kept.js";
import { modelChoice } from "../models.js";
import {
  downloads,
  estimate,
  estimateTile,
  onlyRow,
  remarks,
  rowNotes,
  section,
  sections,
  tile,
  titled,
} from "../results.js";
import { ANALYSES, sampleField, sampleForm, sampleRequest } from "../sample.js";
import { table, th } from "../tables.js";
import { task } from "../task.js";
import { fixed, spoken } from "../words.js";

export const lead = "What a feed becomes when roasted, and how hot and how long to roast it.";

const PINE = {
  fuel: {
    ...{ sample: "Pine (typical values)", moisture: 45, ash: 0.4, volatile_matter: 84, fixed_carbon: 15.6 },
    ...{ carbon: 50.6, hydrogen: 6.2, nitrogen: 0.1, sulfur: 0.01, oxygen: 42.68, hhv: 20.3 },
  },
};
const RUN_COLUMNS = {
  temperature: "Temp. (°C)",
  time: "Time (min)",
  mass_yield: "Mass yield (%)",
  "product_hhv (dry)": "Gross value (MJ/kg)",
  "product_ash (dry)": "Ash (%)",
  "product_volatile_matter (dry)": "Volatiles (%)",
};
const LIMITS = {
  min_hhv: ["Gross value, least", "MJ/kg"],
  min_lhv: ["Net value, least", "MJ/kg"],
  min_yield: ["Mass yield, least", "%"],
  max_ash: ["Ash, most", "%"],
  max_o_c: ["O/C by mass, most"],
  max_h_c: ["H/C by mass, most"],
  min_fuel_ratio: ["Fuel ratio, least"],
  max_fuel_ratio: ["Fuel ratio, most"],
};
const SETTLED_MS = 400;

const productTiles = (product) => [
  estimateTile("Mass yield", product, "mass_yield", "%", 1),
  estimateTile("Energy yield", product, "energy_yield", "%", 1),
  estimateTile("Gross value, dry", product, "hhv_dry", "MJ/kg", 2),
  estimateTile("Net value, dry", product, "lhv_dry", "MJ/kg", 2),
];

const leftOut = (answer) =>
  answer.about.messages
    .filter((message) => message.includes("left out"))
    .map((message) => el("p.notice", message));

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
    "div",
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
    fill(notes, rowNotes(product), leftOut(answer));
    fill(rest, productTable(product), remarks(answer));
    if (!answer.sections) return moveStars(product);
    const [part] = answer.sections;
    [drawn, mapped] = [product, part.figures[0]?.data[0].type === "contour"];
    caption.textContent = [
      part.text,
      ...answer.about.messages.filter((message) => /own run|lab runs/.test(message)),
    ].join(" ");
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
    slider("temperature", "Temperature", { unit: "°C", min: 200, max: 300, step: 1, value: 270 }),
    slider("time", "Time at temperature", { unit: "min", min: 10, max: 180, step: 1, value: 30 }),
  );
  const view = liveView();
  let [moving, busy, behind, settling] = [false, false, false, 0];
  const job = task({
    content: sliders,
    action: "Predict",
    shared: [feed],
    waiting: "Enter a feed and press Predict, or try the example. Then move the sliders.",
    example: async () => write(feed, PINE),
    run: async (inputs) =>
      view.show(await post(`torrefaction/predict?${moving ? "keep=false" : "sections=true"}`, sampleRequest(inputs))),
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
  return { ...job, panel: [card(null, job.form), job.output] };
}

function design(feed) {
  const limits = Object.entries(LIMITS).map(([name, [label, unit]]) => number(name, label, { unit }));
  const inputs = el(
    "div.stack",
    group("limits", "Specification of the dry product", el("div.row.four", limits)),
    el(
      "div.row.four",
      number("chance", "Chance", { unit: "%", placeholder: "90" }),
      number("time", "Fixed time", { unit: "min", placeholder: "Any" }),
    ),
  );
  const job = task({
    content: inputs,
    action: "Find the conditions",
    shared: [feed],
    blame: "limits",
    waiting: "Give one limit or more. You get the conditions that meet them with the best energy yield.",
    async example() {
      write(feed, PINE);
      write(inputs, { min_hhv: 21, max_o_c: 0.8 });
    },
    async run(given) {
      const answer = await post("torrefaction/design", sampleRequest(given));
      const plan = onlyRow(answer, sampleField);
      const wet = plan.wet_feed_per_product != null;
      const tiles = [
        tile("Temperature", `${plan.temperature}`, "°C"),
        tile("Time", `${plan.time}`, "min"),
        tile("Chance to meet it", fixed(plan.chance, 0), "%"),
        tile(
          `${wet ? "Wet" : "Dry"} feed needed`,
          fixed(wet ? plan.wet_feed_per_product : plan.dry_feed_per_product, 2),
          "t",
          "per tonne of product",
        ),
      ];
      const title = plan.meets_specification
        ? "These conditions meet the specification"
        : "Nothing meets it; this comes nearest";
      const summary = card(
        null,
        titled(title, downloads(answer)),
        el("div.tiles", tiles, productTiles(plan)),
        rowNotes(plan),
        leftOut(answer),
        remarks(answer),
      );
      return [summary, (await sections(answer)).map(section)];
    },
  });
  return { ...job, panel: [card(null, job.form), job.output] };
}

export function page() {
  const sample = sampleForm();
  const kept = choice("kept", "Take a kept sample", {});
  onKept((samples) => {
    kept.hidden = !samples.length;
    setOptions(kept.control, [["", "Choose…"], ...samples.map(({ row: { sample: name } }, at) => [`${at}`, name])]);
    kept.oninput = () => kept.read() && write(sample, samples[kept.read()].inputs);
  });
  const runs = typedOrFile(
    "Own runs",
    grid("runs", "Own runs", RUN_COLUMNS, {
      rows: 2,
      hint: "Runs of this feed. Give what you measured of the dry product; one value is enough.",
    }),
    files("runs", "Table of runs", { hint: "Temperature, time, and mass_yield or product_ columns." }),
  );
  const feed = el(
    "div.stack",
    sample,
    modelChoice("torrefaction"),
    more("Own runs: correct the model for your reactor", runs),
  );
  const jobs = { "Predict the product": prediction(feed), "Design to a specification": design(feed) };
  const panels = tabs("Task", Object.fromEntries(Object.entries(jobs).map(([title, job]) => [title, job.panel])));
  feed.onkeydown = (event) => event.key === "Enter" && event.target.type === "text" && jobs[panels.selected].start();
  return split(card("Feed", kept, feed), panels);
}
