// The report's data, as the store that `Review` takes. A term's id is its name, and a hit's
// `source` is the path of its file, both as cells of the marks table.

import { samePlace } from "../review/places.js";
import { audioContext } from "../review/player.js";
import { ALL_CONFIRMED } from "../review/term-list.js";
import { keep, keptMarks } from "./kept.js";

const MP3_DELAY = 1105 / 16000; // Seconds that the encoder adds, and some browsers leave in.
const ELSEWHERE = "Marked in another report. Its sound is not in this one.";

export class ReportStore {
  constructor({ terms, folder }) {
    Object.assign(this, { terms, folder });
    this.takeKeptMarks();
  }

  /** Lays the browser's marks over the hits. One that is not among them gets a row of its own. */
  takeKeptMarks() {
    const terms = new Map(this.terms.map((term) => [term.id, term]));
    for (const kept of keptMarks()) {
      const hits = terms.get(kept.term)?.hits ?? [];
      const { key, start, end, mark } = kept;
      const hit = hits.find((own) => own.key === key) ?? hits.find((own) => samePlace(own, kept));
      if (hit) Object.assign(hit, { key, start, end, mark });
      else if (mark && kept.source.includes(this.folder)) hits.push({ ...kept, fault: ELSEWHERE });
    }
    for (const term of this.terms) {
      Object.assign(term, { right: 0, wrong: 0, unmarked: 0, searched: true });
      for (const hit of term.hits) term[hit.mark || "unmarked"]++;
    }
  }

  async load(id) {
    if (id === ALL_CONFIRMED) {
      const hits = this.terms.flatMap((term) => term.hits);
      return { examples: [], hits: hits.filter((hit) => hit.mark === "right") };
    }
    const { examples, hits, note } = this.terms.find((term) => term.id === id);
    return { examples, hits: [...hits], note };
  }

  async save(before, change) {
    const changed = { ...before, ...change };
    const { hits } = this.terms.find((term) => term.id === changed.term);
    const hit = hits.find((own) => own.source === changed.source && own.start === changed.start);
    hit.key = keep(changed);
  }

  picture(hit) {
    return `data:image/jpeg;base64,${hit.jpeg}`;
  }

  async sound({ mp3, from, to }) {
    const bytes = Uint8Array.from(atob(mp3), (char) => char.charCodeAt(0));
    const buffer = await audioContext().decodeAudioData(bytes.buffer);
    const delayed = buffer.duration - (to - from) >= MP3_DELAY;
    return { buffer, from: delayed ? from - MP3_DELAY : from };
  }

  /** The marks table: each term's own lines, and then a line for each mark. */
  table() {
    const line = ({ term, source, start, end, channel, mark }) =>
      [term, source, start.toFixed(3), end.toFixed(3), channel, mark, ""].join("\t");
    const lines = this.terms.flatMap((term) => [
      ...term.lines,
      ...term.hits.filter((hit) => hit.mark).map(line),
    ]);
    return ["term\tfile\tstart\tend\tchannel\tmark\tspelling", ...lines, ""].join("\n");
  }
}
