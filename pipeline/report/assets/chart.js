// Axes, figures and the tip that follows the pointer. All text goes in as text, never as markup.

function element(parent, tag, text = "") {
  const node = parent.appendChild(document.createElement(tag));
  node.textContent = text;
  return node;
}

function shape(parent, tag, attributes = {}, text = "") {
  const node = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return node;
}

// multiples returns the multiples of step in an interval.
function multiples(step, [low, high]) {
  const first = Math.ceil(low / step - 1e-9);
  return Array.from({ length: Math.min(50, Math.floor(high / step + 1e-9) - first + 1) }, (_, i) => (first + i) * step);
}

function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * [1, 2, 5, 10].find(m => m * power >= least * 0.999);
}

// A ticker returns up to about n pairs of a value and its label, for an interval.
const numberTicks = (label = numberText) => (span, n) => {
  const step = roundStep((span[1] - span[0]) / n);
  return multiples(step, span).map(v => [v, label(v, step)]);
};

const degreeTicks = label => (span, n) => {
  const least = (span[1] - span[0]) / n, step = least > 10 ? [15, 30, 60, 90].find(s => s >= least) ?? 180 : roundStep(least);
  return multiples(step, span).map(v => [v, label(v, step)]);
};

function timeTicks(span, n) {
  const least = (span[1] - span[0]) / n;
  const fixed = [1e3, 5e3, 15e3, ...[1, 5, 15, 30].map(m => m * MINUTE), ...[1, 3, 6, 12].map(h => h * HOUR), ...[1, 2, 7, 14].map(d => d * DAY)];
  const step = fixed.find(s => s >= least);
  if (step) {
    return multiples(step, span).map(t => {
      const date = new Date(t);
      return [t, t % DAY ? clockText(date, step < MINUTE) : `${date.getUTCDate()} ${MONTHS[date.getUTCMonth()]}`];
    });
  }
  const months = [1, 2, 3, 6].find(m => m * 31 * DAY >= least) ?? 12 * roundStep(Math.max(1, least / 366 / DAY));
  const monthOf = t => 12 * new Date(t).getUTCFullYear() + new Date(t).getUTCMonth();
  return multiples(months, span.map(monthOf))
    .map(m => [new Date(0).setUTCFullYear(0, m), `${months < 12 ? MONTHS[m % 12] + " " : ""}${Math.floor(m / 12)}`])
    .filter(([t]) => t >= span[0]);
}

// A Chart is a figure with two axes. Each axis is {span, ticks, title}, and sizes are in the units of its viewBox.
class Chart {
  constructor(parent, { title, detail = "", width = 540, height, x, y, left = 56, inner = width - left - 14, below = 0, ruled = true }) {
    const figure = element(parent, "figure"), top = 8;
    element(element(figure, "figcaption", title), "span", detail);
    Object.assign(this, { x, y, left, top, inner, height, width, outer: top + height + (x.title ? 42 : 24) + below });
    this.holder = element(figure, "div");
    this.holder.className = "plot";
    this.svg = shape(this.holder, "svg", { viewBox: `0 0 ${width} ${this.outer}`, role: "img", "aria-label": title });
    const bottom = top + height, right = left + inner;
    for (const [v, label] of (x.ticks ?? numberTicks())(x.span, Math.max(2, inner / 62))) {
      this.add("path", { class: "edge", d: `M${this.px(v)} ${bottom}v4` });
      this.add("text", { x: this.px(v), y: bottom + 17, "text-anchor": "middle" }, label);
    }
    for (const [v, label] of (y.ticks ?? numberTicks())(y.span, Math.max(2, height / 34))) {
      this.add("path", ruled ? { class: "rule", d: `M${left} ${this.py(v)}H${right}` } : { class: "edge", d: `M${left} ${this.py(v)}h-4` });
      this.add("text", { x: left - 7, y: this.py(v) + 4, "text-anchor": "end" }, label);
    }
    this.add("path", { class: "edge", d: `M${left} ${bottom}H${right}${ruled ? "" : `V${top}H${left}Z`}` });
    if (x.title) this.add("text", { x: left + inner / 2, y: bottom + 36, "text-anchor": "middle" }, x.title);
    if (y.title) this.add("text", { transform: `translate(9 ${top + height / 2}) rotate(-90)`, "text-anchor": "middle" }, y.title);
  }

  px(v) { return this.left + this.inner * (v - this.x.span[0]) / (this.x.span[1] - this.x.span[0]); }

  py(v) { return this.top + this.height * (this.y.span[1] - v) / (this.y.span[1] - this.y.span[0]); }

  add(tag, attributes, text) { return shape(this.svg, tag, attributes, text); }

  // path joins the pairs of x and y that are numbers.
  path(kind, pairs) {
    const points = pairs.filter(pair => pair.every(Number.isFinite)).map(([x, y]) => `${this.px(x).toFixed(1)} ${this.py(y).toFixed(1)}`);
    if (points.length) this.add("path", { class: kind, d: `M${points.join("L")}` });
  }

  dot(x, y, r) {
    if (Number.isFinite(y)) this.add("circle", { class: "dot", cx: this.px(x).toFixed(1), cy: this.py(y).toFixed(1), r });
  }

  // explain shows the lines that describe returns for the place under the pointer.
  explain(describe) {
    const tip = byId("tip"), along = ([low, high], share) => low + share * (high - low);
    this.svg.addEventListener("pointerleave", () => { tip.hidden = true; });
    this.svg.addEventListener("pointermove", event => {
      const box = this.svg.getBoundingClientRect(), scale = this.width / box.width;
      const u = ((event.clientX - box.left) * scale - this.left) / this.inner, v = 1 - ((event.clientY - box.top) * scale - this.top) / this.height;
      const inside = u >= 0 && u <= 1 && v >= 0 && v <= 1;
      tip.textContent = inside ? describe({ x: along(this.x.span, u), y: along(this.y.span, v) }).filter(Boolean).join("\n") : "";
      tip.hidden = !tip.textContent;
      tip.style.left = `${Math.max(0, Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20))}px`;
      tip.style.top = `${Math.min(event.clientY + 16, innerHeight - tip.offsetHeight - 4)}px`;
    });
  }
}

// nearest returns the item at the least distance, if that is under limit.
function nearest(items, distance, limit = Infinity) {
  let best;
  for (const item of items) {
    const d = distance(item);
    if (d < limit) [best, limit] = [item, d];
  }
  return best;
}

function legend(parent, entries) {
  const marks = { line: ["path", { d: "M0 6h22" }], dot: ["circle", { cx: 11, cy: 6, r: 3 }] };
  for (const [kind, label] of entries) {
    const entry = element(parent, "span"), [tag, attributes] = marks[kind] ?? ["rect", { width: 22, height: 12 }];
    shape(shape(entry, "svg", { viewBox: "0 0 22 12" }), tag, { class: kind, ...attributes });
    entry.append(label);
  }
}
