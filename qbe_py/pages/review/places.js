// When two hits are one. The marks file has the same rule, in marks/hits.py.

/** Whether they are of one term, recording and channel, and share over half of the shorter. */
export function samePlace(a, b) {
  const shared = Math.min(a.end, b.end) - Math.max(a.start, b.start);
  const shorter = Math.min(a.end - a.start, b.end - b.start);
  // With no channel, all are mixed.
  const sameSound = a.source === b.source && (a.channel ?? b.channel) === (b.channel ?? a.channel);
  return a.term === b.term && sameSound && (shared > shorter / 2 || a.start === b.start);
}
