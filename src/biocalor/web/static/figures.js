// Figures, drawn by the plotly.js that the server has installed.
import inlineStyles from "/plotly-styles.js";
import { button, el } from "./dom.js";

document.head.append(...inlineStyles.map((id) => el("meta", { id })));
const plotly = new Promise((resolve, reject) => {
  document.head.append(
    el("script", { src: "/plotly/plotly.min.js", onload: () => resolve(window.Plotly), onerror: reject }),
  );
});
const CONFIG = { displayModeBar: false, showTips: false };
const FONT = getComputedStyle(document.body).fontFamily;
const HEIGHT = 380;
const LEGEND_BELOW = { orientation: "h", yref: "container", y: 0, yanchor: "bottom", font: { size: 12 } };
let queue = Promise.resolve();

// Plotly keeps a figure alive until it is purged, and cannot measure one whose tab is hidden.
const sizes = new ResizeObserver((entries) => {
  for (const { target, contentRect } of entries) {
    if (!target.isConnected) {
      sizes.unobserve(target);
      window.Plotly?.purge(target);
    } else if (contentRect.width) {
      queue = queue
        .then(target.draw)
        .then(() => new Promise((resume) => setTimeout(resume)))
        .catch(reportError);
    }
  }
});

/** A figure with its downloads. `node.update(figure)` redraws it in place. */
export function figure(content) {
  const plot = el("div.plot", { role: "img" });
  const title = () => content.layout.title?.text ?? "Figure";
  const saver = (format) => async () => {
    const filename = title().replace(/[^\p{L}\p{N}]+/gu, "-");
    await (
      await plotly
    ).downloadImage(plot, { format, filename, width: plot.clientWidth, height: plot.clientHeight, scale: 2 });
  };
  const saves = ["png", "svg"].map((format) =>
    button(format.toUpperCase(), saver(format), {
      className: "quiet",
      ariaLabel: `${format.toUpperCase()} of ${title()}`,
    }),
  );
  plot.ariaLabel = title();
  plot.style.height = `${content.layout.height ?? HEIGHT}px`;
  plot.draw = async () => {
    const Plotly = await plotly;
    if (!plot.clientWidth) return;
    const size = { width: plot.clientWidth, height: plot.clientHeight };
    const legend = size.width < 600 ? LEGEND_BELOW : {};
    await Plotly.react(
      plot,
      content.data,
      { legend: { ...legend }, ...content.layout, ...size, font: { family: FONT } },
      CONFIG,
    );
    sizes.observe(plot);
  };
  sizes.observe(plot);
  const node = el(content.layout.height ? "figure.wide" : "figure", plot, el("div.saves", saves));
  node.update = (next) => {
    content = next;
    return plot.draw();
  };
  // Plotly would draw a whole contour map again to move one marker, which is too slow to follow a slider.
  node.moveLastPoint = (place) => {
    const [{ x, y }, point] = [content.data.at(-1), [...plot.querySelectorAll(".scatterlayer .point")].at(-1)];
    if (!point) return;
    const [across, up] = place(x[0], y[0]);
    const { xaxis, yaxis } = plot._fullLayout;
    point.setAttribute("transform", `translate(${xaxis.c2p(across)},${yaxis.c2p(up)})`);
  };
  return node;
}

export const figures = (list) => list.length > 0 && el("div.figures", list.map(figure));
