// Finds the part of the schema that describes a value.
import type { Path } from "../schema/place.ts";
import type { Value } from "../values/value.ts";
import { crawlSchema } from "./schema.ts";

export interface SchemaNode {
  type?: string | string[];
  $ref?: string;
  properties?: Record<string, SchemaNode>;
  additionalProperties?: SchemaNode | boolean;
  items?: SchemaNode;
  definitions?: Record<string, SchemaNode>;
  enum?: string[];
  minimum?: number;
  maximum?: number;
  /** Words the error when a value does not fit. */
  expected?: string;
  /** Takes the place of a broken value, so that the rest of the file can still be checked. */
  placeholder?: Value;
}

const root = crawlSchema as SchemaNode;

export function schemaAt(path: Path): SchemaNode | undefined {
  return path.reduce<SchemaNode | undefined>((node, step) => {
    const others = typeof node?.additionalProperties === "object" ? node.additionalProperties : undefined;
    const inner =
      typeof step === "number"
        ? node?.items
        : node?.properties && Object.hasOwn(node.properties, step)
          ? node.properties[step]
          : others;
    return inner?.$ref ? root.definitions?.[inner.$ref.replace(/.*\//, "")] : inner;
  }, root);
}
