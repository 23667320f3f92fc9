// Numbers and names as people read them.

/** 1:02.50, or 2:01:02.50 from an hour on. */
export function clock(seconds, decimals = 2) {
  const rounded = Number(seconds.toFixed(decimals));
  const [hours, minutes] = [Math.floor(rounded / 3600), Math.floor(rounded / 60) % 60];
  const rest = (rounded % 60).toFixed(decimals).padStart(decimals ? decimals + 3 : 2, "0");
  return hours ? `${hours}:${String(minutes).padStart(2, "0")}:${rest}` : `${minutes}:${rest}`;
}

export const count = (number, noun) =>
  `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

/** The form in which a filter compares names: without letter case, tones or accents. */
export const fold = (text) => text.normalize("NFD").replace(/\p{Mn}/gu, "").toLowerCase();
