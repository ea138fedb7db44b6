// Draws the charts, and keeps the parts marked data-live up to date. Every page works without it.
"use strict";

const EVERY = 3000;
const plots = new Map();

function inZone(zone) {
  try {
    new Intl.DateTimeFormat("en", { timeZone: zone });
    return (seconds) => uPlot.tzDate(new Date(seconds * 1000), zone);
  } catch {
    return (seconds) => new Date(seconds * 1000);
  }
}

function draw() {
  for (const [box, plot] of plots) if (!box.isConnected) (plot.destroy(), plots.delete(box));
  const colour = (name) => getComputedStyle(document.body).getPropertyValue(name).trim();
  for (const box of document.querySelectorAll("[data-chart]")) {
    if (plots.has(box)) continue;
    const { at, series } = JSON.parse(box.dataset.chart);
    const axis = { stroke: colour("--faint"), grid: { stroke: colour("--line"), width: 1 }, ticks: { show: false } };
    const times = [[86400, "{M}/{D}", null, null, null, null, null, null, 1], [1, "{HH}:{mm}", null, null, null, null, null, null, 1]];
    const lines = series.map(([label], index) => ({
      label,
      width: 2,
      stroke: colour(index ? "--second" : "--accent"),
      fill: index ? undefined : colour("--accent") + "22",
      value: (_, value) => (value == null ? "–" : value.toLocaleString("en", { maximumFractionDigits: 1 })),
    }));
    const options = {
      width: box.clientWidth,
      height: 210,
      tzDate: inZone(document.body.dataset.zone),
      cursor: { drag: { x: false }, y: false },
      scales: {
        x: { range: () => [Math.min(at[0], at.at(-1) - 300), at.at(-1)] },
        y: { range: (_, low, high) => [0, Math.max(1, high * 1.1)] },
      },
      axes: [{ ...axis, values: times, space: 70, incrs: [60, 300, 900, 3600, 21600, 86400, 604800, 2592000] }, { ...axis, size: 56 }],
      series: [{ value: "{YYYY}-{MM}-{DD} {HH}:{mm}" }, ...lines],
    };
    plots.set(box, new uPlot(options, [at, ...series.map(([, values]) => values)], box));
  }
}

function redraw() {
  for (const plot of plots.values()) plot.destroy();
  plots.clear();
  draw();
}

const shown = new Map([...document.querySelectorAll("[data-live]")].map((part) => [part.id, part.innerHTML]));

function replace(part, fresh) {
  const selection = getSelection();
  const selected = !selection.isCollapsed && part.contains(selection.anchorNode);
  if (selected || shown.get(part.id) === fresh.innerHTML) return;
  shown.set(part.id, fresh.innerHTML);
  // The keyboard keeps its place on the same link, or on the button of the same row.
  const focused = part.contains(document.activeElement) ? document.activeElement : null;
  const scrolled = [...part.querySelectorAll(".scroll, pre")].map((each) => [each.scrollLeft, each.scrollTop]);
  part.replaceChildren(...fresh.childNodes);
  part.querySelectorAll(".scroll, pre").forEach((each, index) => each.scrollTo(...(scrolled[index] ?? [0, 0])));
  const identity = (each) => each.outerHTML + (each.form?.elements.id?.value ?? "");
  if (focused) [...part.querySelectorAll(focused.tagName)].find((each) => identity(each) === identity(focused))?.focus({ preventScroll: true });
}

async function refresh() {
  const began = Date.now();
  if (!document.hidden) {
    let ok = false;
    try {
      const response = await fetch(location.href, { headers: { "X-Refresh": "1" } });
      ok = response.ok;
      if (ok && document.querySelector("[data-retry]")) return location.reload();
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      if (ok && page.querySelector("[data-moved-on]") && !document.querySelector("[data-moved-on]")) return location.reload();
      for (const part of document.querySelectorAll("[data-live]")) {
        const fresh = page.getElementById(part.id);
        if (ok && fresh) replace(part, fresh);
      }
      draw();
    } catch {}
    document.getElementById("offline").hidden = ok || !shown.size;
  }
  // A page that is slow to make is asked for less often, so that watching does not slow the crawl.
  setTimeout(refresh, Math.max(EVERY, 10 * (Date.now() - began)));
}

draw();
addEventListener("resize", redraw);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
if (document.querySelector("[data-live], [data-retry]")) setTimeout(refresh, EVERY);
