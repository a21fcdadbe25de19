// The time series, the variograms and the calibration plot.

function samplesOf(series) {
  const [value, sd, sdObs] = [series.value, series.sd, series.sdObs].map(decode);
  return series.times.map((time, i) => ({ time, value: value[i], sd: sd[i], sdObs: sdObs[i] }));
}

function drawSeries() {
  const Z95 = 1.96, edge = (samples, column, side) => samples.map(s => [s.time, s.value + side * Z95 * s[column]]);
  const times = spanOf(data.predictions.series.flatMap(series => series.times));
  const places = data.places.map((place, k) => {
    const predicted = samplesOf(data.predictions.series[k]);
    const read = samplesOf(data.readings.series[k]).filter(s => s.time >= times[0] && s.time <= times[1]);
    return { place, predicted, read, letter: placeLetter(k) };
  });
  const [low, high] = spanOf(places.flatMap(({ predicted, read }) =>
    [...edge(predicted, "sdObs", -1), ...edge(predicted, "sdObs", 1)].map(pair => pair[1]).concat(read.map(s => s.value))));
  const span = [low - (high - low) / 30, high + (high - low) / 30], text = v => numberText(v, (high - low) / 300);
  const bands = data.sd ? [["inner", "95% interval of the field"], ["outer", "and of a new reading"]] : [];
  legend(byId("series-legend"), [["line", "Mean"], ...bands, ...places.some(p => p.read.length) ? [["dot", "Readings"]] : []]);

  for (const { place, predicted, read, letter } of places.filter(p => p.predicted.length)) {
    const detail = placeText(place) + (place.remote ? ", far from the readings" : "");
    const left = Math.max(44, 12 + 7 * numberText(high, (high - low) / 10).length);
    const chart = new Chart(byId("series"), { title: letter, detail, height: 160, left, x: { span: times, ticks: timeTicks }, y: { span } });
    for (const [kind, column] of data.sd ? [["outer", "sdObs"], ["inner", "sd"]] : []) {
      chart.path(kind, [...edge(predicted, column, -1), ...edge(predicted, column, 1).reverse()]);
    }
    chart.path(predicted.length > 300 ? "line fine" : "line", predicted.map(s => [s.time, s.value]));
    for (const s of read) chart.dot(s.time, s.value, Math.max(0.8, Math.min(2.6, 17 / Math.sqrt(read.length))));
    chart.explain(({ x }) => {
      const s = nearest(predicted, p => Math.abs(p.time - x)), r = read.find(p => p.time === s.time);
      return [timeText(s.time), `mean ${text(s.value)}`, data.sd && `sd ${threeDigits(s.sd)}`, r && `reading ${text(r.value)}`];
    });
  }
}

function drawVariograms() {
  legend(byId("variogram-legend"), [["dot", "Empirical (larger with more pairs)"], ["line", "Fitted"]]);
  const top = 1.06 * Math.max(...data.variograms.flatMap(v => v.bins.flatMap(bin => [bin.empirical, bin.fitted]))) || 1;
  for (const { title, unit, bins } of data.variograms) {
    // Lags that span orders of magnitude go on a logarithmic axis, so that every scale shows.
    const [first, last] = spanOf(bins.map(bin => bin.lag)), logarithmic = first > 0 && last > 30 * first;
    const at = logarithmic ? Math.log10 : v => v, pairs = Math.max(...bins.map(bin => bin.pairs));
    const powers = span => multiples(1, [span[0] - 1, span[1]]).flatMap(p => (span[1] - span[0] > 4 ? [1] : [1, 3]).map(m => m * 10 ** p))
      .map(v => [at(v), numberText(v, v)]).filter(([v]) => v >= span[0] && v <= span[1]);
    const x = logarithmic ? { span: [at(first) - 0.08, at(last) + 0.08], ticks: powers } : { span: [0, 1.04 * last] };
    const chart = new Chart(byId("variograms"), { title, height: 210, left: 66, x: { ...x, title: `Lag (${unit})` }, y: { span: [0, top], title: "Semivariance" } });
    chart.path("line", bins.map(bin => [at(bin.lag), bin.fitted]));
    for (const bin of bins) chart.dot(at(bin.lag), bin.empirical, 2 + 2.4 * Math.sqrt(bin.pairs / pairs));
    chart.explain(pointer => {
      const bin = nearest(bins, b => Math.abs(at(b.lag) - pointer.x));
      return [`lag ${threeDigits(bin.lag)} ${unit}`, `empirical ${threeDigits(bin.empirical)}`, `fitted ${threeDigits(bin.fitted)}`, `${numberText(bin.pairs, 1)} pairs`];
    });
  }
}

function drawCalibration() {
  const percent = (v, step) => `${numberText(100 * v, 100 * step)}%`, axis = title => ({ span: [0, 1], ticks: numberTicks(percent), title });
  const chart = new Chart(byId("calibration"), {
    title: "Calibration", detail: "honest intervals follow the dashed line", height: 300, inner: 360, left: 66,
    x: axis("Probability of the interval"), y: axis("Held-out readings inside it"),
  });
  chart.path("ideal", [[0, 0], [1, 1]]);
  chart.path("line", data.calibration.map(p => [p.nominal, p.observed]));
  for (const p of data.calibration) chart.dot(p.nominal, p.observed, 3);
  chart.explain(({ x }) => {
    const p = nearest(data.calibration, q => Math.abs(q.nominal - x));
    return [`${percent(p.nominal, 0.01)} intervals hold ${percent(p.observed, 0.001)}`];
  });
}

drawMaps();
if (data.places) drawSeries();
if (data.variograms) drawVariograms();
if (data.calibration) drawCalibration();
drawTiles();
