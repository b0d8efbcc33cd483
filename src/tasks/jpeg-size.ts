// Most photos on the web are plain JPEGs, whose size costs far less to read here than through sharp.
const [START, BASELINE, PROGRESSIVE, SCAN, EXIF, ADOBE] = [0xff_d8, 0xff_c0, 0xff_c2, 0xff_da, 0xff_e1, 0xff_ee];

/** Nothing unless it is a JPEG of three 8-bit channels, with no segment that could turn it or change its colours. */
export function plainJpegSize(bytes: Buffer): { width: number; height: number } | undefined {
  if (bytes.length < 2 || bytes.readUInt16BE(0) !== START) return undefined;
  let size: { width: number; height: number } | undefined;
  for (let at = 2; at + 10 <= bytes.length && bytes[at] === 0xff; at += 2 + bytes.readUInt16BE(at + 2)) {
    const marker = bytes.readUInt16BE(at);
    if (marker === SCAN) return size;
    if (marker === EXIF || marker === ADOBE) break;
    if ((marker === BASELINE || marker === PROGRESSIVE) && bytes[at + 4] === 8 && bytes[at + 9] === 3)
      size = { height: bytes.readUInt16BE(at + 5), width: bytes.readUInt16BE(at + 7) };
  }
  return undefined;
}
