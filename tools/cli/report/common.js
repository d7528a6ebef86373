// The data, and what every part of the page uses. Text only ever enters the page as text nodes.
"use strict";

const byId = (id) => document.getElementById(id);
// A file has its report in it. The page of `tephra ui` has none, and asks again and again.
let report = JSON.parse(byId("data").textContent);
const isLive = !report;
const spanMs = () => report.end - report.begin;
const SECOND = 1000, MINUTE = 60 * SECOND, HOUR = 60 * MINUTE, DAY = 24 * HOUR;
const sum = (values) => values.reduce((total, value) => total + value, 0);

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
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
function tableRows(headings, rows, ifEmpty) {
  const kind = (column) => headings[column].startsWith(">") ? "number" : "";
  const line = (tag, cells) =>
    element("tr", "", ...cells.map((cell, column) => element(tag, kind(column), cell)));
  if (!rows.length) return [element("tr", "", element("td", "quiet", ifEmpty))];
  return [line("th", headings.map((heading) => heading.replace(">", ""))),
          ...rows.map((cells) => line("td", cells))];
}

// The address is the page's whole state, so a link shows what its sender saw and Back works.
const setting = (name, otherwise = "") => new URLSearchParams(location.hash.slice(1)).get(name) ?? otherwise;

function addressWith(changes) {
  const settings = new URLSearchParams(location.hash.slice(1));
  for (const [name, value] of Object.entries(changes))
    value ? settings.set(name, value) : settings.delete(name);
  return `#${settings.toString().replaceAll("%2F", "/")}`;
}

function navigate(changes, {replace = false} = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", addressWith(changes));
  followAddress();
}

function link(text, changes) {
  const node = element("a", "", text);
  node.href = addressWith(changes);
  node.onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    navigate(changes);
  };
  return node;
}

// A value that the list lacks gives way to its first.
function choose(id, value) {
  byId(id).value = value;
  byId(id).selectedIndex = Math.max(0, byId(id).selectedIndex);
}

const counted = (count, noun) => `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;
const sentence = (text) => `${text[0].toUpperCase()}${text.slice(1)}${text.endsWith(".") ? "" : "."}`;

const NUMBER_FORMATS = [0, 1, 2].map((digits) => new Intl.NumberFormat("en-US", {maximumFractionDigits: digits}));
const formatNumber = (value) => NUMBER_FORMATS[value < 10 ? 2 : value < 100 ? 1 : 0].format(value);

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
function timeTicks(width, since = report.begin, until = report.end) {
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
