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

/** A log scale labels 1, 2 and 5 in each decade, or only the 1 where there are many decades. */
function logAxis(text) {
  const callback = (value, _, ticks) => {
    const wanted = ticks.length > 28 ? /^1e/ : /^[125]e/;
    const round = wanted.test(Number(brief(value)).toExponential());
    return round || ticks.length < 9 ? brief(value) : '';
  };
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
      x: { ...axis(study.x_label, 'linear'), min: 0, ticks: { precision: 0, maxTicksLimit: 7 } },
      y: logarithmic ? logAxis(name) : axis(name, 'linear'),
    };
    chart.update();
  });
}

function settingAxis(key, values) {
  if (values.some((value) => typeof value !== 'number')) {
    return { ...axis(key, 'category'), labels: [...new Set(values.map(String))], offset: true };
  }
  const [least, most] = [Math.min(...values), Math.max(...values)];
  return least > 0 && most >= 20 * least
    ? { ...logAxis(key), min: least / 1.5, max: most * 1.5 }
    : { ...axis(key, 'linear'), grace: '5%' };
}

/** The ranking metric against one setting: a dot for each run, and a diamond for each mean. */
function drawEffect(key, column) {
  const name = study.metric.replace('.', ' ');
  // A setting with no result, such as a rate that diverged, would squeeze the others into a corner.
  const measured = study.groups.filter((group) => group.mean !== null);
  const scale = settingAxis(key, measured.map((group) => group.values[column]));
  const datasets = study.groups.flatMap((group, index) => {
    const x = scale.labels ? String(group.values[column]) : group.values[column];
    const marks = (results, style) => ({
      data: results
        .filter(({ result }) => result !== null)
        .map(({ result, label }) => ({ x, y: result, note: `${group.label}, ${label}` })),
      borderColor: colourOf(index),
      ...style,
    });
    return [
      marks(group.runs, { pointRadius: 2.5, backgroundColor: colourOf(index) }),
      marks([{ result: group.mean, label: 'mean' }], {
        pointStyle: 'rectRot', pointRadius: 8, pointHoverRadius: 9, backgroundColor: 'transparent',
      }),
    ];
  });
  const callbacks = { title: () => '', label: ({ raw }) => `${raw.note}: ${brief(raw.y)}` };
  addChart('effects', `${name} against ${key}`, {
    type: 'scatter',
    data: { datasets },
    options: {
      scales: { x: scale, y: axis(name, 'linear') },
      plugins: { tooltip: { callbacks } },
    },
  });
}

study.groups.forEach(addToggles);
document.getElementById('log').addEventListener('change', drawCurves);
drawCurves();
if (document.getElementById('effects')) {
  study.keys.forEach(drawEffect);
}
