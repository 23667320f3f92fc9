// A query from the microphone.

import { $ } from "../review/dom.js";
import { audioContext, play, stop } from "../review/player.js";
import { offerNames, onSubmit, withFiles } from "./forms.js";
import { drawWaveform } from "./waveform.js";

const LONGEST_MS = 30_000;
const METER_MS = 20;
const METER_COLUMNS = 250;
// What suits a call distorts speech.
const UNPROCESSED = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };

export class Recorder {
  #recorder = null;
  /** A promise of the last take, as a file. */
  #take = null;

  constructor(app) {
    Object.assign(this, { app, dialog: $("#recorder"), form: $("#recorder form") });
    $("#record").addEventListener("click", () => (this.#live ? this.#stop() : this.#start()));
    $("#replay").addEventListener("click", () => this.#replay());
    this.dialog.addEventListener("close", () => this.#stop());
    onSubmit(this.form, () => this.#search());
  }

  open(name) {
    offerNames(this.form, this.app.store.terms, name);
    this.#take = null;
    drawWaveform($("#studio canvas"), [], METER_COLUMNS);
    this.#paint();
    this.dialog.showModal();
    $("#record").focus();
  }

  get #live() {
    return this.#recorder?.state === "recording";
  }

  async #start() {
    stop();
    const stream = await microphone();
    const release = () => stream.getTracks().forEach((track) => track.stop());
    if (!this.dialog.open || this.#live) return release();
    const recorder = (this.#recorder = new MediaRecorder(stream, { audioBitsPerSecond: 128_000 }));
    const stopMeter = meter(stream);
    const limit = setTimeout(() => this.#stop(), LONGEST_MS);
    this.#take = new Promise((resolve) => {
      recorder.addEventListener("dataavailable", ({ data }) => {
        clearTimeout(limit);
        stopMeter();
        release();
        resolve(new File([data], `spoken.${data.type.includes("mp4") ? "m4a" : "webm"}`));
      });
    });
    recorder.start();
    this.#paint();
  }

  #stop() {
    if (this.#live) this.#recorder.stop();
    this.#paint();
  }

  async #replay() {
    const buffer = await audioContext().decodeAudioData(await (await this.#take).arrayBuffer());
    play({ buffer, from: 0 }, 0, buffer.duration);
  }

  async #search() {
    const { store } = this.app;
    this.#stop();
    const fields = withFiles(new FormData(this.form), [await this.#take], store.status);
    fields.set("kind", "spoken");
    const added = await store.change("POST", "files", fields);
    this.dialog.close();
    await this.app.added(added);
  }

  #paint() {
    $("#record").textContent = this.#live ? "Stop" : this.#take ? "Again" : "Record";
    $("#record").classList.toggle("live", this.#live);
    $("#replay").disabled = this.#live || !this.#take;
    $(".primary", this.form).disabled = !this.#take;
  }
}

async function microphone() {
  if (!navigator.mediaDevices) {
    throw new Error(
      "Browsers allow the microphone only on the computer that runs qbe. " +
        "Record the word with another app, and add its file.",
    );
  }
  try {
    return await navigator.mediaDevices.getUserMedia({ audio: UNPROCESSED });
  } catch ({ name }) {
    throw new Error(
      name === "NotAllowedError"
        ? "The browser has blocked the microphone. Allow it, beside the page's address."
        : "No microphone could be used. Is one plugged in?",
    );
  }
}

/** Draws the sound as it comes in. Returns a function that stops it. */
function meter(stream) {
  audioContext().resume();
  const source = audioContext().createMediaStreamSource(stream);
  const analyser = source.connect(new AnalyserNode(audioContext(), { fftSize: 1024 }));
  const samples = new Float32Array(analyser.fftSize);
  const peaks = [];
  const timer = setInterval(() => {
    analyser.getFloatTimeDomainData(samples);
    peaks.push(Math.max(...samples.map(Math.abs)));
    drawWaveform($("#studio canvas"), peaks, Math.max(METER_COLUMNS, peaks.length));
  }, METER_MS);
  return () => {
    clearInterval(timer);
    source.disconnect();
  };
}
