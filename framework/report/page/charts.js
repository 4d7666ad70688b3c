'use strict';

// Users' text reaches the page through textContent and the canvas alone, never as markup.
const study = JSON.parse(document.getElementById('study').textContent);

Chart.defaults.animation = false;
Chart.defaults.maintainAspectRatio = false;
Chart.defaults.color = '#333';
Chart.defaults.font.size = 13;
Chart.defaults.plugins.legend.display = false;

const colourOf = (index) => study.palette[index % study.palette.length];
const brief = (number) => String(Number(number.toPrecision(5)));
const axis = (text, type) => ({ type, title: { display: true, text }, grid: { color: '#eee' } });

/** Labels only the ticks of a log scale that leave each other room. */
function logAxis(text) {
  const callback = (value, _, ticks) =>
    (ticks.length > 20 ? /^1e/ : /^[125]e/).test(Number(brief(value)).toExponential()) || ticks.length < 9
      ? brief(value) : '';
  return { ...axis(text, 'logarithmic'), ticks: { callback, autoSkip: false, maxRotation: 0 } };
}

function addChart(parentId, description, config) {
  const canvas = document.createElement('canvas');
  canvas.setAttribute('role', 'img');
  canvas.setAttribute('aria-label', description);
  document.getElementById(parentId).appendChild(document.createElement('div')).append(canvas);
  return new Chart(canvas, config);
}

function addCheckbox(parent, text, colour, onChange) {
  const box = Object.assign(document.createElement('input'), { type: 'checkbox' });
  box.style.accentColor = colour;
  box.addEventListener('change', () => {
    onChange(box.checked);
    drawCurves();
  });
  parent.appendChild(document.createElement('label')).append(box, ' ', text);
  return box;
}

function addToggles(group, index) {
  const row = document.getElementById('toggles').appendChild(document.createElement('div'));
  const all = addCheckbox(row, group.label, colourOf(index), (checked) => {
    group.runs.forEach((run) => { run.box.checked = checked; });
  });
  all.parentElement.className = 'group';
  const showState = () => {
    const shown = group.runs.filter((run) => run.box.checked).length;
    all.checked = shown > 0;
    all.indeterminate = shown > 0 && shown < group.runs.length;
  };
  for (const run of group.runs) {
    run.box = addCheckbox(row, run.label, colourOf(index), showState);
    // A diverged run would flatten every other curve.
    run.box.checked = index < study.palette.length && (!run.broke || study.all_broke);
  }
  showState();
}

function curvesOf(metric) {
  return study.groups.flatMap((group, index) => group.runs
    .filter((run) => run.box.checked && run.curves[metric].length > 0)
    .map((run) => ({
      label: `${group.label}, ${run.label}`,
      data: run.curves[metric].map(([x, y]) => ({ x, y })),
      borderColor: colourOf(index),
      backgroundColor: colourOf(index),
      borderWidth: 1.4,
      pointRadius: run.curves[metric].length === 1 ? 3 : 0,
    })));
}

const curveCharts = study.metrics.map((metric) => addChart('curves', metric, {
  type: 'line',
  options: {
    interaction: { mode: 'nearest', axis: 'xy', intersect: false },
    plugins: {
      tooltip: {
        callbacks: {
          title: ([item]) => `${study.x_label} ${brief(item.raw.x)}`,
          label: (item) => `${item.dataset.label}: ${brief(item.raw.y)}`,
        },
      },
    },
  },
}));

function drawCurves() {
  const logarithmic = document.getElementById('log').checked;
  study.metrics.forEach((metric, index) => {
    const chart = curveCharts[index];
    const name = metric.replace('.', ' ');
    chart.data.datasets = curvesOf(metric);
    chart.options.scales = {
      x: { ...axis(study.x_label, 'linear'), bounds: 'data', ticks: { includeBounds: false } },
      y: logarithmic ? logAxis(name) : axis(name, 'linear'),
    };
    chart.update();
  });
}

/** The ranking metric against one setting: a small mark for each run, and a large one for a mean. */
function drawEffect(key, column) {
  const values = study.groups.map((group) => group.values[column]);
  const numeric = values.every((value) => typeof value === 'number');
  const wide = numeric && Math.min(...values) > 0 && Math.max(...values) >= 20 * Math.min(...values);
  const name = study.metric.replace('.', ' ');
  const marks = (pointsOf, style) => study.groups.map((group, index) => ({
    data: pointsOf(group).filter((point) => point.y !== null)
      .map((point) => ({ ...point, x: numeric ? values[index] : String(values[index]) })),
    borderColor: colourOf(index),
    ...style(colourOf(index)),
  }));
  let x = { ...axis(key, 'category'), labels: [...new Set(values.map(String))], offset: true };
  if (numeric) {
    x = wide ? { ...logAxis(key), offset: true } : { ...axis(key, 'linear'), grace: '5%' };
  }
  addChart('effects', `${name} against ${key}`, {
    type: 'scatter',
    data: {
      datasets: [
        ...marks((group) => group.runs.map((run) => ({ y: run.result, note: `${group.label}, ${run.label}` })),
          (colour) => ({ pointRadius: 2.5, backgroundColor: colour })),
        ...marks((group) => [{ y: group.mean, note: `${group.label}, mean` }],
          () => ({ pointRadius: 8, pointHoverRadius: 9, borderWidth: 2, pointStyle: 'rectRot', backgroundColor: 'transparent' })),
      ],
    },
    options: {
      scales: { x, y: { ...axis(name, 'linear'), grace: '5%' } },
      plugins: { tooltip: { callbacks: { title: () => '', label: (item) => `${item.raw.note}: ${brief(item.raw.y)}` } } },
    },
  });
}

study.groups.forEach(addToggles);
document.getElementById('log').addEventListener('change', drawCurves);
drawCurves();
if (document.getElementById('effects')) {
  study.keys.forEach(drawEffect);
}
