// Plays one episode. The picture, the clock and the charts move together, once the frame has arrived.

import { chart } from "./charts.js";
import { byId, request, showError } from "./common.js";

const FRAMES_AHEAD = 4;
const FRAMES_KEPT = 600;

export class Player {
  #episode = null;
  #step = 0;
  #playing = true;
  // Numbers the user's requests, so that a late response to an earlier one can be ignored.
  #turn = 0;

  constructor(rateHz) {
    this.rateHz = rateHz;
    byId("play").onclick = () => this.toggle();
    byId("step").oninput = (event) => this.seek(Number(event.target.value));
    byId("annotated").onchange = () => this.#run();
  }

  async open(name) {
    this.close();
    const episode = (this.#episode = { path: `episodes/${encodeURIComponent(name)}`, pictures: new Map() });
    try {
      const { cmd, frames, charts } = await (await request(episode.path)).json();
      if (episode !== this.#episode) return;
      Object.assign(episode, { frames, charts: charts.map((each) => chart(each, frames, (n) => this.seek(n))) });
      byId("command").textContent = cmd;
      byId("step").max = frames - 1;
      byId("charts").replaceChildren(...episode.charts.map((each) => each.figure));
      this.#run();
    } catch (error) {
      if (episode === this.#episode) showError(error);
    }
  }

  // Also clears the picture, so that a frame is never shown with another episode's command.
  close() {
    this.#turn++;
    this.#episode = null;
    this.#step = byId("step").value = 0;
    const canvas = byId("frame");
    canvas.getContext("2d").clearRect(0, 0, canvas.width, canvas.height);
    byId("charts").replaceChildren();
    byId("clock").textContent = "";
  }

  toggle() {
    this.#playing = !this.#playing;
    this.#run();
  }

  seek(step) {
    if (!this.#episode?.frames) return;
    this.#playing = false;
    this.#step = Math.max(0, Math.min(step, this.#episode.frames - 1));
    this.#run();
  }

  move(steps) {
    this.seek(this.#step + steps);
  }

  async #run() {
    byId("play").textContent = this.#playing ? "Pause" : "Play";
    const [turn, episode] = [++this.#turn, this.#episode];
    if (!episode?.frames) return;
    try {
      for (let step = this.#step, due = 0; turn === this.#turn; step = (step + 1) % episode.frames) {
        const wanted = this.#picture(step);
        for (let n = 1; this.#playing && n <= FRAMES_AHEAD; n++) this.#picture((step + n) % episode.frames);
        const picture = await createImageBitmap(await wanted);
        if (turn === this.#turn) this.#show(picture, step);
        picture.close();
        if (!this.#playing) return;
        // No frame is skipped: on a slow machine the episode plays slower.
        due = Math.max((due || performance.now()) + 1000 / this.rateHz, performance.now());
        await new Promise((resolve) => setTimeout(resolve, due - performance.now()));
      }
    } catch (error) {
      if (turn === this.#turn) showError(error);
    }
  }

  #picture(step) {
    const { path, pictures } = this.#episode;
    const address = `${path}/${step}${byId("annotated").checked ? "" : "?plain"}`;
    if (!pictures.has(address)) {
      const coming = request(address).then((response) => response.blob());
      coming.catch(() => pictures.delete(address));
      pictures.set(address, coming);
      if (pictures.size > FRAMES_KEPT) pictures.delete(pictures.keys().next().value);
    }
    return pictures.get(address);
  }

  #show(picture, step) {
    const canvas = Object.assign(byId("frame"), { width: picture.width, height: picture.height });
    canvas.getContext("2d").drawImage(picture, 0, 0);
    this.#step = byId("step").value = step;
    const { frames, charts } = this.#episode;
    byId("clock").textContent = `frame ${step} of ${frames}, ${(step / this.rateHz).toFixed(2)} s`;
    for (const each of charts) each.show(step);
  }
}
