// Any chart, in the page's colours, with its buttons for saving. The Python side makes the figure.
import { plotly } from "./library.js";
import { painted } from "./painting.js";
import { listenToPoints } from "./points.js";

const PAPER = { lines: "#dcdcdc", text: "#000000", ground: "#ffffff", family: "Arial, Helvetica, sans-serif" };
// By chart. They outlive it, so that a visit to another tab or page keeps the view.
const cameras = new Map();

function themed({ data, layout }, { lines, text, ground, family }) {
  const axis = { gridcolor: lines, zerolinecolor: "gray", linecolor: lines };
  const scene = Object.fromEntries(["xaxis", "yaxis", "zaxis"].map((name) => [name, { ...axis, zerolinecolor: lines }]));
  const template = { layout: { xaxis: axis, yaxis: axis, scene, font: { color: text, family, size: 12 } } };
  return { data, layout: { ...layout, template, paper_bgcolor: ground, plot_bgcolor: ground } };
}

function pageTheme(element) {
  const style = getComputedStyle(element);
  // WebGL lines take no transparency, so each theme has its own grey.
  const lines = style.colorScheme === "dark" ? "#3d3d50" : "#dedee8";
  return { lines, text: style.getPropertyValue("--st-text-color"), ground: "rgba(0, 0, 0, 0)", family: style.fontFamily };
}

function figureOf({ figure, key }) {
  const own = JSON.parse(figure);
  if (cameras.has(key)) own.layout.scene.camera = cameras.get(key);
  return own;
}

function saveImage(plot, format) {
  const { data, layout } = themed(figureOf(plot.shown), PAPER);
  const { name, lasso } = plot.shown;
  const size = { width: Math.max(plot.clientWidth, lasso ? 520 : 420), height: lasso ? 1000 : layout.height };
  const figure = { data, layout: { ...layout, showlegend: layout.showlegend || lasso, legend: { itemsizing: "constant", ...layout.legend } } };
  return Plotly.downloadImage(figure, { format, filename: name, scale: format === "png" ? 3 : 1, ...size });
}

function listen(plot, tell) {
  const { key, project } = plot.shown;
  plot.nextElementSibling.onclick = ({ target: { value } }) => {
    if (value === "png" || value === "svg") saveImage(plot, value);
    else if (value) tell({ save: value });
  };
  plot.on("plotly_relayout", (changes) => changes["scene.camera"] && cameras.set(key, changes["scene.camera"]));
  plot.on("plotly_selected", (event) => {
    const [[across, xs] = [], [, ys] = []] = Object.entries(event?.lassoPoints ?? {}).sort();
    if (xs) tell({ lasso: [Number(across.slice(1) || 1) - 1, xs, ys] });
  });
  if (project) listenToPoints(plot, project, (item) => tell({ item }));
}

async function draw(plot, data, tell) {
  const [isNew, same] = [!plot.shown, plot.shown?.figure === data.figure];
  plot.shown = data;
  if (same) return;
  await plotly;
  // WebGL is the slowest to start and to draw, so the flat charts beside it go first.
  if (data.project) await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve, 10)));
  if (!plot.shown || (plot.shown.figure !== data.figure && !isNew)) return;
  const own = figureOf(plot.shown);
  const figure = themed(data.lasso ? painted(own) : own, pageTheme(plot));
  const config = { displayModeBar: false, responsive: true, showSendToCloud: false, plotGlPixelRatio: devicePixelRatio };
  await Plotly.react(plot, { ...figure, config });
  if (isNew) listen(plot, tell);
  plot.dataset.draws = Number(plot.dataset.draws ?? 0) + 1;
}

export default function mount({ data, parentElement, setTriggerValue }) {
  const plot = parentElement.querySelector(".plot");
  Object.assign(plot, { ariaLabel: data.about, className: `plot ${data.name} js-plotly-plot` }).style.height = `${data.height}px`;
  plot.nextElementSibling.ariaLabel = `Save the ${data.name}`;
  for (const button of plot.nextElementSibling.children) button.hidden = !data.formats.includes(button.value);
  draw(plot, data, (event) => setTriggerValue("event", event));
  // Browsers allow only a few WebGL contexts at a time.
  return () => {
    window.Plotly?.purge(plot);
    plot.shown = null;
  };
}
