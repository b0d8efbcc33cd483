import { Problem } from "../base/problem.ts";

export type Path = readonly (string | number)[];

export interface Mistake {
  path: Path;
  message: string;
  fix?: string | undefined;
  /** The key is wrong, not its value. */
  onKey?: boolean;
}

export interface FunctionSource {
  load(): Promise<unknown>;
  /** The user's function by this name, if there may be one. */
  get(name: string): ((...values: unknown[]) => unknown) | undefined;
}

export interface Source {
  functions?: FunctionSource | undefined;
  /** `FILE:LINE:COLUMN` of a value. */
  locate(path: Path): string;
  report(mistake: Mistake): void;
}

/** The crawl file could not be applied to one page or item. It costs only that one. */
export class PlacedProblem extends Problem {}

/** A spot in a crawl file. Compilers report here and go on, so that one pass finds every mistake. */
export class Place {
  readonly source: Source;
  readonly path: Path;

  constructor(source: Source, path: Path = []) {
    this.source = source;
    this.path = path;
  }

  at(...keys: Path): Place {
    return new Place(this.source, [...this.path, ...keys]);
  }

  report(message: string, fix?: string): void {
    this.source.report({ path: this.path, message, fix });
  }

  reportKey(message: string, fix?: string): void {
    this.source.report({ path: this.path, message, fix, onKey: true });
  }

  /** Runs a compiler, and reports here the problem that it throws. */
  attempt<T>(compile: () => T, placeholder: T): T {
    try {
      return compile();
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      this.report(error.message, error.fix);
      return placeholder;
    }
  }

  /** Each member of a value that may be written alone or as a list, with its place. */
  members<T>(value: T | T[] | undefined): [T, Place][] {
    if (value === undefined) return [];
    return Array.isArray(value) ? value.map((member, index) => [member, this.at(index)]) : [[value, this]];
  }

  /** A failure at run time that this spot explains. */
  problem(message: string): PlacedProblem {
    return new PlacedProblem(`${this.source.locate(this.path)}: ${message}`);
  }
}

/** For trying a selector out: one that does not compile simply finds nothing. */
export const QUIET = new Place({ locate: () => "", report: () => undefined });
