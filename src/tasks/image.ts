// Checks a downloaded image, converts it, and makes its thumbnails.
import type { JpegOptions, Metadata, Sharp } from "sharp";
import type { Reply } from "../http/messages.ts";
import { messageOf, Problem } from "../base/problem.ts";
import { atMost } from "../base/waiting.ts";
import { openBitmap, tooManyPixels } from "./bitmap.ts";
import { nameIn } from "./file-name.ts";
import { plainJpegSize } from "./jpeg-size.ts";
import { sharp } from "./sharp.ts";
import type { ImageJob, Picture, Result } from "./task.ts";
import { thumbnailsOf } from "./thumbnails.ts";

export const MAX_PIXELS = 150_000_000;
// "error" tells a JPEG that is cut short from one that is merely odd.
const INPUT = { failOn: "error", limitInputPixels: false } as const;
const WRITABLE = new Set(["jpg", "png", "webp", "gif", "tiff", "avif"]);

const [JPEG_SCAN, JPEG_END] = [Buffer.from([0xff, 0xda]), Buffer.from([0xff, 0xd9])];

/** With no limit, all images would be decoded together and then all wait for the disk together, while the cores stand idle. */
const inTurn = atMost(24);

/** Browsers show a JPEG that lacks only its end marker. With one added, a warning tells that more is missing. */
function opener(bytes: Buffer): () => Sharp {
  const lacksEnd =
    bytes[0] === 0xff &&
    bytes[1] === 0xd8 &&
    !bytes.subarray(-2).equals(JPEG_END) &&
    bytes.lastIndexOf(JPEG_END) < bytes.lastIndexOf(JPEG_SCAN);
  const ended = lacksEnd ? Buffer.concat([bytes, JPEG_END]) : undefined;
  return () => (ended ? sharp(ended, { ...INPUT, failOn: "warning" }) : sharp(bytes, INPUT));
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
  const open = bitmap?.open ?? opener(bytes);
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
