// Which fields depend on the time of the run.

const READS_TIME = /\$(fetchedAt|now|millis|random)\b/;

/** The expressions in a definition, with no selector or plain text among them. */
export function expressionsIn(definition: unknown, key = "", outer = ""): string[] {
  if (typeof definition === "string")
    return ["when", "until", "filter"].includes(key) || outer === "for"
      ? [definition]
      : (definition.match(/\{\{.*?\}\}/gs) ?? []);
  return typeof definition === "object" && definition !== null
    ? Object.entries(definition).flatMap(([name, member]) => expressionsIn(member, name, key))
    : [];
}

/** Whether some expression in it reads the time, or one of these fields. */
export function readsTime(definition: unknown, timeFields: Iterable<string>): boolean {
  return expressionsIn(definition).some((source) => {
    const words = new Set(source.match(/(?<=`)[^`]+(?=`)|[\p{L}\p{N}_$]+/gu));
    return READS_TIME.test(source) || [...timeFields].some((name) => words.has(name));
  });
}

export function timeFieldsOf(definitions: [name: string, definition: unknown][]): Set<string> {
  const found = new Set<string>();
  for (let size = -1; size < found.size;) {
    size = found.size;
    for (const [name, definition] of definitions) if (readsTime(definition, found)) found.add(name);
  }
  return found;
}
