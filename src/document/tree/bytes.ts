// The bytes that mean something in markup, and their classes as bits.

export const BANG = 33;
export const QUOTE = 34;
export const APOSTROPHE = 39;
export const DASH = 45;
export const SLASH = 47;
export const LESS = 60;
export const EQUALS = 61;
export const GREATER = 62;
export const QUESTION = 63;

export const SPACE = 1;
export const ENDS_TAG_NAME = 2;
export const ENDS_ATTRIBUTE_NAME = 4;
export const ENDS_VALUE = 8;
export const LETTER = 16;

const CLASSES = Uint8Array.from({ length: 256 }, (_, code) => {
  const character = String.fromCharCode(code);
  if (/[a-z]/i.test(character)) return LETTER;
  if (/[ \t\n\f\r]/.test(character)) return SPACE | ENDS_TAG_NAME | ENDS_ATTRIBUTE_NAME | ENDS_VALUE;
  if (code === GREATER) return ENDS_TAG_NAME | ENDS_ATTRIBUTE_NAME | ENDS_VALUE;
  return code === SLASH ? ENDS_TAG_NAME | ENDS_ATTRIBUTE_NAME : code === EQUALS ? ENDS_ATTRIBUTE_NAME : 0;
});

export function classAt(bytes: Uint8Array, at: number): number {
  return CLASSES[bytes[at] as number] as number;
}

export function pastSpace(bytes: Uint8Array, start: number): number {
  let at = start;
  while (at < bytes.length && classAt(bytes, at) & SPACE) at++;
  return at;
}

/** Such a byte must follow. */
export function nextOfClass(bytes: Uint8Array, start: number, wanted: number): number {
  let at = start;
  while (!(classAt(bytes, at) & wanted)) at++;
  return at;
}

/** Whether the bytes have this lower-case name at `start`, in either case. */
export function spellsName(bytes: Uint8Array, start: number, name: string): boolean {
  for (let index = 0; index < name.length; index++) {
    const code = bytes[start + index] ?? 0;
    if ((code >= 65 && code <= 90 ? code + 32 : code) !== name.charCodeAt(index)) return false;
  }
  return true;
}
