
// What happens when: a report arrives, the address changes, or the window does.

const DEFAULT_LAST = "1d";
const LEAST_REFRESH_MS = 10 * SECOND;
const REST_PER_WORK = 10; // A refresh waits this many times as long as the last one took.
const live = {last: null, timer: 0, requests: 0};
let drawnWidth = 0, drawnMeasure = "";

async function ask(path) {
  const reply = await fetch(path).catch(() => {
    throw new Error("tephra ui does not answer");
  });
  const body = await reply.json();
  if (!reply.ok) throw new Error(body.message);
  return body;
}

// A failure leaves the last report in place, and says so.
async function refresh() {
  const request = ++live.requests, began = performance.now();
  clearTimeout(live.timer);
  if (!report) byId("range").textContent = "Reading…";
  const answer = document.hidden && report ? report : await ask(`report?last=${live.last}`).catch((error) => error);
  if (request !== live.requests) return;
  byId("trouble").hidden = !(answer instanceof Error);
  if (answer instanceof Error) {
    byId("trouble").textContent = `${report ? "This is not up to date" : "There is no report"}: ${answer.message}`;
  } else if (answer !== report) {
    report = answer;
    showReport();
  }
  live.timer = setTimeout(refresh, Math.max(LEAST_REFRESH_MS, REST_PER_WORK * (performance.now() - began)));
}

function drawToWidth() {
  drawnWidth = document.body.clientWidth;
  drawUtilisation();
  drawCounts();
  drawShares();
  drawCycles();
  drawGroupAxis();
}

function followAddress() {
  choose("last", setting("last", DEFAULT_LAST));
  if (isLive && live.last !== (live.last = byId("last").value)) refresh();
  if (!report) return;
  if (byId("find").value !== setting("find")) byId("find").value = setting("find");
  choose("order", setting("order"));
  // GPUs are what a cluster that uses any is short of.
  choose("measure", setting("resource", usedHours(2) ? "GPU" : "CPU"));
  if (drawnMeasure !== (drawnMeasure = byId("measure").value)) drawShares();
  selectGroups();
  drawGroupRows();
  showPanel();
}

function showReport() {
  byId("main").hidden = false;
  if (byId("measure").length !== measures().length)
    byId("measure").replaceChildren(...measures().map(({name}) => element("option", "", name)));
  fillLegend("stages", [...report.stages.map((name) => ({name, colour: stageColour(name)})),
                        {name: "many stages", colour: stageColour(FOLDED_STAGE)}]);
  showIncidents();
  showSummary();
  showReasons();
  followAddress();
  drawToWidth();
}

// A search is one step of the history, however many keys it takes.
byId("find").oninput = () => navigate({find: byId("find").value}, {replace: !!setting("find")});
byId("order").onchange = () => navigate({order: byId("order").value});
byId("measure").onchange = () => navigate({resource: byId("measure").value});
byId("last").onchange = () => navigate({last: byId("last").value});
byId("groups").onscroll = drawGroupRows;
byId("groups").onkeydown = moveInGroups;
byId("close").onclick = () => navigate({job: "", n: ""});
byId("copy-story").onclick = () => copy(storyText(storyOf(panel.group)), "story");
byId("copy-link").onclick = () => copy(location.href, "link");
addEventListener("keydown", (event) => event.key === "Escape" && panel.address && byId("close").click());
addEventListener("popstate", followAddress);
addEventListener("resize", () => {
  if (report && drawnWidth !== document.body.clientWidth) drawToWidth();
  followAddress();
});
byId("live").hidden = !isLive;
isLive ? followAddress() : showReport();
