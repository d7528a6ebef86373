
// The page's figures, charts and tables.

const MEASURES = [
  {name: "CPU", unit: "cores", width: 6}, {name: "Memory", unit: "GiB", width: 3.5}, {name: "GPU", unit: "GPUs", width: 1.5},
].map((measure, index) => ({...measure, index, colour: `var(--c${index})`}));
const measures = () => MEASURES.filter(({index}) =>
  index < 2 || [report.capacity, ...report.queues].some(({hours}) => hours[index]));
const part = (amount, whole) => whole ? amount / whole : 0;
const queueName = (queue) => queue.name || "(no queue)";
const queueColour = (queue) => queue.series ? `var(--c${report.queues.indexOf(queue)})` : "var(--rest)";
const chartedQueues = () => report.queues.filter((queue) => queue.series);
const usedHours = (index) => sum(report.queues.map((queue) => queue.hours[index]));

// Worth a notice if it is an hour or more, a good part of the range, and jobs waited through most of it.
function lullNotice() {
  const {begin, end} = report.lull, bucket = (ms) => (ms - report.begin) / spanMs() * BUCKETS;
  const backlog = report.backlog.slice(Math.floor(bucket(begin)), Math.ceil(bucket(end)));
  return end - begin >= Math.max(HOUR, spanMs() / 4) && backlog.filter((jobs) => jobs >= 0.5).length > backlog.length * 0.8 &&
    `No job finished for ${formatDuration(end - begin)}, from ${formatTime(begin)} to ${formatTime(end)}, while jobs waited.`;
}

function showSummary() {
  const leftOut = report.groupCount - report.groups.length;
  const gaps = report.gaps ?? [];
  const notices = [
    lullNotice(),
    report.unreachable_journals && "Part of the history may be lacking: a replica is out of reach.",
    report.shortened && "The range had too many records to be read in time, so this is only its last part.",
    ...gaps.slice(0, 3).map(({message}) => sentence(message)),
    gaps.length > 3 && `There are ${counted(gaps.length - 3, "more gap")}. The charts show them in grey.`,
    report.shadow && `This is a dry run's journal. Stages and charts show what the real scheduler did; reasons are ` +
      `tephra's. It proposed ${counted(report.binds, "bind")} and ${counted(report.proposedEvictions, "eviction")}.`,
    leftOut && `The list leaves out the ${counted(leftOut, "job")} that waited least.`,
  ];
  const tiles = [
    ["Jobs", formatNumber(report.groupCount)],
    ["Finished", formatNumber(sum(report.finished))],
    ...report.shadow ? [] : [["Pods bound", formatNumber(report.binds)], ["Pods evicted", formatNumber(sum(report.evicted))]],
    ["Median wait", "medianWait" in report ? formatDuration(report.medianWait) : "–"],
    ...measures().map(({name, index}) => [`${name} held`, formatPercent(part(usedHours(index), report.capacity.hours[index]))]),
  ];
  byId("range").textContent = `${report.namespace ? `Namespace ${report.namespace}, ` : ""}` +
    `${formatTime(report.begin)} to ${formatTime(report.end)} UTC (${formatDuration(spanMs())})`;
  byId("notices").replaceChildren(...notices.filter(Boolean).map((notice) => element("p", "notice", notice)));
  byId("tiles").replaceChildren(...tiles.map(([name, value]) =>
    element("div", "", element("dt", "", name), element("dd", "", value))));
}

// Each line is thinner than the one under it, so lines that agree all stay in sight.
function drawUtilisation() {
  const queues = [...chartedQueues(), ...report.rest ? [report.rest] : []];
  const layers = measures().map(({name, colour, width, index}) => ({
    name, colour, width, line: true,
    values: report.capacity.series[index].map((whole, bucket) =>
      part(sum(queues.map((queue) => queue.series[index][bucket])), whole)),
  }));
  fillLegend("utilisation-legend", layers);
  drawChart("utilisation", {title: "What pods on nodes request, of what the nodes can allocate", layers,
    format: formatPercent, least: 1,
    peaked: layers[0].values.map((_, bucket) => Math.max(...layers.map(({values}) => values[bucket])))});
}

