// Playing one stretch of sound at a time, to the sample.

let context;
let stopCurrent = () => {};

export const audioContext = () => (context ??= new AudioContext());

export function stop() {
  stopCurrent();
}

/**
 * Plays from `start` to `end` of a recording, and sweeps `cursor` along.
 * `sound` is a promise of `{buffer, from}`: decoded audio, and the time at which it begins.
 */
export async function play(sound, start, end, cursor) {
  stop();
  let stopped = false;
  stopCurrent = () => (stopped = true);
  audioContext().resume();
  const { buffer, from } = await sound;
  if (stopped) return;

  const source = new AudioBufferSourceNode(context, { buffer });
  source.connect(context.destination);
  source.start(0, Math.max(0, start - from), end - start);
  const left = [start, end].map((time) => `calc((${time} - var(--from)) * var(--second))`);
  const sweep = cursor?.animate({ left, opacity: [1, 1] }, 1000 * (end - start));
  stopCurrent = () => {
    source.stop();
    sweep?.cancel();
  };
}
