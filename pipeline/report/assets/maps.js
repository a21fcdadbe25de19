// The maps, their clock, and the map of tiles.

// The view ends where the thinned map does, which can be a little short of the whole map's edge.
const view = { ...data.view };
if (data.predictions.grid) {
  const g = data.predictions.grid;
  view.MaxX = Math.min(view.MaxX, g.X0 + (g.NX - 0.5) * g.DX);
  view.MaxY = Math.min(view.MaxY, g.Y0 + (g.NY - 0.5) * g.DY);
}

// A map of the whole globe is centred on Greenwich, wherever its grid begins.
const global = onSphere && data.view.MaxX - data.view.MinX > 345;
if (global) Object.assign(view, { MinX: -180, MaxX: 180 });
const turns = onSphere ? [-720, -360, 0, 360] : [0];
const near = (x, centre) => onSphere ? x - 360 * Math.round((x - centre) / 360) : x;
const inView = x => near(x, (view.MinX + view.MaxX) / 2);

// aspect is the view's width over its height. A region is true to scale at its middle latitude.
const aspect = (() => {
  const width = view.MaxX - view.MinX, latitude = (view.MinY + view.MaxY) / 2 * Math.PI / 180;
  const shrink = onSphere && width < 300 ? Math.max(0.1, Math.cos(latitude)) : 1;
  return Math.max(1 / 6, Math.min(12, shrink * width / (view.MaxY - view.MinY)));
})();

function mapAxes() {
  const x = { span: [view.MinX, view.MaxX] }, y = { span: [view.MinY, view.MaxY] };
  if (onSphere) return { x: { ...x, ticks: degreeTicks(longitudeText) }, y: { ...y, ticks: degreeTicks(latitudeText) }, left: 50 };
  const ticks = numberTicks((v, step) => numberText(v / 1000, step / 1000));
  return { x: { ...x, ticks, title: "x (km)" }, y: { ...y, ticks, title: "y (km)" }, left: 62 };
}

// A MapChart has a canvas under its axes, and a colour bar below them.
class MapChart extends Chart {
  constructor(parent, { title, detail, width = 540, colours }) {
    const axes = mapAxes(), inner = Math.min(width - axes.left - 14, 560 * aspect), sharpness = 2;
    super(parent, { title, detail, width, ...axes, inner, height: inner / aspect, below: 40, ruled: false });
    const canvas = document.createElement("canvas");
    Object.assign(canvas, { width: Math.round(sharpness * inner), height: Math.round(sharpness * this.height) });
    Object.assign(canvas.style, {
      left: `${100 * this.left / width}%`, top: `${100 * this.top / this.outer}%`, width: `${100 * inner / width}%`, height: `${100 * this.height / this.outer}%`,
    });
    this.holder.prepend(canvas);
    this.pen = canvas.getContext("2d");
    this.pen.setTransform(sharpness, 0, 0, sharpness, -sharpness * this.left, -sharpness * this.top);
    this.colours = colours;
    this.bar = { left: this.left, top: this.outer - 34, length: Math.min(460, Math.max(inner, 240)) };
    const id = `ramp-${document.querySelectorAll("linearGradient").length}`, ramp = this.add("linearGradient", { id });
    for (let i = 0; i < 256; i += 15) shape(ramp, "stop", { offset: i / 255, "stop-color": cssColour(colours[i]) });
    this.add("rect", { x: this.bar.left, y: this.bar.top, width: this.bar.length, height: 11, fill: `url(#${id})` });
    this.barTicks = this.add("g");
  }

  // begin clears the map, and sets the values at the ends of its colour bar.
  begin(span) {
    this.span = span;
    this.pen.clearRect(0, 0, this.width, this.outer);
    this.barTicks.replaceChildren();
    const labelWidth = 24 + 7 * numberText(span[1], (span[1] - span[0]) / 10).length;
    for (const [v, label] of numberTicks()(span, this.bar.length / labelWidth)) {
      const x = this.bar.left + this.bar.length * (v - span[0]) / (span[1] - span[0]);
      shape(this.barTicks, "path", { class: "edge", d: `M${x} ${this.bar.top + 11}v4` });
      shape(this.barTicks, "text", { x, y: this.bar.top + 28, "text-anchor": "middle" }, label);
    }
  }

  colour(v) { return colourAt(this.colours, this.span, v); }

  // rectangles returns the arguments that draw a box, once for each turn of the globe.
  rectangles(b) {
    return turns.map(turn => [this.px(b.MinX + turn), this.py(b.MaxY), this.px(b.MaxX) - this.px(b.MinX), this.py(b.MinY) - this.py(b.MaxY)]);
  }

