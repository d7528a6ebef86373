
// Charts of series over the report's range: lines, or layers stacked on each other.

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

// A round step that covers `top` in at most five.
function valueStep(top) {
  const power = 10 ** Math.floor(Math.log10(top / 5));
  return power * [1, 2, 2.5, 5, 10].find((factor) => factor * power * 5 >= top * 0.9999);
}

// `layers` are {name, colour, values, line}; `describe` gives the tip's lines for a bucket.
function drawChart(id, {title, layers, format, describe, least = 0}) {
  const width = byId(id).clientWidth, height = 210, left = 64, right = width - 28, bottom = height - 22;
  const buckets = report.capacity.series[0].length;
  let floor = new Array(buckets).fill(0);
  const bands = layers.map((layer) => {
    if (layer.line) return {...layer, high: layer.values};
    const low = floor;
    floor = low.map((value, bucket) => value + layer.values[bucket]);
    return {...layer, low, high: floor};
  });
  const highest = Math.max(least, ...bands.flatMap((band) => band.high)) || 1;
  const step = valueStep(highest), steps = Math.ceil(highest / step - 0.001);
  const x = (part) => left + part * (right - left);
  const y = (value) => bottom - value / (step * steps) * (bottom - 8);
  const points = (values) => values.flatMap((value, bucket) =>
    [bucket, bucket + 1].map((edge) => `${x(edge / buckets).toFixed(1)},${y(value).toFixed(1)}`));
  const svg = shape("svg", {width, height, role: "img", "aria-label": title});

  for (let line = 0; line <= steps; line++) {
    const at = y(line * step);
    svg.append(shape("line", {x1: left, x2: right, y1: at, y2: at}),
               shape("text", {x: left - 8, y: at + 4, "text-anchor": "end"}, format(line * step)));
  }
  for (const {at, label} of timeTicks(right - left))
    svg.append(shape("line", {x1: x(at), x2: x(at), y1: bottom, y2: bottom + 4}),
               shape("text", {x: x(at), y: height - 4, "text-anchor": "middle"}, label));
  for (const {line, colour, low, high, dashed} of bands)
    svg.append(line ? shape("polyline", {points: points(high).join(" "), fill: "none", stroke: colour,
                                         "stroke-width": 2, "stroke-dasharray": dashed ? "4 4" : "none"})
                    : shape("polygon", {points: [...points(high), ...points(low).reverse()].join(" "), fill: colour}));

  const cursor = svg.appendChild(shape("line", {class: "cursor", y1: 8, y2: bottom, x1: -1, x2: -1}));
  const moveCursor = (at) => ["x1", "x2"].forEach((name) => cursor.setAttribute(name, at));
  svg.onpointermove = (event) => {
    const part = (event.clientX - svg.getBoundingClientRect().left - left) / (right - left);
    const bucket = Math.min(buckets - 1, Math.max(0, Math.floor(part * buckets)));
    const lines = describe ? describe(bucket)
                           : layers.map((layer) => `${layer.name}: ${format(layer.values[bucket])}`);
    moveCursor(x((bucket + 0.5) / buckets));
    showTip(event, [formatTime(report.since + bucket / buckets * spanMs), ...lines]);
  };
  svg.onpointerleave = () => {
    moveCursor(-1);
    hideTip();
  };
  byId(id).replaceChildren(svg);
}
