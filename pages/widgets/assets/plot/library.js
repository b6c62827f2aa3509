// Plotly, from the installed package. A page mounts this first, so that it loads while the server works.
export const plotly = new Promise((resolve, reject) => {
  const src = new URL("../plotly.min.js", import.meta.url);
  document.head.append(Object.assign(document.createElement("script"), { src, onload: resolve, onerror: reject }));
});

export default function mount() {}