  paintGrid(g, cells) {
    const image = new ImageData(g.NX, g.NY), pixels = image.data;
    cells.forEach((v, k) => {
      if (Number.isNaN(v)) return;
      const at = 4 * ((g.NY - 1 - Math.floor(k / g.NX)) * g.NX + k % g.NX);
      [pixels[at], pixels[at + 1], pixels[at + 2]] = this.colour(v);
      pixels[at + 3] = 255;
    });
    const buffer = Object.assign(document.createElement("canvas"), { width: g.NX, height: g.NY });
    buffer.getContext("2d").putImageData(image, 0, 0);
    // Cells show as cells, unless they are samples of a finer map of a smooth field.
    this.pen.imageSmoothingEnabled = data.predictions.share < 1 && !data.readings.grid;
    const MinX = g.X0 - g.DX / 2, MinY = g.Y0 - g.DY / 2;
    for (const [x, y, width, height] of this.rectangles({ MinX, MinY, MaxX: MinX + g.NX * g.DX, MaxY: MinY + g.NY * g.DY })) {
      this.pen.drawImage(buffer, x, y, width + (global ? 1 : 0), height); // the overlap hides the join
    }
  }

  // radius returns the size of marks that together cover about a share of the map.
  radius(points, share, most) { return Math.max(0.7, Math.min(most, Math.sqrt(share * this.inner * this.height / points.length / Math.PI))); }

  paintDots(points, r, colourOf, square = false) {
    for (const p of points) {
      const x = this.px(inView(p.x)), y = this.py(p.y);
      this.pen.beginPath();
      if (square) this.pen.rect(x - r, y - r, 2 * r, 2 * r);
      else this.pen.arc(x, y, r, 0, 2 * Math.PI);
      this.pen.fillStyle = colourOf(p);
      this.pen.fill();
    }
  }

  // All rims go under all discs, so that a crowd of readings keeps its colours.
  paintReadings(points, rim) {
    const r = this.radius(points, 0.06, 3.8);
    this.paintDots(points, r + Math.min(0.9, r / 3), () => r < 2 ? "rgb(0 0 0 / .3)" : rim);
    this.paintDots(points, r, p => cssColour(this.colour(p.value)));
  }

  paintTargets(points, column) {
    const r = this.radius(points, 0.4, 5.5);
    if (r > 4) this.paintDots(points, r + 0.6, () => "#8793a2", true);
    this.paintDots(points, r, p => cssColour(this.colour(p[column])), true);
  }

  paintTiles(stroke, fill) {
    Object.assign(this.pen, { strokeStyle: stroke, lineWidth: 1 });
    for (const tile of data.tiles) {
      for (const box of this.rectangles(tile.core)) {
        if (fill) {
          this.pen.fillStyle = cssColour(this.colour(fill(tile)));
          this.pen.fillRect(...box);
        }
        this.pen.strokeRect(...box);
      }
    }
  }

  // pin marks the places of the time series.
  pin() {
    (data.places ?? []).forEach((place, k) => {
      const x = this.px(inView(place.x)), y = this.py(place.y), pin = this.add("g", { class: "pin" });
      const cx = x + (x > this.left + this.inner - 24 ? -13 : 13), cy = y + (y < this.top + 24 ? 13 : -13);
      shape(pin, "path", { d: `M${x} ${y}L${cx} ${cy}`, stroke: data.predictions.grid ? "#fff" : INK, "stroke-width": 1.5 });
      shape(pin, "circle", { cx, cy, r: 8 });
      shape(pin, "text", { x: cx, y: cy + 4 }, placeLetter(k));
    });
  }

  pointNear(points, at) { return nearest(points, p => Math.hypot(this.px(inView(p.x)) - this.px(at.x), this.py(p.y) - this.py(at.y)), 7); }
}

const INK = "#1d2530";
const placeLetter = k => String.fromCharCode(65 + k);

// contents returns a layer in one frame: its points, or its cells.
function contents(layer, frame) {
  return layer.grid ? { grid: layer.grid, value: gridAt(layer, frame, "value"), sd: gridAt(layer, frame, "sd") } : { points: pointsAt(layer, frame) };
}

// lookUp returns the cell or the point of a frame's contents that is under the pointer, if any.
function lookUp(chart, { grid: g, value, sd, points }, at) {
  if (points) return chart.pointNear(points, at);
  const i = Math.round((near(at.x, g.X0 + (g.NX - 1) * g.DX / 2) - g.X0) / g.DX), j = Math.round((at.y - g.Y0) / g.DY), k = j * g.NX + i;
  if (i < 0 || i >= g.NX || !Number.isFinite(value[k])) return undefined;
  return { x: g.X0 + i * g.DX, y: g.Y0 + j * g.DY, value: value[k], sd: sd[k] };
}

