// Runs a bundle from its compiled code of an earlier run. Node's own cache leaves out each function's body, which is most of the work.
import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { createRequire, getCompileCacheDir, getSourceMapsSupport } from "node:module";
import { basename, join } from "node:path";
import { constants, Script } from "node:vm";
import { crc32 } from "node:zlib";

/** Writes the code that has been compiled so far, unless it came from the cache. */
export type SaveCode = () => void;

export interface Bundle {
  main(saveCode: SaveCode): void;
}

const CHECKSUM_BYTES = 4;

/** V8 checks neither that the code is whole nor that it is this source's. */
function readCode(file: string, sourceSum: number): Buffer | undefined {
  try {
    const saved = readFileSync(file);
    const code = saved.subarray(0, -CHECKSUM_BYTES);
    return saved.readUInt32LE(code.length) === crc32(code, sourceSum) ? code : undefined;
  } catch {
    return undefined;
  }
}

function writeCode(file: string, sourceSum: number, code: Buffer): void {
  const checksum = Buffer.alloc(CHECKSUM_BYTES);
  checksum.writeUInt32LE(crc32(code, sourceSum));
  const draft = `${file}.${Math.random()}`;
  try {
    writeFileSync(draft, Buffer.concat([code, checksum]));
    renameSync(draft, file);
  } catch {
    // The next run is only slower.
  }
}

export function runBundle(path: string): void {
  const [require, folder] = [createRequire(path), getCompileCacheDir()];
  // Node maps a trace back to our files only in code that it has loaded itself.
  if (folder === undefined || getSourceMapsSupport().enabled) return (require(path) as Bundle).main(() => undefined);
  const source = readFileSync(path);
  const [file, sourceSum] = [join(folder, `${basename(path)}.${crc32(path)}`), crc32(source)];
  const script = new Script(`(function (module, exports, require, __filename) {${source.toString()}\n})`, {
    filename: path,
    cachedData: readCode(file, sourceSum),
    importModuleDynamically: constants.USE_MAIN_CONTEXT_DEFAULT_LOADER,
  });
  const module = { exports: {} as Bundle };
  let isSaved = script.cachedDataRejected === false;
  (script.runInThisContext() as (...parts: unknown[]) => void)(module, module.exports, require, path);
  module.exports.main(() => {
    if (!isSaved) writeCode(file, sourceSum, script.createCachedData());
    isSaved = true;
  });
}
