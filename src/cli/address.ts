import { parseStartUrl } from "../engine/starts.ts";
import { type Problem, UsageProblem } from "../base/problem.ts";

/** A URL typed on the command line. */
export function parseAddress(address: string): URL {
  try {
    return parseStartUrl(address);
  } catch (error) {
    throw new UsageProblem((error as Problem).message, (error as Problem).fix);
  }
}
