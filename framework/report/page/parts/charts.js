'use strict';

// What all charts share. Users' text reaches the page through textContent and the canvas alone,
// never as markup.
const study = JSON.parse(document.getElementById('study').textContent);
const find = (selector) => document.querySelector(selector);

Chart.defaults.animation = false;
Chart.defaults.maintainAspectRatio = false;
Chart.defaults.devicePixelRatio = Math.max(2, devicePixelRatio);
Chart.defaults.color = '#333';
Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
Chart.defaults.font.size = 12;
Chart.defaults.interaction.mode = 'nearest';
Chart.defaults.interaction.axis = 'xy';
Chart.defaults.interaction.intersect = false;
Chart.defaults.plugins.legend.display = false;

const [BLUE, RED, GREY] = [study.palette[0], '#b3400a', '#777777'];
/** A setting has one colour in every chart. Those after the palette's are pale, and far apart in hue. */
const settingColour = (index) => study.palette[index] ?? `hsl(${Math.round(index * 137.5) % 360}, 30%, 62%)`;
const whole = (number) => number.toLocaleString('en-US');
const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? '' : 's'}`;
const least = (numbers) => numbers.reduce((one, other) => Math.min(one, other), Infinity);
const most = (numbers) => numbers.reduce((one, other) => Math.max(one, other), -Infinity);

function brief(number) {
  const size = Math.abs(number);
  const plain = size === 0 || (size >= 1e-4 && size < 1e12);
  return plain
    ? number.toLocaleString('en-US', { maximumSignificantDigits: 12 })
    : Number(number.toPrecision(6)).toExponential().replace('+', '');
}

function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function addSwatch(parent, colour, dashed = false) {
  Object.assign(add(parent, 'span', { className: 'swatch' }).style, {
    borderColor: colour, borderTopStyle: dashed ? 'dashed' : 'solid',
  });
}

/** A setting's label, which breaks between its pairs, or else before a value. */
function addSetting(parent, label) {
  for (const word of label.split(/( )/)) {
    const end = word.indexOf('=') + 1;
    const pieces = [word.slice(0, end), document.createElement('wbr'), word.slice(end)];
    if (end > 0) add(parent, 'span', { className: 'value' }).append(...pieces);
    else parent.append(word);
  }
}

/** Puts a line of [text, colour] entries before some charts. */
function addLegend(charts, entries) {
  const legend = Object.assign(document.createElement('div'), { className: 'legend' });
  charts.before(legend);
  for (const [text, colour] of entries) {
    const entry = add(legend, 'span', { className: 'chip' });
    addSwatch(entry, colour);
    addSetting(entry, text);
  }
}

function linearAxis(text) {
  return {
    type: 'linear',
    title: { display: text !== '', text },
    grid: { color: '#ececec', tickLength: 5 },
    ticks: { callback: brief, maxTicksLimit: 7, maxRotation: 0, includeBounds: false },
  };
}

/** Round values between two positive ends, at most about seven. */
function logTicks(low, high) {
  const [first, last] = [Math.floor(Math.log10(low)), Math.ceil(Math.log10(high))];
  const decades = Math.log10(high / low);
  const stride = Math.max(1, Math.ceil(decades / 6));
  let factors = decades > 3.2 ? [1] : [1, 3];
  if (decades < 2.2) factors = decades < 0.8 ? [1, 1.5, 2, 3, 4, 5, 6, 8] : [1, 2, 5];
  const values = [];
  for (let power = Math.floor(first / stride) * stride; power <= last; power += stride) {
    values.push(...factors.map((factor) => Number(`${factor}e${power}`)));
  }
  const within = values.filter((value) => value >= low && value <= high);
  return within.length > 1 ? within : [low, high].map((value) => Number(value.toPrecision(3)));
}

/** An axis around `values`, with some air. A logarithmic one needs them to be positive. */
function axisAround(values, text, logarithmic) {
  const [low, high] = values.length > 0 ? [least(values), most(values)] : [1, 1];
  if (logarithmic) {
    const air = Math.max((high / low) ** 0.04, 1.02);
    return {
      ...linearAxis(text),
      type: 'logarithmic',
      min: low / air,
      max: high * air,
      ticks: { callback: brief, maxRotation: 0 },
      afterBuildTicks: (axis) => { axis.ticks = logTicks(axis.min, axis.max).map((value) => ({ value })); },
    };
  }
  const air = (high - low || Math.abs(high) || 1) * 0.05;
  return { ...linearAxis(text), min: low - air, max: high + air };
}

/** The x axis of what was logged. */
function timeAxis() {
  const axis = { ...linearAxis(study.x_label), min: 0, bounds: 'data' };
  axis.ticks.precision = 0;
  // The last step would get a tick of its own, however near the one before.
  axis.afterBuildTicks = (scale) => {
    scale.ticks = scale.ticks.filter(({ value }, index, all) => index < 2 || value >= 0.999 * index * all[1].value);
  };
  return axis;
}

/** A run's logged points, each with its exact step for the tooltip. */
function timePoints(run, points) {
  const unit = study.x_label === 'epoch' ? run.steps_per_epoch : 1;
  return points.map(([step, y]) => ({ x: step / unit, y, step }));
}

function timeText({ x, step }) {
  return `step ${whole(step)}${study.x_label === 'epoch' ? `, epoch ${Math.ceil(x)}` : ''}`;
}

/** Unlike the library's own, this tooltip wraps its lines, and so is never cut off. */
function showTooltip(box, describe, { chart, tooltip }) {
  box.hidden = tooltip.opacity === 0 || !tooltip.dataPoints?.length;
  if (box.hidden) return;
  const [{ raw, dataset, element }] = tooltip.dataPoints;
  box.replaceChildren();
  describe(raw, dataset).forEach((line) => add(box, 'div', { textContent: line }));
  const y = Math.min(Math.max(element.y, 0), chart.height);
  box.style.left = '0';
  box.style.left = `${Math.max(0, Math.min(element.x - box.offsetWidth / 2, chart.width - box.offsetWidth))}px`;
  box.style.top = `${y > box.offsetHeight + 12 ? y - box.offsetHeight - 10 : y + 12}px`;
}

/** Draws `chart.guides`: each a dashed line at an `x` or a `y`, or the `diagonal`, with its `text`. */
const guides = {
  id: 'guides',
  beforeDatasetsDraw({ ctx, chartArea: area, scales: { x, y }, guides: lines = [] }) {
    ctx.save();
    Object.assign(ctx, { strokeStyle: GREY, fillStyle: '#555', lineWidth: 1, font: `11px ${Chart.defaults.font.family}` });
    ctx.setLineDash([4, 3]);
    for (const line of lines.filter((each) => each.y === undefined || (each.y > y.min && each.y < y.max))) {
      const [across, down] = [x.getPixelForValue(line.x), y.getPixelForValue(line.y)];
      let ends = line.y === undefined ? [across, y.top, across, y.bottom] : [area.left, down, area.right, down];
      if (line.diagonal) ends = [area.left, y.bottom, area.right, y.top];
      ctx.beginPath();
      ctx.moveTo(ends[0], ends[1]);
      ctx.lineTo(ends[2], ends[3]);
      ctx.stroke();
      const leftwards = line.y !== undefined || across > (area.left + area.right) / 2;
      ctx.textAlign = leftwards ? 'right' : 'left';
      if (line.y === undefined) {
        ctx.fillText(line.text ?? '', across + (leftwards ? -4 : 4), (y.top + y.bottom) / 2);
      } else {
        ctx.fillText(line.text ?? '', area.right - 3, down + (down < y.top + 14 ? 12 : -4));
      }
    }
    ctx.restore();
  },
};

/** `describe(point, dataset)` gives the lines of a tooltip. The chart's `note` lies below it. */
function addChart(parent, { type, description, caption, describe }) {
  const figure = add(parent, 'figure');
  if (caption) {
    add(add(figure, 'figcaption', { textContent: caption[0] }), 'span', { textContent: caption[1] ?? '' });
  }
  const frame = add(figure, 'div', { className: 'frame' });
  const canvas = add(frame, 'canvas');
  canvas.setAttribute('role', 'img');
  canvas.setAttribute('aria-label', description);
  const box = add(frame, 'div', { className: 'tooltip', hidden: true });
  const tooltip = { enabled: false, external: (context) => showTooltip(box, describe, context) };
  const options = { layout: { padding: { top: 6, right: 6 } }, plugins: { tooltip } };
  const chart = new Chart(canvas, { type, options, plugins: [guides] });
  chart.note = add(figure, 'p', { className: 'note' });
  return chart;
}

function draw(chart, datasets, scales, lines = []) {
  chart.guides = lines;
  chart.data.datasets = datasets;
  chart.options.scales = scales;
  chart.update();
}

/** A point with no neighbours is on no line, and so needs a dot. */
const isAlone = (data, index) => [index - 1, index + 1].every((other) => !Number.isFinite(data[other]?.y));

const baselineGuides = ({ baseline }) => (baseline === null ? [] : [{ y: baseline, text: 'baseline' }]);

// What the reader has chosen is kept with the browser's history, so that Back brings it back. The
// controls are always set from it.
// A page that was written anew starts afresh.
const edition = document.getElementById('study').textContent.length;
const chosen = history.state?.edition === edition ? history.state : { edition };
const renderers = [];

function choose(change = {}) {
  history.replaceState(Object.assign(chosen, change), '');
  renderers.forEach((render) => render());
}

addEventListener('pageshow', () => setTimeout(() => choose()));

// A canvas does not learn of the paper's size in time.
addEventListener('beforeprint', () => Object.values(Chart.instances).forEach((chart) => chart.resize(332, 230)));
addEventListener('afterprint', () => Object.values(Chart.instances).forEach((chart) => chart.resize()));