function drawMaps() {
  const { predictions, readings, frames } = data, holder = byId("maps"), slider = byId("slider");
  const count = 1 + data.sd + Boolean(readings.grid);
  const columns = aspect >= 1.9 || (count === 1 && aspect > 1) ? 1 : count === 3 && aspect < 1.25 ? 3 : 2;
  holder.style.setProperty("--columns", columns);
  const panel = (title, detail, colours) => new MapChart(holder, { title, detail, colours, width: (1104 - 28 * (columns - 1)) / columns });
  const image = readings.grid && panel("Readings", `of ${data.value}`, viridis), mean = panel("Mean", `of ${data.value}`, viridis);
  const sd = data.sd && panel("Standard deviation", "of the field", magma), panels = [image, mean, sd].filter(Boolean);
  mean.pin();
  if (count % columns) holder.append(byId("map-notes"));

  // The colours leave out the most extreme values, so that a few do not wash out the rest.
  const samples = column => frames.map((_, f) => sampleOf(predictions, f, column, Math.max(2000, 40000 / frames.length)));
  const means = samples("value"), sds = samples("sd"), spanIn = values => spanOf(values, 0.003);
  const overall = [means, sds].map(all => spanOf(all.filter(values => values.length).flatMap(spanIn)));
  let shown, seen;

  function paint() {
    const f = Number(slider.value), [meanSpan, sdSpan] = byId("stretch").checked ? [spanIn(means[f]), spanIn(sds[f])] : overall;
    [shown, seen] = [contents(predictions, f), contents(readings, f)];
    const marks = byId("show-readings").checked && seen.points;
    const paintLayer = (chart, layer, column, span) => {
      chart.begin(span);
      if (layer.grid) chart.paintGrid(layer.grid, layer[column]);
      else chart.paintTargets(layer.points, column);
      if (byId("show-tiles").checked) chart.paintTiles("rgb(255 255 255 / .85)");
    };
    if (image) paintLayer(image, seen, "value", meanSpan);
    paintLayer(mean, shown, "value", meanSpan);
    if (marks) mean.paintReadings(marks, shown.grid ? "#fff" : INK);
    if (sd) paintLayer(sd, shown, "sd", sdSpan);
    if (sd && marks) sd.paintDots(marks, sd.radius(marks, 0.008, 1.6), () => INK);
    const when = data.binned ? `${timeText(frames[f].from)} to ${timeText(frames[f].to)}` : timeText(frames[f].time);
    byId("when").textContent = when;
    slider.setAttribute("aria-valuetext", when);
  }

  for (const chart of panels) {
    chart.explain(at => {
      const p = lookUp(chart, shown, at), r = lookUp(chart, seen, at), step = (mean.span[1] - mean.span[0]) / 300;
      return [placeText(p ?? r ?? at), p && `mean ${numberText(p.value, step)}`, p && sd && `sd ${threeDigits(p.sd)}`, r && `reading ${numberText(r.value, step)}`];
    });
  }

  // It opens on the frame with the most contrast.
  const contrast = f => means[f].length ? spanOf(means[f], 0.1).reduce((low, high) => high - low) : 0;
  slider.max = frames.length - 1;
  slider.value = nearest(frames.keys(), f => -contrast(f));
  byId("clock").hidden = !data.timed;
  byId("readings-option").hidden = !readings.clouds;
  byId("play").hidden = slider.hidden = byId("stretch-option").hidden = frames.length < 2;
  for (const id of ["slider", "stretch", "show-readings", "show-tiles"]) byId(id).addEventListener("input", paint);
  let timer = 0;
  byId("play").addEventListener("click", () => {
    clearInterval(timer);
    timer = timer ? 0 : setInterval(() => {
      slider.value = (Number(slider.value) + 1) % frames.length;
      paint();
    }, frames.length > 30 ? 200 : 500);
    byId("play").textContent = timer ? "Pause" : "Play";
  });
  paint();
}

function drawTiles() {
  const chart = new MapChart(byId("tiles"), { title: "Tiles", detail: "seconds to solve, over all windows", colours: viridis });
  chart.begin([0, Math.max(1e-3, ...data.tiles.map(tile => tile.seconds))]);
  chart.paintTiles("#fff", tile => tile.seconds);
  chart.explain(({ x, y }) => {
    const holds = c => turns.some(turn => x >= c.MinX + turn && x <= c.MaxX + turn) && y >= c.MinY && y <= c.MaxY;
    const tile = data.tiles.find(t => holds(t.core));
    return tile ? [`${tile.solver} solver`, `${numberText(tile.readings, 1)} readings`, `${numberText(tile.targets, 1)} targets`, `${threeDigits(tile.seconds)} s`] : [];
  });
}
