// S3, or any service that speaks its protocol, with the AWS SDK's usual credentials and settings.
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { open, rm } from "node:fs/promises";
import { type CompletedPart, S3, type S3ClientConfig, type S3ServiceException } from "@aws-sdk/client-s3";
import { once } from "../base/lazy.ts";
import { contentTypeOf } from "./content-type.ts";
import { probe, type Store } from "./store.ts";

/** S3 wants parts of at least 5 MB, and at most 10,000 of them. */
const [PART_BYTES, MOST_PARTS] = [8 * 1024 ** 2, 10_000];

const ANY_REGION = "us-east-1";

function clientWith(settings: S3ClientConfig): S3 {
  return new S3({
    followRegionRedirects: true,
    requestHandler: { connectionTimeout: 5000, socketTimeout: 60_000 },
    ...(process.env.AWS_MAX_ATTEMPTS === undefined && { maxAttempts: 8 }),
    ...settings,
  });
}

const settings = once(async (): Promise<{ isElsewhere: boolean; region: string }> => {
  const { AWS_DEFAULT_REGION, AWS_REGION, AWS_CONFIG_FILE = join(homedir(), ".aws", "config") } = process.env;
  const { config } = new S3();
  // From the environment or the config file.
  const isElsewhere = Boolean(await config.serviceConfiguredEndpoint?.());
  // With no region anywhere, the SDK asks AWS's metadata service and then gives up; the bucket's redirect will name the right one.
  const mayBeSet =
    !isElsewhere || (existsSync(AWS_CONFIG_FILE) && /^\s*region\s*=/m.test(readFileSync(AWS_CONFIG_FILE, "utf8")));
  const region =
    AWS_REGION ?? AWS_DEFAULT_REGION ?? (mayBeSet ? await config.region().catch(() => ANY_REGION) : ANY_REGION);
  return { isElsewhere, region };
});

const clients = new Map<string, Promise<S3>>();

/** Other services rarely take the newer checksums. Most name the bucket in the path, and some only in the host. */
async function clientFor(Bucket: string): Promise<S3> {
  const { isElsewhere, region } = await settings();
  if (!isElsewhere) return clientWith({ region });
  const plain = {
    region,
    requestChecksumCalculation: "WHEN_REQUIRED",
    responseChecksumValidation: "WHEN_REQUIRED",
  } as const;
  const answers = (forcePathStyle: boolean): Promise<boolean> =>
    clientWith({ ...plain, forcePathStyle, maxAttempts: 1 })
      .headBucket({ Bucket })
      .then(
        () => true,
        // With no answer at all, the path is not what is wrong.
        (error: S3ServiceException) => forcePathStyle && (error.$metadata?.httpStatusCode ?? 500) >= 500,
      );
  return clientWith({ ...plain, forcePathStyle: (await answers(true)) || !(await answers(false)) });
}

export async function s3Store(Bucket: string, prefix: string): Promise<Store> {
  const s3 = await clients.getOrInsertComputed(Bucket, clientFor);
  const at = (path: string): { Bucket: string; Key: string } => ({ Bucket, Key: prefix + path });
  const write: Store["write"] = async (path, Body) =>
    void (await s3.putObject({ ...at(path), Body, ContentType: contentTypeOf(path) }));
  const remove: Store["remove"] = async (path) => void (await s3.deleteObject(at(path)));

  const uploadInParts = async (
    path: string,
    size: number,
    readAt: (start: number, length: number) => Promise<Buffer>,
  ): Promise<void> => {
    const { UploadId } = await s3.createMultipartUpload({ ...at(path), ContentType: contentTypeOf(path) });
    const partBytes = Math.max(PART_BYTES, Math.ceil(size / MOST_PARTS));
    const Parts: CompletedPart[] = [];
    try {
      for (let start = 0; start < size; start += partBytes) {
        const PartNumber = Parts.length + 1;
        const { ETag } = await s3.uploadPart({
          ...at(path),
          UploadId,
          PartNumber,
          Body: await readAt(start, Math.min(partBytes, size - start)),
        });
        Parts.push({ PartNumber, ETag });
      }
      await s3.completeMultipartUpload({ ...at(path), UploadId, MultipartUpload: { Parts } });
    } catch (error) {
      // Parts that are left behind are billed.
      await s3.abortMultipartUpload({ ...at(path), UploadId }).catch(() => undefined);
      throw error;
    }
  };

  return {
    write,
    remove,
    check: probe({ write, remove }),
    async stat(path) {
      try {
        const { ContentLength = 0, LastModified } = await s3.headObject(at(path));
        return { size: ContentLength, modified: LastModified?.getTime() ?? 0 };
      } catch (error) {
        const status = (error as { $metadata?: { httpStatusCode?: number } }).$metadata?.httpStatusCode;
        if (status === 404) return undefined;
        throw status === 403 ? new Error("it may not be read; s3:GetObject and s3:ListBucket are needed too") : error;
      }
    },
    async *read(path) {
      yield* (await s3.getObject(at(path))).Body as AsyncIterable<Buffer>;
    },
    async moveIn(path, file) {
      const handle = await open(file);
      try {
        const { size } = await handle.stat();
        if (size <= PART_BYTES) await write(path, await handle.readFile());
        else
          await uploadInParts(
            path,
            size,
            async (start, length) => (await handle.read(Buffer.allocUnsafe(length), 0, length, start)).buffer,
          );
      } finally {
        await handle.close();
      }
      await rm(file);
    },
  };
}
