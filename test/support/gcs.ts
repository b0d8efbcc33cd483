// The part of Cloud Storage's JSON API that we use, written from Google's docs, since no emulator is to be had.
import { createHash } from "node:crypto";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { CRC32C } from "@google-cloud/storage";
import { listen } from "./site.ts";

export async function startGcs(bucket) {
  const objects = new Map();
  const sessions = [];
  const save = (name, contentType, bytes) => {
    const crc = new CRC32C();
    crc.update(bytes);
    const metadata = {
      name,
      bucket,
      contentType,
      size: String(bytes.length),
      updated: new Date().toISOString(),
      crc32c: crc.toString(),
      md5Hash: createHash("md5").update(bytes).digest("base64"),
    };
    objects.set(name, { metadata, bytes });
    return metadata;
  };
  const server = createServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, "http://gcs");
    const body = await buffer(request);
    const answer = (status, json, headers = {}) =>
      response.writeHead(status, { "content-type": "application/json", ...headers }).end(json && JSON.stringify(json));
    const [, upload, inBucket, escaped = ""] = /^(\/upload)?\/storage\/v1\/b\/([^/]+)\/o\/?(.*)$/.exec(pathname) ?? [];
    if (inBucket !== bucket)
      return answer(404, { error: { code: 404, message: "The specified bucket does not exist." } });
    if (upload && searchParams.has("upload_id"))
      return answer(200, save(...sessions[searchParams.get("upload_id")], body));
    if (upload && searchParams.get("uploadType") === "resumable") {
      const id = sessions.push([searchParams.get("name"), request.headers["x-upload-content-type"]]) - 1;
      return answer(200, undefined, {
        location: `http://${request.headers.host}${pathname}?uploadType=resumable&upload_id=${id}`,
      });
    }
    if (upload) {
      const media = body
        .toString("latin1")
        .split(`--${/boundary="?([^"]*)/.exec(request.headers["content-type"])[1]}`)[2];
      return answer(
        200,
        save(
          searchParams.get("name"),
          /content-type: (.*)/i.exec(media)[1],
          Buffer.from(media.slice(media.indexOf("\r\n\r\n") + 4, -2), "latin1"),
        ),
      );
    }
    const found = objects.get(decodeURIComponent(escaped));
    if (!found) return answer(404, { error: { code: 404, message: "No such object" } });
    if (request.method === "DELETE") return objects.delete(found.metadata.name) && answer(204);
    if (searchParams.get("alt") !== "media") return answer(200, found.metadata);
    return response
      .writeHead(200, {
        "x-goog-hash": `crc32c=${found.metadata.crc32c},md5=${found.metadata.md5Hash}`,
        "x-goog-stored-content-encoding": "identity",
      })
      .end(found.bytes);
  });
  return {
    objects,
    env: {
      STORAGE_EMULATOR_HOST: `http://127.0.0.1:${(await listen(server)).port}`,
      METADATA_SERVER_DETECTION: "none",
    },
  };
}
