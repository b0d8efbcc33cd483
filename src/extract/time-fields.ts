// What a definition's expressions read, and so which fields depend on the time of the run.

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

/** Whether some expression in it reads one of these fields. */
export function readsAny(definition: unknown, fields: Iterable<string>): boolean {
  const words = new Set(
    expressionsIn(definition).flatMap((source) => source.match(/(?<=`)[^`]+(?=`)|[\p{L}\p{N}_$]+/gu) ?? []),
  );
  return [...fields].some((name) => words.has(name));
}

export function readsTime(definition: unknown, timeFields: Iterable<string>): boolean {
  return readsAny(definition, ["$fetchedAt", "$now", "$millis", "$random", ...timeFields]);
}

export function timeFieldsOf(definitions: [name: string, definition: unknown][]): Set<string> {
  const found = new Set<string>();
  for (let size = -1; size < found.size;) {
    size = found.size;
    for (const [name, definition] of definitions) if (readsTime(definition, found)) found.add(name);
  }
  return found;
}
