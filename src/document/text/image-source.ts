// Where an image really comes from. One that loads lazily has only a placeholder in its `src`.
import { parseSrcset } from "srcset";
import type { Element } from "../tree/nodes.ts";

const LAZY = /^(data-)?(?!.*(fallback|placeholder|thumb))[\w-]*(src|original|lazy|lazyload|echo)$/;

/** Of a `srcset`. Any other text stays as it is. */
export function largestCandidate(text: string): string {
  if (!/\s\d+(\.\d+)?[wx]\s*(,|$)/.test(text)) return text;
  const candidates = parseSrcset(text).map(({ url, width, density }) => ({ url, size: width ?? density ?? 1 }));
  return candidates.toSorted((a, b) => b.size - a.size)[0]?.url ?? text;
}

const isAddress = (text = ""): boolean => /[./]/.test(text) && !/^\s*(data|about|blob):/i.test(text);

/** Gives nothing for a tracking pixel. */
export function imageSource(image: Element): string | undefined {
  const { attributes, parent } = image;
  const lazy = [...attributes].filter(
    ([name]) => name !== "src" && name !== "srcset" && (LAZY.test(name) || name.endsWith("srcset")),
  );
  const isPixel = ["width", "height"].every((side) => /^[01](px)?$/.test(attributes.get(side) ?? ""));
  const [first] = parent?.name === "picture" ? parent.tree.between(parent.index, image.index, "source") : [];
  const own = isPixel
    ? []
    : [attributes.get("src"), attributes.get("srcset"), first?.attribute("data-srcset"), first?.attribute("srcset")];
  const source = [...lazy.map(([, value]) => value), ...own].find(isAddress);
  return source && largestCandidate(source.trim());
}
