// The server, as the store that `Review` takes. A hit's `source` is the digest of its recording.

import { audioContext } from "../review/player.js";
import { address, get, request, send } from "./api.js";

export class ServerStore {
  terms = [];
  /** The server's last account of itself. */
  status = null;
  #queue = Promise.resolve();
  #unsaved = 0;
  #saves = 0;
  #otherTabs = new BroadcastChannel("qbe");

  /** `onChange` is called when another tab has changed something. */
  constructor(onChange) {
    this.#otherTabs.addEventListener("message", onChange);
    window.addEventListener("beforeunload", (event) => this.#unsaved && event.preventDefault());
  }

  /** Resolves when every mark made so far has reached the server. */
  settled() {
    return this.#queue;
  }

  async refreshTerms() {
    const saves = this.#saves;
    await this.settled();
    const terms = await get("terms");
    // A mark made meanwhile would be missing from their counts.
    if (saves !== this.#saves) return this.refreshTerms();
    this.terms = terms;
  }

  /** Sends a request that changes terms, and takes in the change. */
  async change(method, path, body) {
    await this.settled();
    const answer = await send(method, path, body);
    this.#otherTabs.postMessage("changed");
    await this.refreshTerms();
    return answer;
  }

  /** Searches, and takes in the terms' new counts. Gives `{faults, contents}`. */
  async search(request) {
    await this.settled();
    const answer = await send("POST", "search", request);
    this.#otherTabs.postMessage("changed");
    const searched = new Map(answer.terms.map((term) => [term.id, term]));
    this.terms = this.terms.map((term) => searched.get(term.id) ?? term);
    return answer;
  }

  async load(id) {
    await this.settled();
    return get(`terms/${id}`);
  }

  /** Marks go one at a time, so that they arrive in the order in which they were made. */
  async save({ term: id, source, channel, start, end }, change) {
    const term = this.terms.find((own) => own.id === id);
    const body = { source, channel, start, end, change };
    const saved = this.#queue.then(() => send("PATCH", `terms/${id}/hits`, body));
    this.#queue = saved.catch(() => {});
    this.#saves++;
    this.#unsaved++;
    if (term) term.changes++;
    await saved.finally(() => this.#unsaved--);
    this.#otherTabs.postMessage("changed");
  }

  picture(clip) {
    return this.audioAddress("spectrogram", clip);
  }

  async sound(clip) {
    const bytes = await (await request(this.audioAddress("sound", clip))).arrayBuffer();
    return { buffer: await audioContext().decodeAudioData(bytes), from: clip.from };
  }

  prefetch(clip) {
    fetch(this.audioAddress("sound", clip)).catch(() => {});
  }

  /** The edition changes with the index, so the browser may keep what it has fetched. */
  audioAddress(kind, { example, recording, channel, from, to }, more) {
    const which = example ? { example } : { recording, ...(channel && { channel }) };
    return address(kind, { ...which, from, to, ...more, edition: this.status.edition });
  }
}
