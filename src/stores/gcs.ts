// Google Cloud Storage, through the official client, with its usual credentials.
import { rm } from "node:fs/promises";
import { importOptional, once } from "../base/lazy.ts";
import { codeOf } from "../base/problem.ts";
import { contentTypeOf } from "./content-type.ts";
import { probe, type Store } from "./store.ts";

const client = once(async () => {
  const { Storage, IdempotencyStrategy } = await importOptional(
    "@google-cloud/storage",
    "gs://",
    () => import("@google-cloud/storage"),
  );
  // The client's own reading of this variable leaves out /storage/v1, unlike that of Google's other clients.
  const emulator = process.env.STORAGE_EMULATOR_HOST;
  delete process.env.STORAGE_EMULATOR_HOST;
  // Writing the same bytes again is harmless, so uploads may be retried without a precondition.
  const retryOptions = { idempotencyStrategy: IdempotencyStrategy.RetryAlways };
  // With a key, it looks for no real credentials to send to an emulator.
  const storage = new Storage({
    retryOptions,
    ...(emulator && {
      apiEndpoint: emulator.replace(/\/storage\/v1\/?$/, ""),
      projectId: "emulated",
      apiKey: "emulated",
    }),
  });
  if (emulator !== undefined) process.env.STORAGE_EMULATOR_HOST = emulator;
  return storage;
});

export async function gcsStore(name: string, prefix: string): Promise<Store> {
  const bucket = (await client()).bucket(name);
  const write: Store["write"] = (path, bytes) =>
    bucket.file(prefix + path).save(bytes, { resumable: false, contentType: contentTypeOf(path) });
  const remove: Store["remove"] = async (path) =>
    void (await bucket.file(prefix + path).delete({ ignoreNotFound: true }));
  return {
    write,
    remove,
    check: probe({ write, remove }),
    async stat(path) {
      try {
        const [{ size, updated = "" }] = await bucket.file(prefix + path).getMetadata();
        return { size: Number(size), modified: Date.parse(updated) };
      } catch (error) {
        if (codeOf(error) === "404") return undefined;
        throw error;
      }
    },
    read: (path) => bucket.file(prefix + path).createReadStream(),
    async moveIn(path, file) {
      await bucket.upload(file, { destination: prefix + path, contentType: contentTypeOf(path), resumable: true });
      await rm(file);
    },
  };
}
