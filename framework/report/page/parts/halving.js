
// Each setting's figure at the rungs that it reached, and at its end.
function showHalving({ rounds, settings }, ranking) {
  const sign = ranking.higher_is_better ? -1 : 1;
  const describe = ({ y, step }, { label }) => [`${ranking.key} ${brief(Number(y.toPrecision(7)))}`, `step ${whole(step)}`, label];
  const datasets = settings.map((figures, index) => {
    const ended = figures.length === rounds.length;
    const colour = settingColour(index);
    return {
      label: study.groups[index].label,
      data: figures.map(([step, y], x) => ({ x, y: y ?? NaN, step })),
      borderColor: colour,
      backgroundColor: ended ? colour : 'white',
      borderWidth: ended ? 2.4 : 1,
      pointRadius: figures.map((_, x) => (x === figures.length - 1 ? 3 : 0)),
    };
  });
  // The scale is that of the settings that went on, and as much again for those that did not.
  const heights = (leastRounds) => datasets.filter(({ data }) => data.length >= leastRounds)
    .flatMap(({ data }) => data.map(({ y }) => sign * y)).filter(Number.isFinite);
  const [low, high] = [least(heights(2)), most(heights(2))];
  const shown = heights(1).filter((y) => y <= 2 * high - low).map((y) => sign * y);
  const x = {
    ...linearAxis('share of a run’s length, and settings that reached it'),
    min: -0.3,
    max: rounds.length - 0.7,
    ticks: { callback: (round) => [round === rounds.length - 1 ? 'all' : `1/${2 ** (rounds.length - 1 - round)}`, `${rounds[round]}`], autoSkip: false, maxRotation: 0 },
    afterBuildTicks: (axis) => { axis.ticks = rounds.map((_, value) => ({ value })); },
  };
  find('#halving').hidden = false;
  addLegend(find('#halving .charts'), datasets.filter(({ data }) => data.length === rounds.length)
    .map(({ label, borderColor }) => [label, borderColor]));
  const name = `${ranking.split} ${ranking.label}`;
  const chart = addChart(find('#halving .charts'), { type: 'line', description: `${name} in each round`, describe });
  draw(chart, datasets, { x, y: axisAround(shown, name, sign > 0 && least(shown) > 0 && most(shown) > 4 * least(shown)) }, baselineGuides(ranking));
  const beyond = heights(1).length - shown.length;
  chart.note.textContent = 'A thick line was trained to its end, and a thin one stopped at its ring.'
    + (beyond > 0 ? ` ${counted(beyond, 'setting')} of the first round ${beyond === 1 ? 'is' : 'are'} off this scale.` : '');
}

if (study.halving) showHalving(study.halving, study.ranking);
