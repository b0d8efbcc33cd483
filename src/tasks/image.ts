// Checks a downloaded image, converts it, and makes its thumbnails.
import type DecodeBmp from "decode-bmp";
import type DecodeIco from "decode-ico";
import type { JpegOptions, Metadata, Sharp } from "sharp";
import type { Reply } from "../http/messages.ts";
import { lazy } from "../base/lazy.ts";
import { messageOf, Problem } from "../base/problem.ts";
import { atMost } from "../base/waiting.ts";
import { nameIn } from "./file-name.ts";
import { plainJpegSize } from "./jpeg-size.ts";
import { sharp } from "./sharp.ts";
import type { ImageJob, Picture, Result } from "./task.ts";
import { thumbnailsOf } from "./thumbnails.ts";

export const MAX_PIXELS = 150_000_000;
/** BMP and ICO are decoded whole, in memory. */
const MAX_BITMAP_PIXELS = 40_000_000;
// "error" tells a JPEG that is cut short from one that is merely odd.
const INPUT = { failOn: "error", limitInputPixels: false } as const;
const WRITABLE = new Set(["jpg", "png", "webp", "gif", "tiff", "avif"]);

const decodeBmp = lazy<typeof DecodeBmp>("decode-bmp");
const decodeIco = lazy<typeof DecodeIco>("decode-ico");

/** With no limit, all images would be decoded together and then all wait for the disk together, while the cores stand idle. */
const inTurn = atMost(24);

function tooManyPixels(limit: number): Problem {
  return new Problem(`more than ${limit / 1e6} megapixels`);
}

function fromPixels({ data, width, height }: { data: Uint8ClampedArray; width: number; height: number }): () => Sharp {
  return () => sharp(data, { ...INPUT, raw: { width, height, channels: 4 } });
}

/** sharp reads neither BMP nor ICO. */
function openBitmap(bytes: Buffer): { open: () => Sharp; ext: string } | undefined {
  if (bytes.length < 26) return undefined;
  if (bytes.toString("latin1", 0, 2) === "BM") {
    if (Math.abs(bytes.readInt32LE(18) * bytes.readInt32LE(22)) > MAX_BITMAP_PIXELS)
      throw tooManyPixels(MAX_BITMAP_PIXELS);
    if (bytes.readUInt32LE(2) > bytes.length + 2) throw new Problem("a damaged or incomplete image");
    return { open: fromPixels(decodeBmp()(bytes)), ext: "bmp" };
  }
  const [icon] =
    bytes.readUInt32BE(0) === 0x100 && bytes.readUInt16LE(4) <= 64
      ? decodeIco()(bytes).toSorted((a, b) => b.width - a.width)
      : [];
  return icon && { open: icon.type === "png" ? () => sharp(icon.data, INPUT) : fromPixels(icon), ext: "ico" };
}

function extOf({ format, compression }: Metadata): string {
  if (format === "heif") return compression === "av1" ? "avif" : "heic";
  return format === "jpeg" ? "jpg" : format;
}

/** The upright size. `isPlain`: it is upright and RGB as it is. */
async function inspect(
  bytes: Buffer,
  open: () => Sharp,
): Promise<{ width: number; height: number; ext: string; isPlain: boolean }> {
  const size = plainJpegSize(bytes);
  if (size) return { ...size, ext: "jpg", isPlain: true };
  const metadata = await open().metadata();
  const isPlain = (metadata.orientation ?? 1) === 1 && metadata.channels === 3 && metadata.space === "srgb";
  return { ...metadata.autoOrient, ext: extOf(metadata), isPlain };
}

async function encode(image: Sharp, ext: string, settings: JpegOptions): Promise<Picture> {
  const isLossy = ext === "jpg" || ext === "webp" || ext === "avif";
  return { ext, bytes: await image.toFormat(ext as "jpeg", isLossy ? settings : {}).toBuffer() };
}

async function convert(bytes: Buffer, job: ImageJob): Promise<Result> {
  const bitmap = openBitmap(bytes);
  const open = bitmap?.open ?? ((): Sharp => sharp(bytes, INPUT));
  const { width, height, isPlain, ext: foundExt } = await inspect(bytes, open);
  if (width * height > MAX_PIXELS) throw tooManyPixels(MAX_PIXELS);
  if (width < job.minWidth || height < job.minHeight) return { kind: "skipped", reason: "too small" };
  const sourceExt = bitmap?.ext ?? foundExt;
  const ext = job.format === "original" ? sourceExt : job.format === "jpeg" ? "jpg" : "webp";

  const keepsBytes = job.format === "original" || (ext === sourceExt && isPlain);
  const prepare = (): Sharp =>
    (job.format === "original" ? open() : open().flatten({ background: "#fff" })).autoOrient();
  const full = keepsBytes ? { bytes, ext } : await encode(prepare(), ext, { quality: job.quality });

  const thumbs: Record<string, Picture> = {};
  for (const [name, thumb] of await thumbnailsOf(isPlain ? open() : prepare(), width, height, job.thumbs)) {
    thumbs[name] = await encode(thumb, WRITABLE.has(ext) ? ext : "png", {
      quality: job.quality,
      optimiseCoding: false,
    });
  }
  // Only decoding shows that an image is whole.
  if (keepsBytes && Object.keys(thumbs).length === 0) await open().resize(8, 8, { fit: "fill" }).raw().toBuffer();
  return { kind: "image", ...full, width, height, thumbs };
}

export async function processImage(reply: Reply, job: ImageJob): Promise<Result> {
  try {
    const result = await inTurn(() => convert(reply.body, job));
    return result.kind === "image" ? { ...result, name: nameIn(reply) } : result;
  } catch (error) {
    if (error instanceof Problem) throw error;
    if (/too large for the (WebP|JPEG)/i.test(messageOf(error)))
      throw new Problem(`too wide or high for ${job.format}`, "format: original keeps it as it is.");
    const isOther = /unsupported image format|is empty|svg|xml/i.test(messageOf(error));
    throw new Problem(isOther ? "not an image" : "a damaged or incomplete image");
  }
}
