import { setImmediate as nextTurn } from "node:timers/promises";
import { digest } from "../base/hash.ts";
import * as o from "../schema/options.ts";
import { checkField } from "../values/names.ts";
import { toList } from "../values/value.ts";
import { Comparison } from "./changes/comparison.ts";
import type { ChangeKind } from "./figures.ts";
import { defineStage, eachRow } from "./stage.ts";

const USUAL: ChangeKind[] = ["new", "changed", "gone"];
const ROWS_A_TURN = 2000;

const schema = o.keys(
  {
    key: o.oneOrList(o.filledText(), { description: "The field or fields that tell items apart." }),
    watch: o.oneOrList(o.filledText(), {
      description: "The fields to compare. Default: all but helpers, and those that depend on the time.",
    }),
    emit: o.choices<ChangeKind>([...USUAL, "same"], {
      description: "The kinds of item to pass on. Default: `new`, `changed` and `gone`.",
    }),
  },
  {
    required: ["key"],
    description:
      "Compares each item with the last published run, and adds `change` and `before`. Exports after it append.",
    examples: [{ key: "sku", watch: ["price"] }],
  },
);

export const changes = defineStage(
  schema,
  (options, planning) => {
    const { place, names, signature, ordinal } = planning;
    for (const option of ["key", "watch"] as const)
      for (const [name, at] of place.at(option).members(options[option])) checkField(name, names, at);
    for (const [name, kind] of [
      ["change", "text"],
      ["before", "nested"],
    ] as const) {
      if (planning.columns.has(name))
        place.reportKey(`changes would overwrite the field "${name}".`, "Give that field another name.");
      planning.adds(name, kind);
    }
    const key = toList(options.key);
    const plan = {
      name: digest(JSON.stringify([signature, ordinal, key])).slice(0, 6),
      key,
      emit: new Set(toList(options.emit ?? USUAL)),
      watch: {
        fields: options.watch === undefined ? undefined : toList(options.watch),
        timeFields: planning.timeFields(),
        inputs: planning.inputs(),
        downloadFields: new Set(planning.downloadFields),
        dateFields: new Set([...planning.columns].flatMap(([field, kind]) => (kind.startsWith("date") ? field : []))),
      },
    };
    return (context) => {
      const comparison = new Comparison(plan, context);
      context.onPassedOver((row) => comparison.passOver(row, !row.isPlaceholder));
      context.onRepeated((row) => comparison.noteTwin(row));
      return eachRow(context, (row) => comparison.take(row), {
        onUntouched: (row) => context.isFrom(row) && comparison.passOver(row, false),
        async *atEnd() {
          let count = 0;
          for (const rest of [comparison.deferred(), comparison.gone()])
            for (const row of rest) {
              if (row) yield row;
              if (++count % ROWS_A_TURN === 0) await nextTurn();
              context.signal.throwIfAborted();
            }
        },
      });
    };
  },
  () => ({ comparesRuns: true }),
);
