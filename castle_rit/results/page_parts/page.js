"use strict";
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const MARGIN = 12;
const arrows = [], boxes = [], rows = [];

// All text enters the page here, and as text.
function add(parent, tag, attributes = {}, text = "") {
  const drawn = tag === "svg" || parent instanceof SVGElement;
  const element = document.createElementNS(drawn ? byId("graph").namespaceURI : document.body.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

function drawArrow(parent, arrow, route) {
  const group = add(parent, "g", { class: `arrow ${arrow.kind} ${arrow.status ?? ""}` });
  const width = 1 + 2.2 * (arrow.weight ?? 0) + 1.4 * (arrow.kind === "known");
  const points = route.map((point) => [...point]), last = points.length - 1;
  const heading = Math.sign(points[last][0] - points[0][0]) || 1;
  const heads = [[last, heading], [0, -heading]].slice(0, arrow.kind === "confounded" ? 2 : 1);
  const tips = heads.map(([end, way]) => {
    const [x, y] = points[end], base = (points[end][0] -= way * (5 + width)), wing = 2.2 + width / 2;
    return `${x},${y} ${base},${y + wing} ${base},${y - wing}`;
  });
  const d = points.map(([x, y], k) => {
    if (!k) return `M${x},${y}`;
    const middle = (points[k - 1][0] + x) / 2;
    return `C${middle},${points[k - 1][1]} ${middle},${y} ${x},${y}`;
  }).join("");
  if (arrow.poor_fit) add(group, "path", { d, class: "band", "stroke-width": width + 5 });
  add(group, "path", { d, class: "line", "stroke-width": width });
  if (arrow.kind === "known") add(group, "path", { d, class: "core", "stroke-width": width / 3 });
  for (const tip of tips) add(group, "polygon", { points: tip });
  return group;
}

function drawGraph({ nodes, extent, ...graph }) {
  const svg = byId("graph");
  svg.setAttribute("viewBox", `${-MARGIN} ${-MARGIN} ${extent[0] + 2 * MARGIN} ${extent[1] + 2 * MARGIN}`);
  const side = (node, way) => [node.centre[0] + (way * node.size[0]) / 2, node.centre[1]];
  for (const edge of graph.possible) {
    const [from, to] = [nodes[edge.cause], nodes[edge.effect]], way = Math.sign(to.centre[0] - from.centre[0]) || 1;
    const route = [side(from, way), side(to, -way)];
    arrows.push({ ...edge, kind: "possible", route, place: [0, 1].map((k) => (route[0][k] + route[1][k]) / 2) });
  }
  arrows.push(...graph.arrows);
  for (const arrow of arrows) {
    arrow.element = drawArrow(svg, arrow, arrow.route);
    const text = arrow.text ?? arrow.probability.toFixed(2), width = 5.2 * text.length + 4;
    add(arrow.element, "rect", { x: arrow.place[0] - width / 2, y: arrow.place[1] - 5, width, height: 10 });
    add(arrow.element, "text", { x: arrow.place[0], y: arrow.place[1] }, text);
    if (arrow.tag) add(arrow.element, "text", { x: arrow.route[0][0] - 3, y: arrow.route[0][1], class: "tag" }, arrow.tag);
    add(arrow.element, "title", {}, `${nodes[arrow.cause].name} → ${nodes[arrow.effect].name}: ${arrow.kind} ${text}`);
  }
  nodes.forEach(({ name, lines, centre: [x, y], size: [width, height], shifts }, j) => {
    const box = add(svg, "g", { class: shifts ? "node shifts" : "node" });
    add(box, "title", {}, name);
    add(box, "rect", { x: x - width / 2, y: y - height / 2, width, height, rx: 5 });
    lines.forEach((line, k) => add(box, "text", { x, y: y + 14 * (k - (lines.length - 1) / 2) }, line));
    add(byId("focus"), "option", { value: j }, name);
    box.addEventListener("click", () => {
      byId("focus").value = Number(byId("focus").value) === j ? -1 : j;
      update();
    });
    boxes.push(box);
  });
  drawLegend();
}

function drawLegend() {
  const entries = {
    positive: { status: "positive" }, negative: { status: "negative" }, decided: { kind: "decided" },
    known: { kind: "known" }, undecided: { kind: "undecided" }, "hidden cause": { kind: "confounded" },
    "from an earlier time": { kind: "lagged" }, "possible, left out": { kind: "possible" }, "poor fit": { poor_fit: true },
  };
  for (const [name, look] of Object.entries(entries)) {
    const [[key, value]] = Object.entries(look);
    if (!arrows.some((arrow) => arrow[key] === value)) continue;
    const entry = add(byId("legend"), "span");
    drawArrow(add(entry, "svg", { width: 48, height: 14 }), { kind: "", weight: 0.4, ...look }, [[2, 7], [42, 7]]);
    add(entry, "span", {}, name);
  }
}

function shown(value) {
  if (value === null) return "";
  if (Array.isArray(value)) return `(${value.join(", ")})`;
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value !== "number" || Number.isInteger(value)) return String(value);
  return Math.abs(value) < 1e-3 ? value.toExponential(1) : String(Number(value.toPrecision(3)));
}

function drawTable({ title, columns, concepts, rows: cells }) {
  add(byId("tables"), "h2", {}, title);
  const table = add(add(byId("tables"), "div", { class: "scroll" }), "table");
  const head = add(add(table, "thead"), "tr"), body = add(table, "tbody");
  const own = cells.map((values) => {
    const element = add(body, "tr"), texts = values.map(shown);
    texts.forEach((text, k) => add(element, "td", typeof values[k] === "number" ? { class: "number" } : {}, text));
    return { element, values, names: texts.filter((_, k) => concepts.includes(columns[k])) };
  });
  rows.push(...own);
  columns.forEach((column, k) => {
    const cell = add(head, "th");
    add(cell, "button", {}, column);
    cell.addEventListener("click", () => {
      const way = cell.getAttribute("aria-sort") === "descending" ? 1 : -1;
      for (const other of head.children) other.removeAttribute("aria-sort");
      cell.setAttribute("aria-sort", way > 0 ? "ascending" : "descending");
      own.sort(({ values: { [k]: a } }, { values: { [k]: b } }) => (a === null) - (b === null) ||
        way * (typeof a === "number" && typeof b === "number" ? a - b : String(a).localeCompare(String(b), undefined, { numeric: true })));
      body.append(...own.map((row) => row.element));
    });
  });
}

function update() {
  const least = Number(byId("least").value), focus = Number(byId("focus").value), near = new Set([focus]);
  byId("shown").textContent = least.toFixed(2);
  for (const { element, cause, effect, probability } of arrows) {
    const gone = (probability ?? 1) < least - 0.005, touches = cause === focus || effect === focus;
    element.classList.toggle("gone", gone);
    element.classList.toggle("faded", focus >= 0 && !touches);
    if (touches && !gone) near.add(cause).add(effect);
  }
  boxes.forEach((box, j) => {
    box.classList.toggle("faded", focus >= 0 && !near.has(j));
    box.classList.toggle("chosen", j === focus);
  });
  const { nodes, extent } = data.graph, [width, height] = extent.map((length) => length + 2 * MARGIN);
  for (const { element, names } of rows) {
    element.classList.toggle("gone", focus >= 0 && names.length > 0 && !names.includes(nodes[focus].name));
  }
  const fit = Math.min(1.4, (byId("frame").clientWidth - 2) / width, (0.77 * window.innerHeight) / height);
  byId("graph").style.width = `${width * fit * byId("zoom").value}px`;
}

for (const line of data.headline) add(byId("headline"), "p", {}, line);
for (const notice of data.notices) add(byId("notices").lastElementChild, "li", {}, notice);
byId("notices").hidden = !data.notices.length;
data.tables.forEach(drawTable);
if (data.graph) {
  drawGraph(data.graph);
  byId("controls").addEventListener("input", update);
  window.addEventListener("resize", update);
  update();
} else {
  byId("picture").textContent = "The graph is too large to draw. The tables hold all of it.";
}
