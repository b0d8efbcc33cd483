// The build compiles schemas/crawl.schema.json with ajv, which would otherwise cost every run a fifth of a second.
declare module "#fits-schema" {
  export default function fitsSchema(data: unknown): boolean;
}
