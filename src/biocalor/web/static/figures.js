// Figures, drawn by the plotly.js that the server has installed.
import { button, el } from "./dom.js";

const plotly = new Promise((resolve, reject) => {
  document.head.append(el("script", { src: "/plotly/plotly.min.js", onload: () => resolve(window.Plotly), onerror: reject }));
});
const CONFIG = { displayModeBar: false, showTips: false, plotGlPixelRatio: 1 };
const FONT = getComputedStyle(document.body).fontFamily;
const HEIGHT = 360;
let queue = Promise.resolve();

// Plotly keeps a figure alive until it is purged, and cannot measure one whose tab is hidden.
const sizes = new ResizeObserver((entries) => {
  for (const { target, contentRect } of entries) {
    if (!target.isConnected) {
      sizes.unobserve(target);
      window.Plotly?.purge(target);
    } else if (contentRect.width) {
      queue = queue.then(target.draw).then(() => new Promise((resume) => setTimeout(resume))).catch(reportError);
    }
  }
});

/** A figure with its downloads. `node.update(figure)` redraws it in place. */
export function figure(content) {
  const plot = el("div.plot", { role: "img" });
  const title = () => content.layout.title?.text ?? "Figure";
  const saver = (format) => async () => {
    const filename = title().replace(/[^\p{L}\p{N}]+/gu, "-");
    await (await plotly).downloadImage(plot, { format, filename, width: plot.clientWidth, height: plot.clientHeight, scale: 2 });
  };
  const saves = ["png", "svg"].map((format) =>
    button(format.toUpperCase(), saver(format), { className: "quiet", ariaLabel: `${format.toUpperCase()} of ${title()}` }),
  );
  plot.ariaLabel = title();
  plot.style.height = `${content.layout.height ?? HEIGHT}px`;
  plot.draw = async () => {
    const Plotly = await plotly;
    if (!plot.clientWidth) return;
    const size = { width: plot.clientWidth, height: plot.clientHeight };
    await Plotly.react(plot, content.data, { ...content.layout, ...size, font: { family: FONT } }, CONFIG);
    sizes.observe(plot);
  };
  sizes.observe(plot);
  const node = el(content.layout.height ? "figure.wide" : "figure", plot, el("div.saves", saves));
  node.update = (next) => {
    content = next;
    return plot.draw();
  };
  return node;
}

export const figures = (list) => list.length > 0 && el("div.figures", list.map(figure));
