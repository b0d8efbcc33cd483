let last = { second: 0, text: "" };

/** The time in ISO 8601. Writing it out costs more than is worth doing twice in a second. */
export function timestamp(): string {
  const time = Date.now();
  const second = Math.floor(time / 1000);
  if (second !== last.second) last = { second, text: new Date(time).toISOString().slice(0, -"000Z".length) };
  return `${last.text}${String(time % 1000).padStart(3, "0")}Z`;
}
