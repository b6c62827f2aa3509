// Thousands of points as one picture under each panel's axes. As SVG they would take seconds, and WebGL needs a GPU.
const PIXELS = [400, 280];

/** The figure with its points painted. Each panel keeps an unseen one, without which Plotly offers no lasso. */
export function painted({ data, layout }) {
  const panels = Map.groupBy(data, (trace) => trace.xaxis.slice(1));
  const images = [...panels].map(([suffix, traces]) => {
    const [[left, right], [bottom, top]] = ["x", "y"].map((letter) => layout[`${letter}axis${suffix}`].range);
    const [width, height] = PIXELS;
    const context = Object.assign(document.createElement("canvas"), { width, height }).getContext("2d", { willReadFrequently: true });
    for (const { x, y, marker: { color, size, opacity } } of traces) {
      Object.assign(context, { fillStyle: color, globalAlpha: opacity });
      for (let i = 0; i < x.length; i += 1) {
        const [across, down] = [((x[i] - left) / (right - left)) * width, ((top - y[i]) / (top - bottom)) * height];
        context.fillRect(Math.round(across - size * 0.75), Math.round(down - size * 0.75), size * 1.5, size * 1.5);
      }
    }
    const place = { xref: `x${suffix}`, yref: `y${suffix}`, x: left, y: top, sizex: right - left, sizey: top - bottom };
    return { ...place, source: context.canvas.toDataURL(), sizing: "stretch", layer: "above" };
  });
  const unseen = [...panels.values()].map(([trace]) => ({ ...trace, x: [0], y: [0], opacity: 0, hoverinfo: "none" }));
  return { data: unseen, layout: { ...layout, images } };
}
