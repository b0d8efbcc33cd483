// Which folder holds a crawl's state. A state belongs to one crawl file, which a note in its folder names.
import { existsSync, mkdirSync, readdirSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { replaceFile } from "../base/files.ts";
import { cannot, codeOf, UsageProblem } from "../base/problem.ts";
import type { Plan } from "../plan/plan.ts";

const [STATES, NOTE] = [".runcrawl", "crawl-file.json"];

interface Owner {
  /** From the working folder, so that the project can be moved. */
  file: string;
  hasName: boolean;
  /** A digest of its `start`, by which it is known after a move. */
  start: string;
}

type Candidate = { folder: string; owner: Owner | undefined };

function ownerOf(folder: string): Owner | undefined {
  try {
    return JSON.parse(readFileSync(join(folder, NOTE), "utf8")) as Owner;
  } catch {
    return undefined;
  }
}

function asOwner({ file = "", identity }: Plan): Owner {
  return { file: relative(".", file).replaceAll(sep, "/"), ...identity };
}

function sharedEnding(a: string, b: string): number {
  const [first, second] = [a.split("/").toReversed(), b.split("/").toReversed()];
  const differs = first.findIndex((part, index) => part !== second[index]);
  return differs < 0 ? first.length : differs;
}

function candidatesFor(name: string): Candidate[] {
  const others = existsSync(STATES)
    ? readdirSync(STATES).filter((entry) => entry.replace(/~\d+$/, "") === name && entry !== name)
    : [];
  return [name, ...others].map((entry) => ({ folder: join(STATES, entry), owner: ownerOf(join(STATES, entry)) }));
}

/** Changes nothing. `given` is the user's `--state`. */
export function stateFolderOf(plan: Plan, given: string | undefined): string {
  if (plan.file === undefined) return given ?? join(STATES, plan.name);
  const self = asOwner(plan);
  const candidates = given === undefined ? candidatesFor(plan.name) : [{ folder: given, owner: ownerOf(given) }];
  const owned = candidates.flatMap(({ folder, owner }) =>
    owner ? { folder, ...owner, exists: existsSync(owner.file) } : [],
  );
  const own = owned.find(({ file, exists }) => exists && realpathSync(file) === realpathSync(self.file));
  if (own) return own.folder;
  const rival = owned.find(({ exists, hasName }) => exists && (given !== undefined || (hasName && self.hasName)));
  if (rival)
    throw new UsageProblem(
      `The state in ${rival.folder} belongs to ${rival.file}${given === undefined ? `, which has the name ${plan.name} too` : ""}.`,
      `Give ${self.file} ${given === undefined ? "another name" : "a folder of its own"}. To hand the state over, delete ${join(rival.folder, NOTE)}.`,
    );
  const orphans = owned
    .filter(({ exists }) => !exists)
    .toSorted((a, b) => sharedEnding(b.file, self.file) - sharedEnding(a.file, self.file));
  const moved = orphans.find(
    ({ start, hasName }) => start === self.start || given !== undefined || (hasName && self.hasName),
  );
  const free = moved ?? candidates.find(({ owner }) => !owner);
  if (free) return free.folder;
  if (orphans[0] && (plan.isIncremental || plan.comparesRuns))
    throw new UsageProblem(
      `The state in ${orphans[0].folder} belongs to ${orphans[0].file}, which is gone and had another start than ${self.file}.`,
      `If this is that crawl, run it once with --state ${orphans[0].folder}. If not, move that folder away.`,
    );
  for (let number = 2; ; number++)
    if (!existsSync(join(STATES, `${plan.name}~${number}`))) return join(STATES, `${plan.name}~${number}`);
}

/** The same, and makes the folder this crawl file's own. */
export function claimStateFolder(plan: Plan, given: string | undefined): string {
  const folder = stateFolderOf(plan, given);
  const [path, note, earlier] = [join(folder, NOTE), JSON.stringify(asOwner(plan)), ownerOf(folder)];
  if (plan.file === undefined || JSON.stringify(earlier) === note) return folder;
  try {
    // The state holds cookies.
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    if (!existsSync(path)) writeFileSync(path, note, { flag: "wx" });
    // Another crawl file may have claimed it this very moment.
    else if (stateFolderOf(plan, given) !== folder) return claimStateFolder(plan, given);
    else {
      writeFileSync(`${path}.draft`, note);
      replaceFile(`${path}.draft`, path);
    }
  } catch (error) {
    if (codeOf(error) === "EEXIST" && existsSync(path)) return claimStateFolder(plan, given);
    throw cannot(`write the state in ${folder}`, error);
  }
  return folder;
}

export function noRunIn(folder: string, { name }: Plan): UsageProblem {
  return new UsageProblem(
    `There is no run of ${name} in ${folder}.`,
    "Run the crawl first, or name its state with --state DIR.",
  );
}
