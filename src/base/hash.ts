import { hash } from "node:crypto";

/** A short name for text that no other text will have. */
export function digest(text: string): string {
  return hash("sha256", text, "base64url").slice(0, 22);
}

/** A key for the state's indexes. Short text stays as it is: keys that sort like URLs keep writes close together. */
export function compactKey(text: string): string {
  return text.length <= 160 && text.isWellFormed() ? text : `#${digest(JSON.stringify(text))}`;
}

export function hex(algorithm: "md5" | "sha1", data: string | Uint8Array): string {
  return hash(algorithm, data, "hex");
}
