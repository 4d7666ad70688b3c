// Uses a report as a reader would, and leaves what it saw in <pre id="seen">.
addEventListener('load', () => {
  const chartsIn = (id) => [...document.querySelectorAll(`#${id} canvas`)].map(Chart.getChart);
  const texts = (selector) => [...document.querySelectorAll(selector)].map((each) => each.textContent);
  const [chart] = chartsIn('curves');
  const seen = {
    errors,
    fetched: performance.getEntriesByType('resource').map((each) => each.name),
    title: texts('h1')[0],
    toggles: texts('#toggles .group').map((text) => text.trim()),
    effects: chartsIn('effects').map((each) => each.options.scales.x.title.text),
    effect_end: chartsIn('effects').at(-1).scales.x.max,
    curve_counts: [chart.data.datasets.length],
  };
  for (const selector of ['#toggles .group input', '#toggles .group + label input']) {
    document.querySelector(selector).click();
    seen.curve_counts.push(chart.data.datasets.length);
  }
  document.getElementById('log').click();
  seen.scale = chart.scales.y.type;

  const point = chart.getDatasetMeta(0).data[0];
  const corner = chart.canvas.getBoundingClientRect();
  chart.canvas.dispatchEvent(
    new MouseEvent('mousemove', { clientX: corner.x + point.x + 2, clientY: corner.y + point.y + 2 }));
  seen.tooltip = [...chart.tooltip.title, ...chart.tooltip.body.flatMap((each) => each.lines)];
  Object.assign(document.body.appendChild(document.createElement('pre')),
    { id: 'seen', textContent: JSON.stringify(seen) });
});
