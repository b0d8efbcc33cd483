// Redis, MongoDB, PostgreSQL and S3 on loopback, for one test.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync } from "node:fs";
import { Client } from "pg";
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

/** With `tls`, it takes only encrypted connections, and `certificate` is the path of its own. */
export async function startPostgres(context, tls = false) {
  const [port, home] = [await freePort(), project(undefined, { password: "hunter22" })];
  chmodSync(home.folder, 0o777);
  // It will not run as root.
  const options = { cwd: home.folder, stdio: "ignore", ...(process.getuid() === 0 && { uid: 65534, gid: 65534 }) };
  execFileSync(
    need(context, "initdb"),
    "-D data -U shop -A scram-sha-256 --pwfile password -E UTF8 --locale C --no-sync".split(" "),
    options,
  );
  if (tls) {
    const request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost";
    execFileSync(
      need(context, "openssl"),
      `${request} -keyout data/server.key -out data/server.crt`.split(" "),
      options,
    );
    home.write("data/pg_hba.conf", "hostssl all all 127.0.0.1/32 scram-sha-256\n");
  }
  const url = `postgres://shop:hunter22@127.0.0.1:${port}/postgres`;
  const query = async (sql) => {
    const client = new Client({ connectionString: url, ssl: tls && { rejectUnauthorized: false } }).on(
      "error",
      () => {},
    );
    await client.connect();
    return (await client.query(sql).finally(() => client.end())).rows;
  };
  let child;
  const stop = async () => child.exitCode === null && child.kill("SIGQUIT") && once(child, "exit");
  const start = async () => {
    const settings = ["listen_addresses=127.0.0.1", "unix_socket_directories=", `port=${port}`, `ssl=${tls}`];
    child = spawn(need(context, "postgres"), ["-D", "data", ...settings.flatMap((one) => ["-c", one])], options);
    await until(() => query("SELECT 1").catch(() => false));
  };
  onTestFinished(stop);
  await start();
  const rows = async (table) =>
    (await query(`SELECT WHERE to_regclass('${table}') IS NULL`)).length > 0 ? [] : query(`SELECT * FROM ${table}`);
  return { url, port, query, rows, start, stop, certificate: home.path("data/server.crt") };
}

export async function startS3(context) {
  const ports = [];
  while (ports.length < 8) ports.push(...[await freePort()].filter((port) => !ports.includes(port)));
  const { args, files, port, env, prepare } = seaweed(ports);
  const server = await startServer(need(context, "weed"), args, port, project(undefined, files).folder);
  return { ...server, client: await prepare(), env };
}
