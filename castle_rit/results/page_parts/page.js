"use strict";
const byId = (id) => document.getElementById(id);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const focusOn = byId("focus"), slider = byId("least"), near = byId("near");
const factors = new Map([...focusOn.options].map((option) => [option.value, option]));
const links = all("#list tbody tr").map((row) => ({ ...row.dataset, row }));

// Names enter the page here, and as text.
function add(parent, tag, className, text = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { className, textContent: text }));
}

function addBox(parent, factor) {
  const { textContent, dataset } = factors.get(factor), box = add(parent, "button", "box");
  add(box, "b", "", textContent);
  if (dataset.note) add(box, "small", "", `(${dataset.note})`);
  box.dataset.factor = factor;
  return box;
}

// Each neighbour has a row and each link a level arrow, so nothing crosses and no name shrinks.
function drawNeighbourhood(factor, shown) {
  const causes = add(near, "div", "causes"), centre = addBox(near, factor), effects = add(near, "div", "effects");
  const ownPast = shown.filter((link) => link.cause === link.effect);
  for (const { link, label } of ownPast) add(centre, "small", "", `↻ ${label}`).dataset.link = link;
  for (const [side, end] of [[causes, "cause"], [effects, "effect"]]) {
    for (const [other, own] of Map.groupBy(shown.filter((link) => link[end] !== factor), (link) => link[end])) {
      const neighbour = add(side, "div", "neighbour");
      addBox(neighbour, other);
      const arrows = add(neighbour, "div", "arrows");
      for (const { link, label, tip, row } of own) {
        const arrow = add(arrows, "div", "", label);
        arrow.append(row.querySelector(".sample").cloneNode(true));
        arrow.dataset.link = link;
        arrow.title = tip;
      }
    }
  }
}

// The view is a function of the controls alone.
function update() {
  const factor = focusOn.value, least = Number(slider?.value ?? 0);
  const shown = links.filter((link) => link.chance >= least && (!factor || [link.cause, link.effect].includes(factor)));
  const keys = new Set(shown.map(({ link }) => link));
  const withPossible = shown.some(({ row }) => row.querySelector(".possible"));
  near.replaceChildren();
  if (factor) drawNeighbourhood(factor, shown);
  near.hidden = !factor;
  byId("found").hidden = Boolean(factor) || withPossible;
  byId("possible").hidden = Boolean(factor) || !withPossible;
  for (const element of all("[data-link]")) {
    element.toggleAttribute("hidden", !element.dataset.link.split(" ").some((key) => keys.has(key)));
  }
  if (slider) byId("percent").textContent = `${least}%`;
  const chance = slider ? ` with a chance of at least ${least}%` : "";
  const where = factor ? `, to or from ${factors.get(factor).textContent}` : "";
  const count = `Showing the ${shown.length} link${shown.length === 1 ? "" : "s"}`;
  for (const line of all(".filter")) line.textContent = `${line.closest("#view") ? count : "Links"}${chance}${where}.`;
}

// A picture that scrolls says so, and a tall one starts at its middle, since its corners are empty.
const scrolling = new ResizeObserver((entries) => {
  for (const { target: frame } of entries) {
    frame.nextElementSibling.hidden = frame.scrollWidth <= frame.clientWidth && frame.scrollHeight <= frame.clientHeight;
    if (frame.scrollHeight > frame.clientHeight && !frame.scrollTop) {
      frame.scrollTo((frame.scrollWidth - frame.clientWidth) / 2, (frame.scrollHeight - frame.clientHeight) / 2);
    }
  }
});

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0], way = heading.ariaSort === "descending" ? 1 : -1;
  const compare = (a, b) =>
    "sort" in a.dataset ? a.dataset.sort - b.dataset.sort : a.textContent.localeCompare(b.textContent, "en", { numeric: true });
  for (const other of heading.parentElement.cells) other.ariaSort = null;
  heading.ariaSort = way > 0 ? "ascending" : "descending";
  body.append(...[...body.rows].sort((a, b) => way * compare(a.cells[heading.cellIndex], b.cells[heading.cellIndex])));
}

for (const frame of all(".frame")) scrolling.observe(frame);
for (const heading of all("th")) {
  const text = heading.textContent;
  heading.replaceChildren();
  add(heading, "button", "", text).addEventListener("click", () => sortBy(heading));
}
byId("view").addEventListener("click", ({ target }) => {
  const factor = target.closest("[data-factor]")?.dataset.factor;
  if (factor === undefined) return;
  focusOn.value = focusOn.value === factor ? "" : factor;
  update();
  focusOn.focus({ preventScroll: true });
  byId("controls").scrollIntoView({ block: "nearest" });
});
byId("controls").hidden = false;
byId("controls").addEventListener("input", update);
// After Back, a browser puts the controls as they were only once this script has run.
addEventListener("pageshow", () => setTimeout(update));
update();
