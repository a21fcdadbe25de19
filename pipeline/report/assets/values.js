// The page's data: decoding it, and turning it into words and colours.

const byId = id => document.getElementById(id);
const [data, ...strips] = byId("data").textContent.trim().split("\n").map(line => JSON.parse(line));
data.predictions.strips = strips;
const onSphere = data.space === "degrees";

const digitValues = new Uint8Array(128);
[..."ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"].forEach((c, i) => { digitValues[c.charCodeAt(0)] = i; });

// decode returns the numbers of a preview.Values, with NaN where there is none.
function decode({ low, high, text }) {
  const numbers = new Float64Array(text.length / 2), step = (high - low) / 4094;
  for (let i = 0; i < numbers.length; i++) {
    const code = digitValues[text.charCodeAt(2 * i)] << 6 | digitValues[text.charCodeAt(2 * i + 1)];
    numbers[i] = code ? low + step * (code - 1) : NaN;
  }
  return numbers;
}

// gridAt returns one column of a gridded layer in one frame, row by row from the south.
function gridAt(layer, frame, column) {
  const cells = new Float64Array(layer.grid.NX * layer.grid.NY).fill(NaN);
  for (const strip of layer.strips ?? []) {
    if (strip.frame === frame) cells.set(decode(strip[column]), strip.first * layer.grid.NX);
  }
  return cells;
}

// pointsAt returns a layer's points in one frame.
function pointsAt(layer, frame) {
  return (layer.clouds ?? []).filter(cloud => cloud.frame === frame).flatMap(cloud => {
    const [x, y, value, sd] = [cloud.x, cloud.y, cloud.value, cloud.sd].map(decode);
    return Array.from(x, (_, i) => ({ x: x[i], y: y[i], value: value[i], sd: sd[i] }));
  });
}

// sampleOf returns about n of a column's values in one frame.
function sampleOf(layer, frame, column, n) {
  const all = layer.grid ? gridAt(layer, frame, column) : pointsAt(layer, frame).map(p => p[column]);
  const sample = [], step = Math.max(1, all.length / n + Math.SQRT1_2 - 1);
  for (let i = 0; i < all.length; i += step) sample.push(all[Math.floor(i)]);
  return sample.filter(Number.isFinite);
}

// spanOf returns an interval of some length that holds all but a share of the values at each end.
function spanOf(values, share = 0) {
  const sorted = Float64Array.from(values).filter(Number.isFinite).sort(), cut = Math.floor(share * sorted.length);
  const low = sorted[cut] ?? 0, high = sorted[sorted.length - 1 - cut] ?? 1;
  if (high > low) return [low, high];
  const room = Math.abs(low) / 100 || 1;
  return [low - room, high + room];
}

// numberText writes v to the decimal place of step.
function numberText(v, step) {
  if (!Number.isFinite(v)) return "none";
  const place = Math.floor(Math.log10(step) + 1e-9), size = Math.floor(Math.log10(Math.abs(v)));
  if (Math.abs(v) < 10 ** place / 2) return "0";
  const text = size >= 9 || size < -4
    ? v.toExponential(Math.min(15, Math.max(0, size - place)))
    : v.toLocaleString("en", { minimumFractionDigits: Math.min(15, Math.max(0, -place)), maximumFractionDigits: Math.min(15, Math.max(0, -place)) });
  return text.replaceAll("-", "−");
}

const threeDigits = v => numberText(v, Math.abs(v) / 100 || 1);

const MINUTE = 60e3, HOUR = 60 * MINUTE, DAY = 24 * HOUR;
const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");

// timeText writes a time in UTC, as finely as the report's times need.
function timeText(time) {
  const date = new Date(time), day = `${date.getUTCDate()} ${MONTHS[date.getUTCMonth()]} ${date.getUTCFullYear()}`;
  if (time % DAY === 0 && data.frames.every(f => f.time % DAY === 0)) return day;
  return `${day}, ${clockText(date, time % MINUTE !== 0)} UTC`;
}

const clockText = (date, seconds) => date.toISOString().split("T")[1].slice(0, seconds ? 8 : 5);

function longitudeText(x, step) {
  const east = x - 360 * Math.round(x / 360);
  return `${numberText(Math.abs(east), step)}°${east % 180 === 0 ? "" : east > 0 ? "E" : "W"}`;
}

const latitudeText = (y, step) => `${numberText(Math.abs(y), step)}°${y === 0 ? "" : y > 0 ? "N" : "S"}`;

function placeText({ x, y }) {
  const step = (data.view.MaxX - data.view.MinX) / 500;
  return onSphere ? `${longitudeText(x, step)}, ${latitudeText(y, step)}` : `x ${numberText(x, step)} m, y ${numberText(y, step)} m`;
}

// palette interpolates 256 colours between evenly spaced ones.
function palette(stops) {
  const rgb = stops.split(" ").map(hex => [0, 2, 4].map(at => parseInt(hex.slice(at, at + 2), 16)));
  return Array.from({ length: 256 }, (_, i) => {
    const at = i / 255 * (rgb.length - 1), k = Math.min(rgb.length - 2, Math.floor(at));
    return rgb[k].map((c, channel) => Math.round(c + (at - k) * (rgb[k + 1][channel] - c)));
  });
}

// Viridis, and magma reversed and without its black end, by Stéfan van der Walt and Nathaniel Smith (CC0). Their
// lightness changes evenly, so they read the same in grey and to colour-blind eyes.
const viridis = palette("440154 472d7b 3b528b 2c728e 21918c 28ae80 5ec962 addc30 fde725");
const magma = palette("fcfdbf fec287 fb8761 e55064 b5367a 812581 4f127b 1c1044");

const colourAt = (colours, [low, high], v) => colours[Math.max(0, Math.min(255, Math.round(255 * (v - low) / (high - low))))];
const cssColour = rgb => `rgb(${rgb})`;
