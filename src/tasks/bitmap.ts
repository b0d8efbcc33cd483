// BMP and ICO, which sharp does not read.
import type DecodeBmp from "decode-bmp";
import type DecodeIco from "decode-ico";
import type { Sharp } from "sharp";
import { lazy } from "../base/lazy.ts";
import { Problem } from "../base/problem.ts";
import { sharp } from "./sharp.ts";

/** They are decoded whole, in memory. */
const MAX_PIXELS = 40_000_000;
const [PLAIN, BIT_FIELDS] = [0, 3];

const decodeBmp = lazy<typeof DecodeBmp>("decode-bmp");
const decodeIco = lazy<typeof DecodeIco>("decode-ico");

export function tooManyPixels(limit: number): Problem {
  return new Problem(`more than ${limit / 1e6} megapixels`);
}

function fromPixels({ data, width, height }: { data: Uint8ClampedArray; width: number; height: number }): () => Sharp {
  return () => sharp(data, { limitInputPixels: false, raw: { width, height, channels: 4 } });
}

/** The decoder knows only rows from the bottom up, which follow the header and its palette at once. */
function openBmp(bytes: Buffer): () => Sharp {
  const [width, height, depth, compression] = [
    bytes.readInt32LE(18),
    bytes.readInt32LE(22),
    bytes.readUInt16LE(28),
    bytes.readUInt32LE(30),
  ];
  if (Math.abs(width * height) > MAX_PIXELS) throw tooManyPixels(MAX_PIXELS);
  if (bytes.readUInt32LE(2) > bytes.length + 2) throw new Problem("a damaged or incomplete image");
  if (depth === 16 || (compression !== PLAIN && (compression !== BIT_FIELDS || bytes.readUInt32LE(54) !== 0xff_00_00)))
    throw new Problem("a kind of BMP that cannot be read");
  const colours = depth > 8 ? 0 : bytes.readUInt32LE(46) || 2 ** depth;
  const plain = Buffer.concat([
    bytes.subarray(0, 14 + bytes.readUInt32LE(14) + 4 * colours),
    bytes.subarray(bytes.readUInt32LE(10)),
  ]);
  plain.writeInt32LE(Math.abs(height), 22);
  plain.writeUInt32LE(colours, 46);
  const pixels = decodeBmp()(plain);
  const { data } = pixels;
  // A fourth byte that is zero throughout is padding.
  if (data.every((byte, at) => at % 4 !== 3 || byte === 0)) for (let at = 3; at < data.length; at += 4) data[at] = 255;
  const rowSize = 4 * width;
  const rows = height < 0 ? data.slice() : undefined;
  for (let row = 0; rows && row < -height; row++)
    data.set(rows.subarray(row * rowSize, (row + 1) * rowSize), (-height - 1 - row) * rowSize);
  return fromPixels(pixels);
}

export function openBitmap(bytes: Buffer): { open: () => Sharp; ext: string } | undefined {
  if (bytes.length < 26) return undefined;
  if (bytes.toString("latin1", 0, 2) === "BM") return { open: openBmp(bytes), ext: "bmp" };
  const [icon] =
    bytes.readUInt32BE(0) === 0x100 && bytes.readUInt16LE(4) <= 64
      ? decodeIco()(bytes).toSorted((a, b) => b.width - a.width)
      : [];
  return (
    icon && { open: icon.type === "png" ? () => sharp(icon.data, { failOn: "error" }) : fromPixels(icon), ext: "ico" }
  );
}
