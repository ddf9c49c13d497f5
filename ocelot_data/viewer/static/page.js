// The list of episodes: its filters, its marks and the keyboard.

import { byId, element, request, showError } from "./common.js";
import { Player } from "./player.js";

const PAGE = 50;
const SAMPLE = 50;
const ANY_GATE = "*";

const dataset = await request("dataset").then(
  (response) => response.json(),
  (error) => {
    showError(error);
    throw error;
  },
);
const { index, failed } = dataset;
const episodes = index.episode.map((name, n) => ({
  name,
  label: index.label[n],
  split: index.split[n],
  cmd: index.cmd[n],
  gates: Object.keys(failed).filter((gate) => Object.hasOwn(failed[gate], name)),
}));
const player = new Player(dataset.rate_hz);
const counted = (number) => number.toLocaleString("en");
const counts = (number) => `${counted(number)} episode${number === 1 ? "" : "s"}`;

let marked = new Set(dataset.marked);
let listed = episodes;
let place = 0;
let saving = Promise.resolve();

function describeDataset() {
  document.title = `${dataset.name}: Ocelot`;
  byId("name").textContent = dataset.name;
  byId("legend").textContent = dataset.legend;
  const gates = Object.keys(failed);
  const outcome = gates.length ? `failed ${gates.join(", ")}` : "no gate failed";
  const verdict = dataset.checked
    ? `${outcome} (checked ${new Date(dataset.checked).toLocaleString()})`
    : "not checked here: start the viewer with --check";
  byId("summary").textContent = `${dataset.task} · ${counts(episodes.length)} · ${verdict}`;

  const offer = (id, values) => {
    const groups = [...Map.groupBy(values, (value) => value)].sort(([a], [b]) => a.localeCompare(b));
    byId(id).append(...groups.map(([value, all]) => new Option(`${value} (${counted(all.length)})`, value)));
  };
  offer("label", index.label);
  offer("split", index.split);
  const faulty = episodes.filter((episode) => episode.gates.length);
  byId("gate").append(new Option(`Failed any gate (${counted(faulty.length)})`, ANY_GATE));
  offer("gate", faulty.flatMap((episode) => episode.gates));
  byId("gate").disabled = !dataset.checked;
}

function filtered() {
  const [label, split, gate] = ["label", "split", "gate"].map((id) => byId(id).value);
  const words = byId("search").value.trim().toLowerCase();
  const onlyMarked = byId("only-marked").checked;
  return episodes.filter(
    (episode) =>
      (!label || episode.label === label) &&
      (!split || episode.split === split) &&
      (!gate || episode.gates.some((each) => gate === ANY_GATE || gate === each)) &&
      (!onlyMarked || marked.has(episode.name)) &&
      (episode.cmd.toLowerCase().includes(words) || episode.name.includes(words)),
  );
}

function sample(pool) {
  const keyed = pool.map((episode) => [Math.random(), episode]).sort(([a], [b]) => a - b);
  return keyed.slice(0, SAMPLE).map(([, episode]) => episode);
}

function list(random) {
  const pool = filtered();
  listed = random ? sample(pool) : pool;
  byId("count").textContent = random ? `${listed.length} of ${counted(pool.length)}` : counts(pool.length);
  byId("all").hidden = !random;
  select(0);
}

function select(wanted) {
  place = Math.max(0, Math.min(wanted, listed.length - 1));
  const episode = listed[place];
  showError(null);
  draw();
  byId("episode").hidden = !episode;
  if (!episode) return player.close();
  byId("list").children[place % PAGE].scrollIntoView({ block: "nearest" });
  byId("command").textContent = episode.cmd;
  byId("facts").textContent = facts(episode);
  const fault = (gate) => element("li", {}, `${gate}: ${failed[gate][episode.name]}`);
  byId("faults").replaceChildren(...episode.gates.map(fault));
  player.open(episode.name);
}

function facts({ name, label, split, gates }) {
  return [name, label, split, ...gates.map((gate) => `failed ${gate}`)].join(" · ");
}

function draw() {
  const first = place - (place % PAGE);
  const rows = listed.slice(first, first + PAGE).map((episode, n) => {
    const properties = { ariaCurrent: String(first + n === place), onclick: () => select(first + n) };
    const row = element("li", properties, element("span", { dir: "auto" }, episode.cmd));
    row.append(element("small", {}, facts(episode)));
    row.classList.toggle("marked", marked.has(episode.name));
    row.classList.toggle("failed", episode.gates.length > 0);
    return row;
  });
  byId("list").replaceChildren(...rows);
  byId("range").textContent = listed.length ? `${counted(place + 1)} of ${counted(listed.length)}` : "";
  byId("earlier").disabled = first === 0;
  byId("later").disabled = first + PAGE >= listed.length;
  byId("marks").textContent = `${counted(marked.size)} marked in ${dataset.marks_file}`;
  byId("mark").textContent = allMarked([listed[place] ?? {}]) ? "Unmark" : "Mark";
  byId("mark-all").textContent = listed.length && allMarked(listed) ? "Unmark these" : "Mark these";
  byId("mark-all").disabled = !listed.length;
  byId("episode").classList.toggle("marked", marked.has(listed[place]?.name));
}

function allMarked(some) {
  return some.every((episode) => marked.has(episode.name));
}

// Changes are sent one at a time, and a mark is shown only after it has been saved.
function toggleMarks(some) {
  const save = async () => {
    const body = JSON.stringify({ episodes: some.map((episode) => episode.name), marked: !allMarked(some) });
    marked = new Set(await (await request("marks", { method: "PATCH", body })).json());
    draw();
  };
  saving = saving.then(save).catch(showError);
}

function step(by) {
  if (listed[place + by]) select(place + by);
}

const keys = new Map(
  Object.entries({
    arrowdown: () => step(1),
    arrowup: () => step(-1),
    arrowright: () => player.move(1),
    arrowleft: () => player.move(-1),
    " ": () => player.toggle(),
    x: () => listed.length && toggleMarks([listed[place]]),
    r: () => list(true),
    o: () => byId("annotated").click(),
    "/": () => byId("search").focus(),
  }),
);

document.onkeydown = (event) => {
  const { target, key } = event;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (target.matches("select, [type=search]")) {
    if (key === "Enter" && target.matches("[type=search]")) target.blur();
    return;
  }
  // Space presses a button or a box that was reached with Tab.
  if (key === " " && target.matches("button, [type=checkbox]")) return;
  const action = keys.get(key.toLowerCase());
  if (!action) return;
  event.preventDefault();
  action();
};
// Release the focus after a click or a selection, so that the keyboard shortcuts work again.
document.onclick = (event) => event.detail && event.target.matches("button, [type=checkbox]") && event.target.blur();
byId("filters").onchange = (event) => event.target.matches("select, [type=checkbox]") && event.target.blur();
byId("filters").oninput = () => list(false);
byId("filters").onsubmit = (event) => event.preventDefault();
byId("random").onclick = () => list(true);
byId("all").onclick = () => list(false);
byId("earlier").onclick = () => select(place - (place % PAGE) - PAGE);
byId("later").onclick = () => select(place - (place % PAGE) + PAGE);
byId("mark").onclick = keys.get("x");
byId("mark-all").onclick = () => {
  const question = `${allMarked(listed) ? "Unmark" : "Mark"} ${counts(listed.length)}?`;
  if (confirm(question)) toggleMarks(listed);
};

describeDataset();
list(false);
