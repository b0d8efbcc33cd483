// JavaScript puts names such as "2024" before all others in an object. A crawl file's fields keep their order all the same.
import type { Path } from "../schema/place.ts";

export const isIndex = (name: string): boolean => /^(0|[1-9]\d{0,9})$/.test(name);

/** The same table, whose names come in this order. */
export function inOrder<T extends object>(table: T, names: string[]): T {
  const known = new Set(names);
  const ownKeys = (): string[] => [
    ...names.filter((name) => Object.hasOwn(table, name)),
    ...Object.keys(table).filter((name) => !known.has(name)),
  ];
  return new Proxy(table, { ownKeys });
}

/** A copy of a crawl file's data, with each table's names as they stand in the file. `locate` gives `FILE:LINE:COLUMN`. */
export function withDeclaredOrder<T>(data: T, path: Path, locate: (path: Path) => string): T {
  if (typeof data !== "object" || data === null) return data;
  if (Array.isArray(data))
    return data.map((member: unknown, index) => withDeclaredOrder(member, [...path, index], locate)) as T;
  const isFields = /^(fields|carry|set)$/.test(String(path.at(-1))) && Object.keys(data).some(isIndex);
  const copy = Object.fromEntries(
    Object.entries(data).map(([name, member]) => [name, withDeclaredOrder<unknown>(member, [...path, name], locate)]),
  );
  const place = (name: string): string => locate([...path, name]);
  return (
    isFields
      ? inOrder(
          copy,
          Object.keys(data).toSorted((a, b) => place(a).localeCompare(place(b), "en", { numeric: true })),
        )
      : copy
  ) as T;
}
