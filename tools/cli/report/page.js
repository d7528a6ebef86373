
// The page's sections.

const COLOURED_QUEUES = 8;
const measures = [["CPU", "cores"], ["Memory", "GiB"], ["GPU", "GPUs"]]
  .map(([name, unit], index) => ({name, unit, index, colour: `var(--c${index})`}))
  .filter(({index}) => index < 2 || [report.capacity, ...report.queues].some(({hours}) => hours[index]));
const total = (queues, index) => report.capacity.series[index].map((_, bucket) =>
  sum(queues.map((queue) => queue.series[index][bucket])));
const part = (amount, whole) => whole ? amount / whole : 0;
const queueName = (queue) => queue.name || "(no queue)";

// A queue keeps its colour whichever resource is shown.
const weight = (queue) => sum(measures.map(({index}) => part(queue.hours[index], report.capacity.hours[index])));
const queues = [...report.queues].sort((a, b) => weight(b) - weight(a))
  .map((queue, rank) => ({...queue, colour: rank < COLOURED_QUEUES ? `var(--c${rank})` : "var(--rest)"}));

function showSummary() {
  const waits = groups.map((group) => group.waited).sort((a, b) => a - b);
  const leftOut = report.groupCount - groups.length;
  const median = waits[Math.ceil(report.groupCount / 2) - 1 - leftOut];
  const notices = [
    report.pruned && "Earlier records have been pruned.",
    report.gaps && "History is missing within this range: tephra export --type gap says where.",
    report.shadow && "This is a dry run's journal: binds and evictions were only proposed.",
    leftOut && `The timeline leaves out the ${formatNumber(leftOut)} groups that waited least.`,
  ];
  const tiles = [
    ["Groups", formatNumber(report.groupCount)],
    ["Binds", formatNumber(report.binds)],
    ["Evictions", formatNumber(report.evictions)],
    ["Median wait", median === undefined ? "–" : formatDuration(median)],
    ...measures.map(({name, index}) => [`${name} requested`, formatPercent(
      part(sum(queues.map((queue) => queue.hours[index])), report.capacity.hours[index]))]),
  ];
  byId("range").textContent =
    `${formatTime(report.since)} to ${formatTime(report.until)} UTC (${formatDuration(spanMs)})`;
  byId("notices").append(...notices.filter(Boolean).map((text) => element("p", "notice", text)));
  byId("tiles").append(...tiles.map(([name, value]) =>
    element("div", "", element("dt", "", name), element("dd", "", value))));
}

function drawUtilisation() {
  const layers = measures.map(({name, colour, index}) => ({
    name, colour, line: true,
    values: total(queues, index).map((used, bucket) => part(used, report.capacity.series[index][bucket])),
  }));
  fillLegend("utilisation-legend", layers);
  drawChart("utilisation", {title: "Utilisation over time", layers, format: formatPercent, least: 1});
}

function drawShares() {
  const {index, name, unit} = measures[byId("measure").selectedIndex];
  const rest = queues.slice(COLOURED_QUEUES);
  const layers = [
    ...queues.slice(0, COLOURED_QUEUES).map((queue) =>
      ({name: queueName(queue), colour: queue.colour, values: queue.series[index]})),
    ...rest.length ? [{name: `${rest.length} more`, colour: "var(--rest)", values: total(rest, index)}] : [],
    {name: `allocatable ${unit}`, colour: "var(--ink)", values: report.capacity.series[index], line: true, dashed: true},
  ];
  const used = sum(queues.map((queue) => queue.hours[index]));
  fillLegend("shares-legend", layers);
  drawChart("shares", {title: `${name} by queue over time`, layers, format: formatNumber});
  fillTable("queues", ["Queue", `>Hours (${unit})`, ">Of all used", ">Of allocatable", ">Lost to eviction"],
    [...queues].sort((a, b) => b.hours[index] - a.hours[index]).map((queue) => [
      element("span", "", swatch(queue.colour), queueName(queue)), formatNumber(queue.hours[index]),
      formatPercent(part(queue.hours[index], used)),
      formatPercent(part(queue.hours[index], report.capacity.hours[index])), formatNumber(queue.lost[index]),
    ]), "No pod ran in this range.");
}

function showReasons() {
  const reasons = [...report.reasons].sort((a, b) => b.waited - a.waited);
  const meter = ({waited}) => {
    const bar = element("div");
    bar.style.width = `${100 * waited / reasons[0].waited}%`;
    return element("div", "meter", bar);
  };
  fillTable("reasons", ["Reason", ">Waited in all", "", ">Groups", "The longest such wait"],
    reasons.map((reason) => [reason.name, formatDuration(reason.waited), meter(reason),
                             formatNumber(reason.groups), element("span", "quiet", reason.example)]),
    "No group was held back in this range.");
}

function drawCycles() {
  const {count, medianUs, p99Us, maximumUs, slowestUs, slowestCycle} = report.cycles;
  byId("cycle-summary").textContent = `${formatNumber(count)} in all: median ${formatMicroseconds(medianUs)}, ` +
    `99th percentile ${formatMicroseconds(p99Us)}, longest ${formatMicroseconds(maximumUs)}. ` +
    "A bar is the longest of its interval.";
  drawChart("cycles", {
    title: "Cycle times", layers: [{colour: "var(--c0)", values: slowestUs}], format: formatMicroseconds,
    describe: (bucket) => [slowestCycle[bucket]
      ? `Cycle ${slowestCycle[bucket]}: ${formatMicroseconds(slowestUs[bucket])}` : "No cycle"],
  });
}

function drawToWidth() {
  drawUtilisation();
  drawShares();
  drawGroupAxis();
  drawCycles();
}

// GPUs are what a cluster that has any is short of.
byId("measure").append(...measures.map(({name}) => element("option", "", name)));
byId("measure").selectedIndex = measures.length > 2 ? 2 : 0;
byId("measure").onchange = drawShares;
showSummary();
showReasons();
showGroups();
drawToWidth();
addEventListener("resize", drawToWidth);
