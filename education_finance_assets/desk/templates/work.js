// Records outcomes, and keeps what others have recorded in view.
const POLL_MILLISECONDS = 3000;
const PATIENCE_MILLISECONDS = 30000;
const reviewer = byId("by");
const ownState = state.querySelector("[selected]").value;
const drawn = new Map();
let seen = "";
let [lastAsked, lastDrawn] = [0, 0];

async function exchange(form) {
  const turn = ++lastAsked;
  const post = form && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(form) };
  const answer = await fetch(`outcomes?seen=${seen}`, { ...post, signal: AbortSignal.timeout(PATIENCE_MILLISECONDS) })
    .then((response) => response.json())
    .catch(() => ({ error: deskWords.noAnswer }));
  if (!answer.found || turn < lastDrawn) return answer;  // A slow answer must not undo a later one.
  [seen, lastDrawn] = [answer.version, turn];
  for (const [code, html] of Object.entries(answer.found)) {
    const place = byId(`m${code}`)?.querySelector(".found");
    // The desk has escaped it. What is unchanged is left alone, as somebody may be reading it.
    if (place && drawn.get(code) !== html) place.innerHTML = html;
    drawn.set(code, html);
  }
  return answer;
}

async function save(event) {
  event.preventDefault();
  const form = event.target;
  const entry = form.closest("li");
  const [button, alert] = ["button", "[role=alert]"].map((part) => form.querySelector(part));
  button.disabled = form.note.readOnly = true;  // What is typed during a slow save would go with the form.
  const { error } = reviewer.value.trim() || reviewer.readOnly
    ? await exchange({
      ...Object.fromEntries(new FormData(form)),
      municipality_code: entry.dataset.code,
      declared_brl: JSON.parse(entry.dataset.declared),
      by: reviewer.value,
    })
    : { error: deskWords.noName };
  button.disabled = form.note.readOnly = false;
  if (error) {
    alert.textContent = `${deskWords.notSaved} ${error}`;
    return;
  }
  form.remove();
  entry.querySelector(".record").hidden = false;
  entry.querySelector(".record").focus();
}

function openForm(button) {
  const form = byId("form").content.firstElementChild.cloneNode(true);
  form.addEventListener("submit", save);
  button.after(form);
  button.hidden = true;
  form.querySelector("input").focus();
}

async function poll() {
  if (!document.hidden) {
    const answer = await exchange();
    const trouble = answer.error ?? (answer.list_version === listVersion ? "" : deskWords.replaced);
    Object.assign(byId("offline"), { hidden: !trouble, textContent: `${deskWords.notCurrent} ${trouble}` });
  }
  setTimeout(poll, POLL_MILLISECONDS);
}

document.addEventListener("click", (event) => event.target.matches(".record") && openForm(event.target));
addEventListener("beforeunload", (event) => {
  if ([...document.querySelectorAll("form textarea")].some((note) => note.value.trim())) event.preventDefault();
});

// Each state has an address of its own, and this page holds only its own state's entries.
function showOwnState() {
  state.value = ownState;
  update();
}
state.addEventListener("change", () => {
  location.assign(state.value || "./");
  showOwnState();
});
addEventListener("pageshow", () => setTimeout(showOwnState));

if (!reviewer.readOnly) {
  reviewer.value = localStorage.getItem("reviewer") ?? "";
  reviewer.addEventListener("input", () => localStorage.setItem("reviewer", reviewer.value));
}
poll();
