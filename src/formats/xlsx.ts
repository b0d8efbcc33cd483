// An Excel workbook of one sheet, streamed. Text is written inline, so it is never a formula and needs no table in memory.
import { PassThrough } from "node:stream";
import { escapeUTF8 } from "entities/escape";
import type * as Yazl from "yazl";
import { lazy } from "../base/lazy.ts";
import { Problem } from "../base/problem.ts";
import { formatCount } from "../values/units.ts";
import { type FieldKind, toText, type Value } from "../values/value.ts";
import type { Format } from "./format.ts";

const yazl = lazy<typeof Yazl>("yazl");

const [MAX_ROWS, MAX_COLUMNS, MAX_CHARACTERS] = [1_048_576, 16_384, 32_767];
const [BOLD, DAY] = [1, 2];
const SCHEMAS = "http://schemas.openxmlformats.org";
const MAIN = `xmlns="${SCHEMAS}/spreadsheetml/2006/main"`;
const RELATIONS = `${SCHEMAS}/officeDocument/2006/relationships`;
const DECLARATION = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n';

const override = (part: string, type: string): string =>
  `<Override PartName="/xl/${part}.xml" ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.${type}+xml"/>`;
const relations = (...targets: [type: string, target: string][]): string =>
  `<Relationships xmlns="${SCHEMAS}/package/2006/relationships">${targets.map(([type, target], index) => `<Relationship Id="rId${index + 1}" Type="${RELATIONS}/${type}" Target="${target}"/>`).join("")}</Relationships>`;

const PARTS = {
  "[Content_Types].xml": `<Types xmlns="${SCHEMAS}/package/2006/content-types"><Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/><Default Extension="xml" ContentType="application/xml"/>${override("workbook", "sheet.main")}${override("worksheets/sheet1", "worksheet")}${override("styles", "styles")}</Types>`,
  "_rels/.rels": relations(["officeDocument", "xl/workbook.xml"]),
  "xl/_rels/workbook.xml.rels": relations(["worksheet", "worksheets/sheet1.xml"], ["styles", "styles.xml"]),
  "xl/workbook.xml": `<workbook ${MAIN} xmlns:r="${RELATIONS}"><sheets><sheet name="items" sheetId="1" r:id="rId1"/></sheets></workbook>`,
  "xl/styles.xml": `<styleSheet ${MAIN}><fonts><font><sz val="11"/><name val="Calibri"/></font><font><b/><sz val="11"/><name val="Calibri"/></font></fonts><fills><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills><borders><border/></borders><cellStyleXfs><xf/></cellStyleXfs><cellXfs><xf/><xf fontId="1" applyFont="1"/><xf numFmtId="14" applyNumberFormat="1"/></cellXfs><cellStyles><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>`,
};

function lettersOf(column: number): string {
  return (column >= 26 ? lettersOf(Math.floor(column / 26) - 1) : "") + String.fromCharCode(65 + (column % 26));
}

function cell(at: string, value: Value | undefined, kind: FieldKind | "header"): string {
  if (value === null || value === undefined) return "";
  // Excel keeps 15 digits, so a longer identifier goes as text.
  if (typeof value === "number" && !(Number.isSafeInteger(value) && Math.abs(value) >= 1e15))
    return `<c r="${at}"><v>${value}</v></c>`;
  if (typeof value === "boolean") return `<c r="${at}" t="b"><v>${Number(value)}</v></c>`;
  const text = toText(value);
  // A moment stays text, since Excel has no time zones; nor has it days before March 1900.
  if (kind === "date" && text.length === 10 && text >= "1900-03")
    return `<c r="${at}" s="${DAY}"><v>${Date.parse(text) / 86_400_000 + 25_569}</v></c>`;
  const escaped = text.replaceAll(
    /[\0-\x08\v-\x1f\ufffe\uffff]|_(?=x[\da-f]{4}_)/gi,
    (char) => `_x${char.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}_`,
  );
  return `<c r="${at}" t="inlineStr"${kind === "header" ? ` s="${BOLD}"` : ""}><is><t xml:space="preserve">${escapeUTF8(escaped)}</t></is></c>`;
}

export const xlsx: Format = {
  endings: ["xlsx"],
  isText: false,
  isTabular: true,
  refusals:
    ({ columns }) =>
    (item) => {
      for (const name of columns.keys())
        if (toText(item[name]).length > MAX_CHARACTERS)
          return `${name} is longer than the ${formatCount(MAX_CHARACTERS)} characters that Excel's cells hold`;
      return undefined;
    },
  async open(emit, layout) {
    if (layout.columns.size > MAX_COLUMNS) throw new Problem(`A sheet holds ${formatCount(MAX_COLUMNS)} columns.`);
    const columns = Array.from(layout.columns, ([name, kind], index) => ({ name, kind, letters: lettersOf(index) }));
    const zip = new (yazl().ZipFile)();
    const sheet = new PassThrough();
    for (const [path, xml] of Object.entries(PARTS)) zip.addBuffer(Buffer.from(DECLARATION + xml), path);
    zip.addReadStream(sheet, "xl/worksheets/sheet1.xml");
    zip.end();
    const packed = (async (): Promise<void> => {
      for await (const chunk of zip.outputStream) await emit(chunk);
    })();
    // A write that waits for a disk that has failed must fail too.
    packed.catch((error: Error) => sheet.on("error", () => undefined).destroy(error));
    const put = (xml: string): Promise<void> =>
      new Promise((resolve, reject) =>
        sheet.write(xml, (error) => (error ? reject(sheet.errored ?? error) : resolve())),
      );
    const header = columns.map(({ name, letters }) => cell(`${letters}1`, name, "header")).join("");
    const frozen =
      '<sheetViews><sheetView workbookViewId="0"><pane ySplit="1" topLeftCell="A2" state="frozen"/></sheetView></sheetViews>';
    await put(
      `${DECLARATION}<worksheet ${MAIN}>${frozen}<sheetFormatPr defaultColWidth="18" defaultRowHeight="15"/><sheetData><row r="1">${header}</row>`,
    );
    let row = 1;
    return {
      async write(items) {
        if (row + items.length > MAX_ROWS)
          throw new Problem(
            `A sheet holds ${formatCount(MAX_ROWS - 1)} items, and there are more.`,
            "Split them with batch, or choose another format.",
          );
        await put(
          items
            .map(
              (item) =>
                `<row r="${++row}">${columns.map(({ name, kind, letters }) => cell(letters + row, item[name], kind)).join("")}</row>`,
            )
            .join(""),
        );
      },
      end() {
        sheet.end("</sheetData></worksheet>");
        return packed;
      },
    };
  },
};
