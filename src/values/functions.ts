// The user's own functions, which expressions call as `$name(…)`. Their module is loaded only by a run.
import { once } from "../base/lazy.ts";
import { MachineProblem } from "../base/problem.ts";
import { blame, importUserModule, type UserModule } from "../base/user-code.ts";
import type { FunctionSource } from "../schema/place.ts";

type UserFunction = (...values: unknown[]) => unknown;

export class Functions implements FunctionSource {
  /** The names that expressions call. */
  readonly used = new Set<string>();
  /** Throws what stops the run, since no page could do better. */
  readonly load: () => Promise<Record<string, unknown>>;
  private readonly module: UserModule | undefined;
  private readonly mayExport: (name: string) => boolean;

  /** A worker has the names, and no module. `builtIns` are those that the crawl file uses. */
  constructor(module: UserModule | undefined, mayExport: (name: string) => boolean, builtIns: string[] = []) {
    this.module = module;
    this.mayExport = mayExport;
    this.load = once(async () => {
      if (!module) throw new MachineProblem("A worker runs no code.");
      const exported = await importUserModule(module).catch((error: unknown) => {
        throw new MachineProblem(blame(module, error).message);
      });
      const missing = [...this.used].find((name) => typeof exported[name] !== "function");
      if (missing !== undefined) throw new MachineProblem(`${module.path} exports no function called ${missing}.`);
      const shadowed = builtIns.find((name) => typeof exported[name] === "function");
      if (shadowed !== undefined)
        throw new MachineProblem(
          `${module.path} exports ${shadowed}, but $${shadowed} is built in.`,
          "Give the function another name.",
        );
      return exported;
    });
  }

  get(name: string): UserFunction | undefined {
    if (!this.mayExport(name)) return undefined;
    this.used.add(name);
    return async (...values) => {
      const exported = await this.load();
      try {
        return await (exported[name] as UserFunction)(...values.map((value) => value ?? null));
      } catch (error) {
        throw blame(this.module as UserModule, error);
      }
    };
  }
}
