
// The list of jobs. Only the rows in view exist, and a row is one path for each stage, so neither
// the number of jobs nor that of their evictions costs anything.

const FOLDED_STAGE = "many";
const SPARE_ROWS = 2;
const stageColour = (stage) => `var(--${stage})`;
const text = (index) => report.texts[index];
const isOver = (group) => "ended" in group;

// The report's flat lists, as records with these fields.
function records(flat = [], ...fields) {
  return Array.from({length: flat.length / fields.length}, (_, at) =>
    Object.fromEntries(fields.map((field, offset) => [field, flat[at * fields.length + offset]])));
}

const spansOf = (group) => records(group.spans, "stage", "begin", "end")
  .map((span) => ({...span, stage: report.stages[span.stage] ?? FOLDED_STAGE}));
const evictionsOf = (group) => records(group.evictions, "begin", "end", "pods", "claimant", "message");
const waitsOf = (group) => records(group.waits, "code", "total", "message").sort((a, b) => b.total - a.total);
const beginOf = (group) => group.spans[1] ?? spanMs();
const endOf = (group) => group.spans.at(-1) ?? spanMs();

function searchText(group) {
  const reasons = (group.waits ?? []).filter((_, at) => at % 3 !== 1).map(text);
  return group.words ??= [group.name, group.podgroup ?? "", text(group.queue), text(group.state), ...reasons]
    .join(" ").toLowerCase();
}

const nameOrder = new Intl.Collator("en", {numeric: true}).compare;
const GROUP_ORDERS = {
  wait: (a, b) => b.waited - a.waited || nameOrder(a.name, b.name),
  arrival: (a, b) => (a.created ?? beginOf(a)) - (b.created ?? beginOf(b)),
  evictions: (a, b) => (b.evicted ?? 0) - (a.evicted ?? 0),
  name: (a, b) => nameOrder(a.name, b.name),
};

// The axis covers only the jobs that were found, so that a search zooms in on them.
const list = {sorted: [], shown: [], active: 0, axis: {begin: 0, end: 1}, report: null, order: "", find: ""};
const rowPixels = () => parseInt(getComputedStyle(byId("rows")).getPropertyValue("--row"));

// An arrowhead at the end says that the job is still there.
function groupTrack(group, width) {
  const x = (ms) => (ms - list.axis.begin) / (list.axis.end - list.axis.begin) * (width - 8);
  const bar = (begin, end, top, height) =>
    `M${x(begin).toFixed(1)} ${top}h${Math.max(2, x(end) - x(begin)).toFixed(1)}v${height}H${x(begin).toFixed(1)}z`;
  const paths = {};
  for (const {stage, begin, end} of spansOf(group)) paths[stage] = (paths[stage] ?? "") + bar(begin, end, 8, 11);
  if (!isOver(group)) paths[text(group.state)] = `${paths[text(group.state)] ?? ""}M${x(endOf(group)) + 1} 6l7 7.5l-7 7.5z`;
  const marks = evictionsOf(group).map(({begin, end}) => bar(begin, end, 2, 5)).join("");
  return shape("svg", {viewBox: `0 0 ${width} 26`, preserveAspectRatio: "none", "aria-hidden": true},
    ...Object.entries(paths).map(([stage, d]) => shape("path", {d, fill: stageColour(stage)})),
    ...marks ? [shape("path", {class: "mark", d: marks, fill: stageColour("evicted")})] : []);
}

function groupRow(group, position, {pixels, width, selected}) {
  const row = element("div", position === list.active ? "group active" : "group",
    element("span", "", group.name), element("span", "quiet", text(group.queue)),
    element("span", "quiet", text(group.state)), element("span", "number", formatDuration(group.waited)),
    element("span", "", groupTrack(group, width)));
  Object.assign(row, {id: `row-${position}`, role: "option", title: group.name, ariaSelected: group === selected,
                      ariaPosInSet: position + 1, ariaSetSize: list.shown.length});
  row.style.top = `${position * pixels}px`;
  row.onclick = () => {
    list.active = position;
    navigate(addressOf(group));
  };
  return row;
}

function drawGroupRows() {
  const box = byId("groups");
  const layout = {pixels: rowPixels(), width: Math.max(byId("axis").clientWidth, 50), selected: selectedGroup()};
  byId("rows").style.height = `${list.shown.length * layout.pixels}px`;
  const first = Math.floor(box.scrollTop / layout.pixels);
  const count = Math.ceil(box.clientHeight / layout.pixels) + SPARE_ROWS;
  byId("rows").replaceChildren(...list.shown.slice(first, first + count)
    .map((group, offset) => groupRow(group, first + offset, layout)));
  box.setAttribute("aria-activedescendant", byId(`row-${list.active}`) ? `row-${list.active}` : "");
}

function drawGroupAxis() {
  const width = byId("axis").clientWidth - 8;
  const ticks = timeTicks(width, report.begin + list.axis.begin, report.begin + list.axis.end);
  byId("axis").replaceChildren(...ticks.filter(({at}) => (1 - at) * width > 56).map(({at, label}) => {
    const tick = element("span", "", label);
    tick.style.left = `${at * width}px`;
    return tick;
  }));
}

// A newer report keeps the place in the list; another search or order starts at its top.
function selectGroups() {
  const order = byId("order").value, find = byId("find").value;
  if (list.report !== report || list.order !== order) list.sorted = report.groups.toSorted(GROUP_ORDERS[order]);
  else if (list.find === find) return;
  if (list.order !== order || list.find !== find) list.active = byId("groups").scrollTop = 0;

  const wanted = find.toLowerCase().split(" ").filter(Boolean);
  const shown = list.sorted.filter((group) => wanted.every((word) => searchText(group).includes(word)));
  const begin = shown.reduce((least, group) => Math.min(least, beginOf(group)), spanMs());
  const end = shown.reduce((most, group) => Math.max(most, endOf(group)), 0);
  Object.assign(list, {report, order, find, shown, axis: end > begin ? {begin, end} : {begin: 0, end: spanMs()}});
  byId("shown").textContent = `${formatNumber(shown.length)} of ${formatNumber(report.groupCount)}`;
  drawGroupAxis();
}

function moveInGroups(event) {
  const box = byId("groups"), pixels = rowPixels(), page = Math.max(1, Math.floor(box.clientHeight / pixels) - 1);
  const step = {ArrowUp: -1, ArrowDown: 1, PageUp: -page, PageDown: page, Home: -Infinity, End: Infinity,
                Enter: 0, " ": 0}[event.key];
  if (step === undefined || !list.shown.length) return;
  event.preventDefault();
  list.active = Math.min(list.shown.length - 1, Math.max(0, list.active + step));
  box.scrollTop = Math.min(list.active * pixels, Math.max(box.scrollTop, (list.active + 1) * pixels - box.clientHeight));
  step ? drawGroupRows() : navigate(addressOf(list.shown[list.active]));
}
