
// The panel with one job's story. The story is made once, as sections of rows, for the eye and for
// the clipboard.

const STATE_WORDS = {pending: "waits to be admitted", inqueue: "is admitted, and waits for room", running: "is still running",
                     dequeued: "was sent back, and waits to be admitted again", evicted: "was evicted, and waits to run again",
                     finished: "has finished", failed: "has failed", deleted: "was deleted"};
const timeAt = (offset) => formatTime(report.begin + offset);
const panel = {address: "", group: null, opener: null, explanation: null};

// Jobs of one name are told apart by when they were submitted.
function addressOf(group) {
  const shared = report.groups.some((other) => other !== group && other.name === group.name);
  return {job: group.name, n: shared ? `${report.begin + (group.created ?? beginOf(group))}` : ""};
}

function selectedGroup() {
  const name = setting("job"), submitted = Number(setting("n"));
  const named = name ? report.groups.filter((group) => group.name === name) : [];
  return named.find((group) => report.begin + (group.created ?? beginOf(group)) === submitted) ??
         named.toSorted(GROUP_ORDERS.arrival).at(-1);
}

const shellWord = (word) => /^[\w./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

function factRows(group) {
  const evictions = evictionsOf(group), state = text(group.state);
  const start = "started" in group && "created" in group && group.started >= group.created
    ? `, after ${formatDuration(group.started - group.created)}` : "";
  return [
    ["Queue", text(group.queue)],
    group.podgroup && ["PodGroup", group.podgroup],
    "created" in group && ["Submitted", timeAt(group.created)],
    "started" in group && ["Started", timeAt(group.started) + start],
    group.evicted && ["Evicted", `${counted(group.evicted, "pod")}, ` + (evictions[0].begin === evictions.at(-1).end
      ? `at ${timeAt(evictions[0].begin)}` : `from ${timeAt(evictions[0].begin)} to ${timeAt(evictions.at(-1).end)}`)],
    group.gained && ["Evicted for it", `${counted(group.gained, "pod")} of other jobs`],
    isOver(group) ? [sentence(state).slice(0, -1), timeAt(group.ended)] : ["Not finished", `as of ${formatTime(report.end)}`],
    ["Waited", `${formatDuration(group.waited)}${group.created < 0 ? " within this report's range" : ""}`],
  ].filter(Boolean);
}

function stageRows(group) {
  const [count, ...times] = group.folded ?? [];
  const totals = times.flatMap((ms, stage) => ms ? [`${report.stages[stage]} ${formatDuration(ms)}`] : []);
  return spansOf(group).map(({stage, begin, end}, at, spans) => [timeAt(begin), stage === FOLDED_STAGE
    ? `${counted(count, "more stage")} in ${formatDuration(end - begin)}: ${totals.join(", ")}`
    : `${stage} for ${formatDuration(end - begin)}${at === spans.length - 1 && !isOver(group) ? " so far" : ""}`]);
}

function evictionRows(group) {
  return evictionsOf(group).map(({begin, end, pods, claimant, message}) => [timeAt(begin),
    `${counted(pods, "pod")}${end > begin ? ` up to ${timeAt(end)}` : ""}` +
    (claimant < 0 ? " for several jobs" : text(claimant) && ` for ${text(claimant)}`) +
    (message < 0 ? "" : `: ${text(message)}`)]);
}

function explanationRows() {
  const found = panel.explanation;
  if (!found) return [["", "Asking…"]];
  if (found.failure) return [["Failed", found.failure]];
  return [["Now", found.summary], ...found.wait?.ongoing ? [["Waits", found.wait.message]] : [],
          ...(found.wait?.remedies ?? []).map(({message, effect}) => ["Remedy", `${message} would have ${effect} it`]),
          ...(found.notes ?? []).map((note) => ["Note", note])];
}

function storyOf(group) {
  return {
    lead: `${group.name} ${STATE_WORDS[text(group.state)]}.`,
    command: `tephra explain ${shellWord(`job/${group.name}`)}`,
    sections: [
      ["", factRows(group)],
      ["What explain says", isLive ? explanationRows() : []],
      ["Why it or some of its pods waited, the longest first", waitsOf(group).map(({code, total, message}) =>
        [formatDuration(total), `${text(code)}: ${text(message)}`])],
      ["Evictions", evictionRows(group)],
      ["Stages", stageRows(group)],
    ].filter(([, rows]) => rows.length),
  };
}

function storyText({lead, command, sections}) {
  const lines = ([title, rows]) => [title, ...rows.map((row) => `  ${row.join("  ")}`)].join("\n");
  return `${lead}${sections.map(lines).join("\n\n")}\n\nTimes are UTC. More: ${command}\n`;
}

function drawStory() {
  if (!panel.group) return byId("story").replaceChildren(element("p", "", "This job is not in the report's range."));
  const {lead, command, sections} = storyOf(panel.group);
  byId("story").replaceChildren(element("p", "", lead), element("p", "", element("code", "", command)),
    ...sections.flatMap(([title, rows]) => [...title ? [element("h3", "", title)] : [],
      element("table", "", ...rows.map(([label, value]) =>
        element("tr", "", element("td", "quiet", label), element("td", "", value))))]));
}

async function explainSelected() {
  const {address, group} = panel;
  const asked = new URLSearchParams({operand: `job/${group.name}`});
  if (setting("n") && isOver(group)) asked.set("at", new Date(report.begin + group.ended).toISOString());
  const explanation = await ask(`explain?${asked}`).catch((error) => ({failure: error.message}));
  if (panel.address !== address) return;
  panel.explanation = explanation;
  drawStory();
}

// Opening takes the focus, and closing gives it back. While the panel covers the page, the keyboard
// stays within it.
function showPanel() {
  const address = setting("job") && `${setting("job")} ${setting("n")}`, moved = address !== panel.address;
  if (address && !panel.address) panel.opener = document.activeElement;
  byId("panel").hidden = !address;
  byId("main").inert = !!address && byId("panel").offsetWidth >= document.body.offsetWidth;
  if (!address && moved) (panel.opener?.isConnected ? panel.opener : byId("groups")).focus({preventScroll: true});
  if (!moved && panel.group === selectedGroup()) return;
  Object.assign(panel, {address, group: selectedGroup(), explanation: moved ? null : panel.explanation});
  if (!address) return;
  byId("panel-title").textContent = setting("job");
  byId("copied").textContent = "";
  byId("copy-story").hidden = !panel.group;
  drawStory();
  if (moved) byId("panel").focus();
  if (moved) byId("panel").scrollTop = 0;
  if (isLive && panel.group) explainSelected();
}

async function copy(content, what) {
  byId("copied").textContent = await navigator.clipboard?.writeText(content).then(() => `The ${what} is copied.`, () => null) ??
    "The browser did not allow copying. Select the text instead.";
}
