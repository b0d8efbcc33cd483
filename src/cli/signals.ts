import { Problem } from "../base/problem.ts";

const EXIT_CODES = { SIGINT: 130, SIGTERM: 143, SIGHUP: 129 } as const;
/** A stop that takes longer than this is cut short. The state is safe at any moment. */
const PATIENCE_MS = 1800;

export class Interrupted extends Problem {
  readonly exitCode: number;

  constructor(name: keyof typeof EXIT_CODES) {
    super(name === "SIGINT" ? "Stopped by Ctrl-C." : `Stopped by ${name}.`);
    this.exitCode = EXIT_CODES[name];
  }
}

/** The first signal asks for a clean stop. A second stops at once. */
export function stopSignal(): AbortSignal {
  const controller = new AbortController();
  for (const name of Object.keys(EXIT_CODES) as (keyof typeof EXIT_CODES)[]) {
    process.on(name, () => {
      const exit = (): never => process.exit(EXIT_CODES[name]);
      if (controller.signal.aborted) exit();
      setTimeout(() => {
        process.stderr.write("Stopped before the partial files were closed. To go on, run the same command again.\n");
        exit();
      }, PATIENCE_MS);
      controller.abort(new Interrupted(name));
    });
  }
  return controller.signal;
}
