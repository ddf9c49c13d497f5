// An episode's signals over time. Each frame is one unit wide.

import { element } from "./common.js";

const COLOURS = ["#b8641b", "#1f6fb5", "#17702f", "#a0309a", "#0f8585", "#7a7000", "#555b66"];
const HEIGHT = 100;
const MARGIN = 6;

function shape(tag, attributes) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

const rounded = (value) => (value === null ? "NaN" : String(Number(value.toPrecision(3))));
const stripes = (values) => values.map((on, step) => (on ? `M${step} 0h1v${HEIGHT}h-1z` : "")).join("");

// A value that is not finite comes as null, and leaves a gap.
function curve(values, y) {
  const point = (value, step) => `${(values[step - 1] ?? null) === null ? "M" : "L"}${step + 0.5} ${y(value)}`;
  return values.map((value, step) => (value === null ? "" : point(value, step))).join("");
}

export function chart({ title, unit, flag, lines }, frames, seek) {
  const series = Object.entries(lines);
  const finite = Object.values(lines).flat().filter((value) => value !== null);
  const low = finite.reduce((a, b) => Math.min(a, b), Infinity);
  const high = finite.reduce((a, b) => Math.max(a, b), -Infinity);
  const y = (value) => (high > low ? MARGIN + ((HEIGHT - 2 * MARGIN) * (high - value)) / (high - low) : HEIGHT / 2);

  const plot = shape("svg", { viewBox: `0 0 ${frames} ${HEIGHT}`, preserveAspectRatio: "none" });
  if (!flag && low <= 0 && high >= 0) plot.append(shape("path", { class: "zero", d: `M0 ${y(0)}H${frames}` }));
  const readings = series.map(([, values], place) => {
    const colour = COLOURS[place % COLOURS.length];
    plot.append(shape("path", { d: flag ? stripes(values) : curve(values, y), stroke: colour }));
    const reading = element("span");
    reading.style.color = colour;
    return reading;
  });
  const cursor = plot.appendChild(shape("line", { class: "cursor", y2: HEIGHT }));
  plot.onclick = (event) => {
    const box = plot.getBoundingClientRect();
    seek(Math.floor(((event.clientX - box.left) / box.width) * frames));
  };

  const range = flag || !finite.length ? "" : `${rounded(low)} to ${rounded(high)} ${unit}`;
  const caption = element("figcaption", {}, element("b", {}, title), ...(flag ? readings : []));
  caption.append(element("span", { className: "note" }, range));
  const key = element("div", { className: "key" }, ...(flag ? [] : readings));
  return {
    figure: element("figure", { className: flag ? "flag" : "" }, caption, plot, key),
    show(step) {
      for (const end of ["x1", "x2"]) cursor.setAttribute(end, step + 0.5);
      series.forEach(([name, values], place) => {
        const value = flag ? (values[step] ? "yes" : "no") : rounded(values[step]);
        readings[place].textContent = name === title ? value : `${name} ${value}`;
      });
    },
  };
}
