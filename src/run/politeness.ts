import { httpSchema } from "../engine/options.ts";
import type { Plan } from "../plan/plan.ts";
import { Politeness } from "../politeness/politeness.ts";
import { withDefaults } from "../schema/options.ts";

/** For a crawl that shares its hosts with no other. It hands out no more turns once `signal` fires. */
export function ownPoliteness({ http }: Plan, signal: AbortSignal): Politeness {
  const politeness = new Politeness(withDefaults(httpSchema, http, "concurrency").concurrency);
  signal.addEventListener("abort", () => politeness.stop());
  return politeness;
}
