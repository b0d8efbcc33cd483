// Redis, MongoDB, PostgreSQL and S3 on loopback.
import { execFileSync } from "node:child_process";
import { chmodSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { seaweed } from "../../test/support/seaweed.ts";
import { emptyFolder, range } from "./measure.ts";
import { conda, debian } from "./peers.ts";
import { background, whenListening } from "./sites.ts";

const fromConda = (program) => join(conda("servers", "mongodb", "seaweedfs"), program);

export async function startRedis(port = 18_090) {
  debian("redis-server");
  await whenListening(port, background("redis-server", ["--port", String(port), "--bind", "127.0.0.1", "--save", ""]));
  return `redis://127.0.0.1:${port}`;
}

export async function startMongo(port = 18_091) {
  const args = ["--port", String(port), "--bind_ip", "127.0.0.1", "--dbpath", emptyFolder("mongo"), "--nounixsocket"];
  await whenListening(port, background(fromConda("mongod"), args));
  return `mongodb://127.0.0.1:${port}`;
}

export function startPostgres(port = 18_089) {
  debian("postgresql");
  const bin = join("/usr/lib/postgresql", readdirSync("/usr/lib/postgresql").at(-1), "bin");
  // It will not run as root, so it needs a folder that anyone can reach.
  const cwd = mkdtempSync(join(tmpdir(), "runcrawl-bench-"));
  chmodSync(cwd, 0o777);
  const options = { cwd, stdio: "ignore", ...(process.getuid() === 0 && { uid: 65534, gid: 65534 }) };
  execFileSync(join(bin, "initdb"), ["-D", "data", "-U", "bench", "-E", "UTF8", "--locale", "C"], options);
  execFileSync(join(bin, "pg_ctl"), ["start", "-D", "data", "-o", `-h 127.0.0.1 -p ${port} -k ''`], options);
  process.on("exit", () => {
    execFileSync(join(bin, "pg_ctl"), ["stop", "-D", "data", "-m", "immediate"], options);
    rmSync(cwd, { recursive: true });
  });
  return `postgres://bench@127.0.0.1:${port}/postgres`;
}

/** Gives the variables that lead to its bucket, "data". */
export async function startS3() {
  const { args, files, port, env, prepare } = seaweed(range(8).map((index) => 18_092 + index));
  const cwd = emptyFolder("s3");
  for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text);
  await whenListening(port, background(fromConda("weed"), args, { cwd }));
  await prepare();
  return env;
}
