// A PDF's text as HTML: a section a page, and a paragraph a block of lines.
import type * as Pdfium from "@hyzyla/pdfium";
import { escapeText } from "entities/escape";
import { lazy, once } from "../base/lazy.ts";
import { Problem } from "../base/problem.ts";
import { formatSize } from "../values/units.ts";

/** The package's own classes give no positions, so PDFium's C interface is called. */
type Engine = Awaited<ReturnType<typeof Pdfium.PDFiumModule>> & {
  _FPDFText_GetUnicode(text: number, index: number): number;
  _FPDFText_IsHyphen(text: number, index: number): number;
  _FPDFText_GetLooseCharBox(text: number, index: number, box: number): number;
};

interface Line {
  text: string;
  bottom: number;
  height: number;
  /** It ends in the middle of a word. */
  isHyphenated: boolean;
}

export interface PdfText {
  html: string;
  /** The pages that have a picture and no text. */
  scannedPages: number[];
}

const pdfium = lazy<typeof Pdfium>("@hyzyla/pdfium");
/** FPDF_GetLastError's codes for a password, and for a scheme that PDFium lacks. */
const LOCKED = new Set([4, 5]);
/** FPDFPageObj_GetType's codes for an image, and for a form, which may hold one. */
const PICTURES = new Set([3, 5]);

export const loadPdfReader = once(async () => {
  const engine = (await pdfium().PDFiumModule({})) as Engine;
  engine._FPDF_InitLibraryWithConfig({ version: 2 });
  return engine;
});

/** TeX draws an accent as a character of its own, before its letter. */
const ACCENTS: Record<string, string> = { "¨": "\u0308", "´": "\u0301", ˆ: "\u0302", "˜": "\u0303", ˇ: "\u030c" };

function plainLetters(text: string): string {
  return text
    .toWellFormed()
    .replaceAll(/[\ufb00-\ufb06]/g, (ligature) => ligature.normalize("NFKC"))
    .replaceAll(/([¨´ˆ˜])([aeiouAEIOU])|([˜ˇ])([ncszNCSZ])/g, (pair) =>
      `${pair[1]}${ACCENTS[pair.charAt(0)]}`.normalize(),
    );
}

function linesOf(engine: Engine, page: number): Line[] {
  const [text, box] = [engine._FPDFText_LoadPage(page), engine.wasmExports.malloc(16)];
  const lines: Line[] = [];
  let line: Line | undefined;
  for (let index = 0, count = engine._FPDFText_CountChars(text); index < count; index++) {
    const code = engine._FPDFText_GetUnicode(text, index);
    const isHyphen = engine._FPDFText_IsHyphen(text, index) === 1;
    if (line && isHyphen) line.isHyphenated = true;
    if (code === 10 || isHyphen) line = undefined;
    if (isHyphen || code > 0x10ffff || (code <= 32 && (!line || (code !== 32 && code !== 9)))) continue;
    if (!line) {
      engine._FPDFText_GetLooseCharBox(text, index, box);
      const [, top = 0, , bottom = 0] = new Float32Array(engine.HEAPU8.buffer, box, 4);
      lines.push((line = { text: "", bottom, height: top - bottom, isHyphenated: false }));
    }
    line.text += String.fromCodePoint(code);
  }
  engine.wasmExports.free(box);
  engine._FPDFText_ClosePage(text);
  return lines;
}

/** A block ends where the next line is of another size, lies further down than lines do on this page, or lies higher up. */
function blocksOf(lines: Line[]): string {
  const drops = lines.map((line, index) => ((lines[index - 1]?.bottom ?? 0) - line.bottom) / line.height);
  const closest = drops.reduce((least, drop) => (drop > 0.7 && drop < least ? drop : least), Infinity);
  const parts = lines.map(({ text, height }, index) => {
    const [above, drop = 0] = [lines[index - 1], drops[index]];
    const own = escapeText(plainLetters(text));
    if (!above) return `<p>${own}`;
    if (above.isHyphenated) return /^\p{Ll}/u.test(text) ? own : `-${own}`;
    const goesOn = drop > 0 && drop < Math.min(1.75, 1.3 * closest) && Math.abs(height / above.height - 1) < 0.2;
    return goesOn ? `<br>${own}` : `</p>\n<p>${own}`;
  });
  return lines.length > 0 ? `${parts.join("")}${lines.at(-1)?.isHyphenated ? "-" : ""}</p>` : "";
}

function hasPicture(engine: Engine, page: number): boolean {
  for (let index = engine._FPDFPage_CountObjects(page) - 1; index >= 0; index--)
    if (PICTURES.has(engine._FPDFPageObj_GetType(engine._FPDFPage_GetObject(page, index)))) return true;
  return false;
}

function textOf(engine: Engine, document: number, maxSize: number, onPage: () => void): PdfText {
  const scannedPages: number[] = [];
  let [html, hasText] = ["", false];
  for (let index = 0, count = engine._FPDF_GetPageCount(document); index < count; index++) {
    onPage();
    const page = engine._FPDF_LoadPage(document, index);
    if (!page) throw new Problem(`the PDF is damaged at page ${index + 1}`);
    const lines = linesOf(engine, page);
    if (lines.length === 0 && hasPicture(engine, page)) scannedPages.push(index + 1);
    engine._FPDF_ClosePage(page);
    hasText ||= lines.length > 0;
    html += `<section data-page="${index + 1}">${blocksOf(lines)}</section>\n`;
    if (html.length > maxSize)
      throw new Problem(`the PDF's text is larger than ${formatSize(maxSize)}`, "To allow it, raise maxSize.");
  }
  if (hasText) return { html, scannedPages };
  throw scannedPages.length > 0
    ? new Problem("the PDF is scanned: it has pictures and no text", "The files stage can save it, for OCR.")
    : new Problem("the PDF has no text");
}

export async function readPdf(bytes: Buffer, maxSize: number, onPage: () => void): Promise<PdfText> {
  if (!bytes.subarray(0, 1024).includes("%PDF-")) throw new Problem("the reply is not a PDF");
  // PDFium would show what it can of half a file.
  if (!bytes.includes("%%EOF", Math.max(0, bytes.lastIndexOf("endobj")))) throw new Problem("the PDF is cut short");
  const engine = await loadPdfReader();
  const address = engine.wasmExports.malloc(bytes.length);
  engine.HEAPU8.set(bytes, address);
  const document = engine._FPDF_LoadMemDocument(address, bytes.length, 0);
  try {
    if (document) return textOf(engine, document, maxSize, onPage);
    throw new Problem(
      LOCKED.has(engine._FPDF_GetLastError()) ? "the PDF is encrypted, and needs a password" : "the PDF is damaged",
    );
  } finally {
    if (document) engine._FPDF_CloseDocument(document);
    engine.wasmExports.free(address);
  }
}