function drawCounts() {
  const interval = `in each ${formatDuration(spanMs() / BUCKETS)}`;
  const draw = (id, title, noun, colour, values) => drawChart(id, {title, layers: [{colour, values}], whole: true,
    format: formatNumber, describe: (bucket) => counted(values[bucket], noun)});
  byId("finished-unit").textContent = `jobs ${interval}`;
  byId("evicted-unit").textContent = report.shadow ? "not on record in a dry run" : `pods ${interval}`;
  draw("backlog", "Jobs that wait", "job", "var(--inqueue)", report.backlog);
  draw("finished", "Jobs that finished", "job", "var(--c2)", report.finished);
  draw("evicted", "Pods that were evicted", "pod", "var(--evicted)", report.evicted);
}

function drawShares() {
  const {index, name, unit} = measures()[byId("measure").selectedIndex];
  const charted = chartedQueues();
  const layers = [
    ...charted.map((queue) => ({name: queueName(queue), colour: queueColour(queue), values: queue.series[index]})),
    ...report.rest ? [{name: `${report.queues.length - charted.length} more`, colour: "var(--rest)", values: report.rest.series[index]}] : [],
    {name: `allocatable ${unit}`, colour: "var(--ink)", values: report.capacity.series[index], line: true, dashes: "4 4"},
  ];
  const used = usedHours(index);
  fillLegend("shares-legend", layers);
  drawChart("shares", {title: `${name} by queue`, layers, format: formatNumber, height: 210});
  byId("queues").replaceChildren(...tableRows(["Queue", `>Hours (${unit})`, ">Of all used", ">Of allocatable", ">Lost to eviction"],
    report.queues.toSorted((a, b) => b.hours[index] - a.hours[index]).map((queue) => [
      element("span", "number", swatch(queueColour(queue)), queueName(queue)), formatNumber(queue.hours[index]),
      formatPercent(part(queue.hours[index], used)),
      formatPercent(part(queue.hours[index], report.capacity.hours[index])), formatNumber(queue.lost[index]),
    ]), "No pod ran in this range."));
}

function showReasons() {
  const reasons = report.reasons.toSorted((a, b) => b.waited - a.waited);
  const meter = ({waited}) => {
    const bar = element("div");
    bar.style.width = `${100 * waited / reasons[0].waited}%`;
    return element("div", "meter", bar);
  };
  const finder = ({name}) => {
    const node = link(name, {find: name});
    node.addEventListener("click", () => byId("find").focus());
    return node;
  };
  byId("reasons").replaceChildren(...tableRows(["Reason", ">Waited in all", "", ">Jobs", "The longest such wait"],
    reasons.map((reason) => [finder(reason), formatDuration(reason.waited), meter(reason),
                             formatNumber(reason.groups), element("span", "quiet", reason.example)]),
    "No job was held back in this range."));
}

function drawCycles() {
  byId("cycle-section").hidden = !report.cycles;
  if (!report.cycles) return;
  const {count, medianUs, p99Us, slowestUs, slowestCycle} = report.cycles;
  byId("cycle-summary").textContent = `${formatNumber(count)} in all: median ${formatMicroseconds(medianUs)}, ` +
    `99th percentile ${formatMicroseconds(p99Us)}. A bar is the longest of its interval.`;
  drawChart("cycles", {
    title: "Cycle times", layers: [{colour: "var(--c0)", values: slowestUs}], format: formatMicroseconds, peakWord: "Slowest",
    describe: (bucket) => slowestCycle[bucket]
      ? `cycle ${slowestCycle[bucket]} took ${formatMicroseconds(slowestUs[bucket])}` : "no cycle",
  });
}
