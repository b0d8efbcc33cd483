// An image's thumbnails. The photo is decoded once, at the largest one's size, and the rest are made from those pixels.
import type { Sharp } from "sharp";
import { sharp } from "./sharp.ts";
import type { ImageJob } from "./task.ts";

interface Pixels {
  data: Buffer;
  width: number;
  height: number;
  channels: 1 | 2 | 3 | 4;
}

/** Each RGB pixel is the mean of those that it covers. For so few pixels, a call to libvips costs several times this. */
function average(from: Pixels, width: number, height: number): Pixels {
  const { data } = from;
  const result = Buffer.allocUnsafe(width * height * 3);
  const line = 3 * from.width;
  for (let y = 0, top = 0, at = 0; y < height; y++) {
    const bottom = line * Math.round(((y + 1) * from.height) / height);
    for (let x = 0, left = 0; x < width; x++) {
      const right = 3 * Math.round(((x + 1) * from.width) / width);
      let red = 0;
      let green = 0;
      let blue = 0;
      for (let row = top; row < bottom; row += line) {
        for (let byte = row + left, end = row + right; byte < end; byte += 3) {
          red += data[byte] as number;
          green += data[byte + 1] as number;
          blue += data[byte + 2] as number;
        }
      }
      const share = (3 * line) / ((bottom - top) * (right - left));
      left = right;
      result[at++] = red * share + 0.5;
      result[at++] = green * share + 0.5;
      result[at++] = blue * share + 0.5;
    }
    top = bottom;
  }
  return { data: result, width, height, channels: 3 };
}

function fromPixels({ data, width, height, channels }: Pixels): Sharp {
  return sharp(data, { raw: { width, height, channels } });
}

/** `upright` has the size `width` by `height`. Each thumbnail fits inside its box, and is never larger than that. */
export async function thumbnailsOf(
  upright: Sharp,
  width: number,
  height: number,
  boxes: ImageJob["thumbs"],
): Promise<[name: string, image: Sharp][]> {
  const sizes = Object.entries(boxes).map(([name, [boxWidth = 1, boxHeight = 1]]) => {
    const scale = Math.min(1, boxWidth / width, boxHeight / height);
    return {
      name,
      scale,
      width: Math.max(1, Math.round(width * scale)),
      height: Math.max(1, Math.round(height * scale)),
    };
  });
  const [largest] = sizes.toSorted((a, b) => b.scale - a.scale);
  if (!largest) return [];
  const { data, info } = await upright
    .resize(largest.width, largest.height, { fit: "fill" })
    .raw()
    .toBuffer({ resolveWithObject: true });
  const pixels = { data, width: info.width, height: info.height, channels: info.channels };
  // A plain mean is smooth only over many pixels, and right only where none is transparent.
  const canAverage = info.channels === 3 && data.length < 500_000;
  return sizes.map((size) => {
    if (size === largest) return [size.name, fromPixels(pixels)];
    if (canAverage && largest.scale >= 3 * size.scale)
      return [size.name, fromPixels(average(pixels, size.width, size.height))];
    return [size.name, fromPixels(pixels).resize(size.width, size.height, { fit: "fill" })];
  });
}
