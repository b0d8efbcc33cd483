// Redis, MongoDB and S3 on loopback, for one test.
import { Redis } from "ioredis";
import { MongoClient } from "mongodb";
import { onTestFinished } from "vitest";
import { project, until } from "./command.ts";
import { need, startServer } from "./programs.ts";
import { seaweed } from "./seaweed.ts";
import { freePort } from "./site.ts";

async function restartable(program, args, port) {
  const { folder } = project();
  const server = { start: async () => Object.assign(server, await startServer(program, args, port, folder)) };
  return server.start();
}

/** It keeps nothing on disk, unless `more` says so. */
export async function startRedis(context, more = []) {
  const port = await freePort();
  const server = await restartable(
    need(context, "redis-server"),
    ["--port", String(port), "--bind", "127.0.0.1", "--save", "", "--requirepass", "hunter22", ...more],
    port,
  );
  const url = `redis://:hunter22@127.0.0.1:${port}`;
  const client = new Redis(url, { maxRetriesPerRequest: null, retryStrategy: () => 100 }).on("error", () => {});
  onTestFinished(() => client.disconnect());
  return Object.assign(server, { url, client });
}

export async function startMongo(context, isReplicaSet = false) {
  const port = await freePort();
  const server = await restartable(
    need(context, "mongod"),
    [
      "--port",
      String(port),
      "--bind_ip",
      "127.0.0.1",
      "--dbpath",
      ".",
      "--nounixsocket",
      "--quiet",
      ...(isReplicaSet ? ["--replSet", "one"] : []),
    ],
    port,
  );
  const url = `mongodb://127.0.0.1:${port}/data`;
  const client = new MongoClient(url, { directConnection: true });
  onTestFinished(() => client.close());
  if (isReplicaSet) {
    await client
      .db("admin")
      .command({ replSetInitiate: { _id: "one", members: [{ _id: 0, host: `127.0.0.1:${port}` }] } });
    await until(async () => (await client.db().command({ hello: 1 })).isWritablePrimary);
  }
  return Object.assign(server, {
    url,
    documents: (name) => client.db().collection(name).find().toArray(),
    database: client.db(),
  });
}

export async function startS3(context) {
  const ports = [];
  while (ports.length < 8) ports.push(...[await freePort()].filter((port) => !ports.includes(port)));
  const { args, files, port, env, prepare } = seaweed(ports);
  const server = await startServer(need(context, "weed"), args, port, project(undefined, files).folder);
  return { ...server, client: await prepare(), env };
}
