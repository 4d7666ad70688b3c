
// A regression's predictions against the truth, and their residuals.
function showPredictions(parent, { name, truth, prediction }) {
  const describe = ({ row }) => [`predicted ${prediction[row]}`, `true ${truth[row]}`];
  const dots = (x, y) => [{
    data: truth.map((_, row) => ({ x: x[row], y: y[row], row })),
    pointRadius: 2.3,
    borderWidth: 0,
    backgroundColor: `${BLUE}${truth.length > 100 ? '88' : 'cc'}`,
  }];
  const both = [...truth, ...prediction];
  draw(addChart(parent, { type: 'scatter', description: `predicted against true ${name}`, describe }), dots(truth, prediction), {
    x: axisAround(both, `true ${name}`, false),
    y: axisAround(both, `predicted ${name}`, false),
  }, [{ diagonal: true }]);

  const residuals = truth.map((value, row) => value - prediction[row]);
  const reach = most(residuals.map(Math.abs));
  draw(addChart(parent, { type: 'scatter', description: `residuals of ${name}`, describe }), dots(prediction, residuals), {
    x: axisAround(prediction, `predicted ${name}`, false),
    y: axisAround([-reach, reach], 'residual: true − predicted', false),
  }, [{ y: 0 }]);
}

for (const parent of document.querySelectorAll('[data-head]')) {
  const head = study.heads[parent.dataset.head];
  head.values.forEach((values) => showPredictions(parent, values));
  if (head.forecasts.length > 0) showForecasts(parent, head);
}

choose();
