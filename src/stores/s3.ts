// S3, or any service that speaks its protocol, with the AWS SDK's usual credentials and settings.
import { open, rm } from "node:fs/promises";
import { type CompletedPart, S3 } from "@aws-sdk/client-s3";
import { once } from "../base/lazy.ts";
import { contentTypeOf } from "./content-type.ts";
import { probe, type Store } from "./store.ts";

/** S3 wants parts of at least 5 MB, and at most 10,000 of them. */
const [PART_BYTES, MOST_PARTS] = [8 * 1024 ** 2, 10_000];

const ANY_REGION = "us-east-1";

const client = once(() => {
  const { AWS_ENDPOINT_URL_S3, AWS_ENDPOINT_URL, AWS_DEFAULT_REGION, AWS_REGION, AWS_MAX_ATTEMPTS } = process.env;
  // Other services rarely have a host name for each bucket, or the newer checksums.
  const elsewhere = {
    forcePathStyle: true,
    requestChecksumCalculation: "WHEN_REQUIRED",
    responseChecksumValidation: "WHEN_REQUIRED",
  } as const;
  const isElsewhere = Boolean(AWS_ENDPOINT_URL_S3 ?? AWS_ENDPOINT_URL);
  // With no region anywhere, the SDK gives up; the bucket's redirect will name the right one.
  const configured = once(() => new S3().config.region().catch(() => ANY_REGION));
  const region =
    AWS_REGION ?? AWS_DEFAULT_REGION ?? (isElsewhere && !process.env.AWS_PROFILE ? ANY_REGION : configured);
  return new S3({
    region,
    followRegionRedirects: true,
    requestHandler: { connectionTimeout: 5000, socketTimeout: 60_000 },
    ...(isElsewhere && elsewhere),
    ...(AWS_MAX_ATTEMPTS === undefined && { maxAttempts: 8 }),
  });
});

export function s3Store(Bucket: string, prefix: string): Store {
  const s3 = client();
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
