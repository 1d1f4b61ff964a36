// Redraws the batches and recounts the alarms whenever a control moves.
const byId = (id) => document.getElementById(id);
const kinds = [...new Set(batches.map((batch) => batch.kind))];
const [lowest, highest] = [0.4, 6];
const x = (ratio) => 90 + (640 * Math.log(Math.min(Math.max(ratio, lowest), highest) / lowest)) / Math.log(highest / lowest);

function draw(tag, attributes, text = "") {
  const shape = document.createElementNS(byId("dots").namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
  shape.textContent = text;
  byId("dots").append(shape);
}

function update() {
  const line = byId("line").valueAsNumber;
  const labels = byId("labels").valueAsNumber;
  const ratio = (batch) => batch.ratios[labelCounts.indexOf(labels)];
  const rings = (batch) => ratio(batch) > line;
  byId("line-value").value = line.toFixed(2);
  byId("labels-value").value = labels;
  byId("false-alarms").textContent = batches.filter((batch) => rings(batch) && !batch.isHurt).length;
  byId("caught").textContent = batches.filter((batch) => rings(batch) && batch.isHurt).length;

  byId("dots").replaceChildren();
  for (const tick of [0.5, 1, 2, 4]) {
    draw("line", { x1: x(tick), x2: x(tick), y1: 5, y2: 300, class: "axis" });
    draw("text", { x: x(tick), y: 320, "text-anchor": "middle" }, `${tick} × usual`);
  }
  kinds.forEach((kind, row) => {
    const own = batches.filter((batch) => batch.kind === kind);
    const top = 12 + row * 58;
    draw("text", { x: 0, y: top + 26 }, kind);
    draw("text", { x: 760, y: top + 26, id: `rang-${kind}` }, `rang on ${own.filter(rings).length} of ${own.length}`);
    own.forEach((batch, index) => {
      const colour = batch.isHurt ? "var(--orange)" : "var(--blue)";
      const place = { cx: x(ratio(batch)), cy: top + (42 * index) / own.length, r: 2.8 };
      draw("circle", { ...place, stroke: colour, fill: rings(batch) ? colour : "none", opacity: 0.8 });
    });
  });
  draw("line", { x1: x(line), x2: x(line), y1: 5, y2: 300, stroke: "var(--ink)", "stroke-width": 2 });
}

for (const id of ["line", "labels"]) byId(id).addEventListener("input", update);
// After Back, a browser restores the controls only once the page has been shown.
addEventListener("pageshow", () => setTimeout(update));
update();
