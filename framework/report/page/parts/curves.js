
// The logged curves, and the boxes that choose among them.
function showCurves() {
  const { groups, palette } = study;
  const alone = groups.length === 1;
  const SPLIT_COLOURS = { train: 0, validation: 1, test: 2, train_all: 5 };
  const splitColour = (split) => palette[SPLIT_COLOURS[split] ?? 3];

  // For each setting, whether each of its runs is drawn.
  const usualRuns = ({ runs }) => runs.map((run) => !run.broke || runs.every((other) => other.broke));
  const noRuns = ({ runs }) => runs.map(() => false);
  const showing = (test) => groups.map((group, index) => (test(group, index) ? usualRuns : noRuns)(group));
  const firstView = () => showing((group, index) => index < palette.length
    && (study.all_broke || group.runs.some((run) => !run.broke)));
  chosen.runs ??= firstView();
  // One run has no others to flatten, so its loss keeps its whole range, however wild.
  const lone = alone && groups[0].runs.length === 1;
  const isWild = ({ key, name, baseline }) => name === 'loss' && baseline > 0
    && (groups[0].runs[0].curves[key] ?? []).some(([, y]) => y > 100 * baseline);
  chosen.log ??= study.all_broke || (lone && study.metrics.some(isWild));

  function addBox(row, className, onChange) {
    const label = add(row, 'label', { className });
    const box = add(label, 'input', { type: 'checkbox', autocomplete: 'off' });
    box.addEventListener('change', () => {
      onChange(box.checked);
      choose();
    });
    return [label, box];
  }

  function addToggles(group, index) {
    const row = add(find('#toggles'), 'div');
    const status = (run) => {
      if (run.status === 'completed') return '';
      return ` (${run.status}${run.steps ? ` at step ${whole(run.steps)}` : ''})`;
    };
    const [label, all] = addBox(row, 'group', (on) => { chosen.runs[index] = (on ? usualRuns : noRuns)(group); });
    label.append(' ');
    if (!alone) addSwatch(label, settingColour(index), index >= palette.length);
    addSetting(label, group.label);
    if (group.runs.length === 1) label.append(status(group.runs[0]));
    if (!alone) {
      add(row, 'button', { textContent: 'only' })
        .addEventListener('click', () => choose({ runs: showing((other) => other === group) }));
    }
    const boxes = group.runs.length === 1 ? [] : group.runs.map((run, position) => {
      const [own, box] = addBox(row, '', (on) => { chosen.runs[index][position] = on; });
      own.append(` ${run.label}${status(run)}`);
      row.append(' ');
      return box;
    });
    renderers.push(() => {
      const runs = chosen.runs[index];
      all.checked = runs.includes(true);
      all.indeterminate = all.checked && usualRuns(group).some((usual, position) => usual && !runs[position]);
      row.classList.toggle('off', !all.checked);
      boxes.forEach((box, position) => {
        box.checked = runs[position];
        box.parentElement.classList.toggle('off', !box.checked);
      });
    });
  }

  function datasetsOf(metrics) {
    return metrics.flatMap((metric) => groups.flatMap((group, index) => group.runs
      .filter((run, position) => chosen.runs[index][position] && run.curves[metric.key])
      .map((run) => {
        const data = timePoints(run, run.curves[metric.key]);
        const colour = alone ? splitColour(metric.split) : settingColour(index);
        const isMarked = (point) => data.length === 1 || (point.step === run.saved_step && metric.split === 'validation');
        let dash = index >= palette.length ? [6, 3] : [];
        if (run.broke && !study.all_broke) dash = [2, 2];
        return {
          label: [alone ? '' : group.label, group.runs.length > 1 ? run.label : ''].filter(Boolean).join(', '),
          metric,
          run,
          data,
          borderColor: colour,
          backgroundColor: colour,
          borderWidth: group.runs.length > 1 ? 1.2 : 1.7,
          borderDash: dash,
          borderJoinStyle: 'round',
          pointRadius: data.some(isMarked) ? data.map((point) => (isMarked(point) ? 3.5 : 0)) : 0,
        };
      })));
  }

  /** The values that set the scale: not those of a curve far above most others. */
  function valuesInView(datasets, logarithmic) {
    const heights = datasets.map(({ data }) => data.map(({ y }) => y).filter((y) => !logarithmic || y > 0));
    const peaks = heights.map((values) => most(values.map(Math.abs)));
    const sound = peaks.filter((peak, index) => peak >= 0 && !datasets[index].run.broke).sort((a, b) => a - b);
    const isRate = datasets[0]?.metric.name === 'learning_rate';
    const usual = sound.length === 0 || isRate || lone ? Infinity : sound[Math.floor((sound.length - 1) / 4)];
    const limit = Math.max(usual * (logarithmic ? 1000 : 20), 1);
    const beyond = peaks.filter((peak) => peak > limit).length;
    return [heights.flatMap((values, index) => (peaks[index] <= limit ? values : values.slice(-1)))
      .filter((y) => Math.abs(y) <= limit), beyond];
  }

  /** How many of the chosen settings have a curve of these metrics, and why the others have none. */
  function coverage(metrics) {
    const hasCurve = (run) => metrics.some(({ key }) => run.curves[key]);
    const picked = groups.map(({ runs }, index) => runs.filter((run, position) => chosen.runs[index][position]))
      .filter((runs) => runs.length > 0);
    const blank = picked.filter((runs) => !runs.some(hasCurve));
    const causes = new Map();
    for (const [{ status, broke }] of blank) {
      let cause = status === 'completed' ? 'logged none' : 'logged nothing so far';
      if (broke) cause = `${status} before a first record`;
      causes.set(cause, (causes.get(cause) ?? 0) + 1);
    }
    return [picked.length - blank.length, [...causes].map(([cause, count]) => `${counted(count, 'setting')} ${cause}`).join(', and ')];
  }

  function drawChart(chart, metrics) {
    const datasets = datasetsOf(metrics);
    const unplaced = datasets.flatMap(({ data }) => data).filter(({ y }) => chosen.log && y <= 0).length;
    const logarithmic = chosen.log && datasets.some(({ data }) => data.some(({ y }) => y > 0));
    const [values, beyond] = valuesInView(datasets, logarithmic);
    for (const dataset of logarithmic ? datasets : []) {
      dataset.data = dataset.data.map((point) => (point.y > 0 ? point : { ...point, y: NaN }));
    }
    const [, missing] = coverage(metrics);
    const notes = missing ? [`No curve: ${missing}.`] : [];
    if (unplaced > 0) {
      notes.push(logarithmic ? `The log scale leaves out ${counted(unplaced, 'value')} of 0 or less.`
        : 'No value is above 0, so this scale stays linear.');
    }
    if (beyond > 0) notes.push(`${counted(beyond, 'curve')} ${beyond === 1 ? 'goes' : 'go'} far off this scale.`);
    chart.note.textContent = notes.join(' ');
    const [{ split, label, name }] = metrics;
    const lines = baselineGuides(metrics[0]);
    const runs = [...new Set(datasets.map(({ run }) => run))];
    if (runs.length === 1 && runs[0].saved_step) {
      const [{ x }] = timePoints(runs[0], [[runs[0].saved_step]]);
      lines.push({ x, text: `saved: step ${whole(runs[0].saved_step)}` });
    }
    const title = alone || name === 'learning_rate' ? label : `${split} ${label}`;
    draw(chart, datasets, { x: timeAxis(), y: axisAround(values, title, logarithmic) }, lines);
  }

  // One setting has its splits in one chart. Several have a chart for each split, held-out ones first.
  const names = [...new Set(study.metrics.map(({ name }) => name))]
    .sort((one, other) => (one === 'learning_rate') - (other === 'learning_rate'));
  const panels = names.flatMap((name) => {
    const metrics = study.metrics.filter((metric) => metric.name === name);
    return alone ? [metrics] : metrics.sort((a, b) => (a.split === 'train') - (b.split === 'train')).map((one) => [one]);
  });
  const describe = (point, { metric, label, run }) => [
    `${metric.split} ${metric.name} ${point.y}`,
    timeText(point) + (point.step === run.saved_step ? ', saved' : ''),
    label,
  ].filter(Boolean);

  find('#curves').hidden = false;
  for (const metrics of panels) {
    const description = metrics.map(({ key }) => key).join(', ');
    const chart = addChart(find('#curves .charts'), { type: 'line', description, describe });
    renderers.push(() => drawChart(chart, metrics));
  }
  if (!alone || groups[0].runs.length > 1) groups.forEach(addToggles);
  find('#toggles').classList.toggle('short', groups.length <= palette.length && !alone
    && groups.every((group) => group.runs.length === 1 && group.label.length < 36));
  if (alone) {
    const splits = [...new Set(study.metrics.map((metric) => metric.split))];
    addLegend(find('#curves .charts'), splits.map((split) => [split, splitColour(split)]));
  }

  find('#choose').hidden = alone;
  find('#first').addEventListener('click', () => choose({ runs: firstView() }));
  find('#all').addEventListener('click', () => choose({ runs: showing(() => true) }));
  find('#none').addEventListener('click', () => choose({ runs: showing(() => false) }));
  find('#log').addEventListener('change', ({ target }) => choose({ log: target.checked }));
  renderers.push(() => {
    const [drawn, missing] = coverage(study.metrics);
    const saved = groups.some((group, index) => group.runs.some((run, position) => run.saved_step && chosen.runs[index][position]));
    find('#drawn').textContent = `${drawn} of ${counted(groups.length, 'setting')} ${drawn === 1 ? 'is' : 'are'} drawn`
      + (missing ? `; ${missing}` : '');
    find('#log').checked = chosen.log;
    find('#curves > .note').textContent = 'A point of a training curve is the mean over the steps since the one before.'
      + (saved ? ' A dot marks the step whose weights were saved.' : '');
  });
}

if (study.metrics.length > 0) showCurves();
