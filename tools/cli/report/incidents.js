
// The incidents, with which the page opens.

const INCIDENTS_IN_VIEW = 4;
const INCIDENT_TITLES = {"eviction-loop": "Eviction loop", "broken-gang": "Broken gang", "starving": "Starving",
                         "idle-room": "Room idle beside a backlog", "gap": "Gap in the history"};

function incidentCard(incident) {
  const {type, began, began_earlier, ongoing, duration_ms, summary, jobs = [], job_count = 0, next} = incident;
  const when = `began ${began_earlier ? "by " : ""}${formatTime(Date.parse(began))} and ` +
               `${ongoing ? "is going on after" : "lasted"} ${formatDuration(duration_ms)}`;
  const links = jobs.map(({namespace, job, role}) => link(`${namespace}/${job} (${role})`, {job: `${namespace}/${job}`, n: ""}));
  const more = job_count > jobs.length ? [element("span", "quiet", `and ${formatNumber(job_count - jobs.length)} more`)] : [];
  return element("div", ongoing ? "incident ongoing" : "incident",
    element("p", "", element("strong", "", INCIDENT_TITLES[type] ?? type), " ", element("span", "quiet", when)),
    element("p", "", type === "gap" ? sentence(summary) : summary),
    element("p", "", ...links, ...more, " ", element("code", "", next)));
}

// What has not changed is left alone, with its focus and what is unfolded.
let shownIncidents;

function showIncidents() {
  if (shownIncidents === (shownIncidents = JSON.stringify(report.incidents))) return;
  const cards = report.incidents.map(incidentCard), rest = cards.splice(INCIDENTS_IN_VIEW);
  const folded = element("details", "", element("summary", "", `${formatNumber(rest.length)} more`));
  folded.open = !!byId("incidents").querySelector("details[open]");
  for (const card of rest) folded.append(card);
  byId("incidents").replaceChildren(...cards, ...rest.length ? [folded] : [], ...cards.length ? [] : [
    element("p", "good", "None: no eviction loop, starving job, broken gang, idle room beside a backlog, or gap.")]);
}
