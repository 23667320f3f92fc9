// Drawing the outline of a waveform.

/** Fills the canvas with the peaks, scaled to the highest. `columns` leaves room for more. */
export function drawWaveform(canvas, peaks, columns = peaks.length) {
  const HEIGHT = 128;
  Object.assign(canvas, { width: columns, height: HEIGHT });
  const pen = canvas.getContext("2d");
  const highest = Math.max(0.01, ...peaks);
  pen.fillStyle = getComputedStyle(canvas).color;
  peaks.forEach((peak, column) => {
    const height = Math.max(1.5, (0.92 * HEIGHT * peak) / highest);
    pen.fillRect(column, (HEIGHT - height) / 2, 1, height);
  });
}
