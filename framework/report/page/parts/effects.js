
// The ranking metric against each parameter.
function showEffects(ranking) {
  const runs = study.groups.flatMap((group, index) => group.runs.map((run) => ({ ...run, group, index })));
  const having = (standing) => runs.filter((run) => run.standing === standing);
  const name = `${ranking.split} ${ranking.label}`;
  const results = having('result').map(({ result }) => result);
  const sign = ranking.higher_is_better ? -1 : 1;
  // A dropped run's last figure may widen the scale, but no further than the baseline.
  const bound = most([...results, ...(ranking.baseline === null ? [] : [ranking.baseline])].map((y) => sign * y));
  const isPlaced = (run) => run.standing === 'result'
    || (run.standing === 'dropped' && run.result !== null && (sign * run.result <= bound || ranking.baseline === null));
  const values = runs.filter(isPlaced).map(({ result }) => result);
  const logarithmic = sign > 0 && least(values) > 0 && most(values) > 8 * least(values);

  // Runs with no place on the scale lie in strips at its bad end.
  const stripOf = (run) => (run.standing === 'diverged' ? 'diverged' : 'off scale');
  const outside = runs.filter((run) => run.standing !== 'none' && !isPlaced(run));
  const strips = ['diverged', 'off scale'].filter((strip) => outside.some((run) => stripOf(run) === strip));

  function parameterAxis({ key, scale, labels, positions }) {
    if (scale !== 'list') return axisAround(positions, key, scale === 'logarithmic');
    const shorten = (label) => (label.length > 28 ? `${label.slice(0, 27)}…` : label);
    return {
      ...linearAxis(key),
      min: -0.5,
      max: labels.length - 0.5,
      grid: { display: false },
      ticks: { callback: (position) => shorten(labels[position] ?? ''), autoSkip: labels.length > 16 },
      afterBuildTicks: (axis) => { axis.ticks = labels.map((_, value) => ({ value })); },
    };
  }

  /** Runs that share a listed value stand side by side, so that each can be counted. */
  function placesOf({ scale, positions }) {
    if (scale !== 'list') return runs.map((run) => positions[run.index]);
    const columns = new Map();
    runs.forEach((run) => columns.set(positions[run.index], [...columns.get(positions[run.index]) ?? [], run]));
    return runs.map((run) => {
      const column = columns.get(positions[run.index]);
      return positions[run.index] + (column.indexOf(run) - (column.length - 1) / 2) * Math.min(0.09, 0.66 / column.length);
    });
  }

  function describe({ run, group }) {
    if (group) return [`${ranking.key} ${brief(Number(group.mean.toPrecision(6)))}`, `${group.label}, mean`];
    const ending = run.status === 'completed' ? '' : `${run.status} at step ${whole(run.steps)}`;
    return [run.result === null ? '' : `${ranking.key} ${run.result}`, ending, `${run.group.label}, ${run.label}`].filter(Boolean);
  }

  function drawEffect(effect) {
    const places = new Map(placesOf(effect).map((x, position) => [runs[position], x]));
    const marks = (label, some, style) => ({
      label,
      yAxisID: some.some(isPlaced) || some.length === 0 ? 'y' : 'strips',
      data: some.map((run) => ({ x: places.get(run), y: isPlaced(run) ? run.result : stripOf(run), run })),
      backgroundColor: some.map((run) => settingColour(run.index)),
      borderColor: some.map((run) => settingColour(run.index)),
      clip: false,
      pointRadius: 3.2,
      pointHoverRadius: 5,
      ...style,
    });
    const hollow = { backgroundColor: 'transparent' };
    const means = study.groups.flatMap((group, index) => {
      const own = having('result').filter((run) => run.index === index);
      const isWhole = own.length > 1 && own.length === group.runs.filter((run) => run.status === 'completed').length;
      const xs = own.map((run) => places.get(run));
      return isWhole ? [{ x: (least(xs) + most(xs)) / 2, y: group.mean, group }] : [];
    });
    const datasets = [
      marks('best', having('result').filter((run) => run.index === 0), { pointRadius: 5, pointHoverRadius: 6, borderColor: '#000', borderWidth: 1.5 }),
      marks('completed', having('result').filter((run) => run.index > 0)),
      marks('dropped', having('dropped').filter(isPlaced), hollow),
      marks('dropped off scale', having('dropped').filter((run) => !isPlaced(run)), hollow),
      marks('off scale', having('off scale'), { pointStyle: 'triangle', rotation: sign > 0 ? 0 : 180, pointRadius: 4.5 }),
      marks('diverged', having('diverged'), { borderColor: RED, pointStyle: 'crossRot', borderWidth: 1.6, pointRadius: 4.5 }),
      { label: 'means', data: means, pointStyle: 'line', pointRadius: 9, pointHoverRadius: 10, borderWidth: 1.6, borderColor: '#222' },
    ].filter(({ data }) => data.length > 0);
    const stacked = (weight, stackWeight) => ({ stack: 'metric', position: 'left', weight, stackWeight });
    const scales = { x: parameterAxis(effect), y: { ...axisAround(values, name, logarithmic), ...stacked(0, 10) } };
    if (strips.length > 0) {
      scales.strips = {
        type: 'category',
        axis: 'y',
        offset: true,
        labels: sign > 0 ? strips : [...strips].reverse(),
        grid: { color: '#bbb', offset: true, drawTicks: false },
        ticks: { padding: 6, autoSkip: false },
        ...stacked(sign, strips.length),
      };
    }
    const share = effect.share === null ? '' : ` explains ${Math.round(100 * effect.share)}%`;
    const caption = ranking.effects.length > 1 ? [effect.key, share] : null;
    if (caption) scales.x.title.display = false;
    const chart = addChart(find('#effects .charts'), { type: 'scatter', description: `${name} against ${effect.key}`, caption, describe });
    draw(chart, datasets, scales, baselineGuides(ranking));
  }

  find('#effects').hidden = false;
  ranking.effects.forEach(drawEffect);
  const has = (standing, text) => (having(standing).length > 0 ? text : '');
  find('#effects > .note').textContent = [
    'Each dot is a run, in the colour of its setting’s curves. Those of the best setting are larger, and edged in black.',
    study.groups.some((group) => group.runs.length > 1) ? 'A dash is the mean of a setting’s completed runs.' : '',
    has('dropped', 'A ring is the figure at which halving dropped a run, after only a part of its training.'),
    has('off scale', 'Triangles are far worse than the others, and do not set the scale.'),
    ranking.effects.some(({ share }) => share !== null)
      ? 'The parameters are ordered by the share of the variance of the runs’ ranks that each explains alone, less what '
        + 'chance would give (Kelley’s ε², with a range cut into up to six bins). Runs that diverged rank last.' : '',
  ].filter(Boolean).join(' ');
}

if (study.ranking) showEffects(study.ranking);
