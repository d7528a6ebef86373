
// The timeline of groups. Only the rows in view exist, so their number costs nothing.

const ROW_PIXELS = 22, ROWS_IN_VIEW = 24, TIP_STRETCHES = 12;
const stageColour = (stage) => `var(--${stage})`;

const groups = report.groups.map(([name, queue, waited, why, flat, evictions]) => {
  const stretches = [];
  for (let at = 0; at < flat.length; at += 3)
    stretches.push({stage: report.stages[flat[at]], begin: flat[at + 1], end: flat[at + 2]});
  return {name, queue, waited, why, stretches, evictions, words: `${name} ${queue} ${why}`.toLowerCase()};
});
const GROUP_ORDERS = {
  wait: (a, b) => b.waited - a.waited,
  arrival: (a, b) => a.stretches[0].begin - b.stretches[0].begin,
  evictions: (a, b) => b.evictions.length - a.evictions.length,
  name: (a, b) => (a.name > b.name) - (a.name < b.name),
};
let shownGroups = groups;
// The axis covers only the groups that were found, so that a search zooms in on them.
let axis = {begin: 0, end: spanMs};
const percentOfAxis = (ms) => `${100 * ms / (axis.end - axis.begin)}%`;

function describeGroup(group) {
  const stretches = group.stretches.slice(-TIP_STRETCHES).map(({stage, begin, end}) =>
    `${formatTime(report.since + begin)}: ${stage} for ${formatDuration(end - begin)}`);
  return [`${group.name} in ${group.queue}`, ...stretches,
          ...group.evictions.length ? [`Cycles that evicted its pods: ${group.evictions.length}`] : [],
          ...group.why ? [`Last reason to wait: ${group.why}`] : []];
}

function groupRow(group, position) {
  const track = element("span");
  const place = (className, ms) => {
    const bar = track.appendChild(element("i", className));
    bar.style.left = percentOfAxis(ms - axis.begin);
    return bar;
  };
  for (const {stage, begin, end} of group.stretches)
    Object.assign(place(stage, begin).style,
                  {width: percentOfAxis(end - begin), background: stageColour(stage)});
  for (const ms of group.evictions) place("mark", ms);

  const row = element("div", "group", element("span", "", group.name), element("span", "quiet", group.queue),
                      element("span", "number", formatDuration(group.waited)), track);
  row.style.top = `${position * ROW_PIXELS}px`;
  row.onpointermove = (event) => showTip(event, describeGroup(group));
  return row;
}

function drawGroupRows() {
  const first = Math.floor(byId("groups").scrollTop / ROW_PIXELS);
  byId("rows").replaceChildren(...shownGroups.slice(first, first + ROWS_IN_VIEW)
    .map((group, offset) => groupRow(group, first + offset)));
}

function drawGroupAxis() {
  const width = byId("axis").clientWidth;
  const ticks = timeTicks(width, report.since + axis.begin, report.since + axis.end);
  byId("axis").replaceChildren(...ticks.filter(({at}) => (1 - at) * width > 56).map(({at, label}) => {
    const tick = element("span", "", label);
    tick.style.left = `${100 * at}%`;
    return tick;
  }));
}

function selectGroups() {
  const wanted = byId("find").value.toLowerCase().split(" ");
  shownGroups = groups.filter((group) => wanted.every((word) => group.words.includes(word)))
    .sort(GROUP_ORDERS[byId("order").value]);
  byId("shown").textContent = `${formatNumber(shownGroups.length)} of ${formatNumber(report.groupCount)}`;
  byId("rows").style.height = `${shownGroups.length * ROW_PIXELS}px`;
  byId("groups").scrollTop = 0;
  if (shownGroups.length)
    axis = shownGroups.reduce(({begin, end}, {stretches}) =>
      ({begin: Math.min(begin, stretches[0].begin), end: Math.max(end, stretches.at(-1).end)}), {begin: spanMs, end: 0});
  drawGroupAxis();
  drawGroupRows();
}

function showGroups() {
  fillLegend("stages", report.stages.map((name) => ({name, colour: stageColour(name)})));
  byId("find").oninput = byId("order").onchange = selectGroups;
  byId("groups").onscroll = drawGroupRows;
  byId("groups").onpointerleave = hideTip;
  selectGroups();
}
