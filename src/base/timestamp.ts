let last = { time: 0, text: "" };

/** The time in ISO 8601. Writing it out costs more than is worth doing twice in a millisecond. */
export function timestamp(): string {
  const time = Date.now();
  if (time !== last.time) last = { time, text: new Date(time).toISOString() };
  return last.text;
}
