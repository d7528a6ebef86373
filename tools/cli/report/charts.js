
// Charts of series over the report's range: lines, or layers stacked on each other. Under each
// stands a reading: its peak, or the interval that the pointer, a finger or the arrow keys choose.

const BUCKETS = 240;
const bucketTime = (bucket) => formatTime(report.begin + bucket / BUCKETS * spanMs());
const peakOf = (values) => values.indexOf(Math.max(...values));

// A round step that covers `top` in at most five.
function valueStep(top) {
  const power = 10 ** Math.floor(Math.log10(top / 5));
  return power * [1, 2, 2.5, 5, 10].find((factor) => factor * power * 5 >= top * 0.9999);
}

function stack(layers) {
  let floor = new Array(BUCKETS).fill(0);
  return layers.map((layer) => {
    if (layer.line) return {...layer, high: layer.values};
    const low = floor;
    floor = low.map((value, bucket) => value + layer.values[bucket]);
    return {...layer, low, high: floor};
  });
}

// The parts of the range that the history lacks, each from 0 to 1.
function gapParts() {
  const part = (time) => Math.min(1, Math.max(0, (Date.parse(time) - report.begin) / spanMs()));
  return (report.gaps ?? []).map(({since, until}) => [since ? part(since) : 0, part(until)])
    .filter(([begin, end]) => end > begin);
}

function followReader(svg, {left, right, peak, show}) {
  let chosen = null;
  const select = (bucket) => show(chosen = bucket === null ? null : Math.min(BUCKETS - 1, Math.max(0, bucket)));
  svg.onpointermove = svg.onpointerdown = (event) =>
    select(Math.floor((event.clientX - svg.getBoundingClientRect().left - left) / (right - left) * BUCKETS));
  svg.onpointerleave = (event) => event.pointerType === "mouse" && select(null);
  svg.onblur = () => select(null);
  svg.onkeydown = (event) => {
    const step = {ArrowLeft: -1, ArrowRight: 1, PageUp: -10, PageDown: 10, Home: -BUCKETS, End: BUCKETS}[event.key];
    if (!step) return;
    event.preventDefault();
    select((chosen ?? peak) + step);
  };
  select(null);
}

// `layers` are {name, colour, values, line, width, dashes}. `describe` words a bucket, `peaked` is
// the series whose peak is told, and `whole` keeps the axis to whole numbers.
function drawChart(id, {title, layers, format, describe, peaked, peakWord = "Peak", least = 0, whole, height = 150}) {
  const width = byId(id).clientWidth, left = 56, right = width - 18, top = 8, bottom = height - 22;
  const bands = stack(layers);
  const highest = Math.max(least, ...bands.flatMap((band) => band.high)) || 1;
  const step = whole && highest < 20 ? Math.ceil(highest / 5) : valueStep(highest);
  const steps = Math.ceil(highest / step - 0.001);
  const x = (part) => left + part * (right - left);
  const y = (value) => bottom - value / (step * steps) * (bottom - top);
  const points = (values) => values.flatMap((value, bucket) =>
    [bucket, bucket + 1].map((edge) => `${x(edge / BUCKETS).toFixed(1)},${y(value).toFixed(1)}`));
  const svg = shape("svg", {width, height, role: "img", tabindex: 0, "aria-describedby": `${id}-reading`,
                            "aria-label": `${title}. The arrow keys read it.`});

  for (let line = 0; line <= steps; line++)
    svg.append(shape("line", {x1: left, x2: right, y1: y(line * step), y2: y(line * step)}),
               shape("text", {x: left - 6, y: y(line * step) + 4, "text-anchor": "end"}, format(line * step)));
  for (const {at, label} of timeTicks(right - left))
    svg.append(shape("line", {x1: x(at), x2: x(at), y1: bottom, y2: bottom + 4}),
               shape("text", {x: x(at), y: height - 4, "text-anchor": "middle"}, label));
  for (const {line, colour, low, high, width = 2, dashes = "none"} of bands)
    svg.append(line ? shape("polyline", {points: points(high).join(" "), fill: "none", stroke: colour,
                                         "stroke-width": width, "stroke-dasharray": dashes})
                    : shape("polygon", {points: [...points(high), ...points(low).reverse()].join(" "), fill: colour}));
  for (const [begin, end] of gapParts())
    svg.append(shape("rect", {class: "gap", x: x(begin), width: Math.max(2, x(end) - x(begin)), y: top, height: bottom - top}));

  const series = peaked ?? bands.findLast((band) => !band.line)?.high ?? [0];
  const peak = peakOf(series);
  const words = describe ?? ((bucket) => layers.map(({name, values}) => `${name} ${format(values[bucket])}`).join(", "));
  if (series[peak]) svg.append(shape("circle", {class: "peak", r: 3, cx: x((peak + 0.5) / BUCKETS), cy: y(series[peak])}));

  const cursor = svg.appendChild(shape("line", {class: "cursor", y1: top, y2: bottom}));
  const reading = Object.assign(element("p", "reading"), {id: `${id}-reading`, ariaLive: "polite"});
  const hadFocus = byId(id).contains(document.activeElement);
  followReader(svg, {left, right, peak, show: (bucket) => {
    for (const name of ["x1", "x2"]) cursor.setAttribute(name, bucket === null ? -1 : x((bucket + 0.5) / BUCKETS));
    reading.textContent = bucket !== null ? `${bucketTime(bucket)}: ${words(bucket)}`
                        : series[peak] ? `${peakWord} at ${bucketTime(peak)}: ${words(peak)}` : "None in this range.";
  }});
  byId(id).replaceChildren(svg, reading);
  if (hadFocus) svg.focus({preventScroll: true});
}
