// Searches, filters and sorts the lists in place.
const [search, state, sort] = ["search", "state", "sort"].map((id) => document.getElementById(id));
const withoutAccents = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
const byName = (a, b) => a.name.localeCompare(b.name, "pt-BR", { numeric: true });
const orders = {
  unusual: (a, b) => Math.abs(b.z) - Math.abs(a.z),
  name: byName,
  state: (a, b) => a.state.localeCompare(b.state) || byName(a, b),
  value: (a, b) => b.value - a.value,
};

function update() {
  const wanted = withoutAccents(search.value.trim());
  for (const list of document.querySelectorAll(".entries")) {
    const items = [...list.children].sort((a, b) => orders[sort.value](a.dataset, b.dataset));
    for (const item of items) {
      const entry = item.dataset;
      const isFound = withoutAccents(`${entry.name} ${entry.code}`).includes(wanted);
      item.hidden = !isFound || (state.value !== "" && entry.state !== state.value);
      list.append(item);
    }
    list.closest("section").querySelector(".shown").textContent = items.filter((item) => !item.hidden).length;
  }
}

for (const control of [search, state, sort]) control.addEventListener("input", update);
