// The data, and what every part of the page uses. Text only ever enters the page as text nodes.
"use strict";

const byId = (id) => document.getElementById(id);
const report = JSON.parse(byId("data").textContent);
const spanMs = report.until - report.since;
const SECOND = 1000, MINUTE = 60 * SECOND, HOUR = 60 * MINUTE, DAY = 24 * HOUR;
const sum = (values) => values.reduce((total, value) => total + value, 0);

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

function swatch(colour) {
  const node = element("span", "swatch");
  node.style.background = colour;
  return node;
}

function fillLegend(id, entries) {
  byId(id).replaceChildren(...entries.map(({name, colour}) => element("span", "", swatch(colour), name)));
}

// A heading that starts with ">" is that of a column of numbers.
function fillTable(id, headings, rows, ifEmpty) {
  const kind = (column) => headings[column].startsWith(">") ? "number" : "";
  const line = (tag, cells) =>
    element("tr", "", ...cells.map((cell, column) => element(tag, kind(column), cell)));
  if (!rows.length) return byId(id).replaceChildren(element("tr", "", element("td", "quiet", ifEmpty)));
  byId(id).replaceChildren(line("th", headings.map((heading) => heading.replace(">", ""))),
                           ...rows.map((cells) => line("td", cells)));
}

function showTip(event, lines) {
  const tip = byId("tip");
  tip.textContent = lines.join("\n");
  tip.hidden = false;
  tip.style.left = "0";
  const place = (at, size, limit) => Math.max(0, at + size + 24 > limit ? at - size - 12 : at + 12);
  tip.style.top = `${place(event.clientY, tip.offsetHeight, innerHeight)}px`;
  tip.style.left = `${place(event.clientX, tip.offsetWidth, innerWidth)}px`;
}

function hideTip() {
  byId("tip").hidden = true;
}

function formatNumber(value) {
  return value.toLocaleString("en-US", {maximumFractionDigits: value < 10 ? 2 : value < 100 ? 1 : 0});
}

const formatPercent = (part) => `${formatNumber(Math.round(1000 * part) / 10)}%`;
const formatTime = (ms) => new Date(ms).toISOString().slice(0, 19).replace("T", " ");
const formatMicroseconds = (us) => us < 1e6 ? `${formatNumber(us / 1e3)} ms` : `${formatNumber(us / 1e6)} s`;

// The two largest units.
function formatDuration(ms) {
  const units = [["d", DAY], ["h", HOUR], ["m", MINUTE], ["s", SECOND]];
  const first = units.findIndex(([, size]) => ms >= size);
  if (first < 0) return ms ? `${Math.round(ms)}ms` : "0s";
  const [[name, size], next] = units.slice(first);
  const rest = next ? Math.floor(ms % size / next[1]) : 0;
  return `${formatNumber(Math.floor(ms / size))}${name}${rest ? ` ${rest}${next[0]}` : ""}`;
}

// Round times within a range, as many as fit that width, each with its place from 0 to 1.
function timeTicks(width, since = report.since, until = report.until) {
  const length = until - since;
  const steps = [SECOND, 5 * SECOND, 15 * SECOND, MINUTE, 5 * MINUTE, 15 * MINUTE, 30 * MINUTE, HOUR,
                 3 * HOUR, 6 * HOUR, 12 * HOUR, DAY];
  const least = length / Math.max(1, width / 80);
  const step = steps.find((size) => size >= least) ?? Math.ceil(least / DAY) * DAY;
  const ticks = [];
  for (let ms = Math.ceil(since / step) * step; ms <= until; ms += step) {
    const text = formatTime(ms);
    const label = ms % DAY === 0 && length >= HOUR ? text.slice(5, 10) : text.slice(11, step < MINUTE ? 19 : 16);
    ticks.push({at: (ms - since) / length, label});
  }
  return ticks;
}
