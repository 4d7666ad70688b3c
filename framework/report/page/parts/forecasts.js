
// Forecasts against what came, and their error by how far ahead they look.
function showForecast(parent, horizon, { name, series, past, first_row: firstRow, times, truth, prediction, intervals }) {
  const came = [...past, ...truth];
  if (prediction.length === 0) return;
  const start = least([...came, ...prediction].map(([row]) => row));
  const [end] = prediction.at(-1);
  const timeOf = (x) => times[x - 1 + start - firstRow];
  // A line breaks where a value is missing, and where another forecast begins.
  const line = (points, begins) => points.flatMap(([row, y], index) => [
    ...(index > 0 && (row > points[index - 1][0] + 1 || begins(row)) ? [{ x: row - start + 0.5, y: NaN }] : []),
    { x: row - start + 1, y, ahead: horizon - ((end - row) % horizon) },
  ]);
  const style = (data, colour, borderWidth, isMarked) => ({
    data,
    borderWidth,
    borderColor: colour,
    backgroundColor: colour,
    borderJoinStyle: 'round',
    pointRadius: data.map((point, index) => (isMarked(point) || isAlone(data, index) ? 2.3 : 0)),
  });
  const begins = (row) => horizon > 1 && (end - row) % horizon === horizon - 1;
  const datasets = [
    { label: 'forecast', ...style(line(prediction, begins), BLUE, 1.8, ({ ahead }) => horizon > 1 && ahead === 1) },
    { label: 'true', ...style(line(came, () => false), '#444444', 1.1, () => false) },
  ];
  const bounds = intervals.length === prediction.length ? intervals : [];
  for (const side of bounds.length > 0 ? [0, 1] : []) {
    const edge = line(prediction.map(([row], index) => [row, bounds[index][side]]), begins);
    datasets.push({
      label: side === 0 ? 'lower bound' : 'upper bound',
      ...style(edge, `${BLUE}33`, 0, () => false),
      fill: side === 1 ? '-1' : false,
    });
  }
  const x = { ...linearAxis(times.length > 0 ? '' : 'step'), min: 0.5, max: end - start + 1.5 };
  x.ticks.precision = 0;
  if (times.length > 0) {
    Object.assign(x.ticks, { callback: (value) => timeOf(value)?.split(' ') ?? '', autoSkip: false });
    // As many as have room, evenly spaced from the first step that is forecast.
    x.afterBuildTicks = (axis) => {
      const label = 7 * most(times[0].split(' ').map((part) => part.length)) + 8;
      const stride = Math.ceil((x.max - x.min) * label / Math.max(axis.chart.width - 60, label));
      const first = prediction[0][0] - start + 1;
      axis.ticks = [];
      for (let value = ((first - 1) % stride) + 1; value < x.max; value += stride) axis.ticks.push({ value });
    };
  }
  const describe = (point, { label }) => [
    `${label} ${point.y}`,
    timeOf(point.x) ?? `step ${point.x}`,
    label === 'forecast' ? `${counted(point.ahead, 'step')} ahead` : '',
  ].filter(Boolean);
  const starts = datasets[0].data.filter(({ ahead }) => horizon > 1 && ahead === 1);
  const chart = addChart(parent, { type: 'line', description: `forecast of ${name}`, caption: series ? [series] : null, describe });
  draw(chart, datasets, { x, y: axisAround([...came, ...prediction].map(([, y]) => y).concat(bounds.flat()), name, false) },
    starts.length <= 5 ? starts.map((point) => ({ x: point.x - 0.5 })) : []);
}

function showForecasts(parent, { horizon, forecasts, errors_ahead: errors, error_name: errorName }) {
  addLegend(parent, [['what came', '#444444'], ['forecast', BLUE]]);
  forecasts.forEach((forecast) => showForecast(parent, horizon, forecast));
  if (errors.length < 2) return;
  const describe = ({ x, y }) => [`${errorName} ${y}`, `${counted(x, 'step')} ahead`];
  const data = errors.map(([x, y]) => ({ x, y }));
  const x = { ...linearAxis('steps ahead'), min: 0.5, max: horizon + 0.5 };
  x.ticks.precision = 0;
  draw(
    addChart(parent, { type: 'line', description: 'error by steps ahead', describe }),
    [{ data, borderColor: BLUE, backgroundColor: BLUE, borderWidth: 1.7, pointRadius: horizon > 30 ? 0 : 2.3 }],
    { x, y: { ...axisAround([0, ...data.map(({ y }) => y)], `${errorName} over all windows`, false), min: 0 } },
  );
}
