// Starts a download, once for each address.
const started = new Set();

export default function mount({ data }) {
  if (started.has(data.url)) return;
  started.add(data.url);
  Object.assign(document.createElement("a"), { href: data.url, download: "" }).click();
}
